/* The safetensors format: the length of a JSON header, the header, and each tensor's elements, end to end. */
#include "base/bytes.h"
#include "io/api/files.h"
#include "io/json.h"
#include "ops/api/creation.h"
#include "ops/api/order.h"

#ifndef TENSOR_NO_STDIO
#define TENSOR_SAFETENSORS_METADATA "__metadata__"
#define TENSOR_SAFETENSORS_LENGTH_BYTES 8
#define TENSOR_SAFETENSORS_MAX_HEADER 100000000 /* the format's own limit */
#define TENSOR_WIDEST_ELEMENT 8

/* By tensor_dtype_index. */
static const char *const tensor_safetensors_codes[TENSOR_DTYPE_COUNT] = {"BOOL", "U8",  "I8",   "I16", "I32",
                                                                         "I64",  "F16", "BF16", "F32", "F64"};

/* One tensor of a file. Its offsets count from the end of the header. */
typedef struct {
    const char *name;
    const tensor_t *tensor; /* when saving */
    tensor_dtype dtype;
    tensor_dims shape;
    int64_t begin, end;
} tensor_stored;

/* ---- Saving ---- */

static bool tensor_describe_stored(tensor_stored *stored, const tensor_dict *tensors, int64_t position) {
    stored->name = tensor_dict_name(tensors, position);
    if (strcmp(stored->name, TENSOR_SAFETENSORS_METADATA) == 0)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the format reserves the name \"%s\"", stored->name);
    if (!tensor_is_utf8(stored->name, strlen(stored->name)))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the name at position %" PRId64 " is not UTF-8",
                             position);
    stored->tensor = tensor_dict_get(tensors, stored->name);
    if (!tensor_valid(stored->tensor)) return false;
    stored->dtype = tensor_dtype_of(stored->tensor);
    stored->shape = tensor_shape(stored->tensor);
    return true;
}

/* Wider elements go first, so that each tensor is aligned without a gap, which the format forbids. `order`
 * receives the sequence. */
static bool tensor_place_stored(tensor_stored *all, int64_t count, const tensor_t **order) {
    int64_t offset = 0;
    for (int width = TENSOR_WIDEST_ELEMENT; width > 0; width /= 2) {
        for (tensor_stored *stored = all; stored < all + count; stored++) {
            if (tensor_dtype_bytes(stored->dtype) != width) continue;
            int64_t bytes = tensor_payload_bytes(&stored->shape, stored->dtype);
            if (bytes < 0 || bytes > INT64_MAX - offset)
                return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "\"%s\" is too large for a file", stored->name);
            stored->begin = offset;
            stored->end = offset += bytes;
            *order++ = stored->tensor;
        }
    }
    return true;
}

static void tensor_write_json_counts(tensor_text *header, const int64_t *values, int count) {
    tensor_text_add(header, "[");
    for (int i = 0; i < count; i++) {
        if (i > 0) tensor_text_add(header, ",");
        tensor_text_add_integer(header, values[i]);
    }
    tensor_text_add(header, "]");
}

static bool tensor_compose_safetensors_header(tensor_text *header, const tensor_stored *all, int64_t count) {
    tensor_text_repeat(header, '\0', TENSOR_SAFETENSORS_LENGTH_BYTES);
    tensor_text_add(header, "{");
    for (const tensor_stored *stored = all; stored < all + count; stored++) {
        const int64_t offsets[2] = {stored->begin, stored->end};
        if (stored > all) tensor_text_add(header, ",");
        tensor_json_write_string(header, stored->name);
        tensor_text_add(header, ":{\"dtype\":");
        tensor_json_write_string(header, tensor_safetensors_codes[tensor_dtype_index(stored->dtype)]);
        tensor_text_add(header, ",\"shape\":");
        tensor_write_json_counts(header, stored->shape.at, stored->shape.count);
        tensor_text_add(header, ",\"data_offsets\":");
        tensor_write_json_counts(header, offsets, 2);
        tensor_text_add(header, "}");
    }
    tensor_text_add(header, "}");
    tensor_text_repeat(header, ' ', (int64_t)((0 - header->length) % TENSOR_WIDEST_ELEMENT));
    if (header->failed) return false;
    size_t length = header->length - TENSOR_SAFETENSORS_LENGTH_BYTES;
    tensor_store_little(header->data, TENSOR_SAFETENSORS_LENGTH_BYTES, length);
    return TENSOR_REQUIRE(length <= TENSOR_SAFETENSORS_MAX_HEADER, TENSOR_ERROR_ARGUMENT,
                          "the header would pass the format's limit of %d bytes",
                          TENSOR_SAFETENSORS_MAX_HEADER);
}

