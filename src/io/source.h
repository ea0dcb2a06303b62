/* What a load reads: a file, or its bytes in memory. It belongs to the innermost scope, which closes it. All
 * errors name the file. */
#ifndef TENSOR_IO_SOURCE_H
#define TENSOR_IO_SOURCE_H

#include "io/payload.h"

typedef struct {
    tensor_object object;
    const char *path; /* NULL for memory */
    FILE *stream;
    const char *memory;
    int64_t size;
} tensor_source;

TENSOR_PRIVATE tensor_source *tensor_source_from_memory(const void *data, size_t size);
#ifndef TENSOR_NO_STDIO
TENSOR_PRIVATE tensor_source *tensor_source_from_file(const char *path);
#endif

/* Raises TENSOR_ERROR_FORMAT, and is false. */
TENSOR_PRIVATE TENSOR_COLD bool tensor_source_refuse(const tensor_source *source, const char *format, ...)
    TENSOR_FORMAT(2, 3);
/* Refuses a source with fewer than `needed` bytes. `what` is "its header". */
TENSOR_PRIVATE bool tensor_source_check_size(const tensor_source *source, int64_t needed, const char *what);

TENSOR_PRIVATE bool tensor_source_read(tensor_source *source, int64_t position, void *to, int64_t bytes,
                                       const char *what);
/* Reads a header of at most `limit` bytes into scratch memory. */
TENSOR_PRIVATE char *tensor_source_read_header(tensor_source *source, int64_t position, uint64_t bytes,
                                               uint64_t limit);

/* Each gives a contiguous tensor on the CPU. The caller has checked that the source is long enough. */
TENSOR_PRIVATE tensor_t *tensor_source_read_tensor(tensor_source *source, int64_t position,
                                                   const tensor_dims *shape, tensor_dtype dtype,
                                                   bool is_big_endian);
/* Reads little-endian elements of the dtype `stored`, and holds only one piece of those at a time. */
TENSOR_PRIVATE tensor_t *tensor_source_cast_tensor(tensor_source *source, int64_t position,
                                                   const tensor_dims *shape, tensor_dtype stored,
                                                   tensor_dtype dtype);
/* Leaves little-endian elements where they are, mapped or borrowed. Where it cannot, it reads them. */
TENSOR_PRIVATE tensor_t *tensor_source_share_tensor(tensor_source *source, int64_t position,
                                                    const tensor_dims *shape, tensor_dtype dtype);

#endif
