/* Writes particles, notes and a folder in situ from three ranks, and reads the particles back. */

#include "expect.h"

#include <math.h>
#include <mpi.h>

enum { RANKS = 3, SIDE = 8, CELLS = SIDE * SIDE * SIDE, EACH = 300, COLUMNS = 7 };
enum Mistake { NONE, GRID_TWICE, NO_GRID, ODD_STRIDE, OTHER_NAME, NOTE_OUTSIDE, NOTE_TAKEN };

typedef struct {
    double position[3];
    float unused;
    int32_t id;
    double mass;
} Particle;

/* A row of boxes along x, one for each rank, and a last one with no particles. */
static const int64_t boxes[RANKS + 1][6] = {
    {0, 0, 0, 7, 7, 7}, {8, 0, 0, 15, 7, 7}, {16, 0, 0, 23, 7, 7}, {24, 0, 0, 31, 7, 7}};

static int rank;
static amric_context *context;
static amric_options *options;

static Particle particle(int grid, int n) {
    return (Particle){{grid + (n + 0.5) / EACH, 0.5 + 0.4 * sin(n), 0.5 + 0.4 * cos(n)}, 0, grid * EACH + n + 1, 1.0 / (n + 3)};
}

/* The last rank makes the mistake, unless it is in a note. */
static amric_status write_with(enum Mistake mistake, const char *path) {
    static const double lo[3] = {0, 0, 0}, hi[3] = {4, 1, 1}, values[CELLS];
    static Particle own[EACH];
    static int32_t charges[EACH];
    const int64_t domain[6] = {0, 0, 0, 31, 7, 7};
    const int periodic[3] = {1, 0, 1};
    const int32_t cpu = rank;
    const char *integer = "charge", *real = "mass";
    amric_snapshot *snapshot;
    if (rank != (mistake >= NOTE_OUTSIDE ? 0 : RANKS - 1)) mistake = NONE;
    OK(amric_snapshot_new(3, AMRIC_F64, 0, lo, hi, &snapshot));
    amric_snapshot_add_field(snapshot, "density");
    amric_snapshot_add_level(snapshot, domain, 0, RANKS + 1, boxes[0]);
    for (int b = rank; b <= RANKS; b += RANKS) amric_snapshot_add_box(snapshot, 0, b, 0, 1, values, NULL, 0);

    amric_snapshot_set_periodic(snapshot, periodic);
    amric_snapshot_set_folder(snapshot, "written");
    const char *note = mistake == NOTE_OUTSIDE ? "../a" : mistake == NOTE_TAKEN ? "dust/Header" : "notes/comoving_a";
    if (rank == 0) amric_snapshot_add_note(snapshot, note, "0.25\n", 5);

    amric_snapshot_add_species(snapshot, mistake == OTHER_NAME ? "sand" : "dust", AMRIC_F64, 1, &integer, 1,
                               &real, 900 + rank, 0, NULL, NULL);
    for (int n = 0; n < EACH; n++) own[n] = particle(rank, n), charges[n] = n % 5;
    const size_t whole = sizeof(Particle), grid = mistake == GRID_TWICE ? 0 : mistake == NO_GRID ? 9 : rank;
    const size_t strides[COLUMNS] = {whole, 0, sizeof *charges, whole, whole, whole, whole + (mistake == ODD_STRIDE)};
    /* In two calls, as for two tiles. */
    for (int first = 0; first < EACH; first += EACH / 2) {
        const Particle *at = &own[first];
        const void *columns[COLUMNS] = {&at->id, &cpu, &charges[first], &at->position[0], &at->position[1],
                                        &at->position[2], &at->mass};
        amric_snapshot_add_particles(snapshot, 0, 0, grid, EACH / 2, columns, strides);
    }
    const amric_status status = amric_write(context, snapshot, options, path);
    amric_snapshot_free(snapshot);
    return status;
}