static bool tensor_write_safetensors(const char *path, const tensor_dict *tensors) {
    int64_t count = tensor_dict_count(tensors);
    if (count < 0) return false;
    tensor_stored *all = (tensor_stored *)tensor_scratch(count, sizeof(tensor_stored));
    const tensor_t **order = (const tensor_t **)tensor_scratch(count, sizeof(const tensor_t *));
    if (!all || !order) return false;
    for (int64_t i = 0; i < count; i++)
        if (!tensor_describe_stored(&all[i], tensors, i)) return false;
    tensor_text header = TENSOR_ZEROED;
    if (!tensor_place_stored(all, count, order) || !tensor_compose_safetensors_header(&header, all, count))
        return false;

    tensor_file *file = tensor_file_create(path);
    if (!file || !tensor_file_write(file, header.data, header.length)) return false;
    for (int64_t i = 0; i < count; i++)
        if (!tensor_file_write_tensor(file, order[i])) return false;
    return tensor_file_commit(file);
}

bool tensor_save_safetensors(const char *path, const tensor_dict *tensors) {
    return TENSOR_CALL_BOOL(tensor_write_safetensors(path, tensors));
}

/* ---- Loading: the header ---- */

static bool tensor_parse_stored_count(tensor_json *json, const tensor_json_string *key, void *context) {
    (void)key;
    tensor_dims *counts = (tensor_dims *)context;
    if (counts->count == TENSOR_MAX_DIMS)
        return tensor_file_refuse(json->file, "a tensor has more than %d dimensions", TENSOR_MAX_DIMS);
    return tensor_json_read_count(json, &counts->at[counts->count++]);
}

static bool tensor_parse_stored_dtype(tensor_json *json, tensor_stored *stored) {
    tensor_json_string code;
    if (!tensor_json_read_string(json, &code)) return false;
    for (int i = 0; i < TENSOR_DTYPE_COUNT; i++) {
        if (!tensor_json_string_is(&code, tensor_safetensors_codes[i])) continue;
        stored->dtype = 1u << i;
        return true;
    }
    return tensor_file_refuse(json->file, "\"%.200s\" has the dtype %.32s, which is not supported",
                              stored->name, code.text);
}

static bool tensor_parse_stored_offsets(tensor_json *json, tensor_stored *stored) {
    tensor_dims offsets = TENSOR_ZEROED;
    if (!tensor_json_read_array(json, tensor_parse_stored_count, &offsets)) return false;
    stored->begin = offsets.at[0];
    stored->end = offsets.at[1];
    return offsets.count == 2 ||
           tensor_file_refuse(json->file, "\"%.200s\" needs two data_offsets", stored->name);
}

static bool tensor_parse_stored_field(tensor_json *json, const tensor_json_string *key, void *context) {
    tensor_stored *stored = (tensor_stored *)context;
    if (tensor_json_string_is(key, "dtype")) {
        if (!stored->dtype) return tensor_parse_stored_dtype(json, stored);
    } else if (tensor_json_string_is(key, "data_offsets")) {
        if (stored->begin < 0) return tensor_parse_stored_offsets(json, stored);
    } else if (!tensor_json_string_is(key, "shape")) {
        return tensor_json_skip(json);
    } else if (stored->shape.count < 0) {
        stored->shape.count = 0;
        return tensor_json_read_array(json, tensor_parse_stored_count, &stored->shape);
    }
    return tensor_file_refuse(json->file, "\"%.200s\" gives its %s twice", stored->name, key->text);
}

/* `context` is a tensor_text that collects the tensor_stored. */
static bool tensor_parse_stored(tensor_json *json, const tensor_json_string *name, void *context) {
    if (tensor_json_string_is(name, TENSOR_SAFETENSORS_METADATA)) return tensor_json_skip(json);
    if (strlen(name->text) != name->length)
        return tensor_file_refuse(json->file, "the name that starts \"%.200s\" holds a NUL", name->text);
    tensor_stored stored = {name->text, NULL, TENSOR_DEFAULT, {-1, {0}}, -1, -1};
    if (!tensor_json_read_object(json, tensor_parse_stored_field, &stored)) return false;
    if (!stored.dtype || stored.shape.count < 0 || stored.begin < 0)
        return tensor_file_refuse(json->file, "\"%.200s\" lacks one of dtype, shape and data_offsets",
                                  stored.name);
    int64_t bytes = tensor_payload_bytes(&stored.shape, stored.dtype);
    if (bytes < 0 || stored.end - stored.begin != bytes)
        return tensor_file_refuse(
            json->file,
            "\"%.200s\" is %s of shape %s, which does not fit its data_offsets [%" PRId64 ", %" PRId64 "]",
            stored.name, tensor_traits(stored.dtype)->name, tensor_dims_text(&stored.shape), stored.begin,
            stored.end);
    tensor_text *found = (tensor_text *)context;
    tensor_text_add_bytes(found, (const char *)&stored, sizeof stored);
    return !found->failed;
}

