/* Reading, with sizes checked before anything is allocated. */
#include "io/source.h"

#include "base/bytes.h"
#include "io/file.h"
#include "ops/api/views.h"
#include "ops/creation.h"
#include "ops/output.h"

/* Less than this is read sooner than it is mapped, and would waste much of a page. */
#define TENSOR_SMALLEST_MAPPING (16 << 10)
/* The elements that are cast at a time: enough to hide the cost of a read, and few enough to stay in cache.
 */
#define TENSOR_CAST_PIECE (1 << 16)

static void tensor_source_destroy(tensor_counted *self) {
#ifndef TENSOR_NO_STDIO
    FILE *stream = ((tensor_source *)self)->stream;
    if (stream) (void)fclose(stream);
#endif
    (void)self;
}

static tensor_source *tensor_source_new(void) {
    static const tensor_kind kind = {"source", tensor_source_destroy};
    return (tensor_source *)tensor_object_new(&kind, sizeof(tensor_source));
}

tensor_source *tensor_source_from_memory(const void *data, size_t size) {
    if (!data) {
        tensor_raise_null("data");
        return NULL;
    }
    if (!TENSOR_REQUIRE(size <= PTRDIFF_MAX, TENSOR_ERROR_ARGUMENT, "no memory has %zu bytes", size))
        return NULL;
    tensor_source *source = tensor_source_new();
    if (!source) return NULL;
    source->memory = (const char *)data;
    source->size = (int64_t)size;
    return source;
}

bool tensor_source_refuse(const tensor_source *source, const char *format, ...) {
    char cause[2 * TENSOR_PHRASE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (!source->path) return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "%s", cause);
    return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "\"%.500s\": %s", source->path, cause);
}

/* ---- Files ---- */

#ifndef TENSOR_NO_STDIO
/* Reports errno, and is false. */
static bool tensor_source_failed(const tensor_source *source, const char *verb) {
    return TENSOR_REFUSE(TENSOR_ERROR_IO, "cannot %s \"%.500s\": %s", verb, source->path, strerror(errno));
}

static bool tensor_source_open(tensor_source *source, const char *path) {
    source->path = path;
    source->stream = tensor_file_open(path);
    if (!source->stream) return tensor_source_failed(source, "open");
    /* A directory opens and has a size; only a read tells. */
    if (fgetc(source->stream) == EOF && ferror(source->stream)) return tensor_source_failed(source, "read");
    source->size = tensor_file_size(source->stream);
    return source->size >= 0 || tensor_source_failed(source, "read");
}

tensor_source *tensor_source_from_file(const char *path) {
    if (!TENSOR_REQUIRE(path, TENSOR_ERROR_ARGUMENT, "the path is NULL")) return NULL;
    tensor_source *source = tensor_source_new();
    return source && tensor_source_open(source, path) ? source : NULL;
}

static bool tensor_source_read_stream(tensor_source *source, int64_t position, void *to, size_t bytes) {
    if (!tensor_file_seek(source->stream, position)) return tensor_source_failed(source, "read");
    if (fread(to, 1, bytes, source->stream) == bytes) return true;
    if (ferror(source->stream)) return tensor_source_failed(source, "read");
    return tensor_source_refuse(source, "the file was truncated while it was read");
}

static void tensor_unmap_storage(void *user) {
    const tensor_storage *storage = (const tensor_storage *)user;
    tensor_file_unmap(storage->data, storage->bytes);
}

/* Each tensor has a mapping of its own, so its pages go when it does, whatever becomes of the others. */
static tensor_t *tensor_source_map(tensor_source *source, int64_t position, tensor_array *array) {
    size_t bytes = (size_t)tensor_payload_bytes(&array->shape, array->dtype);
    array->data = bytes >= TENSOR_SMALLEST_MAPPING ? tensor_file_map(source->stream, position, bytes) : NULL;
    if (!array->data) return tensor_source_read_tensor(source, position, &array->shape, array->dtype, false);
    tensor_t *t = tensor_wrap_memory(array);
    if (t)
        tensor_set_owner(t, tensor_body_of(t)->storage, tensor_unmap_storage);
    else
        tensor_file_unmap(array->data, bytes);
    return t;
}
#endif

/* ---- Bytes and tensors ---- */

