/* Objects by key, in order of insertion and found by hashing: the inside of dictionaries and modules. */
#ifndef TENSOR_CORE_TABLE_H
#define TENSOR_CORE_TABLE_H

#include "base/object.h"
#include "core/api/dict.h"

/* What an entry is to a module. Each is one bit, so a set of them is a mask. */
typedef enum {
    TENSOR_ROLE_PLAIN = 1 << 0,
    TENSOR_ROLE_PARAMETER = 1 << 1,
    TENSOR_ROLE_BUFFER = 1 << 2,
    TENSOR_ROLE_TRANSIENT_BUFFER = 1 << 3, /* left out of state dicts */
    TENSOR_ROLE_CHILD = 1 << 4,
    TENSOR_ROLE_STATE = 1 << 5 /* in a state dict, and so detached from the module's own tensor */
} tensor_role;

#define TENSOR_BUFFER_ROLES (TENSOR_ROLE_BUFFER | TENSOR_ROLE_TRANSIENT_BUFFER)

typedef struct {
    char *key; /* `length` bytes and a terminator */
    size_t length;
    uint64_t hash;
    void *value; /* held */
    tensor_role role;
} tensor_entry;

/* All zeros is an empty table. It may not be moved once it has entries. */
typedef struct {
    tensor_entry *entries;
    size_t count, capacity;
    size_t *slots;     /* open addressing: an entry's position plus one, or 0; at most half are in use */
    size_t slot_count; /* 0 or a power of two */
} tensor_table;

/* NULL, without an error, if the key is missing. The entry may move when the table changes. */
TENSOR_PRIVATE tensor_entry *tensor_table_find(const tensor_table *table, const void *key, size_t length);
/* NULL, with an error, for a position that is out of range. Passes NULL through. */
TENSOR_PRIVATE const char *tensor_table_key_at(const tensor_table *table, int64_t position);
/* Adds or replaces. If memory runs out, nothing has changed. */
TENSOR_PRIVATE bool tensor_table_put(tensor_table *table, const void *key, size_t length, const void *value,
                                     tensor_role role);
TENSOR_PRIVATE void tensor_table_remove(tensor_table *table, tensor_entry *entry);
TENSOR_PRIVATE void tensor_table_free(tensor_table *table);

/* Keys an object by its identity, which makes the table an ordered set. */
TENSOR_PRIVATE bool tensor_table_add_object(tensor_table *table, const void *handle, tensor_role role);
TENSOR_PRIVATE bool tensor_table_has_object(const tensor_table *table, const void *handle);

/* NULL, with an error, for anything but a dictionary. That of a new one serves as a scoped, temporary table.
 */
TENSOR_PRIVATE tensor_table *tensor_dict_table(const tensor_dict *dict);

#endif
