/* Writing and reading the entries of a saved state. */
#include "optim/saved.h"
#include "ops/api/elements.h"

#define TENSOR_VERSION_SUFFIX ".version"

const char *tensor_name_entry(tensor_state_name *name, const char *section, size_t number,
                              const char *field) {
    snprintf(name->text, sizeof name->text, "%s.%zu.%s", section, number, field);
    return name->text;
}

static const char *tensor_name_version(tensor_state_name *name, const char *kind) {
    snprintf(name->text, sizeof name->text, "%s" TENSOR_VERSION_SUFFIX, kind);
    return name->text;
}

tensor_dict *tensor_begin_state(const char *kind) {
    tensor_dict *state = tensor_dict_new();
    tensor_state_name name;
    return tensor_put_count(state, tensor_name_version(&name, kind), TENSOR_STATE_VERSION) ? state : NULL;
}

bool tensor_put_real(tensor_dict *state, const char *name, double value) {
    return tensor_dict_set(state, name, tensor_new_number(tensor_float_number(value), TENSOR_FLOAT64));
}

bool tensor_put_count(tensor_dict *state, const char *name, int64_t value) {
    return tensor_dict_set(state, name, tensor_new_number(tensor_int_number(value), TENSOR_INT64));
}

const tensor_t *tensor_take_entry(tensor_state_reader *reader, const char *name, const tensor_dims *shape) {
    if (!tensor_dict_contains(reader->state, name))
        return TENSOR_FAIL(TENSOR_ERROR_FORMAT, "the state lacks \"%s\"", name);
    const tensor_t *entry = tensor_dict_get(reader->state, name);
    if (!tensor_dict_set(reader->taken, name, entry)) return NULL;
    if (!tensor_dims_equal(&tensor_array_of(entry)->shape, shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "\"%s\" is %s in the state, but must be %s", name,
                           tensor_shape_text(entry), tensor_dims_text(shape));
    return entry;
}

bool tensor_take_real(tensor_state_reader *reader, const char *name, double *value) {
    const tensor_dims no_axes = TENSOR_ZEROED;
    const tensor_t *entry = tensor_take_entry(reader, name, &no_axes);
    return entry &&
           TENSOR_REQUIRE(tensor_array_of(entry)->dtype == TENSOR_FLOAT64, TENSOR_ERROR_DTYPE,
                          "\"%s\" is %s, but must be float64: load the checkpoint without a cast", name,
                          tensor_dtype_text(entry)) &&
           tensor_read(entry, value, 1, TENSOR_FLOAT64);
}

bool tensor_take_count(tensor_state_reader *reader, const char *name, int64_t *value) {
    const tensor_dims no_axes = TENSOR_ZEROED;
    const tensor_t *entry = tensor_take_entry(reader, name, &no_axes);
    return entry && tensor_check_dtype_in(tensor_array_of(entry)->dtype, TENSOR_INT64, name) &&
           tensor_read(entry, value, 1, TENSOR_INT64) &&
           TENSOR_REQUIRE(*value >= 0, TENSOR_ERROR_FORMAT, "\"%s\" must be at least 0, not %" PRId64, name,
                          *value);
}

/* Says what the dictionary is instead, where that can be told. */
static TENSOR_COLD bool tensor_refuse_kind(const tensor_table *entries, const char *kind) {
    const size_t suffix = strlen(TENSOR_VERSION_SUFFIX);
    for (const tensor_entry *entry = entries->entries; entry < entries->entries + entries->count; entry++) {
        if (entry->length <= suffix ||
            strcmp(entry->key + entry->length - suffix, TENSOR_VERSION_SUFFIX) != 0)
            continue;
        int length = (int)tensor_lesser((int64_t)(entry->length - suffix), TENSOR_PHRASE_BYTES);
        if (memchr(entry->key, '.', (size_t)length))
            return TENSOR_REFUSE(
                TENSOR_ERROR_FORMAT,
                "this is a whole checkpoint, with \"%.200s\" in it: pick the part with tensor_dict_get_dict",
                entry->key);
        return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "this is the state of %.*s, not of %s", length, entry->key,
                             kind);
    }
    return TENSOR_REFUSE(TENSOR_ERROR_FORMAT,
                         "this is no state of %s: it lacks \"%s" TENSOR_VERSION_SUFFIX "\"", kind, kind);
}

bool tensor_begin_reading(tensor_state_reader *reader, const tensor_dict *state, const char *kind) {
    const tensor_table *entries = tensor_dict_table(state);
    reader->state = state;
    reader->taken = tensor_dict_new();
    if (!entries || !reader->taken) return false;
    tensor_state_name name;
    if (!tensor_dict_contains(state, tensor_name_version(&name, kind)))
        return tensor_refuse_kind(entries, kind);
    int64_t version = 0;
    return tensor_take_count(reader, name.text, &version) &&
           TENSOR_REQUIRE(version == TENSOR_STATE_VERSION, TENSOR_ERROR_FORMAT,
                          "the state is of version %" PRId64
                          ", but this release of the library reads version %d",
                          version, TENSOR_STATE_VERSION);
}

bool tensor_finish_reading(const tensor_state_reader *reader) {
    for (int64_t i = 0; i < tensor_dict_count(reader->state); i++) {
        const char *name = tensor_dict_name(reader->state, i);
        if (!tensor_dict_contains(reader->taken, name))
            return TENSOR_REFUSE(TENSOR_ERROR_FORMAT, "the state has an unexpected \"%.200s\"", name);
    }
    return true;
}