static void read_back(const char *path) {
    amric_archive *archive;
    const char *name;
    size_t count, levels, species, x, mass, id;
    int64_t cells[6];
    double found[EACH], masses[EACH];
    OK(amric_archive_open(path, &archive));
    OK(amric_archive_species_count(archive, &count));
    EXPECT(count == 1);
    OK(amric_archive_species(archive, 0, &name, &count, &levels));
    EXPECT(!strcmp(name, "dust") && count == COLUMNS && levels == 1);
    OK(amric_archive_component(archive, 0, 2, &name));
    OK(amric_archive_grid_count(archive, 0, 0, &count));
    EXPECT(!strcmp(name, "charge") && count == RANKS + 1);
    OK(amric_archive_find_component(archive, "dust", "x", &species, &x));
    OK(amric_archive_find_component(archive, "dust", "mass", NULL, &mass));
    OK(amric_archive_find_component(archive, "dust", "id", NULL, &id));

    double largest = 0;
    for (int grid = 0; grid <= RANKS; grid++) {
        OK(amric_archive_grid(archive, species, 0, grid, &count, cells));
        EXPECT(count == (grid < RANKS ? EACH : 0) && !memcmp(cells, boxes[grid], sizeof cells));
        OK(amric_archive_read_grid(archive, species, x, 0, grid, found, count));
        OK(amric_archive_read_grid(archive, species, mass, 0, grid, masses, count));
        for (size_t n = 0; n < count; n++) {
            largest = fmax(largest, fabs(found[n] - particle(grid, n).position[0]));
            EXPECT(masses[n] == particle(grid, n).mass);
        }
    }
    EXPECT(largest > 0 && largest <= 0.01 / SIDE);

    /* The upper half of the first grid, and the lower half of the second. */
    const double lo[3] = {0.5, 0, 0}, hi[3] = {1.5, 1, 1};
    OK(amric_archive_read_particles(archive, species, id, lo, hi, NULL, 0, &count));
    EXPECT(count == EACH);
    OK(amric_archive_read_particles(archive, species, id, lo, hi, found, EACH, NULL));
    for (int n = 0; n < EACH; n++) EXPECT(found[n] == EACH / 2 + n + 1);

    REFUSED(amric_archive_read_particles(archive, species, id, lo, hi, found, EACH - 1, NULL), "room for");
    REFUSED(amric_archive_read_grid(archive, species, COLUMNS, 0, 0, found, EACH), "no component 7");
    REFUSED(amric_archive_read_grid(archive, species, x, 0, 9, found, EACH), "no grid 9");
    REFUSED(amric_archive_grid_count(archive, 1, 0, NULL), "no species 1");
    REFUSED(amric_archive_find_component(archive, "sand", "x", NULL, NULL), "dust");
    amric_archive_close(archive);
}

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    OK(amric_context_new_mpi(MPI_Comm_c2f(MPI_COMM_WORLD), AMRIC_CPU, 1, &context));
    OK(amric_options_new(AMRIC_REL, 1e-3, &options));
    OK(amric_options_set(options, "positions", "cells:1e-2"));
    OK(write_with(NONE, "dust.h5"));
    read_back("dust.h5");

    REFUSED(write_with(GRID_TWICE, "none.h5"), "two ranks give grid 0");
    REFUSED(write_with(NO_GRID, "none.h5"), "no such grid");
    REFUSED(write_with(ODD_STRIDE, "none.h5"), "whole number");
    REFUSED(write_with(OTHER_NAME, "none.h5"), "differ from those of rank 0");
    REFUSED(write_with(NOTE_OUTSIDE, "none.h5"), "no path inside");
    REFUSED(write_with(NOTE_TAKEN, "none.h5"), "dust/Header");
    EXPECT(write_with(NONE, "written/none.h5") != AMRIC_OK);
    amric_context_free(context);
    amric_options_free(options);
    MPI_Finalize();
    return 0;
}
