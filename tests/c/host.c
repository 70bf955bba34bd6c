/* A program with HDF5, threads and children of its own, which libamric must leave working.
 * It needs no MPI. Its one argument names the scenario. */

#define _GNU_SOURCE
#include "expect.h"

#include <dirent.h>
#include <hdf5.h>
#include <math.h>
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FILTER = 45023, SIDE = 16, CELLS = SIDE * SIDE * SIDE, FIELDS = 2 };

static amric_context *context;
static amric_options *options;
static double values[FIELDS][CELLS];

static amric_snapshot *one_box(void) {
    const double lo[3] = {0, 0, 0}, hi[3] = {1, 1, 1};
    const int64_t box[6] = {0, 0, 0, SIDE - 1, SIDE - 1, SIDE - 1};
    amric_snapshot *snapshot;
    OK(amric_snapshot_new(3, AMRIC_F64, 0, lo, hi, &snapshot));
    OK(amric_snapshot_add_field(snapshot, "a"));
    OK(amric_snapshot_add_field(snapshot, "b"));
    OK(amric_snapshot_add_level(snapshot, box, 0, 1, box));
    return snapshot;
}

static amric_status finish(amric_snapshot *snapshot, const char *path) {
    const amric_status status = amric_write(context, snapshot, options, path);
    amric_snapshot_free(snapshot);
    return status;
}

static amric_status write_with(const size_t *strides, const char *path) {
    amric_snapshot *snapshot = one_box();
    OK(amric_snapshot_add_box(snapshot, 0, 0, 0, FIELDS, values, strides, AMRIC_HOST_MEMORY));
    return finish(snapshot, path);
}

static void read_back(const char *path) {
    static double found[CELLS];
    amric_archive *archive;
    OK(amric_archive_open(path, &archive));
    OK(amric_archive_read_box(archive, 1, 0, 0, AMRIC_F64, found, CELLS));
    for (int n = 0; n < CELLS; n++) EXPECT(fabs(found[n] - values[1][n]) <= 1e-3);
    amric_archive_close(archive);
}

static herr_t count_error(hid_t stack, void *count) {
    (void)stack;
    return ++*(int *)count, 0;
}

/* amric is the first to touch HDF5, and the program's file is left for HDF5 to close at exit. */
static void hdf5(void) {
    H5E_auto2_t printer = NULL;
    amric_archive *archive;
    static int errors;
    OK(write_with(NULL, "first.h5"));
    EXPECT(H5Eget_auto2(H5E_DEFAULT, &printer, NULL) >= 0 && printer != NULL);

    /* The program may end HDF5, and start it again. */
    EXPECT(H5close() >= 0 && H5Eset_auto2(H5E_DEFAULT, count_error, &errors) >= 0);
    OK(write_with(NULL, "second.h5"));
    read_back("second.h5");
    EXPECT(truncate("first.h5", 1000) == 0);
    FAILS(amric_archive_open("first.h5", &archive), AMRIC_ERROR_DAMAGED, "first.h5");
    EXPECT(errors == 0 && H5Fopen("missing.h5", H5F_ACC_RDONLY, H5P_DEFAULT) < 0 && errors == 1);

    const unsigned within_a_thousandth[] = {1, 1, 3539053052u, 1062232653u};
    const hsize_t length = CELLS;
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, 1, &length);
    H5Pset_filter(properties, FILTER, H5Z_FLAG_OPTIONAL, 4, within_a_thousandth);
    const hid_t file = H5Fcreate("own.h5", H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    const hid_t dataset = H5Dcreate2(file, "own", H5T_NATIVE_DOUBLE, H5Screate_simple(1, &length, NULL),
                                     H5P_DEFAULT, properties, H5P_DEFAULT);
    EXPECT(H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values[0]) >= 0);
}

