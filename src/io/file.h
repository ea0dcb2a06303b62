/* What files need from the system beyond ISO C. Each call has a plain answer where there is no POSIX. */
#ifndef TENSOR_IO_FILE_H
#define TENSOR_IO_FILE_H

#include "base/platform.h"

#ifndef TENSOR_NO_STDIO
/* A run of the file's bytes, whose writes stay out of the file and which outlives the stream. NULL, without
 * an error, where that cannot be had. */
TENSOR_PRIVATE char *tensor_file_map(FILE *stream, int64_t position, size_t bytes);
TENSOR_PRIVATE void tensor_file_unmap(char *data, size_t bytes);

/* Something is at `path` that a rename must not replace: a device, a pipe or a folder. */
TENSOR_PRIVATE bool tensor_file_is_special(const char *path);
/* If there is a file at `from`, and as far as the file system has permissions. */
TENSOR_PRIVATE void tensor_file_copy_permissions(const char *from, const char *to);
/* Waits until what was written is on the disk. Sets errno if it is false. */
TENSOR_PRIVATE bool tensor_file_sync(FILE *stream);
#endif

#endif
