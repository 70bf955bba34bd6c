// Small AMReX codes that each write the plotfile "native00000" as AMReX does, and the same through
// the adapter as "packed00000". The input `code` chooses one.

#include <AMReX_AmrParGDB.H>
#include <AMReX_EB2_IF_Sphere.H>
#include <AMReX_LevelBld.H>
#include <AMReX_Particles.H>
#include <amric_amrex_amr.hpp>

#include <cmath>
#include <fstream>

using namespace amrex;

namespace {

void fill(MultiFab &values, const Geometry &geom) {
    const auto size = geom.CellSizeArray();
    for (MFIter box(values); box.isValid(); ++box) {
        const auto array = values.array(box);
        LoopOnCpu(box.fabbox(), values.nComp(), [&](int i, int j, int k, int n) {
            const Real x = (i + 0.5) * size[0], y = (j + 0.5) * size[1], z = (k + 0.5) * size[2];
            array(i, j, k, n) = 3 + std::sin(5 * x + n) * std::cos(7 * y + z);
        });
    }
}

Geometry unit_cube(int side) {
    return {Box(IntVect(0), IntVect(side - 1)), RealBox({0, 0, 0}, {1, 1, 1}), 0, {1, 1, 0}};
}

// What codes do once AMReX has made the folders: it fails if they are missing.
void write_note(const std::string &path, const std::string &text) {
    std::ofstream file(path);
    AMREX_ALWAYS_ASSERT(file << text);
}

// Memory that claims to be a GPU's, as under HIP and SYCL.
struct DistantArena : Arena {
    void *alloc(std::size_t bytes) override { return std::malloc(bytes); }
    void free(void *start) override { std::free(start); }
    [[nodiscard]] bool isHostAccessible() const override { return false; }
};

// All twelve arguments, as WarpX passes them. One box is larger than the adapter's pinned buffer.
void twelve_arguments(Arena *arena, int side) {
    const Geometry geom = unit_cube(side);
    const BoxArray boxes(geom.Domain());
    MultiFab values(boxes, DistributionMapping(boxes), 2, 3, MFInfo().SetArena(arena));
    fill(values, geom);
    amrex::WriteMultiLevelPlotfile("native00000", 1, {&values}, {"a", "b"}, {geom}, 0.5, {3}, {});
    amric::WriteMultiLevelPlotfile("packed00000", 1, {&values}, {"a", "b"}, {geom}, 0.5, {3}, {},
                                   "HyperCLaw-V1.1", "Level_", "Cell", {"raw_fields"});
    write_note("packed00000/raw_fields/Level_0/note", "kept");
}

// Particles in both of AMReX's layouts, with components that are added at run time, beside a note
// and a MultiFab that the code writes by itself.
void in_steps() {
    const Geometry geom = unit_cube(16);
    BoxArray boxes(geom.Domain());
    boxes.maxSize(8);
    const DistributionMapping ranks(boxes);
    MultiFab values(boxes, ranks, 1, 0);
    fill(values, geom);

    ParticleContainer<1, 1, 1, 0> ions(geom, ranks, boxes);
    ions.InitRandom(700, 1, {{2.5}, {3}, {-1.5}, {}});
    ions.AddIntComp();
    for (auto &[place, tile] : ions.GetParticles(0)) {
        for (int n = 0; n < tile.numParticles(); ++n) tile.GetStructOfArrays().GetIntData(0)[n] = n;
        tile.GetArrayOfStructs()[1].id() = -1;
    }
    using Electrons = ParticleContainerPureSoA<4, 0>;
    Electrons electrons(geom, ranks, boxes);
    electrons.AddRealComp();
    auto &tile = electrons.DefineAndReturnParticleTile(0, 0, 0);
    tile.resize(50);
    for (int n = 0; n < 50; ++n) {
        tile.GetStructOfArrays().GetIdCPUData()[n] = SetParticleIDandCPU(n + 1, 0);
        for (int c = 0; c < 5; ++c) tile.GetStructOfArrays().GetRealData(c)[n] = 0.005 * n + 0.01 * c;
    }

    const Vector<std::string> ion_reals{"mass", "speed"}, ion_integers{"charge", "rank"};
    const Vector<std::string> electron_reals{"weight", "spin"};
    const Vector<std::string> extra{"raw_fields"};
    amrex::WriteSingleLevelPlotfile("native00000", values, {"a"}, geom, 0.5, 3, "NavierStokes-V1.1",
                                    "Level_", "Cell", extra);
    ions.WritePlotFile("native00000", "ions", ion_reals, ion_integers);
    electrons.WritePlotFile("native00000", "electrons", electron_reals);
    write_note("native00000/comoving_a", "0.25\n");

    amric::Plotfile plotfile("packed00000", 1, {&values}, {"a"}, {geom}, 0.5, {3}, {},
                             "NavierStokes-V1.1", "Level_", "Cell", extra);
    plotfile.addParticles("ions", ions, ion_reals, ion_integers);
    plotfile.addParticles("electrons", electrons, electron_reals);
    plotfile.addNote("comoving_a", "0.25\n");
    for (const std::string name : {"native00000", "packed00000"}) {
        write_note(name + "/job_info", "An AMReX code\n");
        VisMF::Write(values, name + "/raw_fields/Level_0/Ex");
    }
    plotfile.write();
}

void embedded_boundary() {
    const Geometry geom = unit_cube(16);
    EB2::Build(EB2::makeShop(EB2::SphereIF(0.3, {0.5, 0.5, 0.5}, false)), geom, 0, 0);
    BoxArray boxes(geom.Domain());
    boxes.maxSize(8);
    const DistributionMapping ranks(boxes);
    const auto factory = makeEBFabFactory(geom, boxes, ranks, {2, 2, 2}, EBSupport::volume);
    MultiFab values(boxes, ranks, 1, 1, MFInfo(), *factory);
    fill(values, geom);
    amrex::EB_WriteSingleLevelPlotfile("native00000", values, {"a"}, geom, 0.5, 3);
    amric::EB_WriteSingleLevelPlotfile("packed00000", values, {"a"}, geom, 0.5, 3);
}

void no_boundary(const Box &, FArrayBox &, int, int, const Geometry &, Real, const Vector<BCRec> &,
                 int, int) {}

void twice(const Box &cells, FArrayBox &out, int to, int, const FArrayBox &in, const Geometry &, Real,
           const int *, int) {
    LoopOnCpu(cells, [&](int i, int j, int k) {
        out.array()(i, j, k, to) = 2 * in.const_array()(i, j, k, 0);
    });
}

// A level in the manner of Nyx, which writes its notes and particles after the fields.
struct Gas : AmrLevel {
    Gas() = default;
    Gas(amrex::Amr &driver, int number, const Geometry &geometry, const BoxArray &boxes,
        const DistributionMapping &ranks, Real time)
        : AmrLevel(driver, number, geometry, boxes, ranks, time) {}