static void forked(void) {
    const size_t shape[3] = {CELLS, 1, 1};
    amric_buffer *buffer;
    int status;
    OK(write_with(NULL, "before.h5"));
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        REFUSED(write_with(NULL, "none.h5"), "fork");
        REFUSED(amric_array_compress(context, options, AMRIC_F64, shape, values, NULL, 0, &buffer), "fork");
        amric_context_free(context);
        OK(amric_context_new(AMRIC_CPU, 2, &context));
        OK(write_with(NULL, "child.h5"));
        read_back("before.h5");
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
    OK(write_with(NULL, "after.h5"));
    read_back("child.h5");
}

static void strides(void) {
    const size_t apart[4] = {1, SIDE, SIDE * SIDE, CELLS}, unset[4] = {1, SIDE, SIDE * SIDE, 0};
    const size_t twice[4] = {1, SIDE, SIDE, CELLS};
    OK(write_with(unset, "unset.h5"));
    EXPECT(amric_context_warning(context, 0) && strstr(amric_context_warning(context, 0), "stride is 0"));
    OK(write_with(twice, "twice.h5"));
    EXPECT(amric_context_warning(context, 0));
    OK(write_with(apart, "apart.h5"));
    EXPECT(!amric_context_warning(context, 0));

    /* With one field at a time, the stride between fields means nothing. */
    amric_snapshot *snapshot = one_box();
    for (int f = 0; f < FIELDS; f++) amric_snapshot_add_box(snapshot, 0, 0, f, 1, values[f], unset, 0);
    OK(finish(snapshot, "singly.h5"));
    EXPECT(!amric_context_warning(context, 0));
}

static int copy_out(void *user, size_t field, const int64_t *cells, void *into) {
    double *next = into;
    for (int64_t z = cells[2]; z <= cells[5]; z++)
        for (int64_t y = cells[1]; y <= cells[4]; y++)
            for (int64_t x = cells[0]; x <= cells[3]; x++) *next++ = values[field][x + SIDE * (y + SIDE * z)];
    return *(int *)user;
}

static void reader(void) {
    int result = 0;
    amric_snapshot *snapshot = one_box();
    OK(amric_snapshot_add_box_reader(snapshot, 0, 0, 0, FIELDS, copy_out, &result));
    OK(amric_write(context, snapshot, options, "read.h5"));
    read_back("read.h5");
    result = 7;
    FAILS(finish(snapshot, "none.h5"), AMRIC_ERROR_INPUT, "returned 7");
    EXPECT(access("none.h5", F_OK) != 0);
}

/* Prints the fewest cores that any of amric's threads may run on, and then this thread's. */
static void cores(void) {
    cpu_set_t set;
    int fewest = CPU_SETSIZE;
    DIR *threads = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(threads));) {
        const pid_t thread = atoi(entry->d_name);
        if (thread == 0 || thread == getpid()) continue;
        EXPECT(sched_getaffinity(thread, sizeof set, &set) == 0);
        if (CPU_COUNT(&set) < fewest) fewest = CPU_COUNT(&set);
    }
    closedir(threads);
    EXPECT(sched_getaffinity(0, sizeof set, &set) == 0);
    printf("%d %d\n", fewest, CPU_COUNT(&set));
}

static void bind_to_one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
}

int main(int argc, char **argv) {
    EXPECT(argc == 2);
    for (int n = 0; n < FIELDS * CELLS; n++) values[n / CELLS][n % CELLS] = sin(0.01 * n);
    if (!strcmp(argv[1], "bound")) bind_to_one_core();
    OK(amric_options_new(AMRIC_LOSSLESS, 0, &options));
    OK(amric_options_set(options, "abs", "1e-3"));
    OK(amric_context_new(AMRIC_CPU, 0, &context));
    if (!strcmp(argv[1], "hdf5")) hdf5();
    else if (!strcmp(argv[1], "fork")) forked();
    else if (!strcmp(argv[1], "strides")) strides();
    else if (!strcmp(argv[1], "reader")) reader();
    else cores();
    amric_context_free(context);
    amric_options_free(options);
    return 0;
}
