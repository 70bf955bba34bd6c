// amric: error-bounded compression of AMR data. The manual is docs/in-situ.md.
//
// A function that can fail returns AMRIC_OK or an error code, and amric_last_error says why.
// Pointers must not be NULL unless a function says so. Strings are UTF-8, and are copied. Points and
// shapes have three entries, in the order x, y, z, whatever the number of dimensions. Boxes include
// both their corners. Values run fastest along x. One thread at a time may use a handle.
//
// This header serves builds with and without MPI. cbindgen writes it from crates/capi/src.

#ifndef AMRIC_H
#define AMRIC_H

#include <stddef.h>
#include <stdint.h>

// An archive that is open to read. In the calls that describe it, any result may be NULL.
typedef struct amric_archive amric_archive;

// Bytes that the library owns.
typedef struct amric_buffer amric_buffer;

// Threads, buffers, a GPU and ranks. Keep it from one write to the next. It serves only the process
// that made it: a child of fork needs one of its own.
typedef struct amric_context amric_context;

// How to compress.
typedef struct amric_options amric_options;

// One moment of a simulation: its fields and levels, which every rank describes alike, and then
// the values of this rank's boxes.
//
// A snapshot keeps its first mistake. Later calls on it return that, and amric_write fails with it
// on all ranks. So it is enough to check amric_write, and no rank leaves the others waiting.
typedef struct amric_snapshot amric_snapshot;

// AMRIC_OK or an error code. Later releases may add codes.
typedef int amric_status;

// What the size of a bound means. A size of 0 is lossless.
typedef int amric_bound;

// The type of values.
typedef int amric_type;

// Where values lie.
typedef int amric_memory;

// Where chunks are coded: AMRIC_CPU, AMRIC_CUDA, or the number of a CUDA device from 0 on,
// modulo the number of devices.
typedef int amric_device;

// Copies one field of a box, on `cells` (six numbers), to `values` with no gaps, and returns 0.
// Any other result fails the write. `field` counts from the first that was given with `user`.
// Calls come from amric's threads, but never two at once.
typedef int (*amric_read_values)(void *user, size_t field, const int64_t *cells, void *values);

// The CPU.
#define AMRIC_CPU -1

// A CUDA device: the ranks of a node take its devices in turn.
#define AMRIC_CUDA -2

// Every bit is kept. The size is ignored.
#define AMRIC_LOSSLESS 0

// A distance.
#define AMRIC_ABS 1

// A fraction of each value. Zeros and signs are exact.
#define AMRIC_PWREL 2

// A fraction of the field's finite range over all levels and ranks.
#define AMRIC_REL 3

// A bound that a kind and one size cannot express. It is given and told only as text.
#define AMRIC_OTHER_BOUND 4

// Success.
#define AMRIC_OK 0

// The arguments make no sense, or do not fit the data.
#define AMRIC_ERROR_USAGE 1

// The operating system refused to read or write.
#define AMRIC_ERROR_IO 2

// The input is foreign, incomplete or beyond the limits.
#define AMRIC_ERROR_INPUT 3

// The output exists already.
#define AMRIC_ERROR_EXISTS 4

// Compressed bytes are not those that were written.
#define AMRIC_ERROR_DAMAGED 5

// A later release wrote the data, or this library was built without MPI.
#define AMRIC_ERROR_UNSUPPORTED 6

// The GPU cannot be used.
#define AMRIC_ERROR_DEVICE 7

// A fault in amric itself.
#define AMRIC_ERROR_INTERNAL 8

// float.
#define AMRIC_F32 32

// double.
#define AMRIC_F64 64

// In memory that the CPU can read.
#define AMRIC_HOST_MEMORY 0

// In the memory of the context's CUDA device. amric waits for all work there before it reads.
#define AMRIC_DEVICE_MEMORY 1

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Opens an archive and checks its index. Chunks are checked as they are read.
amric_status amric_archive_open(const char *path, amric_archive **archive);

// Tells the numbers of dimensions, levels and fields.
amric_status amric_archive_counts(const amric_archive *archive,
                                  size_t *dims,
                                  size_t *levels,
                                  size_t *fields);

// Tells the time, the domain's corners and AMReX's code of the coordinates.
amric_status amric_archive_geometry(const amric_archive *archive,
                                    double *time,
                                    double *prob_lo,
                                    double *prob_hi,
                                    int *coordinates);

// Tells a field's name, which lasts as long as the archive, and the bound that its values keep
// to, which is never AMRIC_REL.
amric_status amric_archive_field(const amric_archive *archive,
                                 size_t field,
                                 const char **name,
                                 amric_bound *kind,
                                 double *size);

