/* Compresses and restores arrays, and passes wrong arguments. It needs no MPI. */

#include "expect.h"

#include <math.h>

static amric_context *context;
static amric_options *options;

/* More values than a chunk holds, taken from every other float of a wider array. */
static void large_with_strides(void) {
    const size_t shape[3] = {130, 90, 100}, count = 130 * 90 * 100, strides[4] = {2, 260, 260 * 90, 0};
    float *values = malloc(2 * count * sizeof *values), *back = malloc(count * sizeof *back);
    for (size_t n = 0; n < count; n++) {
        values[2 * n] = sinf(n % 130 * 0.1f) * cosf(n / 130 * 0.001f);
        values[2 * n + 1] = 1e30f;
    }
    values[10] = NAN;
    amric_buffer *buffer;
    OK(amric_array_compress(context, options, AMRIC_F32, shape, values, strides, AMRIC_HOST_MEMORY, &buffer));
    const void *bytes = amric_buffer_data(buffer);
    const size_t size = amric_buffer_size(buffer);
    size_t found[3];
    amric_type type;
    OK(amric_array_describe(bytes, size, &type, found));
    EXPECT(size < count / 2 && type == AMRIC_F32 && !memcmp(found, shape, sizeof shape));
    REFUSED(amric_array_restore(bytes, size, AMRIC_F32, back, count - 1), "needs room");
    REFUSED(amric_array_restore(bytes, size, AMRIC_F64, back, count / 2), "32-bit");
    OK(amric_array_restore(bytes, size, AMRIC_F32, back, count));
    for (size_t n = 0; n < count; n++)
        EXPECT(n == 5 ? isnan(back[n]) : fabs((double)back[n] - values[2 * n]) <= 2e-3);
    amric_buffer_free(buffer);
    free(values);
    free(back);
}

static void damage(void) {
    const double values[5] = {1.5, -2.25, 3.125, 1e-9, 7.75};
    const size_t shape[3] = {5, 1, 1};
    double back[5];
    unsigned char copy[512];
    amric_buffer *buffer;
    OK(amric_array_compress(context, options, AMRIC_F64, shape, values, NULL, AMRIC_HOST_MEMORY, &buffer));
    const size_t size = amric_buffer_size(buffer);
    EXPECT(size <= sizeof copy);
    memcpy(copy, amric_buffer_data(buffer), size);
    for (size_t n = 0; n < size; n++) {
        const amric_status code = n < 4 ? AMRIC_ERROR_INPUT : AMRIC_ERROR_DAMAGED;
        EXPECT(amric_array_restore(copy, n, AMRIC_F64, back, 5) == code);
        copy[n] ^= 16;
        EXPECT(amric_array_restore(copy, size, AMRIC_F64, back, 5) == code);
        copy[n] ^= 16;
    }
    OK(amric_array_restore(copy, size, AMRIC_F64, back, 5));
    for (int n = 0; n < 5; n++) EXPECT(fabs(back[n] - values[n]) <= 1e-2);
    amric_buffer_free(buffer);
}

static void wrong_arguments(void) {
    const double values[4] = {0};
    const size_t shape[3] = {2, 2, 1}, empty[3] = {2, 0, 1}, far[4] = {1, SIZE_MAX, 1, 1};
    amric_buffer *buffer;
#define COMPRESS(context, type, shape, values, strides, memory) \
    amric_array_compress(context, options, type, shape, values, strides, memory, &buffer)
    REFUSED(COMPRESS(NULL, AMRIC_F64, shape, values, NULL, 0), "context is NULL");
    REFUSED(COMPRESS(context, 16, shape, values, NULL, 0), "16 is not");
    REFUSED(COMPRESS(context, AMRIC_F64, empty, values, NULL, 0), "empty");
    REFUSED(COMPRESS(context, AMRIC_F64, shape, NULL, NULL, 0), "values is NULL");
    REFUSED(COMPRESS(context, AMRIC_F64, shape, (const char *)values + 1, NULL, 0), "aligned");
    REFUSED(COMPRESS(context, AMRIC_F64, shape, values, far, 0), "larger than memory");
    REFUSED(COMPRESS(context, AMRIC_F64, shape, values, NULL, 7), "no kind of memory");
    REFUSED(COMPRESS(context, AMRIC_F64, shape, values, NULL, AMRIC_DEVICE_MEMORY), "CUDA");
    EXPECT(buffer == NULL && amric_buffer_data(NULL) == NULL && amric_buffer_size(NULL) == 0);

    amric_options *other;
    amric_context *second;
    amric_archive *archive;
    REFUSED(amric_options_new(AMRIC_ABS, -1, &other), "not negative");
    REFUSED(amric_options_new(AMRIC_REL, NAN, &other), "finite");
    REFUSED(amric_options_new(9, 1, &other), "no kind");
    REFUSED(amric_options_new(AMRIC_ABS, 1, NULL), "NULL");
    REFUSED(amric_options_set(options, "preset", "slow"), "sz-interp");
    REFUSED(amric_options_set(options, "colour", "red"), "colour");
    REFUSED(amric_options_set_field_bound(options, "\xff", AMRIC_ABS, 1), "UTF-8");
    REFUSED(amric_parse_bound("1e-3", NULL, NULL), "rel:X");
    REFUSED(amric_parse_bound("abs:1,pwrel:0.1", NULL, NULL), "amric_options_set");
    REFUSED(amric_context_new(-7, 1, &second), "no device");
    REFUSED(amric_context_new(AMRIC_CPU, SIZE_MAX, &second), "too many");
    REFUSED(amric_context_set(context, "cap", 1), "memory_cap");
    REFUSED(amric_context_set_text(context, "stripe", "wide"), "64K");
    OK(amric_context_set_text(context, "memory-cap", "64M"));
    FAILS(amric_archive_open("missing.h5", &archive), AMRIC_ERROR_IO, "missing.h5");
    FAILS(amric_archive_open(__FILE__, &archive), AMRIC_ERROR_INPUT, "not an amric archive");
    REFUSED(amric_archive_counts(archive, NULL, NULL, NULL), "archive is NULL");
    amric_archive_close(NULL);
    amric_snapshot_free(NULL);
}

int main(void) {
    amric_bound kind;
    double size;
    OK(amric_parse_bound("rel:1e-3", &kind, &size));
    OK(amric_options_new(kind, size, &options));
    OK(amric_context_new(AMRIC_CPU, 2, &context));
    large_with_strides();
    damage();
    wrong_arguments();
    amric_context_free(context);
    amric_options_free(options);
    puts(amric_version());
    return 0;
}
