/* An optimizer's state dict: taking one, and loading one whole or not at all. */
#include "autograd/api/mode.h"
#include "ops/api/copy.h"
#include "optim/optim.h"
#include "optim/saved.h"

/* ---- Saving ---- */

static bool tensor_save_settings(tensor_dict *state, const tensor_optim_body *optim, size_t number) {
    const tensor_optim_group *group = tensor_optim_group_at(optim, number);
    tensor_state_name name;
    for (int which = 0; which < TENSOR_HYPER_COUNT; which++) {
        tensor_name_entry(&name, TENSOR_GROUPS_SECTION, number, tensor_hyper_key((tensor_hyper)which));
        if (optim->method->hypers >> which & 1 && !tensor_put_real(state, name.text, group->hypers[which]))
            return false;
    }
    tensor_name_entry(&name, TENSOR_GROUPS_SECTION, number, "initial_lr");
    if (group->initial_lr.given && !tensor_put_real(state, name.text, group->initial_lr.value)) return false;
    return tensor_put_count(state, tensor_name_entry(&name, TENSOR_GROUPS_SECTION, number, "count"),
                            (int64_t)group->count);
}

/* A moment that a setting has only just called for is saved as the zeros that the next step would make. So a
 * reader knows which must be there. */
static bool tensor_save_slot(tensor_dict *state, size_t number, const tensor_optim_slot *slot,
                             const tensor_optim_method *method, const double *hypers) {
    tensor_state_name name;
    for (int moment = 0; slot->steps > 0 && moment < TENSOR_MOMENT_COUNT; moment++) {
        const tensor_t *kept = slot->moments[moment];
        if (!kept && !tensor_keeps_moment(method, hypers, moment)) continue;
        tensor_name_entry(&name, TENSOR_SLOTS_SECTION, number, method->moment_names[moment]);
        if (!tensor_dict_set(state, name.text,
                             kept ? tensor_detach(kept) : tensor_new_moment(slot->parameter)))
            return false;
    }
    return tensor_put_count(state, tensor_name_entry(&name, TENSOR_SLOTS_SECTION, number, "step"),
                            slot->steps);
}

static tensor_dict *tensor_save_optim(const tensor_optim_body *optim) {
    tensor_dict *state = optim ? tensor_begin_state(optim->method->name) : NULL;
    if (!state || !tensor_put_count(state, TENSOR_GROUPS_SECTION ".count", (int64_t)optim->groups.count))
        return NULL;
    for (size_t number = 0, position = 0; number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        if (!tensor_save_settings(state, optim, number)) return NULL;
        for (size_t i = 0; i < group->count; i++)
            if (!tensor_save_slot(state, position++, &group->slots[i], optim->method, group->hypers))
                return NULL;
    }
    return state;
}

tensor_dict *tensor_optim_state_dict(const tensor_optim *optim) {
    return TENSOR_CALL_AS(tensor_dict, tensor_save_optim(tensor_optim_open(optim)));
}

/* ---- Loading ---- */

/* What a group will become. The slots' moments belong to the scope. */
typedef struct {
    double hypers[TENSOR_HYPER_COUNT];
    tensor_optional initial_lr;
    tensor_optim_slot *slots;
} tensor_loaded_group;

static bool tensor_load_setting(tensor_state_reader *reader, const char *name, tensor_hyper which,
                                double *value) {
    return tensor_take_real(reader, name, value) && tensor_check_hyper_value(which, *value, name);
}

static bool tensor_load_settings(tensor_loaded_group *loaded, tensor_state_reader *reader,
                                 const tensor_optim_body *optim, size_t number) {
    tensor_state_name name;
    int64_t count = 0;
    size_t own_count = tensor_optim_group_at(optim, number)->count;
    if (!tensor_take_count(reader, tensor_name_entry(&name, TENSOR_GROUPS_SECTION, number, "count"),
                           &count) ||
        !TENSOR_REQUIRE((uint64_t)count == own_count, TENSOR_ERROR_ARGUMENT,
                        "group %zu has %" PRId64 " parameters in the state, but %zu in the optimizer", number,
                        count, own_count))
        return false;
    for (int i = 0; i < TENSOR_HYPER_COUNT; i++) {
        tensor_hyper which = (tensor_hyper)i;
        tensor_name_entry(&name, TENSOR_GROUPS_SECTION, number, tensor_hyper_key(which));
        if (optim->method->hypers >> which & 1 &&
            !tensor_load_setting(reader, name.text, which, &loaded->hypers[which]))
            return false;
    }
    tensor_name_entry(&name, TENSOR_GROUPS_SECTION, number, "initial_lr");
    loaded->initial_lr.given = tensor_dict_contains(reader->state, name.text);
    return !loaded->initial_lr.given ||
           tensor_load_setting(reader, name.text, TENSOR_LR, &loaded->initial_lr.value);
}

