// Writes the same two levels as AMReX's plotfile and as an archive.
//
//     cmake -S examples/amrex -B build -DCMAKE_PREFIX_PATH="PREFIX;AMREX" && cmake --build build
//     build/both examples/amrex/inputs
//     amric decompress plt00007.h5 -o restored

#include <AMReX_PlotFileUtil.H>
#include <amric_amrex.hpp>

#include <cmath>

using namespace amrex;

static MultiFab wave(const Box &region, const Geometry &geom) {
    BoxArray boxes(region);
    boxes.maxSize(16);
    MultiFab values(boxes, DistributionMapping(boxes), 2, 2);
    const auto size = geom.CellSizeArray();
    for (MFIter box(values); box.isValid(); ++box) {
        const auto array = values.array(box);
        LoopOnCpu(box.fabbox(), [&](int i, int j, int k) {
            const Real x = (i + 0.5) * size[0], y = (j + 0.5) * size[1], z = (k + 0.5) * size[2];
            array(i, j, k, 0) = std::exp(2 * std::sin(5 * x) * std::cos(7 * y + z));
            array(i, j, k, 1) = 300 * std::sin(9 * z + 4 * x * y);
        });
    }
    return values;
}

int main(int argc, char **argv) {
    Initialize(argc, argv);
    {
        const Box domain(IntVect(0), IntVect(47, 31, 39));
        const Geometry coarse(domain, RealBox({-0.5, 0, 0}, {1, 1, 1.25}), 0, {0, 0, 0});
        const Vector<Geometry> geom{coarse, refine(coarse, 2)};
        const MultiFab base = wave(domain, geom[0]);
        const MultiFab patch = wave(Box(IntVect(16), IntVect(55, 47, 59)), geom[1]);
        const Vector<const MultiFab *> mf{&base, &patch};
        const Vector<std::string> names{"density", "velocity"};

        amrex::WriteMultiLevelPlotfile("plt00007", 2, mf, names, geom, 0.25, {7, 14}, {IntVect(2)});
        amric::WriteMultiLevelPlotfile("plt00007", 2, mf, names, geom, 0.25, {7, 14}, {IntVect(2)});
    }
    Finalize();
}
