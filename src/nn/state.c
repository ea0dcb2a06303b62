/* State dicts: taking one, and loading one whole or not at all. */
#include "autograd/api/mode.h"
#include "nn/keys.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/output.h"
#include "ops/record.h"

static tensor_dict *tensor_detach_all(tensor_dict *dict) {
    tensor_table *table = tensor_dict_table(dict);
    if (!table) return NULL;
    for (size_t i = 0; i < table->count; i++) {
        const tensor_entry *entry = &table->entries[i];
        const tensor_t *detached = tensor_detach((tensor_t *)entry->value);
        if (!detached || !tensor_table_put(table, entry->key, entry->length, detached, TENSOR_ROLE_STATE))
            return NULL;
    }
    return dict;
}

tensor_dict *tensor_module_state_dict(const tensor_module *m) {
    return TENSOR_CALL_AS(tensor_dict, tensor_detach_all(tensor_persistent_state(m)));
}

/* The tensor of a checked state that goes into the module's `entry`, detached and in its shape. */
static const tensor_t *tensor_state_source(const tensor_dict *state, const tensor_entry *entry) {
    const tensor_t *source = tensor_dict_get(state, entry->key);
    return tensor_detach(tensor_dim((tensor_t *)entry->value) == 0 ? tensor_squeeze(source) : source);
}

/* ---- Copying ---- */

/* The storages of the tensors in `own`, as keys. */
static const tensor_table *tensor_storages_of(const tensor_table *own) {
    tensor_table *storages = tensor_dict_table(tensor_dict_new());
    for (size_t i = 0; storages && i < own->count; i++) {
        const tensor_body *body = tensor_body_of((tensor_t *)own->entries[i].value);
        if (!tensor_table_put(storages, &body->storage, sizeof body->storage, TENSOR_NONE, TENSOR_ROLE_PLAIN))
            return NULL;
    }
    return storages;
}

/* `source` on the target's device, and safe from the writes to come: a state may be the module's own, with
 * its names exchanged. */
static const tensor_t *tensor_stage_source(const tensor_t *source, const tensor_t *target,
                                           const tensor_table *written) {
    source = tensor_to(source, tensor_array_of(target)->device);
    if (!source) return NULL;
    const tensor_body *body = tensor_body_of(source);
    bool is_at_risk = tensor_table_find(written, &body->storage, sizeof body->storage) ||
                      tensor_arrays_may_overlap(&body->array, tensor_array_of(target));
    return is_at_risk ? tensor_clone(source) : source;
}

typedef struct {
    tensor_write write;
    const tensor_t *source;
} tensor_pending_load;

static bool tensor_copy_state(const tensor_table *own, const tensor_dict *state) {
    const tensor_table *written = tensor_storages_of(own);
    tensor_pending_load *loads = (tensor_pending_load *)tensor_scratch((int64_t)own->count, sizeof *loads);
    if (!written || !loads) return false;

    size_t count = 0;
    for (size_t i = 0; i < own->count; i++) {
        const char *name = own->entries[i].key;
        tensor_t *target = (tensor_t *)own->entries[i].value;
        if (!tensor_dict_contains(state, name)) continue;
        tensor_pending_load *load = &loads[count++];
        load->source = tensor_stage_source(tensor_state_source(state, &own->entries[i]), target, written);
        if (!load->source || !tensor_check_distinct_elements(target) ||
            !tensor_begin_write(&load->write, target, NULL, TENSOR_LIST(target), TENSOR_NO_TENSORS,
                                TENSOR_NO_STATE))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        tensor_write *write = &loads[i].write;
        if (!tensor_end_write(write, tensor_copy_elements(write->target, loads[i].source))) return false;
    }
    return true;
}

/* ---- Assigning ---- */

static bool tensor_check_assignable(const tensor_entry *entry, const tensor_t *source) {
    bool must_float = entry->role == TENSOR_ROLE_PARAMETER || tensor_requires_grad((tensor_t *)entry->value);
    return source &&
           TENSOR_REQUIRE(!must_float || tensor_is_floating_point(source), TENSOR_ERROR_DTYPE,
                          "\"%.200s\" must be floating, but is %s in the state: load it without assign",
                          entry->key, tensor_dtype_text(source));
}

static bool tensor_assign_state(const tensor_table *own, const tensor_dict *state) {
    const tensor_t **sources = (const tensor_t **)tensor_scratch((int64_t)own->count, sizeof *sources);
    if (!sources) return false;
    for (size_t i = 0; i < own->count; i++) {
        const tensor_entry *entry = &own->entries[i];
        bool is_given = tensor_dict_contains(state, entry->key);
        sources[i] = is_given ? tensor_state_source(state, entry) : NULL;
        if (is_given && !tensor_check_assignable(entry, sources[i])) return false;
    }
    for (size_t i = 0; i < own->count; i++) {
        if (!sources[i]) continue;
        tensor_set_grad((tensor_t *)own->entries[i].value, TENSOR_NONE);
        tensor_replace_data((tensor_t *)own->entries[i].value, sources[i]);
    }
    return true;
}

/* ---- Loading ---- */

static bool tensor_load_state(tensor_module *m, const tensor_dict *state, bool strict, bool assign) {
    const tensor_table *own = tensor_dict_table(tensor_persistent_state(m));
    if (!own || !tensor_check_state(own, state, strict)) return false;
    bool was_enabled = tensor_set_grad_enabled(false);
    bool loaded = assign ? tensor_assign_state(own, state) : tensor_copy_state(own, state);
    tensor_set_grad_enabled(was_enabled);
    return loaded;
}

bool tensor_module_load_state_dict_with(tensor_module *m, const tensor_dict *state, bool strict,
                                        const tensor_load_state_dict_options *options) {
    return TENSOR_CALL_BOOL(tensor_load_state(m, state, strict, options && options->assign));
}

bool tensor_module_load_state_dict(tensor_module *m, const tensor_dict *state, bool strict) {
    return TENSOR_CALL_BOOL(tensor_load_state(m, state, strict, false));
}
