/* Writes in situ from three or more ranks, of which the first has no box, and reads it back.
 * With -DON_DEVICE the values are in the memory of a CUDA device. */

#define _GNU_SOURCE
#include "expect.h"

#include <fenv.h>
#include <math.h>
#include <mpi.h>
#include <unistd.h>

enum { LEVELS = 2, BOXES = 4, FIELDS = 2, SIDE = 8, WIDE = SIDE + 2, CELLS = SIDE * SIDE * SIDE };
enum Mistake { NONE, NULL_VALUES, BOX_MISSING, BOX_TWICE, OTHER_TIME, LATE_FIELD, NULL_PATH };

static int rank, ranks;
static amric_context *context;
static amric_options *options;
static double arrays[LEVELS][BOXES][FIELDS][WIDE][WIDE][WIDE], pristine[sizeof arrays / sizeof(double)];
/* A row of boxes along x. Those of the fine level cover a part of the first two coarse ones. */
static const int64_t boxes[BOXES][6] = {
    {0, 0, 0, 7, 7, 7}, {8, 0, 0, 15, 7, 7}, {16, 0, 0, 23, 7, 7}, {24, 0, 0, 31, 7, 7}};

/* Each box is far from the next, so that no rank's own range is near the whole. */
static double value(int level, int b, int field, int n) {
    if (level == 0 && b == 3 && n == 9) return field ? INFINITY : NAN;
    return 100.0 * b + level + sin(0.05 * n + field);
}

static void fill(void) {
    for (size_t n = 0; n < sizeof pristine / sizeof *pristine; n++) pristine[n] = 1e30;
    memcpy(arrays, pristine, sizeof arrays);
    for (int n = 0; n < LEVELS * BOXES * FIELDS * CELLS; n++) {
        const int cell = n % CELLS, f = n / CELLS % FIELDS, b = n / CELLS / FIELDS % BOXES;
        const int level = n / CELLS / FIELDS / BOXES;
        arrays[level][b][f][1 + cell / 64][1 + cell / 8 % 8][1 + cell % 8] = value(level, b, f, cell);
    }
    memcpy(pristine, arrays, sizeof arrays);
}

/* Where `arrays` lie, or their copy on the device. */
static const char *base = (const char *)arrays;
static amric_memory memory = AMRIC_HOST_MEMORY;

/* Writes the levels. Only the last rank makes the mistake. */
static amric_status write_with(enum Mistake mistake, const char *path) {
    const double lo[3] = {-1, 0, 0}, hi[3] = {3, 1, 1};
    const size_t strides[4] = {1, WIDE, WIDE * WIDE, WIDE * WIDE * WIDE};
    amric_snapshot *snapshot;
    if (rank != ranks - 1) mistake = NONE;
    OK(amric_snapshot_new(3, AMRIC_F64, mistake == OTHER_TIME ? 3 : 2.5, lo, hi, &snapshot));
    OK(amric_snapshot_add_field(snapshot, "a"));
    OK(amric_snapshot_add_field(snapshot, "b"));
    for (int level = 0; level < LEVELS; level++) {
        const int64_t domain[6] = {0, 0, 0, (32 << level) - 1, (8 << level) - 1, (8 << level) - 1};
        OK(amric_snapshot_add_level(snapshot, domain, 10 + level, BOXES, boxes[0]));
    }
    for (int n = 0; n < LEVELS * BOXES && mistake != BOX_MISSING; n++) {
        const int level = n / BOXES, b = n % BOXES;
        if (1 + n % (ranks - 1) != rank && mistake != BOX_TWICE) continue;
        const char *first = base + ((char *)&arrays[level][b][0][1][1][1] - (char *)arrays);
        amric_snapshot_add_box(snapshot, level, b, 0, FIELDS, mistake == NULL_VALUES ? NULL : first,
                               strides, memory);
    }
    if (mistake == LATE_FIELD) REFUSED(amric_snapshot_add_field(snapshot, "c"), "before");
    const amric_status status = amric_write(context, snapshot, options, mistake == NULL_PATH ? NULL : path);
    amric_snapshot_free(snapshot);
    return status;
}