bool tensor_source_check_size(const tensor_source *source, int64_t needed, const char *what) {
    return needed <= source->size || tensor_source_refuse(source,
                                                          "the file is truncated: it has %" PRId64
                                                          " bytes, but needs %" PRId64 " to hold %s",
                                                          source->size, needed, what);
}

bool tensor_source_read(tensor_source *source, int64_t position, void *to, int64_t bytes, const char *what) {
    if (!tensor_source_check_size(source, position + bytes, what)) return false;
#ifndef TENSOR_NO_STDIO
    if (source->stream) return tensor_source_read_stream(source, position, to, (size_t)bytes);
#endif
    memcpy(to, source->memory + position, (size_t)bytes);
    return true;
}

char *tensor_source_read_header(tensor_source *source, int64_t position, uint64_t bytes, uint64_t limit) {
    if (bytes > limit) {
        tensor_source_refuse(source, "the header claims %" PRIu64 " bytes, but the limit is %" PRIu64, bytes,
                             limit);
        return NULL;
    }
    if (!tensor_source_check_size(source, position + (int64_t)bytes, "its header")) return NULL;
    char *header = (char *)tensor_scratch((int64_t)bytes, 1);
    return header && tensor_source_read(source, position, header, (int64_t)bytes, "its header") ? header
                                                                                                : NULL;
}

tensor_t *tensor_source_read_tensor(tensor_source *source, int64_t position, const tensor_dims *shape,
                                    tensor_dtype dtype, bool is_big_endian) {
    tensor_t *t = tensor_new(shape, dtype | TENSOR_CPU);
    if (!t) return NULL;
    char *data = tensor_array_of(t)->data;
    int64_t bytes = tensor_payload_bytes(shape, dtype);
    if (!tensor_source_read(source, position, data, bytes, "its elements")) return NULL;
    if (is_big_endian != tensor_machine_is_big_endian()) tensor_swap_byte_order(t);
    if (dtype == TENSOR_BOOL) /* kernels count on 0 and 1 */
        for (int64_t i = 0; i < bytes; i++)
            data[i] = (char)(data[i] != 0);
    return t;
}

tensor_t *tensor_source_cast_tensor(tensor_source *source, int64_t position, const tensor_dims *shape,
                                    tensor_dtype stored, tensor_dtype dtype) {
    tensor_t *t = tensor_new(shape, dtype | TENSOR_CPU);
    int64_t count = tensor_dims_product(shape);
    for (int64_t done = 0; t && done < count; done += TENSOR_CAST_PIECE) {
        tensor_scope scope = tensor_scope_begin();
        const tensor_dims length = {1, {tensor_lesser(count - done, TENSOR_CAST_PIECE)}};
        const tensor_t *to = tensor_narrow(tensor_flatten(t, 0, -1), 0, done, length.at[0]);
        const tensor_t *from = tensor_source_read_tensor(source, position + done * tensor_dtype_bytes(stored),
                                                         &length, stored, false);
        if (!to || !from || !tensor_copy_elements(to, from)) t = NULL;
        tensor_scope_end(scope);
    }
    return t;
}

tensor_t *tensor_source_share_tensor(tensor_source *source, int64_t position, const tensor_dims *shape,
                                     tensor_dtype dtype) {
    /* A file is mapped in whole pages, so an element is as well aligned there as its position is. */
    uint64_t address = (uintptr_t)source->memory + (uint64_t)position;
    bool is_aligned = address % (uint64_t)tensor_dtype_bytes(dtype) == 0;
    if (!is_aligned || dtype == TENSOR_BOOL)
        return tensor_source_read_tensor(source, position, shape, dtype, false);
    if (tensor_machine_is_big_endian()) {
        /* Read-only where it would be on other machines, so that a program behaves alike on all. */
        tensor_t *copy = tensor_source_read_tensor(source, position, shape, dtype, false);
        if (copy && source->memory) tensor_body_of(copy)->storage->is_read_only = true;
        return copy;
    }

    tensor_array array = {NULL, dtype, TENSOR_CPU, *shape, TENSOR_ZEROED};
    tensor_contiguous_strides(shape, &array.strides);
#ifndef TENSOR_NO_STDIO
    if (source->stream) return tensor_source_map(source, position, &array);
#endif
    array.data = (char *)source->memory + position;
    tensor_t *t = tensor_wrap_memory(&array);
    if (t) tensor_body_of(t)->storage->is_read_only = true;
    return t;
}
