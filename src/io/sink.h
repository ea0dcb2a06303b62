/* What a save writes: a file, or its bytes in memory. It belongs to the innermost scope, which removes a file
 * that was not committed. All errors name the file. */
#ifndef TENSOR_IO_SINK_H
#define TENSOR_IO_SINK_H

#include "io/payload.h"

typedef struct {
    tensor_object object;
    const char *path; /* NULL for memory */
    FILE *stream;
    char *temporary;  /* where a file lives until it is committed; empty when nothing is there */
    tensor_t *memory; /* uint8, in the scope that called tensor_sink_begin */
    size_t written;
} tensor_sink;

TENSOR_PRIVATE tensor_sink *tensor_sink_to_memory(void);
#ifndef TENSOR_NO_STDIO
/* Nothing changes at `path` until tensor_sink_commit succeeds. */
TENSOR_PRIVATE tensor_sink *tensor_sink_to_file(const char *path);
#endif

/* Writes of `size` bytes in all are to follow. */
TENSOR_PRIVATE bool tensor_sink_begin(tensor_sink *sink, int64_t size);
TENSOR_PRIVATE bool tensor_sink_write(tensor_sink *sink, const void *from, size_t bytes);
/* Row-major and little-endian. */
TENSOR_PRIVATE bool tensor_sink_write_tensor(tensor_sink *sink, const tensor_t *t);
TENSOR_PRIVATE bool tensor_sink_commit(tensor_sink *sink);

#endif