static void read_back(const char *path) {
    amric_archive *archive;
    size_t dims, levels, fields, count;
    int64_t cells[6], step;
    double time, lo[3], size[3], bounds[FIELDS], values[CELLS];
    const char *name;
    amric_bound kind;
    OK(amric_archive_open(path, &archive));
    OK(amric_archive_counts(archive, &dims, &levels, &fields));
    OK(amric_archive_geometry(archive, &time, lo, NULL, NULL));
    OK(amric_archive_level(archive, 1, cells, &step, &count, NULL));
    OK(amric_archive_cells(archive, 1, size, NULL, NULL));
    EXPECT(dims == 3 && levels == LEVELS && fields == FIELDS && time == 2.5 && lo[0] == -1);
    EXPECT(cells[3] == 63 && step == 11 && count == BOXES && size[0] == 0.0625);
    OK(amric_archive_find_field(archive, "b", &count));
    OK(amric_archive_field(archive, 0, NULL, &kind, &bounds[0]));
    OK(amric_archive_field(archive, count, &name, NULL, &bounds[1]));
    /* The range is from -1 to 302 over all ranks, and the ghost cells do not count. */
    EXPECT(kind == AMRIC_ABS && bounds[0] > 0.0302 && bounds[0] <= 0.0303);
    EXPECT(!strcmp(name, "b") && bounds[1] == 1e-5);
    OK(amric_archive_field_bound(archive, count, &name));
    EXPECT(!strcmp(name, "abs:1e-5"));
    for (int n = 0; n < LEVELS * BOXES * FIELDS; n++) {
        const int f = n % FIELDS, b = n / FIELDS % BOXES, level = n / FIELDS / BOXES;
        OK(amric_archive_box(archive, level, b, cells));
        EXPECT(!memcmp(cells, boxes[b], sizeof cells));
        OK(f ? amric_archive_read_box(archive, f, level, b, AMRIC_F64, values, CELLS)
             : amric_archive_read_region(archive, f, level, cells, AMRIC_F64, values, CELLS));
        for (int cell = 0; cell < CELLS; cell++) {
            const double was = value(level, b, f, cell), is = values[cell];
            EXPECT(isfinite(was) ? fabs(is - was) <= bounds[f] : !memcmp(&is, &was, sizeof is));
        }
    }
    REFUSED(amric_archive_read_box(archive, 0, 0, 0, AMRIC_F64, values, CELLS - 1), "room for");
    REFUSED(amric_archive_read_box(archive, 0, 0, 0, AMRIC_F32, values, CELLS), "32-bit");
    REFUSED(amric_archive_read_box(archive, 2, 0, 0, AMRIC_F64, values, CELLS), "no field 2");
    REFUSED(amric_archive_box(archive, 0, BOXES, cells), "no box 4");
    REFUSED(amric_archive_level(archive, LEVELS, NULL, NULL, NULL, NULL), "no level 2");
    amric_archive_close(archive);
}

static void open_context(amric_device device) {
    amric_context_free(context);
    OK(amric_context_new_mpi(MPI_Comm_c2f(MPI_COMM_WORLD), device, 1, &context));
}

#ifdef ON_DEVICE
int cuDevicePrimaryCtxRetain(void **context, int device), cuCtxPushCurrent_v2(void *context);
int cuMemAlloc_v2(const char **address, size_t size), cuDeviceGetCount(int *count);
int cuMemcpyHtoD_v2(const char *to, const void *from, size_t size);

