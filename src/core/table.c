/* The ordered hash table behind dictionaries and modules. */
#include "core/table.h"
#include "base/memory.h"

/* One cache line of slots, and so room for four entries. */
#define TENSOR_TABLE_FIRST_SLOTS 8

/* FNV-1a. It starts from the table's address, so that a file cannot hold names that always collide. */
static uint64_t tensor_table_hash(const tensor_table *table, const void *key, size_t length) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325) ^ (uintptr_t)table;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)key)[i]) * UINT64_C(0x100000001b3);
    return hash ^ hash >> 32;
}

tensor_entry *tensor_table_find(const tensor_table *table, const void *key, size_t length) {
    if (table->count == 0) return NULL;
    uint64_t hash = tensor_table_hash(table, key, length);
    size_t mask = table->slot_count - 1;
    for (size_t slot = (size_t)hash & mask; table->slots[slot]; slot = (slot + 1) & mask) {
        tensor_entry *entry = &table->entries[table->slots[slot] - 1];
        if (entry->hash == hash && entry->length == length && memcmp(entry->key, key, length) == 0)
            return entry;
    }
    return NULL;
}

const char *tensor_table_key_at(const tensor_table *table, int64_t position) {
    bool found =
        table && TENSOR_REQUIRE((uint64_t)position < table->count, TENSOR_ERROR_INDEX,
                                "position %" PRId64 " is out of range for %zu names", position, table->count);
    return found ? table->entries[position].key : NULL;
}

static void tensor_table_link(tensor_table *table, size_t position) {
    size_t mask = table->slot_count - 1;
    size_t slot = (size_t)table->entries[position].hash & mask;
    while (table->slots[slot])
        slot = (slot + 1) & mask;
    table->slots[slot] = position + 1;
}

static void tensor_table_relink(tensor_table *table) {
    memset(table->slots, 0, table->slot_count * sizeof(size_t));
    for (size_t position = 0; position < table->count; position++)
        tensor_table_link(table, position);
}

static bool tensor_table_make_room(tensor_table *table) {
    void *entries = tensor_grow(table->entries, &table->capacity, table->count + 1, sizeof(tensor_entry));
    if (!entries) return false;
    table->entries = (tensor_entry *)entries;
    if (table->count < table->slot_count / 2) return true;

    size_t slot_count = table->slot_count ? 2 * table->slot_count : TENSOR_TABLE_FIRST_SLOTS;
    size_t *slots = (size_t *)tensor_allocate(slot_count * sizeof(size_t));
    if (!slots) return false;
    tensor_deallocate(table->slots, table->slot_count * sizeof(size_t));
    table->slots = slots;
    table->slot_count = slot_count;
    tensor_table_relink(table);
    return true;
}

static tensor_entry *tensor_table_append(tensor_table *table, const void *key, size_t length) {
    char *copy = tensor_table_make_room(table) ? (char *)tensor_allocate(length + 1) : NULL;
    if (!copy) return NULL;
    memcpy(copy, key, length);
    copy[length] = '\0';
    tensor_entry entry = {copy, length, tensor_table_hash(table, key, length), NULL, TENSOR_ROLE_PLAIN};
    table->entries[table->count] = entry;
    tensor_table_link(table, table->count);
    return &table->entries[table->count++];
}

bool tensor_table_put(tensor_table *table, const void *key, size_t length, const void *value,
                      tensor_role role) {
    tensor_entry *entry = tensor_table_find(table, key, length);
    if (!entry) entry = tensor_table_append(table, key, length);
    if (!entry) return false;
    void *replaced = entry->value;
    entry->value = tensor_hold(value);
    entry->role = role;
    tensor_drop(replaced);
    return true;
}

static void tensor_entry_free(tensor_entry entry) {
    tensor_deallocate(entry.key, entry.length + 1);
    tensor_drop(entry.value);
}

void tensor_table_remove(tensor_table *table, tensor_entry *entry) {
    tensor_entry removed = *entry;
    table->count--;
    memmove(entry, entry + 1, (size_t)(table->entries + table->count - entry) * sizeof *entry);
    tensor_table_relink(table);
    tensor_entry_free(removed);
}

void tensor_table_free(tensor_table *table) {
    for (size_t position = 0; position < table->count; position++)
        tensor_entry_free(table->entries[position]);
    tensor_deallocate(table->entries, table->capacity * sizeof(tensor_entry));
    tensor_deallocate(table->slots, table->slot_count * sizeof(size_t));
}

bool tensor_table_add_object(tensor_table *table, const void *handle, tensor_role role) {
    uintptr_t identity = (uintptr_t)((const tensor_handle *)handle)->object;
    return tensor_table_put(table, &identity, sizeof identity, handle, role);
}

bool tensor_table_has_object(const tensor_table *table, const void *handle) {
    uintptr_t identity = (uintptr_t)((const tensor_handle *)handle)->object;
    return tensor_table_find(table, &identity, sizeof identity) != NULL;
}
