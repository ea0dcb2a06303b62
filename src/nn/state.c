/* State dicts: taking one, and loading one whole or not at all. */
#include "autograd/api/mode.h"
#include "nn/module.h"
#include "ops/api/copy.h"
#include "ops/output.h"
#include "ops/record.h"

/* The part of an error's text that lists names. Those that do not fit are counted. */
#define TENSOR_MISMATCH_BYTES 840

static tensor_dict *tensor_persistent_state(const tensor_module *m) {
    return tensor_module_gather(m, TENSOR_ROLE_PARAMETER | TENSOR_ROLE_BUFFER, TENSOR_EVERY_PATH);
}

static tensor_dict *tensor_detach_all(tensor_dict *dict) {
    tensor_table *table = tensor_dict_table(dict);
    if (!table) return NULL;
    for (size_t i = 0; i < table->count; i++) {
        const tensor_entry *entry = &table->entries[i];
        const tensor_t *detached = tensor_detach((tensor_t *)entry->value);
        if (!detached || !tensor_table_put(table, entry->key, entry->length, detached, entry->role))
            return NULL;
    }
    return dict;
}

tensor_dict *tensor_module_state_dict(const tensor_module *m) {
    return TENSOR_CALL_AS(tensor_dict, tensor_detach_all(tensor_persistent_state(m)));
}

/* The names that are wrong in one way. */
typedef struct {
    size_t count;
    char text[TENSOR_MISMATCH_BYTES];
    size_t used;
} tensor_mismatches;

enum { TENSOR_MISSING, TENSOR_UNEXPECTED, TENSOR_MISSHAPEN, TENSOR_MISMATCH_KINDS };

static void tensor_note_mismatch(tensor_mismatches *list, const char *name, const char *detail) {
    size_t room = sizeof list->text - list->used;
    int length =
        snprintf(list->text + list->used, room, "%s\"%s\"%s", list->count++ ? ", " : "", name, detail);
    list->used += (size_t)length < room ? (size_t)length : room - 1;
}

static TENSOR_COLD void tensor_raise_mismatches(const tensor_mismatches *lists) {
    static const char *const titles[TENSOR_MISMATCH_KINDS] = {"missing", "unexpected", "misshapen"};
    /* Lists are cut to one length, the greatest that lets all fit. */
    int64_t share = TENSOR_MISMATCH_BYTES;
    for (;; share--) {
        int64_t total = 0;
        for (int kind = 0; kind < TENSOR_MISMATCH_KINDS; kind++)
            total += tensor_lesser((int64_t)lists[kind].used, share);
        if (total < TENSOR_MISMATCH_BYTES - 1) break;
    }

    char text[sizeof tensor_this_thread.message];
    size_t used = 0;
    for (int kind = 0; kind < TENSOR_MISMATCH_KINDS; kind++) {
        const tensor_mismatches *list = &lists[kind];
        if (list->count == 0) continue;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%zu %s: %.*s%s", used ? "; " : "",
                                 list->count, titles[kind], (int)share, list->text,
                                 (int64_t)list->used > share ? "..." : "");
    }
    tensor_raise(lists[TENSOR_MISSHAPEN].count ? TENSOR_ERROR_SHAPE : TENSOR_ERROR_ARGUMENT,
                 "the state does not fit the module. %s", text);
}

static bool tensor_check_state(const tensor_table *own, const tensor_dict *state, bool strict) {
    const tensor_table *given = tensor_dict_table(state);
    if (!given) return false;
    tensor_mismatches lists[TENSOR_MISMATCH_KINDS];
    memset(lists, 0, sizeof lists);

    for (size_t i = 0; i < own->count; i++) {
        const tensor_entry *entry = &own->entries[i];
        if (!tensor_table_find(given, entry->key, entry->length)) {
            if (strict) tensor_note_mismatch(&lists[TENSOR_MISSING], entry->key, "");
            continue;
        }
        const tensor_t *target = (tensor_t *)entry->value, *source = tensor_dict_get(state, entry->key);
        if (!source) return false;
        if (tensor_dims_equal(&tensor_array_of(source)->shape, &tensor_array_of(target)->shape)) continue;
        char detail[2 * TENSOR_PHRASE_BYTES];
        snprintf(detail, sizeof detail, " is %s but the module's is %s", tensor_shape_text(source),
                 tensor_shape_text(target));
        tensor_note_mismatch(&lists[TENSOR_MISSHAPEN], entry->key, detail);
    }
    for (size_t i = 0; strict && i < given->count; i++) {
        const tensor_entry *entry = &given->entries[i];
        if (!tensor_table_find(own, entry->key, entry->length))
            tensor_note_mismatch(&lists[TENSOR_UNEXPECTED], entry->key, "");
    }

    bool fits =
        !lists[TENSOR_MISSING].count && !lists[TENSOR_UNEXPECTED].count && !lists[TENSOR_MISSHAPEN].count;
    if (!fits) tensor_raise_mismatches(lists);
    return fits;
}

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

static bool tensor_load_state(tensor_module *m, const tensor_dict *state, bool strict) {
    const tensor_table *own = tensor_dict_table(tensor_persistent_state(m));
    if (!own || !tensor_check_state(own, state, strict)) return false;
    const tensor_table *written = tensor_storages_of(own);
    tensor_pending_load *loads = (tensor_pending_load *)tensor_scratch((int64_t)own->count, sizeof *loads);
    if (!written || !loads) return false;

    size_t count = 0;
    for (size_t i = 0; i < own->count; i++) {
        const char *name = own->entries[i].key;
        tensor_t *target = (tensor_t *)own->entries[i].value;
        if (!tensor_dict_contains(state, name)) continue;
        tensor_pending_load *load = &loads[count++];
        load->source = tensor_stage_source(tensor_dict_get(state, name), target, written);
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

bool tensor_module_load_state_dict(tensor_module *m, const tensor_dict *state, bool strict) {
    bool was_enabled = tensor_set_grad_enabled(false);
    bool loaded = TENSOR_CALL_BOOL(tensor_load_state(m, state, strict));
    tensor_set_grad_enabled(was_enabled);
    return loaded;
}
