/* Files of tensors' elements. A file belongs to the innermost scope, which closes it. All errors name it. */
#ifndef TENSOR_IO_FILE_H
#define TENSOR_IO_FILE_H

#include "core/body.h"

#ifndef TENSOR_NO_STDIO
typedef struct {
    tensor_object object;
    FILE *stream;
    const char *path;
    int64_t size;    /* of one that is read */
    char *temporary; /* where one that is written lives until it is committed; otherwise NULL */
} tensor_file;

/* Raises TENSOR_ERROR_FORMAT, and is false. */
TENSOR_PRIVATE TENSOR_COLD bool tensor_file_refuse(const tensor_file *file, const char *format, ...)
    TENSOR_FORMAT(2, 3);

TENSOR_PRIVATE tensor_file *tensor_file_open(const char *path);
/* Refuses a file with fewer than `needed` bytes. `what` is "its header". */
TENSOR_PRIVATE bool tensor_file_check_size(const tensor_file *file, int64_t needed, const char *what);
TENSOR_PRIVATE bool tensor_file_read(tensor_file *file, int64_t position, void *to, int64_t bytes,
                                     const char *what);
/* Reads a header of at most `limit` bytes into scratch memory. */
TENSOR_PRIVATE char *tensor_file_read_header(tensor_file *file, int64_t position, uint64_t bytes,
                                             uint64_t limit);
/* The bytes of the elements of a shape without negative sizes, or -1 if they are too many to count. */
TENSOR_PRIVATE int64_t tensor_payload_bytes(const tensor_dims *shape, tensor_dtype dtype);
/* A contiguous tensor on the CPU. The caller has checked that the file is long enough. */
TENSOR_PRIVATE tensor_t *tensor_file_read_tensor(tensor_file *file, int64_t position,
                                                 const tensor_dims *shape, tensor_dtype dtype,
                                                 bool is_big_endian);

/* Nothing is at `path` until tensor_file_commit succeeds. */
TENSOR_PRIVATE tensor_file *tensor_file_create(const char *path);
TENSOR_PRIVATE bool tensor_file_write(tensor_file *file, const void *from, size_t bytes);
/* Row-major and little-endian. */
TENSOR_PRIVATE bool tensor_file_write_tensor(tensor_file *file, const tensor_t *t);
TENSOR_PRIVATE bool tensor_file_commit(tensor_file *file);
#endif

#endif