/* `slot` has its parameter, and nothing else yet. */
static bool tensor_load_slot(tensor_optim_slot *slot, tensor_state_reader *reader, size_t number,
                             const tensor_optim_method *method, const double *hypers) {
    tensor_state_name name;
    if (!tensor_take_count(reader, tensor_name_entry(&name, TENSOR_SLOTS_SECTION, number, "step"),
                           &slot->steps))
        return false;
    for (int moment = 0; slot->steps > 0 && moment < TENSOR_MOMENT_COUNT; moment++) {
        if (!method->moment_names[moment]) continue;
        tensor_name_entry(&name, TENSOR_SLOTS_SECTION, number, method->moment_names[moment]);
        if (!tensor_keeps_moment(method, hypers, moment) && !tensor_dict_contains(reader->state, name.text))
            continue;
        const tensor_t *saved =
            tensor_take_entry(reader, name.text, &tensor_array_of(slot->parameter)->shape);
        if (!saved || !tensor_check_dtype_in(tensor_array_of(saved)->dtype, TENSOR_FLOATS, name.text))
            return false;
        slot->moments[moment] = tensor_copy_(tensor_new_moment(slot->parameter), tensor_detach(saved));
        if (!slot->moments[moment]) return false;
    }
    return true;
}

static bool tensor_load_groups(tensor_loaded_group *loaded, tensor_state_reader *reader,
                               const tensor_optim_body *optim) {
    tensor_optim_slot *slots =
        (tensor_optim_slot *)tensor_scratch((int64_t)optim->parameter_count, sizeof *slots);
    if (!slots) return false;
    memset(slots, 0, optim->parameter_count * sizeof *slots);
    memset(loaded, 0, optim->groups.count * sizeof *loaded);
    for (size_t number = 0, position = 0; number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        if (!tensor_load_settings(&loaded[number], reader, optim, number)) return false;
        loaded[number].slots = slots + position;
        for (size_t i = 0; i < group->count; i++, position++) {
            slots[position].parameter = group->slots[i].parameter;
            if (!tensor_load_slot(&slots[position], reader, position, optim->method, loaded[number].hypers))
                return false;
        }
    }
    return true;
}

static bool tensor_load_optim(const tensor_optim_body *optim, const tensor_dict *state) {
    tensor_state_reader reader;
    int64_t count = 0;
    if (!optim || !tensor_begin_reading(&reader, state, optim->method->name) ||
        !tensor_take_count(&reader, TENSOR_GROUPS_SECTION ".count", &count) ||
        !TENSOR_REQUIRE((uint64_t)count == optim->groups.count, TENSOR_ERROR_ARGUMENT,
                        "the state has %" PRId64 " parameter groups, but the optimizer has %zu", count,
                        optim->groups.count))
        return false;
    tensor_loaded_group *loaded = (tensor_loaded_group *)tensor_scratch(count, sizeof *loaded);
    if (!loaded || !tensor_load_groups(loaded, &reader, optim) || !tensor_finish_reading(&reader))
        return false;

    for (size_t number = 0; number < optim->groups.count; number++) {
        tensor_optim_group *group = tensor_optim_group_at(optim, number);
        memcpy(group->hypers, loaded[number].hypers, sizeof group->hypers);
        group->initial_lr = loaded[number].initial_lr;
        for (size_t i = 0; i < group->count; i++) {
            group->slots[i].steps = loaded[number].slots[i].steps;
            tensor_replace_moments(&group->slots[i], loaded[number].slots[i].moments);
        }
    }
    return true;
}

bool tensor_optim_load_state_dict(tensor_optim *optim, const tensor_dict *state) {
    return TENSOR_CALL_BOOL(tensor_load_optim(tensor_optim_open(optim), state));
}
