/* Writing. A file is made beside its target and then renamed, which also leaves alone what is mapped from the
 * old one. */
#include "io/sink.h"

#include "autograd/api/mode.h"
#include "base/bytes.h"
#include "io/file.h"
#include "ops/api/copy.h"

tensor_sink *tensor_sink_to_memory(void) {
    static const tensor_kind kind = {"sink", NULL};
    return (tensor_sink *)tensor_object_new(&kind, sizeof(tensor_sink));
}

/* ---- Files ---- */

#ifndef TENSOR_NO_STDIO
/* Temporary names to try. Others are taken only by saves in progress and by those that were killed. */
#define TENSOR_TEMPORARY_NAMES 10000

static size_t tensor_temporary_bytes(const char *path) {
    return strlen(path) + sizeof ".10000.tmp";
}

static void tensor_sink_destroy(tensor_counted *self) {
    const tensor_sink *sink = (const tensor_sink *)self;
    if (sink->stream) (void)fclose(sink->stream);
    if (sink->temporary[0]) tensor_file_remove(sink->temporary);
}

tensor_sink *tensor_sink_to_file(const char *path) {
    static const tensor_kind kind = {"sink", tensor_sink_destroy};
    if (!TENSOR_REQUIRE(path, TENSOR_ERROR_ARGUMENT, "the path is NULL")) return NULL;
    tensor_sink *sink = (tensor_sink *)tensor_object_new(&kind, sizeof *sink + tensor_temporary_bytes(path));
    if (!sink) return NULL;
    sink->path = path;
    sink->temporary = (char *)(sink + 1);
    return sink;
}

static bool tensor_sink_failed(const tensor_sink *sink, const char *verb, const char *cause) {
    return TENSOR_REFUSE(TENSOR_ERROR_IO, "cannot %s \"%.500s\": %s", verb, sink->path, cause);
}

static bool tensor_sink_create_temporary(tensor_sink *sink) {
    tensor_file_status target;
    if (tensor_file_inspect(sink->path, &target) && !target.is_file)
        return tensor_sink_failed(sink, "replace", "it is a directory, a device or a pipe, and not a file");
    for (int attempt = 0; !sink->stream && attempt < TENSOR_TEMPORARY_NAMES; attempt++) {
        (void)snprintf(sink->temporary, tensor_temporary_bytes(sink->path), "%s.%d.tmp", sink->path, attempt);
        sink->stream = tensor_file_create(sink->temporary);
        if (!sink->stream && errno != EEXIST) break;
    }
    if (!sink->stream) {
        sink->temporary[0] = '\0'; /* not ours to remove */
        return tensor_sink_failed(sink, "create", strerror(errno));
    }
    tensor_file_copy_permissions(sink->path, sink->temporary);
    return true;
}

/* Without the sync, a crash of the machine could keep the rename and lose the contents. */
static bool tensor_sink_replace_target(tensor_sink *sink) {
    FILE *stream = sink->stream;
    if (!tensor_file_sync(stream)) return tensor_sink_failed(sink, "write", strerror(errno));
    sink->stream = NULL;
    if (fclose(stream) != 0 || !tensor_file_replace(sink->temporary, sink->path))
        return tensor_sink_failed(sink, "write", strerror(errno));
    sink->temporary[0] = '\0';
    return true;
}
#endif

/* ---- Bytes and tensors ---- */

bool tensor_sink_begin(tensor_sink *sink, int64_t size) {
#ifndef TENSOR_NO_STDIO
    if (sink->path) return tensor_sink_create_temporary(sink);
#endif
    const tensor_dims shape = {1, {size}};
    sink->memory = tensor_new(&shape, TENSOR_UINT8 | TENSOR_CPU);
    return sink->memory != NULL;
}

bool tensor_sink_write(tensor_sink *sink, const void *from, size_t bytes) {
#ifndef TENSOR_NO_STDIO
    if (sink->path)
        return fwrite(from, 1, bytes, sink->stream) == bytes ||
               tensor_sink_failed(sink, "write", strerror(errno));
#endif
    memcpy(tensor_array_of(sink->memory)->data + sink->written, from, bytes);
    sink->written += bytes;
    return true;
}

static bool tensor_sink_write_elements(tensor_sink *sink, const tensor_t *t) {
    t = tensor_contiguous(tensor_cpu(tensor_detach(t)));
    if (tensor_machine_is_big_endian()) t = tensor_clone(t);
    if (!t) return false;
    if (tensor_machine_is_big_endian()) tensor_swap_byte_order(t);
    return tensor_sink_write(sink, tensor_array_of(t)->data,
                             (size_t)(tensor_numel(t) * tensor_element_size(t)));
}

bool tensor_sink_write_tensor(tensor_sink *sink, const tensor_t *t) {
    /* The frame frees the copy of a view before the next is made. */
    return TENSOR_CALL_BOOL(tensor_sink_write_elements(sink, t));
}

bool tensor_sink_commit(tensor_sink *sink) {
#ifndef TENSOR_NO_STDIO
    if (sink->path) return tensor_sink_replace_target(sink);
#endif
    return sink->memory != NULL;
}
