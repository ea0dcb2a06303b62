/* Files through ISO C, which knows nothing of folders, permissions or mapping. */
#include "io/file.h"

#if !defined(TENSOR_NO_STDIO) && !defined(_WIN32)

FILE *tensor_file_open(const char *path) {
    return fopen(path, "rb");
}

FILE *tensor_file_create(const char *path) {
    return fopen(path, "wbx");
}

int64_t tensor_file_size(FILE *stream) {
    return fseek(stream, 0, SEEK_END) == 0 ? ftell(stream) : -1;
}

bool tensor_file_seek(FILE *stream, int64_t position) {
    return fseek(stream, (long)position, SEEK_SET) == 0;
}

bool tensor_file_replace(const char *from, const char *to) {
    return rename(from, to) == 0;
}

void tensor_file_remove(const char *path) {
    (void)remove(path);
}

#ifndef TENSOR_POSIX_FILES
bool tensor_file_sync(FILE *stream) {
    return fflush(stream) == 0;
}

bool tensor_file_inspect(const char *path, tensor_file_status *status) {
    (void)path, (void)status;
    errno = ENOSYS;
    return false;
}

bool tensor_folder_visit(const char *path, tensor_name_fn *visit, void *context) {
    (void)path, (void)visit, (void)context;
    errno = ENOSYS;
    return false;
}
#endif

#endif

/* Windows could map a file, but would then refuse to save over it for as long as one of its tensors lived. A
 * new file there takes its permissions from its folder. */
#if !defined(TENSOR_NO_STDIO) && !defined(TENSOR_POSIX_FILES)
char *tensor_file_map(FILE *stream, int64_t position, size_t bytes) {
    (void)stream, (void)position, (void)bytes;
    return NULL;
}

void tensor_file_unmap(char *data, size_t bytes) {
    (void)data, (void)bytes;
}

void tensor_file_copy_permissions(const char *from, const char *to) {
    (void)from, (void)to;
}
#endif
