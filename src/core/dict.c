/* Dictionaries. An entry's value is a tensor, or a series once a second tensor is appended to it. In a
 * listing of modules it is a module, of which only the name can be taken. */
#include "base/memory.h"
#include "core/body.h"
#include "core/metadata.h"

typedef struct {
    tensor_object object;
    tensor_table table, metadata;
} tensor_dict_body;

typedef struct {
    tensor_object object;
    tensor_t **items; /* held */
    size_t count, capacity;
} tensor_series;

static void tensor_dict_destroy(tensor_counted *self) {
    tensor_table_free(&((tensor_dict_body *)self)->table);
    tensor_table_free(&((tensor_dict_body *)self)->metadata);
}

static void tensor_series_destroy(tensor_counted *self) {
    tensor_series *series = (tensor_series *)self;
    for (size_t i = 0; i < series->count; i++)
        tensor_drop(series->items[i]);
    tensor_deallocate(series->items, series->capacity * sizeof(tensor_t *));
}

static const tensor_kind tensor_dict_kind = {"dictionary", tensor_dict_destroy};
static const tensor_kind tensor_series_kind = {"list", tensor_series_destroy};

/* NULL if the entry holds a single tensor. */
static tensor_series *tensor_series_of(const tensor_entry *entry) {
    tensor_object *object = ((tensor_handle *)entry->value)->object;
    return object->counted.kind == &tensor_series_kind ? (tensor_series *)object : NULL;
}

static bool tensor_series_push(tensor_series *series, const void *t) {
    void *items = tensor_grow(series->items, &series->capacity, series->count + 1, sizeof(tensor_t *));
    if (!items) return false;
    series->items = (tensor_t **)items;
    series->items[series->count++] = (tensor_t *)tensor_hold(t);
    return true;
}

static int64_t tensor_entry_length(const tensor_entry *entry) {
    if (!entry) return -1;
    return tensor_series_of(entry) ? (int64_t)tensor_series_of(entry)->count : 1;
}

tensor_table *tensor_dict_table(const tensor_dict *dict) {
    tensor_dict_body *body = (tensor_dict_body *)tensor_object_of(dict, &tensor_dict_kind);
    return body ? &body->table : NULL;
}

tensor_table *tensor_dict_metadata_table(const tensor_dict *dict) {
    tensor_dict_body *body = (tensor_dict_body *)tensor_object_of(dict, &tensor_dict_kind);
    return body ? &body->metadata : NULL;
}

/* The table, once the arguments that most calls share are checked. */
static tensor_table *tensor_dict_open(const tensor_dict *dict, const char *name) {
    tensor_table *table = tensor_dict_table(dict);
    if (table && !name) tensor_raise_null("name");
    return name ? table : NULL;
}

static tensor_entry *tensor_dict_entry(const tensor_dict *dict, const char *name) {
    const tensor_table *table = tensor_dict_open(dict, name);
    if (!table) return NULL;
    tensor_entry *entry = tensor_table_find(table, name, strlen(name));
    if (entry) return entry;
    if (table->count == 0)
        tensor_raise(TENSOR_ERROR_INDEX, "no tensor is named \"%.200s\": the dictionary is empty", name);
    else
        tensor_raise(TENSOR_ERROR_INDEX,
                     "no tensor is named \"%.200s\": the first of %zu names is \"%.200s\"", name,
                     table->count, table->entries[0].key);
    return NULL;
}

static bool tensor_check_holds_tensors(const tensor_entry *entry) {
    return entry &&
           TENSOR_REQUIRE(entry->role != TENSOR_ROLE_CHILD, TENSOR_ERROR_ARGUMENT,
                          "\"%.200s\" names a module: get it with tensor_module_get_submodule", entry->key);
}

tensor_dict *tensor_dict_new(void) {
    return TENSOR_CALL_AS(
        tensor_dict, tensor_first_handle(tensor_object_new(&tensor_dict_kind, sizeof(tensor_dict_body))));
}