static void scenario(void) {
    void *cuda;
    int devices;
    OK(amric_options_set(options, "preset", "fast"));
    open_context(AMRIC_CPU);
    OK(write_with(NONE, "host.h5"));
    open_context(AMRIC_CUDA);
    memory = AMRIC_DEVICE_MEMORY;
    FAILS(write_with(NONE, "none.h5"), AMRIC_ERROR_DEVICE, "device pointer");
    EXPECT(!cuDeviceGetCount(&devices) && !cuDevicePrimaryCtxRetain(&cuda, rank % devices));
    EXPECT(!cuCtxPushCurrent_v2(cuda) && !cuMemAlloc_v2(&base, sizeof arrays));
    EXPECT(!cuMemcpyHtoD_v2(base, arrays, sizeof arrays));
    OK(write_with(NONE, "device.h5"));
    OK(write_with(NONE, "again.h5"));
    read_back("again.h5");
}
#else
static void scenario(void) {
    /* What a simulation sets must neither reach the codecs nor be lost. */
    const int traps = FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO | FE_UNDERFLOW;
    open_context(AMRIC_CPU);
    OK(write_with(NONE, "plain.h5"));
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(traps);
    fesetround(FE_UPWARD);
    const int trapped = fegetexcept();
    open_context(AMRIC_CPU);
    OK(write_with(NONE, "trapped.h5"));
    EXPECT(fegetround() == FE_UPWARD && fegetexcept() == trapped);
    fesetenv(FE_DFL_ENV);

    REFUSED(write_with(NULL_VALUES, "none.h5"), "values is NULL");
    REFUSED(write_with(BOX_MISSING, "none.h5"), "no rank gives");
    REFUSED(write_with(BOX_TWICE, "none.h5"), "both give");
    REFUSED(write_with(OTHER_TIME, "none.h5"), "differ from those of rank 0");
    REFUSED(write_with(LATE_FIELD, "none.h5"), "before the first box");
    REFUSED(write_with(NULL_PATH, "none.h5"), "path is NULL");
    FAILS(write_with(NONE, "plain.h5"), AMRIC_ERROR_EXISTS, "exists");
    FAILS(write_with(NONE, "nowhere/none.h5"), AMRIC_ERROR_IO, "nowhere");
    amric_context *other;
    REFUSED(amric_context_new_mpi(MPI_Comm_c2f(MPI_COMM_NULL), AMRIC_CPU, 1, &other), "MPI_Comm_c2f");
    REFUSED(amric_context_new_mpi(MPI_Comm_c2f(MPI_COMM_WORLD), rank == 1 ? -9 : AMRIC_CPU, 1, &other),
            "rank 1: -9 is no device");

    uint64_t raw, kept, dropped;
    OK(amric_context_set(context, "memory_cap", 100));
    OK(write_with(NONE, "rounds.h5"));
    OK(amric_context_last_write(context, &raw, &kept));
    EXPECT(raw == LEVELS * BOXES * FIELDS * CELLS * sizeof(double) && !amric_context_warning(context, 0));
    read_back("rounds.h5");
    OK(amric_options_set(options, "covered", "drop"));
    OK(amric_options_set(options, "force", "yes"));
    OK(write_with(NONE, "rounds.h5"));
    OK(amric_context_last_write(context, NULL, &dropped));
    EXPECT(dropped != kept);

    /* This coarse cell is the average of eight fine ones of other ranks. */
    const int64_t covered[6] = {4, 0, 0, 4, 0, 0};
    double average = 0, found;
    amric_archive *archive;
    for (int n = 0; n < 8; n++) average += value(1, 1, 1, (n & 1) + (n & 2) * 4 + (n & 4) * 16) / 8;
    OK(amric_archive_open("rounds.h5", &archive));
    OK(amric_archive_read_region(archive, 1, 0, covered, AMRIC_F64, &found, 1));
    EXPECT(fabs(found - average) <= 1.1e-5);
    amric_archive_close(archive);
}
#endif

int main(int argc, char **argv) {
    int threading;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    fill();
    OK(amric_options_new(AMRIC_REL, 1e-4, &options));
    OK(amric_options_set_field_bound(options, "b", AMRIC_ABS, 1e-5));
    scenario();
    EXPECT(!memcmp(arrays, pristine, sizeof arrays) && access("none.h5", F_OK) != 0);
    MPI_Finalize();
    /* A context that outlives MPI is freed without it. */
    amric_context_free(context);
    amric_options_free(options);
    return 0;
}