// Tells that bound as text, such as "abs:5e-1", which lasts as long as the archive.
amric_status amric_archive_field_bound(const amric_archive *archive,
                                       size_t field,
                                       const char **bound);

// Tells the number of the first field with this name.
amric_status amric_archive_find_field(const amric_archive *archive,
                                      const char *name,
                                      size_t *field);

// Tells a level's domain (six numbers), time step, number of boxes and type of values.
amric_status amric_archive_level(const amric_archive *archive,
                                 size_t level,
                                 int64_t *domain,
                                 int64_t *step,
                                 size_t *box_count,
                                 amric_type *value_type);

// Tells a level's cell size, its stored ghost cells, and along which axes its values lie on nodes.
amric_status amric_archive_cells(const amric_archive *archive,
                                 size_t level,
                                 double *cell_size,
                                 int64_t *ghost,
                                 int *nodal);

// Tells the stored cells of a box, ghost cells included, as six numbers.
amric_status amric_archive_box(const amric_archive *archive,
                               size_t level,
                               size_t index,
                               int64_t *cells);

// Reads one field on the stored cells of a box, into room for `capacity` values of a type that is
// at least as wide as the level's. Only the chunks that it touches are decoded.
amric_status amric_archive_read_box(const amric_archive *archive,
                                    size_t field,
                                    size_t level,
                                    size_t index,
                                    amric_type value_type,
                                    void *values,
                                    size_t capacity);

// Like amric_archive_read_box, for any cells of a level (six numbers, with 0 for the axes that it
// lacks). Those that no box holds, or holds only as ghost cells, are NaN.
amric_status amric_archive_read_region(const amric_archive *archive,
                                       size_t field,
                                       size_t level,
                                       const int64_t *cells,
                                       amric_type value_type,
                                       void *values,
                                       size_t capacity);

// Closes an archive. NULL is ignored.
void amric_archive_close(amric_archive *archive);

// Compresses one array, on this rank alone. Its shape has 1 for each axis that it lacks. `values`,
// `strides` and `memory` are as in amric_snapshot_add_box, with four strides or NULL.
amric_status amric_array_compress(amric_context *context,
                                  const amric_options *options,
                                  amric_type value_type,
                                  const size_t *shape,
                                  const void *values,
                                  const size_t *strides,
                                  amric_memory memory,
                                  amric_buffer **compressed);

// Tells the type and shape of a compressed array. Either result may be NULL.
amric_status amric_array_describe(const void *bytes,
                                  size_t size,
                                  amric_type *value_type,
                                  size_t *shape);

// Restores an array, with no gaps, into host memory with room for `capacity` values of its type.
amric_status amric_array_restore(const void *bytes,
                                 size_t size,
                                 amric_type value_type,
                                 void *values,
                                 size_t capacity);

// The bytes of a buffer, which last as long as it does, or NULL for NULL.
const void *amric_buffer_data(const amric_buffer *buffer);

// The number of bytes in a buffer, or 0 for NULL.
size_t amric_buffer_size(const amric_buffer *buffer);

// Frees a buffer. NULL is ignored.
void amric_buffer_free(amric_buffer *buffer);

// Adds a small file, such as "job_info", which a restore writes at this path in the plotfile. The
// bytes are copied. Only rank 0's notes count.
//
// This call and those after it, up to amric_snapshot_add_particles, follow the last level.
amric_status amric_snapshot_add_note(amric_snapshot *snapshot,
                                     const char *path,
                                     const void *bytes,
                                     size_t size);

// Has the archive also take all that is in a folder at the time of amric_write, as if it lay in a
// plotfile: notes, particles and extra MultiFabs that the code has written by itself. All ranks
// give the same folder, which is only read.
amric_status amric_snapshot_set_folder(amric_snapshot *snapshot, const char *path);

// Makes the domain periodic along each axis whose entry is not 0. That is stored as a "job_info"
// which yt reads, unless the code gives one of its own.
amric_status amric_snapshot_set_periodic(amric_snapshot *snapshot, const int *periodic);

// Sets how the restored plotfile's Header is written: its first line, which is usually
// "HyperCLaw-V1.1"; the significant digits of its floats, usually 17, to which the time is
// rounded; and the text after its last level, where an embedded boundary has its thresholds.
amric_status amric_snapshot_set_header(amric_snapshot *snapshot,
                                       const char *version,
                                       size_t digits,
                                       const char *trailer);

