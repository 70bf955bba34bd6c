/* HDF5's POSIX file driver, except that one chosen write is dropped and its address noted.
 * It is C because the layout of a driver differs between releases of HDF5, whose headers know it.
 * The caller holds the lock on HDF5, which also guards these statics. */

#include <hdf5.h>
#include <stdint.h>

static herr_t (*posix_write)(H5FD_t *, H5FD_mem_t, hid_t, haddr_t, size_t, const void *);
static const void *sentinel;
static haddr_t noted;

static herr_t write_or_note(H5FD_t *file, H5FD_mem_t type, hid_t transfer, haddr_t address,
                            size_t size, const void *bytes) {
    /* The type cannot tell, since the global heap is written as raw data too. */
    if (sentinel == NULL || bytes != sentinel)
        return posix_write(file, type, transfer, address, size, bytes);
    noted = address;
    return 0;
}

static hid_t register_driver(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS), driver = -1;
    /* Only an open file shows its driver's class. */
    H5FD_t *probe = H5Pset_fapl_sec2(access) < 0
                        ? NULL
                        : H5FDopen("/dev/null", H5F_ACC_RDONLY, access, HADDR_UNDEF);
    if (probe != NULL) {
        H5FD_class_t class = *probe->cls;
        posix_write = class.write;
        class.write = write_or_note;
        class.name = "amric_reserve";
        class.terminate = NULL;
#if H5_VERSION_GE(1, 14, 0)
        class.value = 511; /* The last of the numbers for private drivers. No file stores it. */
#endif
        H5FDclose(probe);
        driver = H5FDregister(&class);
    }
    H5Pclose(access);
    return driver;
}

/* Makes a file access property list use the driver. */
herr_t amric_h5_use_reserving_driver(hid_t access) {
    static hid_t driver = -1;
    if (driver < 0 || H5Iget_type(driver) != H5I_VFL) driver = register_driver();
    return driver < 0 ? -1 : H5Pset_driver(access, driver, NULL);
}

/* Drops writes from `bytes` from now on. Returns the address of the last that was dropped since the
 * call before, or UINT64_MAX. */
uint64_t amric_h5_drop_writes_from(const void *bytes) {
    uint64_t last = noted == HADDR_UNDEF ? UINT64_MAX : noted;
    sentinel = bytes;
    noted = HADDR_UNDEF;
    return last;
}
