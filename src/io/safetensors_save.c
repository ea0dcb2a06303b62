/* Writes the safetensors format. */
#include "base/bytes.h"
#include "core/metadata.h"
#include "io/api/files.h"
#include "io/json.h"
#include "io/safetensors.h"
#include "io/sink.h"

#define TENSOR_WIDEST_ELEMENT 8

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
            if (bytes < 0 || bytes > INT64_MAX / 2 - offset)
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

static bool tensor_compose_metadata(tensor_text *header, const tensor_table *metadata) {
    tensor_text_add(header, "\"" TENSOR_SAFETENSORS_METADATA "\":{");
    for (size_t i = 0; i < metadata->count; i++) {
        const tensor_entry *entry = &metadata->entries[i];
        const tensor_metadata_value *value = tensor_metadata_value_of(entry);
        if (!tensor_is_utf8(entry->key, entry->length) || !tensor_is_utf8(value->text, value->length))
            return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the metadata at position %zu is not UTF-8", i);
        if (i > 0) tensor_text_add(header, ",");
        tensor_json_write_string(header, entry->key, entry->length);
        tensor_text_add(header, ":");
        tensor_json_write_string(header, value->text, value->length);
    }
    tensor_text_add(header, "}");
    return true;
}

static bool tensor_compose_safetensors_header(tensor_text *header, const tensor_table *metadata,
                                              const tensor_stored *all, int64_t count) {
    tensor_text_repeat(header, '\0', TENSOR_SAFETENSORS_LENGTH_BYTES);
    tensor_text_add(header, "{");
    if (metadata->count > 0 && !tensor_compose_metadata(header, metadata)) return false;
    for (const tensor_stored *stored = all; stored < all + count; stored++) {
        const int64_t offsets[2] = {stored->begin, stored->end};
        if (stored > all || metadata->count > 0) tensor_text_add(header, ",");
        tensor_json_write_string(header, stored->name, strlen(stored->name));
        tensor_text_add(header, ":{\"dtype\":\"");
        tensor_text_add(header, tensor_safetensors_code(stored->dtype));
        tensor_text_add(header, "\",\"shape\":");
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

static bool tensor_write_safetensors(tensor_sink *sink, const tensor_dict *tensors) {
    int64_t count = sink ? tensor_dict_count(tensors) : -1;
    if (count < 0) return false;
    tensor_stored *all = (tensor_stored *)tensor_scratch(count, sizeof(tensor_stored));
    const tensor_t **order = (const tensor_t **)tensor_scratch(count, sizeof(const tensor_t *));
    if (!all || !order) return false;
    for (int64_t i = 0; i < count; i++)
        if (!tensor_describe_stored(&all[i], tensors, i)) return false;
    tensor_text header = TENSOR_ZEROED;
    if (!tensor_place_stored(all, count, order) ||
        !tensor_compose_safetensors_header(&header, tensor_dict_metadata_table(tensors), all, count))
        return false;

    int64_t size = (int64_t)header.length;
    for (int64_t i = 0; i < count; i++)
        size += all[i].end - all[i].begin;
    if (!tensor_sink_begin(sink, size) || !tensor_sink_write(sink, header.data, header.length)) return false;
    for (int64_t i = 0; i < count; i++)
        if (!tensor_sink_write_tensor(sink, order[i])) return false;
    return tensor_sink_commit(sink);
}

tensor_t *tensor_save_safetensors_to_memory(const tensor_dict *tensors) {
    tensor_enter(__func__);
    tensor_sink *sink = tensor_sink_to_memory();
    return (tensor_t *)tensor_leave(tensor_write_safetensors(sink, tensors) ? sink->memory : NULL);
}

#ifndef TENSOR_NO_STDIO
bool tensor_save_safetensors(const char *path, const tensor_dict *tensors) {
    return TENSOR_CALL_BOOL(tensor_write_safetensors(tensor_sink_to_file(path), tensors));
}
#endif
