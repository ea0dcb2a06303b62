/* An IDX file of bytes starts with 0, 0, 8 and the number of axes. The size of each follows in 32 bits, high
 * byte first, and then the elements. */
#define _POSIX_C_SOURCE 200809L

#include "idx.h"
#include "../common/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

enum { MOST_ITEMS = 1000000 };

static bool damaged(gzFile file, const char *path, const char *otherwise) {
    int code;
    const char *cause = gzerror(file, &code); /* which starts with the path */
    if (code != Z_OK) return fail(TENSOR_ERROR_FORMAT, "cannot read %s", cause);
    return fail(TENSOR_ERROR_FORMAT, "cannot read %s: %s", path, otherwise);
}

static bool read_bytes(gzFile file, const char *path, void *bytes, int64_t count) {
    return gzread(file, bytes, (unsigned)count) == count || damaged(file, path, "unexpected end of file");
}

static bool read_shape(gzFile file, const char *path, tensor_dims *shape) {
    unsigned char word[4];
    if (!read_bytes(file, path, word, 4)) return false;
    if (word[0] != 0 || word[1] != 0 || word[2] != 8 || word[3] != shape->count)
        return damaged(file, path,
                       shape->count == 1 ? "it is no IDX file of labels" : "it is no IDX file of images");
    for (int axis = 0; axis < shape->count; axis++) {
        if (!read_bytes(file, path, word, 4)) return false;
        shape->at[axis] = (int64_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
        if (axis > 0 && shape->at[axis] != SIDE) return damaged(file, path, "its images are not 28 by 28");
    }
    return (shape->at[0] >= 1 && shape->at[0] <= MOST_ITEMS) ||
           damaged(file, path, "it must hold from one to a million items");
}

/* zlib tests the checksum once it reaches the end. */
static bool check_end(gzFile file, const char *path) {
    bool is_at_end = gzgetc(file) == -1;
    int code;
    gzerror(file, &code);
    return (is_at_end && code == Z_OK) || damaged(file, path, "it is longer than its header says");
}

static tensor_t *read_idx(const char *folder, const char *part, const char *kind, int axes) {
    char path[FILENAME_MAX + 64];
    int length =
        snprintf(path, sizeof path, "%.*s/%s-%s-idx%d-ubyte", FILENAME_MAX, folder, part, kind, axes);
    if (access(path, F_OK) != 0) memcpy(path + length, ".gz", sizeof ".gz");
    gzFile file = gzopen(path, "rb");
    if (!file) {
        fail(TENSOR_ERROR_IO, "cannot open %s: %s. Install dataset-fashion-mnist, or give --data", path,
             strerror(errno));
        return NULL;
    }
    tensor_dims shape = {.count = axes};
    tensor_t *t = read_shape(file, path, &shape) ? tensor_empty(shape, TENSOR_UINT8) : NULL;
    bool is_whole = t && read_bytes(file, path, tensor_data_ptr(t), tensor_numel(t)) && check_end(file, path);
    if (is_whole && axes == 1 && tensor_item(tensor_max(t)) >= CLASSES)
        is_whole = damaged(file, path, "it has a label above 9");
    gzclose(file);
    return is_whole ? t : NULL;
}

tensor_dict *idx_read_part(const char *folder, const char *part) {
    tensor_t *images = read_idx(folder, part, "images", 3);
    tensor_t *labels = images ? read_idx(folder, part, "labels", 1) : NULL;
    if (!labels) return NULL;
    if (tensor_size(images, 0) != tensor_size(labels, 0)) {
        fail(TENSOR_ERROR_FORMAT, "the %s files in %s have %lld images, but %lld labels", part, folder,
             (long long)tensor_size(images, 0), (long long)tensor_size(labels, 0));
        return NULL;
    }
    tensor_dict *columns = tensor_dict_new();
    tensor_dict_set(columns, "image", tensor_unsqueeze(images, 1));
    tensor_dict_set(columns, "label", tensor_long(labels));
    return columns;
}
