/* The kinds of file that turn up where a checkpoint or an array was meant. */
#include "io/kinds.h"

#include "base/bytes.h"
#include "base/cursor.h"

/* Enough for the name of a zip archive's first member. */
#define TENSOR_FILE_START_BYTES 512
#define TENSOR_ZIP_NAME_LENGTH_AT 26
#define TENSOR_ZIP_NAME_AT 30

#define TENSOR_FROM_PYTORCH \
    "a pickled PyTorch checkpoint; in Python, torch.load it and save it with safetensors.torch.save_file"
#define TENSOR_FROM_THE_WEB "an HTML or XML page, such as a failed download leaves; fetch the file itself"

static const struct {
    const char *start; /* after any white space */
    const char *description;
} tensor_foreign_kinds[] = {
    {"version https://git-lfs", "a Git LFS pointer; fetch the file itself with git lfs pull"},
    {"<!", TENSOR_FROM_THE_WEB},
    {"<html", TENSOR_FROM_THE_WEB},
    {"<HTML", TENSOR_FROM_THE_WEB},
    {"<?xml", TENSOR_FROM_THE_WEB},
    {"\x80\2\x8a\n", TENSOR_FROM_PYTORCH},
    {"\x1f\x8b\b", "compressed with gzip; unpack it"},
    {"\x89HDF", "an HDF5 file"},
    {"GGUF", "a GGUF file"},
};

/* The format has no magic string, so its length may look like another format's. An object must follow. */
static bool tensor_starts_as_safetensors(const char *start) {
    return tensor_load_little(start, 8) <= UINT32_MAX && start[8] && strchr("{ \t\r\n", start[8]);
}

static const char *tensor_describe_zip(const char *start) {
    int64_t end = TENSOR_ZIP_NAME_AT + (int64_t)tensor_load_little(start + TENSOR_ZIP_NAME_LENGTH_AT, 2);
    const char *extension = start + tensor_lesser(end, TENSOR_FILE_START_BYTES) - strlen(".npy");
    if (memcmp(extension, ".pkl", strlen(".pkl")) == 0)
        return "a zip archive that holds " TENSOR_FROM_PYTORCH;
    if (memcmp(extension, ".npy", strlen(".npy")) == 0)
        return "an .npz archive; unzip it, and give each member to tensor_load_npy";
    return "a zip archive, as .pt and .npz files are";
}

/* NULL for the wanted kind and for one that is unknown. */
static const char *tensor_describe_file(const char *start, tensor_file_kind wanted) {
    if (tensor_starts_as_safetensors(start))
        return wanted == TENSOR_FILE_SAFETENSORS ? NULL : "a safetensors file; use tensor_load_safetensors";
    tensor_cursor cursor = tensor_cursor_over(start, TENSOR_FILE_START_BYTES);
    if (tensor_cursor_take(&cursor, "\x93NUMPY"))
        return wanted == TENSOR_FILE_NPY ? NULL : "an npy file; use tensor_load_npy";
    if (tensor_cursor_take(&cursor, "PK\3\4")) return tensor_describe_zip(start);
    tensor_cursor_take(&cursor, "\xef\xbb\xbf"); /* a byte order mark */
    for (size_t i = 0; i < TENSOR_COUNT_OF(tensor_foreign_kinds); i++)
        if (tensor_cursor_take(&cursor, tensor_foreign_kinds[i].start))
            return tensor_foreign_kinds[i].description;
    bool is_json = tensor_cursor_take(&cursor, "{") && tensor_cursor_take(&cursor, "\"");
    return is_json ? "JSON, such as a model's config or the index of its shards" : NULL;
}

bool tensor_check_file_kind(tensor_source *source, tensor_file_kind wanted) {
    char start[TENSOR_FILE_START_BYTES] = {0};
    if (!tensor_source_read(source, 0, start, tensor_lesser(source->size, sizeof start), "its header"))
        return false;
    const char *description = tensor_describe_file(start, wanted);
    return !description ||
           tensor_source_refuse(source, "this is not %s file, but %s",
                                wanted == TENSOR_FILE_NPY ? "an npy" : "a safetensors", description);
}
