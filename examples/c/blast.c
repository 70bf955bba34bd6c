/* A blast wave on two levels, written in situ at each of three steps.
 *
 *     cmake -S examples/c -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
 *     mpirun -n 4 build/blast
 *     amric decompress blast00002.h5 -o blast00002
 */

#include <amric.h>
#include <inttypes.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEVELS = 2, BOXES = 8, FIELDS = 2, STEPS = 3, SIDE = 16, GHOST = 2, WIDE = SIDE + 2 * GHOST };

/* The values of one box with its ghost cells, by field, z, y and x. */
typedef double Array[FIELDS][WIDE][WIDE][WIDE];

static int rank, ranks;
/* Every rank knows all boxes, and holds the values of its own. */
static int64_t boxes[LEVELS][BOXES][6];
static Array *arrays[LEVELS][BOXES];

static void check(amric_status status) {
    if (status == AMRIC_OK) return;
    fprintf(stderr, "rank %d: %s\n", rank, amric_last_error());
    MPI_Abort(MPI_COMM_WORLD, 1);
}

static int cells_across(int level) { return 2 * SIDE << level; }

/* Each level has 2 x 2 x 2 boxes around the centre, dealt to the ranks in turn. */
static void make_grids(void) {
    for (int level = 0; level < LEVELS; level++) {
        for (int b = 0; b < BOXES; b++) {
            for (int axis = 0; axis < 3; axis++) {
                boxes[level][b][axis] = cells_across(level) / 2 - SIDE + SIDE * (b >> axis & 1);
                boxes[level][b][axis + 3] = boxes[level][b][axis] + SIDE - 1;
            }
            if (b % ranks == rank && !(arrays[level][b] = malloc(sizeof(Array)))) abort();
        }
    }
}

static void advance(int level, int b, double time) {
    for (int n = 0; n < WIDE * WIDE * WIDE; n++) {
        const int at[3] = {n % WIDE, n / WIDE % WIDE, n / WIDE / WIDE};
        double squared = 0;
        for (int axis = 0; axis < 3; axis++) {
            const double cell = boxes[level][b][axis] - GHOST + at[axis];
            squared += pow((cell + 0.5) / cells_across(level) - 0.5, 2);
        }
        const double shell = exp(-pow((sqrt(squared) - time) / 0.1, 2));
        (*arrays[level][b])[0][at[2]][at[1]][at[0]] = 1 + 3 * shell;
        (*arrays[level][b])[1][at[2]][at[1]][at[0]] = 1e-3 + 100 * shell;
    }
}

static void write_step(amric_context *context, const amric_options *options, int step, double time) {
    const double lo[3] = {0, 0, 0}, hi[3] = {1, 1, 1};
    const size_t strides[4] = {1, WIDE, WIDE * WIDE, WIDE * WIDE * WIDE};
    amric_snapshot *snapshot;
    check(amric_snapshot_new(3, AMRIC_F64, time, lo, hi, &snapshot));

    /* The snapshot keeps any mistake for amric_write, so these calls need no check. */
    amric_snapshot_add_field(snapshot, "density");
    amric_snapshot_add_field(snapshot, "pressure");
    for (int level = 0; level < LEVELS; level++) {
        const int64_t last = cells_across(level) - 1, domain[6] = {0, 0, 0, last, last, last};
        amric_snapshot_add_level(snapshot, domain, step, BOXES, &boxes[level][0][0]);
    }
    for (int level = 0; level < LEVELS; level++) {
        for (int b = rank; b < BOXES; b += ranks) {
            const double *first = &(*arrays[level][b])[0][GHOST][GHOST][GHOST];
            amric_snapshot_add_box(snapshot, level, b, 0, FIELDS, first, strides, AMRIC_HOST_MEMORY);
        }
    }

    char path[32];
    uint64_t raw, stored;
    snprintf(path, sizeof path, "blast%05d.h5", step);
    check(amric_write(context, snapshot, options, path));
    check(amric_context_last_write(context, &raw, &stored));
    if (rank == 0) printf("%s: %" PRIu64 " -> %" PRIu64 " bytes\n", path, raw, stored);
    amric_snapshot_free(snapshot);
}

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    amric_context *context;
    amric_options *options;
    check(amric_context_new_mpi(MPI_Comm_c2f(MPI_COMM_WORLD), AMRIC_CPU, 0, &context));
    check(amric_options_new(AMRIC_REL, 1e-3, &options));
    check(amric_options_set_field_bound(options, "pressure", AMRIC_PWREL, 1e-2));

    make_grids();
    for (int step = 0; step < STEPS; step++) {
        const double time = 0.1 * step;
        for (int level = 0; level < LEVELS; level++)
            for (int b = rank; b < BOXES; b += ranks) advance(level, b, time);
        write_step(context, options, step, time);
    }

    for (int level = 0; level < LEVELS; level++)
        for (int b = 0; b < BOXES; b++) free(arrays[level][b]);
    amric_options_free(options);
    amric_context_free(context);
    MPI_Finalize();
    return 0;
}
