/* Files and folders, as file_posix.c, file_win32.c or, with ISO C alone, file.c supply them. Paths are UTF-8.
 * Nothing here raises an error: a failure sets errno. */
#ifndef TENSOR_IO_FILE_H
#define TENSOR_IO_FILE_H

#include "base/platform.h"

#ifndef TENSOR_NO_STDIO

#include <errno.h>

#if defined(__unix__) || defined(__APPLE__)
#define TENSOR_POSIX_FILES
#endif

/* For reading. */
TENSOR_PRIVATE FILE *tensor_file_open(const char *path);
/* For writing. Fails with EEXIST if something is there. */
TENSOR_PRIVATE FILE *tensor_file_create(const char *path);
/* -1 on failure. It moves the stream's position. */
TENSOR_PRIVATE int64_t tensor_file_size(FILE *stream);
TENSOR_PRIVATE bool tensor_file_seek(FILE *stream, int64_t position);
/* Waits until what was written is on the disk. */
TENSOR_PRIVATE bool tensor_file_sync(FILE *stream);

/* A run of the file's bytes, whose writes stay out of the file and which outlives the stream. NULL where that
 * cannot be had. */
TENSOR_PRIVATE char *tensor_file_map(FILE *stream, int64_t position, size_t bytes);
TENSOR_PRIVATE void tensor_file_unmap(char *data, size_t bytes);

/* Renames, over any file that is at `to`. */
TENSOR_PRIVATE bool tensor_file_replace(const char *from, const char *to);
TENSOR_PRIVATE void tensor_file_remove(const char *path);
/* If there is a file at `from`, and as far as the file system has permissions. */
TENSOR_PRIVATE void tensor_file_copy_permissions(const char *from, const char *to);

typedef struct {
    bool is_file, is_folder; /* a device or a pipe is neither */
    uint64_t volume, number; /* the same by whatever path it is reached */
} tensor_file_status;

/* Follows links. Fails with ENOENT if the path leads nowhere. */
TENSOR_PRIVATE bool tensor_file_inspect(const char *path, tensor_file_status *status);

/* Calls `visit` with each name in a folder, in any order, until that is false, which is no failure. */
typedef bool tensor_name_fn(const char *name, void *context);
TENSOR_PRIVATE bool tensor_folder_visit(const char *path, tensor_name_fn *visit, void *context);

#endif

#endif