    static void set_up() {
        desc_lst.addDescriptor(0, IndexType::TheCellType(), StateDescriptor::Point, 0, 3,
                               &cell_cons_interp);
        const int inside[] = {BCType::int_dir, BCType::int_dir, BCType::int_dir};
        const Vector<std::string> names{"a", "unplotted", "b"};
        for (int n = 0; n < 3; ++n) {
            desc_lst.setComponent(0, n, names[n], BCRec(inside, inside),
                                  StateDescriptor::BndryFunc(no_boundary));
        }
        derive_lst.add("twice_b", IndexType::TheCellType(), 1, twice, DeriveRec::TheSameBox);
        derive_lst.addComponent("twice_b", desc_lst, 0, 2, 1);
    }

    static void clean_up() {
        desc_lst.clear();
        derive_lst.clear();
    }

    void writePlotFilePost(const std::string &folder, std::ostream &) override {
        if (level > 0) return;
        write_note(folder + "/job_info", "geometry.is_periodic = 1 1 1\n");
        ParticleContainer<1, 0> dust(parent->GetParGDB());
        dust.InitRandom(500, 1, {{2.5}, {}, {}, {}});
        dust.WritePlotFile(folder, "dust", Vector<std::string>{"mass"});
    }

    void errorEst(TagBoxArray &tags, int, int, Real, int, int) override {
        tags.setVal(BoxArray(Box(IntVect(4), IntVect(9))), TagBox::SET);
    }

    void initData() override { fill(get_new_data(0), geom); }
    void init(AmrLevel &) override { initData(); }
    void init() override { initData(); }
    void computeInitialDt(int, int, Vector<int> &, const Vector<IntVect> &, Vector<Real> &steps,
                          Real) override {
        std::fill(steps.begin(), steps.end(), 1);
    }
    void computeNewDt(int, int, Vector<int> &, const Vector<IntVect> &, Vector<Real> &,
                      Vector<Real> &, Real, int) override {}
    Real advance(Real, Real step, int, int) override { return step; }
    void post_regrid(int, int) override {}
    void post_init(Real) override {}
};

struct GasBuilder : LevelBld {
    void variableSetUp() override { Gas::set_up(); }
    void variableCleanUp() override { Gas::clean_up(); }
    AmrLevel *operator()() override { return new Gas; }
    AmrLevel *operator()(amrex::Amr &parent, int level, const Geometry &geom, const BoxArray &boxes,
                         const DistributionMapping &ranks, Real time) override {
        return new Gas(parent, level, geom, boxes, ranks, time);
    }
};

template <class Driver> void run_gas() {
    GasBuilder builder;
    Driver driver(&builder);
    driver.init(0, 1);
    driver.writePlotFile();
    AMREX_ALWAYS_ASSERT(driver.stepOfLastPlotFile() == 0);
}

} // namespace

int main(int argc, char **argv) {
    Initialize(argc, argv);
    std::string code;
    ParmParse().get("code", code);
    DistantArena distant;
    if (code == "twelve") twelve_arguments(The_Arena(), 16);
    if (code == "distant") twelve_arguments(&distant, 100);
    if (code == "steps") in_steps();
    if (code == "boundary") embedded_boundary();
    if (code == "amrex") run_gas<amrex::Amr>();
    if (code == "amric") run_gas<amric::Amr>();
    Finalize();
}
