/* Reading files with their sizes checked, and writing them beside their target. */
#include "io/file.h"

#include "autograd/api/mode.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "ops/api/copy.h"

#ifndef TENSOR_NO_STDIO
#include <errno.h>

/* Temporary names to try. Others are taken only by saves in progress and by those that were killed. */
#define TENSOR_TEMPORARY_NAMES 10000

static size_t tensor_temporary_bytes(const char *path) {
    return strlen(path) + sizeof ".10000.tmp";
}

static void tensor_file_destroy(tensor_counted *self) {
    tensor_file *file = (tensor_file *)self;
    if (file->stream) (void)fclose(file->stream);
    if (!file->temporary) return;
    if (file->temporary[0]) (void)remove(file->temporary);
    tensor_deallocate(file->temporary, tensor_temporary_bytes(file->path));
}

static const tensor_kind tensor_file_kind = {"file", tensor_file_destroy};

static tensor_file *tensor_file_new(const char *path) {
    if (!TENSOR_REQUIRE(path, TENSOR_ERROR_ARGUMENT, "the path is NULL")) return NULL;
    tensor_file *file = (tensor_file *)tensor_object_new(&tensor_file_kind, sizeof(tensor_file));
    if (file) file->path = path;
    return file;
}

/* Reports errno, and is false. */
static bool tensor_file_failed(const tensor_file *file, const char *verb) {
    return TENSOR_REFUSE(TENSOR_ERROR_IO, "cannot %s \"%s\": %s", verb, file->path, strerror(errno));
}

bool tensor_file_refuse(const tensor_file *file, const char *format, ...) {
    char cause[2 * TENSOR_PHRASE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "\"%s\": %s", file->path, cause);
}

/* Of a contiguous tensor on the CPU. */
static void tensor_swap_byte_order(const tensor_t *t) {
    const tensor_array *array = tensor_array_of(t);
    int bytes = tensor_dtype_bytes(array->dtype);
    char *end = array->data + tensor_body_of(t)->numel * bytes;
    for (char *element = array->data; element < end; element += bytes) {
        for (int low = 0, high = bytes - 1; low < high; low++, high--) {
            char moved = element[low];
            element[low] = element[high];
            element[high] = moved;
        }
    }
}

/* ---- Reading ---- */

static bool tensor_file_measure(tensor_file *file) {
    file->stream = fopen(file->path, "rb");
    if (!file->stream) return tensor_file_failed(file, "open");
    /* A directory opens and has a size; only a read tells. */
    if ((fgetc(file->stream) == EOF && ferror(file->stream)) || fseek(file->stream, 0, SEEK_END) != 0)
        return tensor_file_failed(file, "read");
    file->size = ftell(file->stream);
    return file->size >= 0 || tensor_file_failed(file, "read");
}

tensor_file *tensor_file_open(const char *path) {
    tensor_file *file = tensor_file_new(path);
    return file && tensor_file_measure(file) ? file : NULL;
}

bool tensor_file_check_size(const tensor_file *file, int64_t needed, const char *what) {
    return needed <= file->size || tensor_file_refuse(file,
                                                      "the file is truncated: it has %" PRId64
                                                      " bytes, but needs %" PRId64 " to hold %s",
                                                      file->size, needed, what);
}

bool tensor_file_read(tensor_file *file, int64_t position, void *to, int64_t bytes, const char *what) {
    if (!tensor_file_check_size(file, position + bytes, what)) return false;
    if (fseek(file->stream, (long)position, SEEK_SET) != 0) return tensor_file_failed(file, "read");
    if (fread(to, 1, (size_t)bytes, file->stream) == (size_t)bytes) return true;
    if (ferror(file->stream)) return tensor_file_failed(file, "read");
    return tensor_file_refuse(file, "the file was truncated while it was read");
}

