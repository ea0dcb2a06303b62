/* Mapping, syncing, permissions and folders, through POSIX. */
#include "io/file.h"

#if !defined(TENSOR_NO_STDIO) && defined(TENSOR_POSIX_FILES)
#include <dirent.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Under another name, because the user's feature-test macros may hide the real declaration. */
#ifdef __APPLE__
extern int tensor_libc_fileno(FILE *stream) __asm__("_fileno");
#else
extern int tensor_libc_fileno(FILE *stream) __asm__("fileno");
#endif

bool tensor_file_sync(FILE *stream) {
    /* The last two come from file systems that have no such thing. */
    return fflush(stream) == 0 &&
           (fsync(tensor_libc_fileno(stream)) == 0 || errno == EINVAL || errno == ENOTSUP);
}

static size_t tensor_offset_in_page(uint64_t place) {
    return (size_t)(place % (uint64_t)sysconf(_SC_PAGESIZE));
}

char *tensor_file_map(FILE *stream, int64_t position, size_t bytes) {
#ifdef __EMSCRIPTEN__
    return NULL; /* its mmap is a copy, which the user's allocator would not see */
#endif
    size_t lead = tensor_offset_in_page((uint64_t)position);
    void *pages = mmap(NULL, lead + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, tensor_libc_fileno(stream),
                       (off_t)(position - (int64_t)lead));
    return pages == MAP_FAILED ? NULL : (char *)pages + lead; /* NOLINT(performance-no-int-to-ptr) */
}

void tensor_file_unmap(char *data, size_t bytes) {
    size_t lead = tensor_offset_in_page((uintptr_t)data);
    (void)munmap(data - lead, lead + bytes);
}

void tensor_file_copy_permissions(const char *from, const char *to) {
    struct stat status;
    if (stat(from, &status) == 0) (void)chmod(to, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
}

bool tensor_file_inspect(const char *path, tensor_file_status *status) {
    struct stat found;
    if (stat(path, &found) != 0) {
        if (errno == ENOTDIR || errno == ELOOP) errno = ENOENT;
        return false;
    }
    status->is_file = S_ISREG(found.st_mode);
    status->is_folder = S_ISDIR(found.st_mode);
    status->volume = (uint64_t)found.st_dev;
    status->number = (uint64_t)found.st_ino;
    return true;
}

bool tensor_folder_visit(const char *path, tensor_name_fn *visit, void *context) {
    DIR *stream = opendir(path);
    if (!stream) return false;
    const struct dirent *entry;
    do {
        errno = 0;
        entry = readdir(stream);
    } while (entry && visit(entry->d_name, context));
    int fault = entry ? 0 : errno;
    closedir(stream);
    errno = fault;
    return fault == 0;
}

#endif