static bool tensor_dict_store(tensor_dict *dict, const char *name, const tensor_t *t, bool append) {
    tensor_table *table = tensor_dict_open(dict, name);
    if (!table || !tensor_valid(t)) return false;
    const tensor_entry *entry = append ? tensor_table_find(table, name, strlen(name)) : NULL;
    if (!entry) return tensor_table_put(table, name, strlen(name), t, TENSOR_ROLE_PLAIN);
    if (!tensor_check_holds_tensors(entry)) return false;
    if (tensor_series_of(entry)) return tensor_series_push(tensor_series_of(entry), t);

    tensor_series *series = (tensor_series *)tensor_object_new(&tensor_series_kind, sizeof *series);
    return series && tensor_series_push(series, entry->value) && tensor_series_push(series, t) &&
           tensor_table_put(table, name, strlen(name), tensor_first_handle(series), TENSOR_ROLE_PLAIN);
}

bool tensor_dict_set(tensor_dict *dict, const char *name, const tensor_t *t) {
    return TENSOR_CALL_BOOL(tensor_dict_store(dict, name, t, false));
}

bool tensor_dict_append(tensor_dict *dict, const char *name, const tensor_t *t) {
    return TENSOR_CALL_BOOL(tensor_dict_store(dict, name, t, true));
}

static tensor_t *tensor_entry_item(const tensor_entry *entry, int64_t index) {
    if (!tensor_check_holds_tensors(entry)) return NULL;
    int64_t length = tensor_entry_length(entry);
    if (index < -length || index >= length)
        return TENSOR_FAIL(TENSOR_ERROR_INDEX,
                           "index %" PRId64 " is out of range for \"%.200s\", whose length is %" PRId64,
                           index, entry->key, length);
    const tensor_series *series = tensor_series_of(entry);
    return tensor_same(series ? series->items[index < 0 ? index + length : index] : (tensor_t *)entry->value);
}

static tensor_t *tensor_entry_only_item(const tensor_entry *entry) {
    if (tensor_entry_length(entry) <= 1) return tensor_entry_item(entry, 0);
    return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                       "\"%.200s\" holds a list of %" PRId64 " tensors: take one with tensor_dict_get_at",
                       entry->key, tensor_entry_length(entry));
}

tensor_t *tensor_dict_get(const tensor_dict *dict, const char *name) {
    return TENSOR_CALL(tensor_entry_only_item(tensor_dict_entry(dict, name)));
}

tensor_t *tensor_dict_get_at(const tensor_dict *dict, const char *name, int64_t index) {
    return TENSOR_CALL(tensor_entry_item(tensor_dict_entry(dict, name), index));
}

int64_t tensor_dict_length(const tensor_dict *dict, const char *name) {
    return TENSOR_CALL_INT(tensor_entry_length(tensor_dict_entry(dict, name)));
}

bool tensor_dict_contains(const tensor_dict *dict, const char *name) {
    return TENSOR_CALL_BOOL(tensor_dict_open(dict, name) &&
                            tensor_table_find(tensor_dict_table(dict), name, strlen(name)));
}

static bool tensor_dict_erase(tensor_dict *dict, const char *name) {
    tensor_entry *entry = tensor_dict_entry(dict, name);
    if (entry) tensor_table_remove(tensor_dict_table(dict), entry);
    return entry != NULL;
}

bool tensor_dict_remove(tensor_dict *dict, const char *name) {
    return TENSOR_CALL_BOOL(tensor_dict_erase(dict, name));
}

int64_t tensor_dict_count(const tensor_dict *dict) {
    return TENSOR_CALL_INT(tensor_dict_table(dict) ? (int64_t)tensor_dict_table(dict)->count : -1);
}

const char *tensor_dict_name(const tensor_dict *dict, int64_t position) {
    tensor_enter(__func__);
    const char *name = tensor_table_key_at(tensor_dict_table(dict), position);
    tensor_leave(NULL);
    return name;
}
