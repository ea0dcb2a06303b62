/* What all schedulers do: step, and save and load their state. */
#include "optim/scheduler.h"
#include "ops/arguments.h"
#include "optim/saved.h"

#define TENSOR_SCHEDULER_STATE "LRScheduler"

static void tensor_scheduler_destroy(tensor_counted *self) {
    const tensor_scheduler_body *scheduler = (tensor_scheduler_body *)self;
    tensor_drop(scheduler->optim);
    for (size_t i = 0; i < scheduler->part_count; i++)
        tensor_drop(scheduler->parts[i]);
    if (scheduler->destroy) scheduler->destroy(scheduler->user);
}

static const tensor_kind tensor_scheduler_kind = {"scheduler", tensor_scheduler_destroy};

tensor_scheduler_body *tensor_scheduler_open(const tensor_scheduler *scheduler) {
    return (tensor_scheduler_body *)tensor_object_of(scheduler, &tensor_scheduler_kind);
}

tensor_scheduler_body *tensor_new_scheduler(tensor_optim *optim, tensor_lr_rule *rule,
                                            const int64_t *milestones, size_t count) {
    if (!tensor_optim_open(optim) ||
        !TENSOR_REQUIRE(milestones || count == 0, TENSOR_ERROR_ARGUMENT, "the milestones are NULL") ||
        !tensor_check_count(count, sizeof *milestones, "milestones"))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (!TENSOR_REQUIRE(milestones[i] >= 0, TENSOR_ERROR_ARGUMENT,
                            "a milestone must be at least 0, not %" PRId64, milestones[i]))
            return NULL;
    tensor_scheduler_body *scheduler = (tensor_scheduler_body *)tensor_object_new(
        &tensor_scheduler_kind,
        sizeof *scheduler + count * sizeof *milestones + (count + 1) * sizeof(tensor_scheduler *));
    if (!scheduler) return NULL;
    scheduler->rule = rule;
    scheduler->optim = (tensor_optim *)tensor_hold(optim);
    scheduler->milestones = (int64_t *)(scheduler + 1);
    scheduler->milestone_count = count;
    scheduler->parts = (tensor_scheduler **)(scheduler->milestones + count);
    if (count > 0) memcpy(scheduler->milestones, milestones, count * sizeof *milestones);
    return scheduler;
}

/* ---- Stepping ---- */

static double tensor_moved_lr(const tensor_optim_group *group, tensor_lr_move move) {
    double lr = group->hypers[TENSOR_LR], initial = tensor_given_or(group->initial_lr, lr);
    lr = move.floor + move.of_current * (lr - move.floor) + move.of_initial * (initial - move.floor);
    /* On its way back from the floor to a rate of 0, rounding may overshoot. */
    return move.floor > 0 && lr < 0 ? 0 : lr;
}

static void tensor_schedule_lr(tensor_optim_group *group, double lr) {
    if (!group->initial_lr.given) group->initial_lr.value = group->hypers[TENSOR_LR];
    group->initial_lr.given = true;
    group->hypers[TENSOR_LR] = lr;
}

bool tensor_enter_epoch(tensor_scheduler_body *scheduler, int64_t epoch) {
    tensor_lr_move move = scheduler->rule(scheduler, epoch);
    const tensor_optim_body *optim = tensor_optim_open(scheduler->optim);
    for (size_t group = 0; group < optim->groups.count; group++)
        if (!tensor_check_hyper_value(TENSOR_LR, tensor_moved_lr(tensor_optim_group_at(optim, group), move),
                                      "the scheduled rate"))
            return false;
    for (size_t number = 0; number < optim->groups.count; number++) {
        tensor_optim_group *group = tensor_optim_group_at(optim, number);
        tensor_schedule_lr(group, tensor_moved_lr(group, move));
    }
    scheduler->epoch = epoch;
    return true;
}

static bool tensor_advance_scheduler(tensor_scheduler_body *scheduler) {
    return scheduler && tensor_enter_epoch(scheduler, scheduler->epoch + (scheduler->epoch < INT64_MAX));
}

bool tensor_scheduler_step(tensor_scheduler *scheduler) {
    return TENSOR_CALL_BOOL(tensor_advance_scheduler(tensor_scheduler_open(scheduler)));
}

static int64_t tensor_epoch_of(const tensor_scheduler_body *scheduler) {
    return scheduler ? scheduler->epoch : -1;
}

int64_t tensor_scheduler_last_epoch(const tensor_scheduler *scheduler) {
    return TENSOR_CALL_INT(tensor_epoch_of(tensor_scheduler_open(scheduler)));
}

/* ---- State ---- */

static tensor_dict *tensor_save_scheduler(const tensor_scheduler_body *scheduler) {
    tensor_dict *state = scheduler ? tensor_begin_state(TENSOR_SCHEDULER_STATE) : NULL;
    if (!state || !tensor_put_count(state, "last_epoch", scheduler->epoch)) return NULL;
    const tensor_optim_body *optim = tensor_optim_open(scheduler->optim);
    for (size_t group = 0; group < optim->groups.count; group++) {
        tensor_state_name name;
        double lr = tensor_optim_group_at(optim, group)->hypers[TENSOR_LR];
        if (!tensor_put_real(state, tensor_name_entry(&name, TENSOR_GROUPS_SECTION, group, "lr"), lr))
            return NULL;
    }
    return state;
}

tensor_dict *tensor_scheduler_state_dict(const tensor_scheduler *scheduler) {
    return TENSOR_CALL_AS(tensor_dict, tensor_save_scheduler(tensor_scheduler_open(scheduler)));
}

static bool tensor_load_scheduler(tensor_scheduler_body *scheduler, const tensor_dict *state) {
    tensor_state_reader reader;
    int64_t epoch = 0;
    if (!scheduler || !tensor_begin_reading(&reader, state, TENSOR_SCHEDULER_STATE) ||
        !tensor_take_count(&reader, "last_epoch", &epoch))
        return false;
    const tensor_optim_body *optim = tensor_optim_open(scheduler->optim);
    double *rates = (double *)tensor_scratch((int64_t)optim->groups.count, sizeof *rates);
    for (size_t group = 0; rates && group < optim->groups.count; group++) {
        tensor_state_name name;
        tensor_name_entry(&name, TENSOR_GROUPS_SECTION, group, "lr");
        if (!tensor_take_real(&reader, name.text, &rates[group]) ||
            !tensor_check_hyper_value(TENSOR_LR, rates[group], name.text))
            return false;
    }
    if (!rates || !tensor_finish_reading(&reader)) return false;
    for (size_t group = 0; group < optim->groups.count; group++)
        tensor_schedule_lr(tensor_optim_group_at(optim, group), rates[group]);
    scheduler->epoch = epoch;
    return true;
}

bool tensor_scheduler_load_state_dict(tensor_scheduler *scheduler, const tensor_dict *state) {
    return TENSOR_CALL_BOOL(tensor_load_scheduler(tensor_scheduler_open(scheduler), state));
}
