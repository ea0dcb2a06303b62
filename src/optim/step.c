/* An optimizer's step. All that can fail is done for every parameter before the first is written. */
#include "autograd/api/mode.h"
#include "core/api/cuda.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/output.h"
#include "ops/record.h"
#include "optim/optim.h"

bool tensor_keeps_moment(const tensor_optim_method *method, const double *hypers, int moment) {
    switch (moment) {
    case TENSOR_MOMENT_MEAN: return method->rule == TENSOR_UPDATE_ADAM || hypers[TENSOR_CENTERED] != 0;
    case TENSOR_MOMENT_SQUARE: return method->rule != TENSOR_UPDATE_SGD;
    case TENSOR_MOMENT_PEAK: return hypers[TENSOR_AMSGRAD] != 0;
    default: return hypers[TENSOR_MOMENTUM] != 0;
    }
}

static tensor_options tensor_moment_options(const tensor_t *parameter) {
    return tensor_compute_dtype(tensor_array_of(parameter)->dtype) | tensor_array_of(parameter)->device;
}

tensor_t *tensor_new_moment(const tensor_t *parameter) {
    return tensor_fill_new(tensor_new_like(parameter, tensor_moment_options(parameter)),
                           tensor_int_number(0));
}

void tensor_replace_moments(tensor_optim_slot *slot, tensor_t *const *moments) {
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++) {
        tensor_t *before = slot->moments[moment];
        if (moments[moment] == before) continue;
        slot->moments[moment] = (tensor_t *)tensor_hold(moments[moment]);
        tensor_drop(before);
    }
}

/* A group's task, without its items. */
static bool tensor_describe_update(tensor_update_task *task, const tensor_optim_method *method,
                                   const double *hypers) {
    memset(task, 0, sizeof *task);
    task->rule = method->rule;
    for (int moment = 0, operand = 2; moment < TENSOR_MOMENT_COUNT; moment++)
        if (tensor_keeps_moment(method, hypers, moment)) task->operand_of[moment] = operand++;
    task->maximize = hypers[TENSOR_MAXIMIZE] != 0;
    task->nesterov = hypers[TENSOR_NESTEROV] != 0;
    task->shrink = method->decouples_decay ? 1 - hypers[TENSOR_LR] * hypers[TENSOR_WEIGHT_DECAY] : 1;
    task->weight_decay = method->decouples_decay ? 0 : hypers[TENSOR_WEIGHT_DECAY];
    task->beta1 = hypers[method->rule == TENSOR_UPDATE_RMSPROP ? TENSOR_ALPHA : TENSOR_BETA1];
    task->beta2 = hypers[method->rule == TENSOR_UPDATE_RMSPROP ? TENSOR_ALPHA : TENSOR_BETA2];
    task->momentum = hypers[TENSOR_MOMENTUM];
    task->eps = hypers[TENSOR_EPS];
    return TENSOR_REQUIRE(
        !task->nesterov || (task->momentum > 0 && hypers[TENSOR_DAMPENING] == 0), TENSOR_ERROR_ARGUMENT,
        "TENSOR_NESTEROV needs a TENSOR_MOMENTUM above 0 and a TENSOR_DAMPENING of 0, not %g and %g",
        task->momentum, hypers[TENSOR_DAMPENING]);
}

static void tensor_size_update(tensor_update_item *item, const tensor_update_task *task, const double *hypers,
                               int64_t steps_before) {
    item->step_size = hypers[TENSOR_LR];
    item->inverse_scale = 1;
    item->intake = steps_before > 0 ? 1 - hypers[TENSOR_DAMPENING] : 1;
    if (task->rule != TENSOR_UPDATE_ADAM) return;
    item->step_size /= 1 - pow(task->beta1, (double)steps_before + 1);
    item->inverse_scale /= sqrt(1 - pow(task->beta2, (double)steps_before + 1));
}

typedef struct {
    const tensor_update_task *task; /* its group's */
    tensor_optim_slot *slot;
    tensor_t *moments[TENSOR_MOMENT_COUNT]; /* the slot's, or what will replace them */
    tensor_write write;
} tensor_pending_update;

