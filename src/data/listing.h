/* Finding the files of each class under a folder. */
#ifndef TENSOR_DATA_LISTING_H
#define TENSOR_DATA_LISTING_H

#include "base/platform.h"

#ifndef TENSOR_NO_STDIO
/* Strings of its own. All zeros is an empty list. */
typedef struct {
    char **at;
    size_t count, capacity;
} tensor_paths;

TENSOR_PRIVATE void tensor_paths_free(tensor_paths *paths);
TENSOR_PRIVATE const char *tensor_file_name_in(const char *path);

/* Each adds to `found`, in order, and leaves out hidden names. A failure may have added some. */

/* The folders in `root`. */
TENSOR_PRIVATE bool tensor_list_folders(const char *root, tensor_paths *found);
/* The files at any depth that have one of the extensions: by their folder's path, and then by name. */
TENSOR_PRIVATE bool tensor_list_files(const char *root, const char *extensions, tensor_paths *found);
#endif

#endif
