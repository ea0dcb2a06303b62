/* Files and folders on Windows, whose narrow calls take neither UTF-8 nor offsets past 2 GB. */
#include "base/win32.h"
#include "io/file.h"

#if !defined(TENSOR_NO_STDIO) && defined(_WIN32)
#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

#define TENSOR_WIN32_UTF8 65001

typedef struct {
    wchar_t text[4096]; /* as long as a path on Linux */
} tensor_wide_path;

/* Sets errno from Windows' last error, and is false. */
static bool tensor_win32_failed(void) {
    switch (GetLastError()) {
    case 2: /* ERROR_FILE_NOT_FOUND */
    case 3: /* ERROR_PATH_NOT_FOUND */
    case 1921: /* ERROR_CANT_RESOLVE_FILENAME, a loop of links */ errno = ENOENT; break;
    case 5: /* ERROR_ACCESS_DENIED */
    case 32: /* ERROR_SHARING_VIOLATION */ errno = EACCES; break;
    case 112: errno = ENOSPC; break;       /* ERROR_DISK_FULL */
    case 122: errno = ENAMETOOLONG; break; /* ERROR_INSUFFICIENT_BUFFER */
    case 123: errno = EINVAL; break;       /* ERROR_INVALID_NAME */
    case 1113: errno = EILSEQ; break;      /* ERROR_NO_UNICODE_TRANSLATION */
    default: errno = EIO; break;
    }
    return false;
}

/* Leaves room for two more characters. */
static bool tensor_widen_path(const char *path, tensor_wide_path *wide) {
    const unsigned long refuse_invalid = 8; /* MB_ERR_INVALID_CHARS */
    return MultiByteToWideChar(TENSOR_WIN32_UTF8, refuse_invalid, path, -1, wide->text,
                               (int)TENSOR_COUNT_OF(wide->text) - 2) > 0 ||
           tensor_win32_failed();
}

FILE *tensor_file_open(const char *path) {
    tensor_wide_path wide;
    if (!tensor_widen_path(path, &wide)) return NULL;
    FILE *stream = _wfopen(wide.text, L"rb");
    if (stream) return stream;
    /* A folder is refused as if for want of permission. */
    int fault = errno;
    tensor_file_status status;
    errno = tensor_file_inspect(path, &status) && status.is_folder ? EISDIR : fault;
    return NULL;
}

/* The older of Windows' C libraries has no "x" for fopen. */
FILE *tensor_file_create(const char *path) {
    tensor_wide_path wide;
    if (!tensor_widen_path(path, &wide)) return NULL;
    int file = _wopen(wide.text, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
    FILE *stream = file < 0 ? NULL : _fdopen(file, "wb");
    if (file >= 0 && !stream) {
        (void)_close(file);
        (void)_wremove(wide.text);
        errno = EMFILE;
    }
    return stream;
}

int64_t tensor_file_size(FILE *stream) {
    return _filelengthi64(_fileno(stream));
}

bool tensor_file_seek(FILE *stream, int64_t position) {
    return _fseeki64(stream, position, SEEK_SET) == 0;
}

bool tensor_file_sync(FILE *stream) {
    return fflush(stream) == 0 && _commit(_fileno(stream)) == 0;
}

bool tensor_file_replace(const char *from, const char *to) {
    const unsigned long replace_existing = 1, write_through = 8;
    tensor_wide_path wide_from, wide_to;
    return tensor_widen_path(from, &wide_from) && tensor_widen_path(to, &wide_to) &&
           (MoveFileExW(wide_from.text, wide_to.text, replace_existing | write_through) ||
            tensor_win32_failed());
}

void tensor_file_remove(const char *path) {
    tensor_wide_path wide;
    if (tensor_widen_path(path, &wide)) (void)_wremove(wide.text);
}

bool tensor_file_inspect(const char *path, tensor_file_status *status) {
    const unsigned long share_all = 7, open_existing = 3, allow_folders = 0x2000000, folder_attribute = 0x10;
    tensor_wide_path wide;
    if (!tensor_widen_path(path, &wide)) return false;
    void *handle = CreateFileW(wide.text, 0, share_all, NULL, open_existing, allow_folders, NULL);
    if ((intptr_t)handle == -1) return tensor_win32_failed();
    tensor_win32_file_information found = TENSOR_ZEROED;
    bool is_on_disk = GetFileType(handle) == 1 && /* FILE_TYPE_DISK */
                      GetFileInformationByHandle(handle, (struct _BY_HANDLE_FILE_INFORMATION *)&found);
    CloseHandle(handle);
    status->is_folder = is_on_disk && (found.attributes & folder_attribute);
    status->is_file = is_on_disk && !status->is_folder;
    status->volume = found.volume;
    status->number = (uint64_t)found.number_high << 32 | found.number_low;
    return true;
}

bool tensor_folder_visit(const char *path, tensor_name_fn *visit, void *context) {
    tensor_wide_path pattern;
    if (!tensor_widen_path(path, &pattern)) return false;
    size_t length = wcslen(pattern.text);
    if (length == 0) {
        errno = ENOENT;
        return false;
    }
    if (!wcschr(L"/\\:", pattern.text[length - 1])) wcscat(pattern.text, L"\\");
    wcscat(pattern.text, L"*");

    struct _wfinddata64_t entry;
    intptr_t search = _wfindfirst64(pattern.text, &entry);
    if (search == -1) return false;
    int fault = ENOENT; /* which is also how a search ends */
    for (;;) {
        char name[3 * TENSOR_COUNT_OF(entry.name)];
        WideCharToMultiByte(TENSOR_WIN32_UTF8, 0, entry.name, -1, name, (int)sizeof name, NULL, NULL);
        if (!visit(name, context)) break;
        if (_wfindnext64(search, &entry) == 0) continue;
        fault = errno;
        break;
    }
    _findclose(search);
    errno = fault;
    return fault == ENOENT;
}

#endif
