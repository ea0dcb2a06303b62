/* Compares the names and shapes of a state with a module's, and says how they differ. */
#include "nn/keys.h"

/* The part of an error's text that lists names. Those that do not fit are counted. */
#define TENSOR_MISMATCH_BYTES 790

/* As in PyTorch, whose early releases saved a number with the shape [1]. */
static bool tensor_state_shape_fits(const tensor_t *source, const tensor_t *target) {
    const tensor_dims *given = &tensor_array_of(source)->shape, *own = &tensor_array_of(target)->shape;
    return tensor_dims_equal(given, own) || (own->count == 0 && given->count == 1 && given->at[0] == 1);
}

/* PyTorch does not miss a batch norm's counter either, which older checkpoints lack. */
static bool tensor_state_may_lack(const tensor_entry *entry) {
    const char *dot = strrchr(entry->key, '.');
    return entry->role == TENSOR_ROLE_BUFFER &&
           strcmp(dot ? dot + 1 : entry->key, "num_batches_tracked") == 0;
}

static bool tensor_find_incompatible(const tensor_table *own, const tensor_dict *state,
                                     tensor_incompatible_keys *keys) {
    const tensor_table *given = own ? tensor_dict_table(state) : NULL;
    if (!given) return false;
    keys->missing = tensor_dict_new();
    keys->unexpected = tensor_dict_new();
    keys->misshapen = tensor_dict_new();
    tensor_table *supplied = tensor_dict_table(tensor_dict_new());
    if (!keys->missing || !keys->unexpected || !keys->misshapen || !supplied) return false;

    for (size_t i = 0; i < given->count; i++) {
        const char *name = given->entries[i].key;
        const tensor_entry *entry = tensor_table_find(own, name, given->entries[i].length);
        const tensor_t *source = entry ? tensor_dict_get(state, name) : tensor_dict_get_at(state, name, 0);
        if (!source || (entry && !tensor_table_add_object(supplied, entry->value, entry->role))) return false;
        if (entry && tensor_state_shape_fits(source, (tensor_t *)entry->value)) continue;
        if (!tensor_dict_set(entry ? keys->misshapen : keys->unexpected, name, source)) return false;
    }
    for (size_t i = 0; i < own->count; i++) {
        const tensor_entry *entry = &own->entries[i];
        if (tensor_table_has_object(supplied, entry->value) || tensor_state_may_lack(entry)) continue;
        if (!tensor_dict_set(keys->missing, entry->key, (tensor_t *)entry->value)) return false;
    }
    return true;
}

tensor_incompatible_keys tensor_module_incompatible_keys(const tensor_module *m, const tensor_dict *state) {
    tensor_enter(__func__);
    tensor_incompatible_keys keys = TENSOR_ZEROED, none = TENSOR_ZEROED;
    if (!tensor_find_incompatible(tensor_dict_table(tensor_persistent_state(m)), state, &keys)) keys = none;
    tensor_t *results[] = {(tensor_t *)keys.missing, (tensor_t *)keys.unexpected, (tensor_t *)keys.misshapen};
    tensor_leave_with(results, TENSOR_COUNT_OF(results));
    return keys;
}

/* ---- The error ---- */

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

/* `own` is given where the shapes are to be shown. */
static void tensor_note_mismatches(tensor_mismatches *list, const tensor_dict *keys,
                                   const tensor_table *own) {
    const tensor_table *table = tensor_dict_table(keys);
    for (size_t i = 0; i < table->count; i++) {
        const tensor_entry *entry = &table->entries[i];
        char detail[2 * TENSOR_PHRASE_BYTES] = "";
        if (own)
            snprintf(detail, sizeof detail, " is %s but the module's is %s",
                     tensor_shape_text((tensor_t *)entry->value),
                     tensor_shape_text((tensor_t *)tensor_table_find(own, entry->key, entry->length)->value));
        tensor_note_mismatch(list, entry->key, detail);
    }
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
    bool is_cut = false;
    for (int kind = 0; kind < TENSOR_MISMATCH_KINDS; kind++) {
        const tensor_mismatches *list = &lists[kind];
        if (list->count == 0) continue;
        is_cut |= (int64_t)list->used > share;
        used += (size_t)snprintf(text + used, sizeof text - used, "%s%zu %s: %.*s%s", used ? "; " : "",
                                 list->count, titles[kind], (int)share, list->text,
                                 (int64_t)list->used > share ? "..." : "");
    }
    tensor_raise(lists[TENSOR_MISSHAPEN].count ? TENSOR_ERROR_SHAPE : TENSOR_ERROR_ARGUMENT,
                 "the state does not fit the module. %s%s", text,
                 is_cut ? ". tensor_module_incompatible_keys lists all" : "");
}

bool tensor_check_state(const tensor_table *own, const tensor_dict *state, bool strict) {
    tensor_incompatible_keys keys;
    if (!tensor_find_incompatible(own, state, &keys)) return false;
    tensor_mismatches lists[TENSOR_MISMATCH_KINDS];
    memset(lists, 0, sizeof lists);
    if (strict) tensor_note_mismatches(&lists[TENSOR_MISSING], keys.missing, NULL);
    if (strict) tensor_note_mismatches(&lists[TENSOR_UNEXPECTED], keys.unexpected, NULL);
    tensor_note_mismatches(&lists[TENSOR_MISSHAPEN], keys.misshapen, own);
    bool fits =
        !lists[TENSOR_MISSING].count && !lists[TENSOR_UNEXPECTED].count && !lists[TENSOR_MISSHAPEN].count;
    if (!fits) tensor_raise_mismatches(lists);
    return fits;
}
