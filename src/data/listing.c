/* Walking folders. Paths sort by their bytes, which in UTF-8 is Python's order of code points. */
#include "data/listing.h"

#include "base/error.h"
#include "base/memory.h"
#include "io/file.h"

#ifndef TENSOR_NO_STDIO

void tensor_paths_free(tensor_paths *paths) {
    for (size_t i = 0; i < paths->count; i++)
        tensor_deallocate(paths->at[i], strlen(paths->at[i]) + 1);
    tensor_deallocate(paths->at, paths->capacity * sizeof *paths->at);
}

const char *tensor_file_name_in(const char *path) {
    return strrchr(path, '/') + 1;
}

static bool tensor_paths_add(tensor_paths *paths, const char *folder, const char *name) {
    char **grown = (char **)tensor_grow(paths->at, &paths->capacity, paths->count + 1, sizeof *grown);
    if (!grown) return false;
    paths->at = grown;
    size_t length = strlen(folder);
    const char *slash = length > 0 && folder[length - 1] == '/' ? "" : "/";
    size_t bytes = length + strlen(slash) + strlen(name) + 1;
    char *path = (char *)tensor_allocate(bytes);
    if (!path) return false;
    (void)snprintf(path, bytes, "%s%s%s", folder, slash, name);
    paths->at[paths->count++] = path;
    return true;
}

static void tensor_paths_drop_last(tensor_paths *paths) {
    char *path = paths->at[--paths->count];
    tensor_deallocate(path, strlen(path) + 1);
}

static int tensor_compare_paths(const void *a, const void *b) {
    const char *first = *(char *const *)a, *second = *(char *const *)b;
    int64_t first_folder = tensor_file_name_in(first) - first - 1;
    int64_t second_folder = tensor_file_name_in(second) - second - 1;
    int order = memcmp(first, second, (size_t)tensor_lesser(first_folder, second_folder));
    if (order != 0) return order;
    if (first_folder != second_folder) return first_folder < second_folder ? -1 : 1;
    return strcmp(first + first_folder, second + second_folder);
}

static void tensor_sort_paths_from(tensor_paths *paths, size_t first) {
    if (paths->count > first)
        qsort(paths->at + first, paths->count - first, sizeof *paths->at, tensor_compare_paths);
}

/* Whatever the locale. */
static int tensor_lower_ascii(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool tensor_has_extension(const char *name, const char *extensions) {
    size_t length = strlen(name);
    while (*(extensions += strspn(extensions, " "))) {
        size_t wanted = strcspn(extensions, " "), same = 0;
        while (wanted <= length && same < wanted &&
               tensor_lower_ascii(name[length - wanted + same]) == tensor_lower_ascii(extensions[same]))
            same++;
        if (same == wanted) return true;
        extensions += wanted;
    }
    return false;
}

/* One folder's entries, as they are sorted into two lists. */
typedef struct {
    const char *folder, *extensions;
    tensor_paths *folders;
    tensor_paths *files; /* NULL if they are not wanted */
    bool has_failed;
} tensor_folder_reading;

/* A broken link counts as a file, so that reading it reports it. */
static bool tensor_sort_entry(const tensor_folder_reading *reading, const char *name) {
    tensor_paths *folders = reading->folders;
    if (name[0] == '.' || strcmp(name, "__MACOSX") == 0) return true;
    if (!tensor_paths_add(folders, reading->folder, name)) return false;
    const char *path = folders->at[folders->count - 1];
    tensor_file_status status;
    bool is_known = tensor_file_inspect(path, &status);
    if (!is_known && errno != ENOENT)
        return TENSOR_REFUSE(TENSOR_ERROR_IO, "cannot read \"%s\": %s", path, strerror(errno));
    if (is_known && status.is_folder) return true;
    tensor_paths_drop_last(folders);
    bool is_wanted =
        reading->files && (!is_known || status.is_file) && tensor_has_extension(name, reading->extensions);
    return !is_wanted || tensor_paths_add(reading->files, reading->folder, name);
}

static bool tensor_visit_entry(const char *name, void *context) {
    tensor_folder_reading *reading = (tensor_folder_reading *)context;
    reading->has_failed = !tensor_sort_entry(reading, name);
    return !reading->has_failed;
}

static bool tensor_refuse_folder(const char *folder) {
    return TENSOR_REFUSE(TENSOR_ERROR_IO, "cannot list \"%s\": %s", folder, strerror(errno));
}

static bool tensor_read_folder(const char *folder, const char *extensions, tensor_paths *folders,
                               tensor_paths *files) {
    tensor_folder_reading reading = {folder, extensions, folders, files, false};
    if (!tensor_folder_visit(folder, tensor_visit_entry, &reading)) return tensor_refuse_folder(folder);
    return !reading.has_failed;
}

bool tensor_list_folders(const char *root, tensor_paths *found) {
    size_t first = found->count;
    if (!tensor_read_folder(root, NULL, found, NULL)) return false;
    tensor_sort_paths_from(found, first);
    return true;
}

typedef struct tensor_folder_trail {
    tensor_file_status status;
    const struct tensor_folder_trail *outer;
} tensor_folder_trail;

static bool tensor_walk_folder(const char *folder, const tensor_folder_trail *outer, const char *extensions,
                               tensor_paths *found) {
    tensor_folder_trail trail;
    trail.outer = outer;
    if (!tensor_file_inspect(folder, &trail.status)) return tensor_refuse_folder(folder);
    for (; outer; outer = outer->outer)
        if (outer->status.volume == trail.status.volume && outer->status.number == trail.status.number)
            return TENSOR_REFUSE(TENSOR_ERROR_IO, "\"%s\" leads back to a folder that contains it", folder);
    tensor_paths inner = TENSOR_ZEROED;
    bool is_read = tensor_read_folder(folder, extensions, &inner, found);
    for (size_t i = 0; is_read && i < inner.count; i++)
        is_read = tensor_walk_folder(inner.at[i], &trail, extensions, found);
    tensor_paths_free(&inner);
    return is_read;
}

bool tensor_list_files(const char *root, const char *extensions, tensor_paths *found) {
    size_t first = found->count;
    if (!tensor_walk_folder(root, NULL, extensions, found)) return false;
    tensor_sort_paths_from(found, first);
    return true;
}

#endif
