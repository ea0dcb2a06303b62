/* Reads the safetensors format. */
#include "io/safetensors.h"
#include "base/bytes.h"
#include "core/metadata.h"
#include "io/api/files.h"
#include "io/json.h"
#include "io/kinds.h"
#include "ops/api/creation.h"
#include "ops/api/order.h"

typedef struct {
    tensor_source *source;
    tensor_table *metadata;
    tensor_text found; /* a tensor_stored for each entry of the header */
    int64_t start;     /* of the elements */
} tensor_safetensors_reader;

/* ---- The header ---- */

static bool tensor_parse_stored_count(tensor_json *json, const tensor_json_string *key, void *context) {
    (void)key;
    tensor_dims *counts = (tensor_dims *)context;
    if (counts->count == TENSOR_MAX_DIMS)
        return tensor_source_refuse(json->source, "a tensor has more than %d dimensions", TENSOR_MAX_DIMS);
    return tensor_json_read_count(json, &counts->at[counts->count++]);
}

static bool tensor_parse_stored_dtype(tensor_json *json, tensor_stored *stored) {
    tensor_json_string code;
    if (!tensor_json_read_string(json, &code)) return false;
    for (int i = 0; i < TENSOR_DTYPE_COUNT; i++) {
        if (!tensor_json_string_is(&code, tensor_safetensors_code(1u << i))) continue;
        stored->dtype = 1u << i;
        return true;
    }
    return tensor_source_refuse(json->source,
                                "\"%.200s\" has the dtype %.32s, which is not supported; save it as bool, "
                                "uint8, a signed integer or a float of 16 bits or more",
                                stored->name, code.text);
}

static bool tensor_parse_stored_offsets(tensor_json *json, tensor_stored *stored) {
    tensor_dims offsets = TENSOR_ZEROED;
    if (!tensor_json_read_array(json, tensor_parse_stored_count, &offsets)) return false;
    stored->begin = offsets.at[0];
    stored->end = offsets.at[1];
    return offsets.count == 2 ||
           tensor_source_refuse(json->source, "\"%.200s\" needs two data_offsets", stored->name);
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
    return tensor_source_refuse(json->source, "\"%.200s\" gives its %s twice", stored->name, key->text);
}

static bool tensor_json_next_is(tensor_json *json, char character) {
    tensor_cursor_skip_space(&json->cursor);
    return tensor_cursor_peek(&json->cursor) == character;
}

/* The format asks for strings, but some writers put other values here. Those are kept as their JSON. */
static bool tensor_parse_metadata(tensor_json *json, const tensor_json_string *key, void *context) {
    const tensor_safetensors_reader *reader = (const tensor_safetensors_reader *)context;
    tensor_json_string value;
    if (tensor_json_next_is(json, '"')) {
        if (!tensor_json_read_string(json, &value)) return false;
    } else {
        int64_t first = tensor_cursor_position(&json->cursor);
        if (!tensor_json_skip(json)) return false;
        value.length = (size_t)(tensor_cursor_position(&json->cursor) - first);
        /* Read again, since the strings in it have been decoded where they stand. */
        value.text = tensor_source_read_header(reader->source, TENSOR_SAFETENSORS_LENGTH_BYTES + first,
                                               value.length, TENSOR_SAFETENSORS_MAX_HEADER);
    }
    return value.text &&
           tensor_metadata_put(reader->metadata, key->text, key->length, value.text, value.length);
}

static bool tensor_parse_stored(tensor_json *json, const tensor_json_string *name, void *context) {
    if (tensor_json_string_is(name, TENSOR_SAFETENSORS_METADATA))
        return tensor_json_next_is(json, '{') ? tensor_json_read_object(json, tensor_parse_metadata, context)
                                              : tensor_json_skip(json);
    if (strlen(name->text) != name->length)
        return tensor_source_refuse(json->source, "the name that starts \"%.200s\" holds a NUL", name->text);
    tensor_stored stored = {name->text, NULL, TENSOR_DEFAULT, {-1, {0}}, -1, -1};
    if (!tensor_json_read_object(json, tensor_parse_stored_field, &stored)) return false;
    if (!stored.dtype || stored.shape.count < 0 || stored.begin < 0)
        return tensor_source_refuse(json->source, "\"%.200s\" lacks one of dtype, shape and data_offsets",
                                    stored.name);
    int64_t bytes = tensor_payload_bytes(&stored.shape, stored.dtype);
    if (bytes < 0 || stored.end - stored.begin != bytes)
        return tensor_source_refuse(
            json->source,
            "\"%.200s\" is %s of shape %s, which does not fit its data_offsets [%" PRId64 ", %" PRId64 "]",
            stored.name, tensor_traits(stored.dtype)->name, tensor_dims_text(&stored.shape), stored.begin,
            stored.end);
    tensor_text *found = &((tensor_safetensors_reader *)context)->found;
    tensor_text_add_bytes(found, (const char *)&stored, sizeof stored);
    return !found->failed;
}

