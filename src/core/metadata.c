/* The texts that a dictionary carries beside its tensors. */
#include "core/metadata.h"
#include "base/call.h"

bool tensor_metadata_put(tensor_table *metadata, const char *key, size_t key_length, const char *text,
                         size_t length) {
    static const tensor_kind kind = {"text", NULL};
    tensor_metadata_value *value =
        (tensor_metadata_value *)tensor_object_new(&kind, sizeof *value + length + 1);
    if (!value) return false;
    value->text = (const char *)memcpy(value + 1, text, length);
    value->length = length;
    return tensor_table_put(metadata, key, key_length, tensor_first_handle(value), TENSOR_ROLE_PLAIN);
}

static tensor_table *tensor_metadata_open(const tensor_dict *dict, const char *key) {
    tensor_table *metadata = tensor_dict_metadata_table(dict);
    return metadata && TENSOR_REQUIRE(key, TENSOR_ERROR_ARGUMENT, "the key is NULL") ? metadata : NULL;
}

static bool tensor_metadata_store(tensor_dict *dict, const char *key, const char *text) {
    tensor_table *metadata = tensor_metadata_open(dict, key);
    if (!metadata) return false;
    if (text) return tensor_metadata_put(metadata, key, strlen(key), text, strlen(text));
    tensor_entry *entry = tensor_table_find(metadata, key, strlen(key));
    if (entry) tensor_table_remove(metadata, entry);
    return true;
}

bool tensor_dict_set_metadata(tensor_dict *dict, const char *key, const char *text) {
    return TENSOR_CALL_BOOL(tensor_metadata_store(dict, key, text));
}

const char *tensor_dict_get_metadata(const tensor_dict *dict, const char *key) {
    tensor_enter(__func__);
    const tensor_table *metadata = tensor_metadata_open(dict, key);
    tensor_leave(NULL);
    const tensor_entry *entry = metadata ? tensor_table_find(metadata, key, strlen(key)) : NULL;
    return entry ? tensor_metadata_value_of(entry)->text : NULL;
}

int64_t tensor_dict_metadata_count(const tensor_dict *dict) {
    tensor_enter(__func__);
    const tensor_table *metadata = tensor_dict_metadata_table(dict);
    return tensor_leave_int(metadata ? (int64_t)metadata->count : -1);
}

const char *tensor_dict_metadata_key(const tensor_dict *dict, int64_t position) {
    tensor_enter(__func__);
    const char *key = tensor_table_key_at(tensor_dict_metadata_table(dict), position);
    tensor_leave(NULL);
    return key;
}
