/* Writes a dataset through the plugin as a C program would, and checks what it reads back. */
#include <hdf5.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { FILTER = 45023, NY = 50, NX = 70 };
static double values[NY][NX], restored[NY][NX];

static hid_t write_dataset(hid_t file, const char *name, double bound) {
    uint64_t bits;
    memcpy(&bits, &bound, sizeof bits);
    unsigned cd_values[] = {1, 1, (unsigned)bits, (unsigned)(bits >> 32)};
    hsize_t shape[] = {NY, NX}, chunk[] = {32, 32};
    hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    H5Pset_chunk(properties, 2, chunk);
    H5Pset_filter(properties, FILTER, H5Z_FLAG_MANDATORY, 4, cd_values);
    hid_t dataset = H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, H5Screate_simple(2, shape, NULL),
                               H5P_DEFAULT, properties, H5P_DEFAULT);
    H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values);
    return dataset;
}

int main(int argc, char **argv) {
    const double bound = 1e-3;
    if (argc != 2) return 2;
    for (int y = 0; y < NY; y++)
        for (int x = 0; x < NX; x++) values[y][x] = sin(0.1 * x) * cos(0.07 * y);

    hid_t file = H5Fcreate(argv[1], H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    if (H5Dclose(write_dataset(file, "closed", bound)) < 0) return 1;
    hid_t dataset = H5Dopen2(file, "closed", H5P_DEFAULT);
    if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, restored) < 0) return 1;
    for (int y = 0; y < NY; y++)
        for (int x = 0; x < NX; x++)
            if (!(fabs(restored[y][x] - values[y][x]) <= bound)) {
                fprintf(stderr, "the value at %d, %d misses the bound\n", y, x);
                return 1;
            }

    /* Left open, so that HDF5 runs the filter while the process exits. */
    return write_dataset(file, "left_open", bound) < 0;
}