static bool tensor_parse_safetensors_header(tensor_safetensors_reader *reader) {
    tensor_source *source = reader->source;
    uint8_t field[TENSOR_SAFETENSORS_LENGTH_BYTES];
    if (!tensor_check_file_kind(source, TENSOR_FILE_SAFETENSORS) ||
        !tensor_source_read(source, 0, field, sizeof field, "its header"))
        return false;
    uint64_t length = tensor_load_little(field, sizeof field);
    if (length > UINT32_MAX)
        return tensor_source_refuse(
            source, "this is not a safetensors file: it does not start with a header's length");
    char *header = tensor_source_read_header(source, sizeof field, length, TENSOR_SAFETENSORS_MAX_HEADER);
    if (!header) return false;
    reader->start = TENSOR_SAFETENSORS_LENGTH_BYTES + (int64_t)length;
    tensor_json json = {tensor_cursor_over(header, (size_t)length), source, 0};
    return tensor_json_read_object(&json, tensor_parse_stored, reader) && tensor_json_finish(&json);
}

/* ---- The elements ---- */

/* The tensors fill the rest of the file exactly, so together they take no more memory than it has bytes. */
static bool tensor_check_stored_tiling(const tensor_source *source, const tensor_stored *all, int64_t count,
                                       int64_t start) {
    tensor_t *begins = tensor_empty(TENSOR_DIMS(count), TENSOR_INT64 | TENSOR_CPU);
    if (!begins) return false;
    for (int64_t i = 0; i < count; i++) {
        ((int64_t *)tensor_data_ptr(begins))[i] = all[i].begin;
        if (all[i].end > source->size - start)
            return tensor_source_refuse(source,
                                        "the file is truncated: \"%.200s\" ends at offset %" PRId64
                                        ", but %" PRId64 " bytes follow the header",
                                        all[i].name, all[i].end, source->size - start);
    }
    const tensor_t *order = tensor_sort(begins, 0, false).indices;
    if (!order) return false;
    int64_t covered = 0;
    for (int64_t i = 0; i < count; i++) {
        const tensor_stored *stored = &all[((const int64_t *)tensor_data_ptr(order))[i]];
        if (stored->begin == stored->end) continue;
        if (stored->begin != covered)
            return tensor_source_refuse(
                source, "\"%.200s\" %s: it starts at offset %" PRId64 ", not %" PRId64, stored->name,
                stored->begin < covered ? "overlaps another tensor" : "follows a gap", stored->begin,
                covered);
        covered = stored->end;
    }
    return start + covered == source->size ||
           tensor_source_refuse(source, "%" PRId64 " bytes follow the last tensor",
                                source->size - start - covered);
}

static tensor_t *tensor_take_stored(const tensor_safetensors_reader *reader, const tensor_stored *stored,
                                    bool shares, tensor_dtype dtype) {
    int64_t position = reader->start + stored->begin;
    if (dtype && (stored->dtype & TENSOR_FLOATS) && stored->dtype != dtype)
        return tensor_source_cast_tensor(reader->source, position, &stored->shape, stored->dtype, dtype);
    return shares ? tensor_source_share_tensor(reader->source, position, &stored->shape, stored->dtype)
                  : tensor_source_read_tensor(reader->source, position, &stored->shape, stored->dtype, false);
}

static tensor_dict *tensor_read_safetensors(tensor_source *source, bool shares, tensor_dtype dtype) {
    tensor_dict *tensors = source ? tensor_dict_new() : NULL;
    if (!tensors) return NULL;
    tensor_safetensors_reader reader = {source, tensor_dict_metadata_table(tensors), TENSOR_ZEROED, 0};
    if (!tensor_parse_safetensors_header(&reader)) return NULL;
    const tensor_stored *all = (const tensor_stored *)reader.found.data;
    int64_t count = (int64_t)(reader.found.length / sizeof(tensor_stored));
    if (!tensor_check_stored_tiling(source, all, count, reader.start)) return NULL;

    for (int64_t i = 0; i < count; i++) {
        if (tensor_dict_contains(tensors, all[i].name)) {
            tensor_source_refuse(source, "the name \"%.200s\" appears twice", all[i].name);
            return NULL;
        }
        if (!tensor_dict_set(tensors, all[i].name, tensor_take_stored(&reader, &all[i], shares, dtype)))
            return NULL;
    }
    return tensors;
}

tensor_dict *tensor_load_safetensors_from_memory(const void *data, size_t size) {
    return TENSOR_CALL_AS(
        tensor_dict, tensor_read_safetensors(tensor_source_from_memory(data, size), false, TENSOR_DEFAULT));
}

tensor_dict *tensor_load_safetensors_from_blob(const void *data, size_t size) {
    return TENSOR_CALL_AS(
        tensor_dict, tensor_read_safetensors(tensor_source_from_memory(data, size), true, TENSOR_DEFAULT));
}

#ifndef TENSOR_NO_STDIO
static tensor_dict *tensor_open_safetensors(const char *path, bool maps, tensor_dtype dtype) {
    bool is_valid = !dtype || (tensor_check_dtype(dtype) &&
                               TENSOR_REQUIRE(dtype & TENSOR_FLOATS, TENSOR_ERROR_DTYPE,
                                              "a load can only cast to a floating dtype, not to %s",
                                              tensor_traits(dtype)->name));
    return is_valid ? tensor_read_safetensors(tensor_source_from_file(path), maps, dtype) : NULL;
}

tensor_dict *tensor_load_safetensors_with(const char *path, const tensor_load_safetensors_options *options) {
    tensor_load_safetensors_options given = TENSOR_ZEROED;
    if (options) given = *options;
    return TENSOR_CALL_AS(tensor_dict, tensor_open_safetensors(path, !given.no_mmap, given.dtype));
}

tensor_dict *tensor_load_safetensors(const char *path) {
    return TENSOR_CALL_AS(tensor_dict, tensor_load_safetensors_with(path, NULL));
}
#endif