/* Gives where the elements start. */
static bool tensor_parse_safetensors_header(tensor_file *file, tensor_text *found, int64_t *start) {
    uint8_t field[TENSOR_SAFETENSORS_LENGTH_BYTES];
    if (!tensor_file_read(file, 0, field, sizeof field, "its header")) return false;
    uint64_t length = tensor_load_little(field, sizeof field);
    /* Files of other formats, and the text that Git LFS leaves in place of one, end up here. */
    if (length > UINT32_MAX)
        return tensor_file_refuse(file,
                                  "this is not a safetensors file: it does not start with a header's length");
    char *header = tensor_file_read_header(file, sizeof field, length, TENSOR_SAFETENSORS_MAX_HEADER);
    if (!header) return false;
    *start = TENSOR_SAFETENSORS_LENGTH_BYTES + (int64_t)length;
    tensor_json json = {tensor_cursor_over(header, (size_t)length), file, 0};
    return tensor_json_read_object(&json, tensor_parse_stored, found) && tensor_json_finish(&json);
}

/* ---- Loading: the elements ---- */

/* The tensors fill the rest of the file exactly, so together they take no more memory than it has bytes. */
static bool tensor_check_stored_tiling(const tensor_file *file, const tensor_stored *all, int64_t count,
                                       int64_t start) {
    tensor_t *begins = tensor_empty(TENSOR_DIMS(count), TENSOR_INT64 | TENSOR_CPU);
    if (!begins) return false;
    for (int64_t i = 0; i < count; i++) {
        ((int64_t *)tensor_data_ptr(begins))[i] = all[i].begin;
        if (all[i].end > file->size - start)
            return tensor_file_refuse(file,
                                      "the file is truncated: \"%.200s\" ends at offset %" PRId64
                                      ", but %" PRId64 " bytes follow the header",
                                      all[i].name, all[i].end, file->size - start);
    }
    const tensor_t *order = tensor_sort(begins, 0, false).indices;
    if (!order) return false;
    int64_t covered = 0;
    for (int64_t i = 0; i < count; i++) {
        const tensor_stored *stored = &all[((const int64_t *)tensor_data_ptr(order))[i]];
        if (stored->begin == stored->end) continue;
        if (stored->begin != covered)
            return tensor_file_refuse(file, "\"%.200s\" %s: it starts at offset %" PRId64 ", not %" PRId64,
                                      stored->name,
                                      stored->begin < covered ? "overlaps another tensor" : "follows a gap",
                                      stored->begin, covered);
        covered = stored->end;
    }
    return start + covered == file->size ||
           tensor_file_refuse(file, "%" PRId64 " bytes follow the last tensor", file->size - start - covered);
}

static tensor_dict *tensor_read_safetensors(const char *path) {
    tensor_file *file = tensor_file_open(path);
    tensor_text found = TENSOR_ZEROED;
    int64_t start = 0;
    if (!file || !tensor_parse_safetensors_header(file, &found, &start)) return NULL;
    const tensor_stored *all = (const tensor_stored *)found.data;
    int64_t count = (int64_t)(found.length / sizeof(tensor_stored));
    if (!tensor_check_stored_tiling(file, all, count, start)) return NULL;

    tensor_dict *tensors = tensor_dict_new();
    for (int64_t i = 0; i < count && tensors; i++) {
        if (tensor_dict_contains(tensors, all[i].name)) {
            tensor_file_refuse(file, "the name \"%.200s\" appears twice", all[i].name);
            return NULL;
        }
        tensor_t *t = tensor_file_read_tensor(file, start + all[i].begin, &all[i].shape, all[i].dtype, false);
        if (!tensor_dict_set(tensors, all[i].name, t)) return NULL;
    }
    return tensors;
}

tensor_dict *tensor_load_safetensors(const char *path) {
    return TENSOR_CALL_AS(tensor_dict, tensor_read_safetensors(path));
}
#endif
