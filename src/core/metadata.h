/* A dictionary's metadata, for the files that store it. Keys and texts may hold NULs there. */
#ifndef TENSOR_CORE_METADATA_H
#define TENSOR_CORE_METADATA_H

#include "core/table.h"

typedef struct {
    tensor_object object;
    const char *text; /* `length` bytes and a terminator */
    size_t length;
} tensor_metadata_value;

TENSOR_HELPER const tensor_metadata_value *tensor_metadata_value_of(const tensor_entry *entry) {
    return (const tensor_metadata_value *)((const tensor_handle *)entry->value)->object;
}

/* NULL, with an error, for anything but a dictionary. */
TENSOR_PRIVATE tensor_table *tensor_dict_metadata_table(const tensor_dict *dict);
TENSOR_PRIVATE bool tensor_metadata_put(tensor_table *metadata, const char *key, size_t key_length,
                                        const char *text, size_t length);

#endif