// Adds a species of particles, which every rank describes alike. Species are numbered from 0 in
// the order that they are added. The names are those of the integers besides id and cpu, and of
// the reals besides the position. The largest `next_id` of all ranks is stored.
//
// With a `level_count` of 0 its grids are the boxes of the mesh. Otherwise `box_counts` has a
// number for each level, and `boxes` has six for each box, level after level.
amric_status amric_snapshot_add_species(amric_snapshot *snapshot,
                                        const char *name,
                                        amric_type real_type,
                                        size_t integer_count,
                                        const char *const *integer_names,
                                        size_t real_count,
                                        const char *const *real_names,
                                        int64_t next_id,
                                        size_t level_count,
                                        const size_t *box_counts,
                                        const int64_t *boxes);

// Hands over `count` particles of one grid, in host memory. One rank gives all of a grid's, in one
// call or in several. A grid that no rank gives is empty.
//
// `columns` points at the first particle's id, cpu and named integers, which are int32_t, and then
// at its position along each axis and its named reals. `strides` has for each column the bytes from
// one particle to the next, such as the size of a struct; NULL means plain arrays. The values must
// stay as they are until amric_write has returned.
amric_status amric_snapshot_add_particles(amric_snapshot *snapshot,
                                          size_t species,
                                          size_t level,
                                          size_t grid,
                                          size_t count,
                                          const void *const *columns,
                                          const size_t *strides);

// Makes a context for this process alone. 0 threads means one for each core. The threads run on all
// the process's cores, even if the calling thread is bound to one.
amric_status amric_context_new(amric_device device, size_t threads, amric_context **context);

// 1 if this library was built with MPI, and otherwise 0.
int amric_has_mpi(void);

// Collective: makes a context for the ranks of a communicator, given as MPI_Comm_c2f(comm), which
// it copies. 0 threads means this rank's share of its node's cores. Only the calling thread calls
// MPI, so MPI_THREAD_FUNNELED is enough. The program must use the MPI that libamric was built with.
amric_status amric_context_new_mpi(int communicator,
                                   amric_device device,
                                   size_t threads,
                                   amric_context **context);

// Tunes writes under MPI. Sizes are in bytes, and a value that makes no sense fails the write.
//   "memory_cap"   the compressed bytes that a rank holds, half of them in a round (256 MiB)
//   "aggregators"  the ranks that write, or 0 for 4 on each node (0)
//   "stripe"       the file system's stripe size (1 MiB)
//   "buffer"       an aggregator's buffer, of at least 4 KiB (32 MiB)
amric_status amric_context_set(amric_context *context, const char *name, uint64_t value);

// Like amric_context_set, with the value as on the command line, such as "64M".
amric_status amric_context_set_text(amric_context *context, const char *name, const char *value);

// The sizes of the values and of the archive in the last amric_write, over all ranks. Both are 0
// if it failed. Either result may be NULL.
amric_status amric_context_last_write(const amric_context *context,
                                      uint64_t *raw_bytes,
                                      uint64_t *archive_bytes);

// One of the warnings of the last amric_write, from 0 on, or NULL after the last. They are the
// same on all ranks, and last until the next write.
const char *amric_context_warning(const amric_context *context, size_t number);

// Frees a context; collective if it has a communicator. NULL is ignored.
void amric_context_free(amric_context *context);

// Reads "rel:X", "abs:X", "pwrel:X" or "lossless", as in an input deck.
amric_status amric_parse_bound(const char *words, amric_bound *kind, double *size);

// Makes options with one bound for all fields. Masks, counts, vfrac and volFrac stay exact.
amric_status amric_options_new(amric_bound kind, double size, amric_options **options);

// Gives the fields of this name a bound of their own. An unknown name fails the write.
amric_status amric_options_set_field_bound(amric_options *options,
                                           const char *name,
                                           amric_bound kind,
                                           double size);

// Sets any option of `amric compress` from text. The name is its flag without the dashes, such as
// "preset", "covered" or "field", and "bound" takes a whole bound. A flag without a value takes
// "yes" or "no", and one that may be repeated adds an entry each time.
amric_status amric_options_set(amric_options *options, const char *name, const char *value);

// Frees options. NULL is ignored.
void amric_options_free(amric_options *options);

// Tells the number of species of particles.
amric_status amric_archive_species_count(const amric_archive *archive, size_t *count);

// Tells a species' name, which lasts as long as the archive, and its numbers of components and of
// levels. The components are "id", "cpu" and the other integers, then "x", "y" and "z" as far as
// it has them, then the other reals.
amric_status amric_archive_species(const amric_archive *archive,
                                   size_t species,
                                   const char **name,
                                   size_t *components,
                                   size_t *levels);

// Tells a component's name, which lasts as long as the archive.
amric_status amric_archive_component(const amric_archive *archive,
                                     size_t species,
                                     size_t component,
                                     const char **name);