char *tensor_file_read_header(tensor_file *file, int64_t position, uint64_t bytes, uint64_t limit) {
    if (bytes > limit) {
        tensor_file_refuse(file, "the header claims %" PRIu64 " bytes, but the limit is %" PRIu64, bytes,
                           limit);
        return NULL;
    }
    if (!tensor_file_check_size(file, position + (int64_t)bytes, "its header")) return NULL;
    char *header = (char *)tensor_scratch((int64_t)bytes, 1);
    return header && tensor_file_read(file, position, header, (int64_t)bytes, "its header") ? header : NULL;
}

int64_t tensor_payload_bytes(const tensor_dims *shape, tensor_dtype dtype) {
    int64_t bytes = tensor_dtype_bytes(dtype);
    for (int axis = 0; axis < shape->count; axis++)
        if (!tensor_multiply_sizes(bytes, tensor_greater(shape->at[axis], 1), &bytes)) return -1;
    /* Half the range is left, so that a position may be added. */
    if (bytes > INT64_MAX / 2) return -1;
    return tensor_dims_product(shape) == 0 ? 0 : bytes;
}

tensor_t *tensor_file_read_tensor(tensor_file *file, int64_t position, const tensor_dims *shape,
                                  tensor_dtype dtype, bool is_big_endian) {
    tensor_t *t = tensor_new(shape, dtype | TENSOR_CPU);
    if (!t) return NULL;
    char *data = tensor_array_of(t)->data;
    int64_t bytes = tensor_payload_bytes(shape, dtype);
    if (!tensor_file_read(file, position, data, bytes, "its elements")) return NULL;
    if (is_big_endian != tensor_machine_is_big_endian()) tensor_swap_byte_order(t);
    if (dtype == TENSOR_BOOL) /* kernels count on 0 and 1 */
        for (int64_t i = 0; i < bytes; i++)
            data[i] = (char)(data[i] != 0);
    return t;
}

/* ---- Writing ---- */

static bool tensor_file_claim_temporary(tensor_file *file) {
    size_t bytes = tensor_temporary_bytes(file->path);
    file->temporary = (char *)tensor_allocate(bytes);
    if (!file->temporary) return false;
    for (int attempt = 0; attempt < TENSOR_TEMPORARY_NAMES; attempt++) {
        (void)snprintf(file->temporary, bytes, "%s.%d.tmp", file->path, attempt);
        file->stream = fopen(file->temporary, "wbx");
        if (file->stream) return true;
        if (errno != EEXIST) break;
    }
    file->temporary[0] = '\0'; /* not ours to remove */
    return tensor_file_failed(file, "create");
}

tensor_file *tensor_file_create(const char *path) {
    tensor_file *file = tensor_file_new(path);
    return file && tensor_file_claim_temporary(file) ? file : NULL;
}

bool tensor_file_write(tensor_file *file, const void *from, size_t bytes) {
    return fwrite(from, 1, bytes, file->stream) == bytes || tensor_file_failed(file, "write");
}

static bool tensor_file_write_elements(tensor_file *file, const tensor_t *t) {
    t = tensor_contiguous(tensor_cpu(tensor_detach(t)));
    if (tensor_machine_is_big_endian()) t = tensor_clone(t);
    if (!t) return false;
    if (tensor_machine_is_big_endian()) tensor_swap_byte_order(t);
    return tensor_file_write(file, tensor_array_of(t)->data,
                             (size_t)(tensor_numel(t) * tensor_element_size(t)));
}

bool tensor_file_write_tensor(tensor_file *file, const tensor_t *t) {
    /* The frame frees the copy of a view before the next is made. */
    return TENSOR_CALL_BOOL(tensor_file_write_elements(file, t));
}

bool tensor_file_commit(tensor_file *file) {
    FILE *stream = file->stream;
    file->stream = NULL;
    if (fclose(stream) != 0 || rename(file->temporary, file->path) != 0)
        return tensor_file_failed(file, "write");
    file->temporary[0] = '\0';
    return true;
}
#endif