/* After the parameter is cast or moved, this is where its state follows. */
static tensor_t *tensor_current_moment(tensor_t *moment, const tensor_t *parameter) {
    if (!moment) return tensor_new_moment(parameter);
    const tensor_array *kept = tensor_array_of(moment);
    if (!tensor_dims_equal(&kept->shape, &tensor_array_of(parameter)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "a parameter of shape %s has become %s: make a new optimizer",
                           tensor_shape_text(moment), tensor_shape_text(parameter));
    tensor_options options = tensor_moment_options(parameter);
    return (kept->dtype | kept->device) == options ? moment : tensor_to(moment, options);
}

static bool tensor_prepare_update(tensor_pending_update *update, tensor_plan *plan, const tensor_t *grad) {
    tensor_t *parameter = update->slot->parameter;
    const tensor_array *arrays[TENSOR_UPDATE_OPERANDS] = {tensor_array_of(parameter)};
    if (grad && tensor_write_disturbs(arrays[0], tensor_array_of(grad))) grad = tensor_clone(grad);
    if (!grad || !tensor_check_expands(&tensor_array_of(grad)->shape, &arrays[0]->shape)) return false;
    int operands = 1;
    arrays[operands++] = tensor_array_of(grad);
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++) {
        update->moments[moment] = update->slot->moments[moment];
        if (!update->task->operand_of[moment]) continue;
        update->moments[moment] = tensor_current_moment(update->moments[moment], parameter);
        if (!update->moments[moment]) return false;
        arrays[operands++] = tensor_array_of(update->moments[moment]);
    }
    tensor_plan_build(plan, &arrays[0]->shape, arrays, operands, TENSOR_MEMORY_ORDER);
    return tensor_check_distinct_elements(parameter) &&
           tensor_begin_write(&update->write, parameter, NULL, TENSOR_LIST(parameter), TENSOR_NO_TENSORS,
                              TENSOR_NO_STATE);
}

static tensor_device tensor_update_device(const tensor_pending_update *update) {
    return tensor_array_of(update->slot->parameter)->device;
}

/* One launch for each run of parameters that share a group and a device. */
static bool tensor_launch_updates(tensor_pending_update *updates, const tensor_update_item *items,
                                  size_t count) {
    for (size_t first = 0, end = 0; first < count; first = end) {
        tensor_device device = tensor_update_device(&updates[first]);
        while (end < count && updates[end].task == updates[first].task &&
               tensor_update_device(&updates[end]) == device)
            end++;
        tensor_update_task task = *updates[first].task;
        task.items = items + first;
        task.count = end - first;
        if (!TENSOR_LAUNCH(device, update, &task)) return false;
        for (size_t i = first; i < end; i++) {
            bool has_moments = items[i].plan.operands > 2;
            updates[i].slot->steps += has_moments && updates[i].slot->steps < INT64_MAX;
            tensor_replace_moments(updates[i].slot, updates[i].moments);
            tensor_end_write(&updates[i].write, true);
        }
    }
    return true;
}

static bool tensor_step_parameters(const tensor_optim_body *optim) {
    if (!optim) return false;
    const int64_t most = (int64_t)optim->parameter_count;
    tensor_update_task *tasks =
        (tensor_update_task *)tensor_scratch((int64_t)optim->groups.count, sizeof *tasks);
    tensor_update_item *items = (tensor_update_item *)tensor_scratch(most, sizeof *items);
    tensor_pending_update *updates = (tensor_pending_update *)tensor_scratch(most, sizeof *updates);
    if (!tasks || !items || !updates) return false;

    size_t count = 0;
    for (size_t number = 0; number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        if (!tensor_describe_update(&tasks[number], optim->method, group->hypers)) return false;
        for (tensor_optim_slot *slot = group->slots; slot < group->slots + group->count; slot++) {
            const tensor_t *grad = tensor_grad(slot->parameter);
            if (grad == TENSOR_NONE) continue;
            updates[count].task = &tasks[number];
            updates[count].slot = slot;
            if (!tensor_prepare_update(&updates[count], &items[count].plan, grad)) return false;
            tensor_size_update(&items[count++], &tasks[number], group->hypers, slot->steps);
        }
    }
    return tensor_launch_updates(updates, items, count);
}

bool tensor_optim_step(tensor_optim *optim) {
    if (tensor_cuda_is_capturing()) return TENSOR_CALL_BOOL(tensor_optim_defer_step(optim));
    bool was_enabled = tensor_set_grad_enabled(false);
    bool stepped = TENSOR_CALL_BOOL(tensor_step_parameters(tensor_optim_open(optim)));
    tensor_set_grad_enabled(was_enabled);
    return stepped;
}