// Tells the numbers of the species, and of its first component, with these names.
amric_status amric_archive_find_component(const amric_archive *archive,
                                          const char *species_name,
                                          const char *component_name,
                                          size_t *species,
                                          size_t *component);

// Tells the number of grids on a level of a species. A grid holds the particles of one box.
amric_status amric_archive_grid_count(const amric_archive *archive,
                                      size_t species,
                                      size_t level,
                                      size_t *count);

// Tells the number of particles in a grid, and its box as six numbers. If the original lists no
// boxes, the box is empty: its last cell lies before its first.
amric_status amric_archive_grid(const amric_archive *archive,
                                size_t species,
                                size_t level,
                                size_t grid,
                                size_t *count,
                                int64_t *cells);

// Reads one component of the particles of a grid, into room for `capacity` doubles, which hold
// every component exactly. Only the chunks that hold the grid are decoded, and the last is kept.
amric_status amric_archive_read_grid(const amric_archive *archive,
                                     size_t species,
                                     size_t component,
                                     size_t level,
                                     size_t grid,
                                     double *values,
                                     size_t capacity);

// Like amric_archive_read_grid, for the particles of all levels whose position is at least `lo` and
// less than `hi`. They come in the same order for every component. It tells their `count` even if
// it fails for lack of room; with NULL for `values` it only counts.
amric_status amric_archive_read_particles(const amric_archive *archive,
                                          size_t species,
                                          size_t component,
                                          const double *lo,
                                          const double *hi,
                                          double *values,
                                          size_t capacity,
                                          size_t *count);

// Starts a snapshot in 1, 2 or 3 dimensions, of a domain from prob_lo to prob_hi. Entries for
// other axes are ignored, here and in all calls on it.
amric_status amric_snapshot_new(size_t dims,
                                amric_type value_type,
                                double time,
                                const double *prob_lo,
                                const double *prob_hi,
                                amric_snapshot **snapshot);

// Sets AMReX's code of the coordinates: 0 Cartesian (the default), 1 cylindrical, 2 spherical.
amric_status amric_snapshot_set_coordinates(amric_snapshot *snapshot, int code);

// Puts the values on nodes along each axis whose entry is not 0. Boxes then count nodes there, and
// domains still count cells. By default values lie in cells.
amric_status amric_snapshot_set_nodal(amric_snapshot *snapshot, const int *nodal);

// Adds a field. Fields are numbered from 0 in the order that they are added.
amric_status amric_snapshot_add_field(amric_snapshot *snapshot, const char *name);

// Adds the next finer level. `domain` is the whole domain in this level's cells, and `boxes` are
// those of all ranks, without ghost cells. A box is six numbers: its first cell, then its last.
amric_status amric_snapshot_add_level(amric_snapshot *snapshot,
                                      const int64_t *domain,
                                      int64_t step,
                                      size_t box_count,
                                      const int64_t *boxes);

// Hands over some consecutive fields of the box at `index` in a level's list. Exactly one rank
// gives each box, with all its fields, in one call or in several.
//
// `values` points at the first of these fields in the box's first cell, past any ghost cells.
// `strides` counts the values from one cell to the next along x, y and z, and from one field to
// the next; NULL means no gaps. With a stride of 1 along x, which device memory requires, values
// are read where they lie. They are never changed. Nothing else may change or free them, or what
// lies between them, until amric_write has returned.
amric_status amric_snapshot_add_box(amric_snapshot *snapshot,
                                    size_t level,
                                    size_t index,
                                    size_t first_field,
                                    size_t field_count,
                                    const void *values,
                                    const size_t *strides,
                                    amric_memory memory);

// Like amric_snapshot_add_box, for values that amric cannot read where they lie, such as those on
// a GPU that it does not use. During amric_write it calls `read` with `user` for each piece that
// it needs, perhaps more than once. No more than a chunk for each thread is copied at a time.
amric_status amric_snapshot_add_box_reader(amric_snapshot *snapshot,
                                           size_t level,
                                           size_t index,
                                           size_t first_field,
                                           size_t field_count,
                                           amric_read_values read,
                                           void *user);

// Collective: compresses the boxes of all the context's ranks into an archive at rank 0's path,
// which appears only once it is whole and on the disk. All ranks pass equal options. If it fails
// on one rank, all get the same code and message, and nothing is left.
amric_status amric_write(amric_context *context,
                         amric_snapshot *snapshot,
                         const amric_options *options,
                         const char *path);

// Frees a snapshot, and none of the caller's values. NULL is ignored.
void amric_snapshot_free(amric_snapshot *snapshot);

// One line on this thread's last failure, or "". It lasts until the thread's next failure.
const char *amric_last_error(void);

// The library's version, such as "0.1.0".
const char *amric_version(void);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* AMRIC_H */
