/* Mapping, permissions and syncing, through POSIX. */
#include "io/file.h"

#ifndef TENSOR_NO_STDIO
#if defined(__GNUC__) && (defined(__unix__) || defined(__APPLE__)) && !defined(__EMSCRIPTEN__)
#include <errno.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under another name, because the user's feature-test macros may hide the real declaration. */
#ifdef __APPLE__
extern int tensor_libc_fileno(FILE *stream) __asm__("_fileno");
#else
extern int tensor_libc_fileno(FILE *stream) __asm__("fileno");
#endif

static size_t tensor_offset_in_page(uint64_t place) {
    return (size_t)(place % (uint64_t)sysconf(_SC_PAGESIZE));
}

char *tensor_file_map(FILE *stream, int64_t position, size_t bytes) {
    size_t lead = tensor_offset_in_page((uint64_t)position);
    void *pages = mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, tensor_libc_fileno(stream),
                       (off_t)(position - (int64_t)lead));
    return pages == MAP_FAILED ? NULL : (char *)pages + lead; /* NOLINT(performance-no-int-to-ptr) */
}

void tensor_file_unmap(char *data, size_t bytes) {
    size_t lead = tensor_offset_in_page((uintptr_t)data);
    (void)munmap(data - lead, lead + bytes);
}

bool tensor_file_is_special(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

void tensor_file_copy_permissions(const char *from, const char *to) {
    struct stat status;
    if (stat(from, &status) == 0) (void)chmod(to, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

bool tensor_file_sync(FILE *stream) {
    /* The last two come from file systems that have no such thing. */
    return fflush(stream) == 0 &&
           (fsync(tensor_libc_fileno(stream)) == 0 || errno == EINVAL || errno == ENOTSUP);
}
#else
char *tensor_file_map(FILE *stream, int64_t position, size_t bytes) {
    (void)stream, (void)position, (void)bytes;
    return NULL;
}

void tensor_file_unmap(char *data, size_t bytes) {
    (void)data, (void)bytes;
}

bool tensor_file_is_special(const char *path) {
    (void)path;
    return false;
}

void tensor_file_copy_permissions(const char *from, const char *to) {
    (void)from, (void)to;
}

bool tensor_file_sync(FILE *stream) {
    return fflush(stream) == 0;
}
#endif
#endif
