/* An optimizer's step. All that can fail is done for every parameter before the first is written. */
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/output.h"
#include "ops/record.h"
#include "optim/optim.h"

typedef struct {
    tensor_optim_slot *slot;
    tensor_t *moments[TENSOR_MAX_MOMENTS]; /* the slot's, or what will replace them */
    tensor_write write;
} tensor_pending_update;

/* The task's settings, without its items. */
static tensor_update_task tensor_update_settings(const tensor_optim_body *optim) {
    const double *hypers = optim->hypers;
    tensor_update_task task;
    memset(&task, 0, sizeof task);
    task.shrink = 1;
    task.weight_decay = hypers[TENSOR_WEIGHT_DECAY];
    if (optim->method == TENSOR_OPTIM_SGD) {
        task.momentum = hypers[TENSOR_MOMENTUM];
        if (task.momentum != 0) task.operand_of[TENSOR_MOMENT_VELOCITY] = 2;
        return task;
    }
    task.rule = TENSOR_UPDATE_ADAM;
    task.operand_of[TENSOR_MOMENT_MEAN] = 2;
    task.operand_of[TENSOR_MOMENT_SQUARE] = 3;
    task.beta1 = hypers[TENSOR_BETA1];
    task.beta2 = hypers[TENSOR_BETA2];
    task.eps = hypers[TENSOR_EPS];
    if (optim->method == TENSOR_OPTIM_ADAMW) {
        task.shrink = 1 - hypers[TENSOR_LR] * task.weight_decay;
        task.weight_decay = 0;
    }
    return task;
}

static int tensor_moment_count(const tensor_update_task *task) {
    return task->rule == TENSOR_UPDATE_ADAM ? 2 : task->momentum != 0;
}

/* Zeros at first. After the parameter is cast or moved, this is where its state follows. */
static tensor_t *tensor_current_moment(tensor_t *moment, const tensor_t *parameter) {
    const tensor_array *array = tensor_array_of(parameter);
    tensor_options options = tensor_compute_dtype(array->dtype) | array->device;
    if (!moment) return tensor_fill_new(tensor_new_like(parameter, options), tensor_int_number(0));
    const tensor_array *kept = tensor_array_of(moment);
    if (!tensor_dims_equal(&kept->shape, &array->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "a parameter of shape %s has become %s: make a new optimizer",
                           tensor_shape_text(moment), tensor_shape_text(parameter));
    return (kept->dtype | kept->device) == options ? moment : tensor_to(moment, options);
}

static bool tensor_prepare_update(tensor_pending_update *update, tensor_plan *plan, const tensor_t *grad,
                                  int moment_count) {
    tensor_t *parameter = update->slot->parameter;
    const tensor_array *arrays[2 + TENSOR_MAX_MOMENTS] = {tensor_array_of(parameter), NULL, NULL, NULL};
    if (grad && tensor_write_disturbs(arrays[0], tensor_array_of(grad))) grad = tensor_clone(grad);
    if (!grad || !tensor_check_expands(&tensor_array_of(grad)->shape, &arrays[0]->shape)) return false;
    arrays[1] = tensor_array_of(grad);
    for (int i = 0; i < moment_count; i++) {
        update->moments[i] = tensor_current_moment(update->slot->moments[i], parameter);
        if (!update->moments[i]) return false;
        arrays[2 + i] = tensor_array_of(update->moments[i]);
    }
    tensor_plan_build(plan, &arrays[0]->shape, arrays, 2 + moment_count, TENSOR_MEMORY_ORDER);
    return tensor_check_distinct_elements(parameter) &&
           tensor_begin_write(&update->write, parameter, NULL, TENSOR_LIST(parameter), TENSOR_NO_TENSORS,
                              TENSOR_NO_STATE);
}

static void tensor_correct_bias(tensor_update_item *item, const tensor_update_task *task, int64_t step) {
    item->step_size /= 1 - pow(task->beta1, (double)step);
    item->inverse_scale /= sqrt(1 - pow(task->beta2, (double)step));
}

static void tensor_commit_update(tensor_pending_update *update, int moment_count) {
    tensor_optim_slot *slot = update->slot;
    slot->steps++;
    for (int i = 0; i < moment_count; i++) {
        if (update->moments[i] == slot->moments[i]) continue;
        tensor_drop(slot->moments[i]);
        slot->moments[i] = (tensor_t *)tensor_hold(update->moments[i]);
    }
    tensor_end_write(&update->write, true);
}

/* One launch for each run of parameters that share a device. */
static bool tensor_launch_updates(tensor_update_task task, tensor_pending_update *updates, size_t count) {
    const tensor_pending_update *end = updates + count;
    for (; updates < end; updates += task.count, task.items += task.count) {
        tensor_device device = tensor_array_of(updates->slot->parameter)->device;
        for (task.count = 1; updates + task.count < end; task.count++)
            if (tensor_array_of(updates[task.count].slot->parameter)->device != device) break;
        if (!TENSOR_LAUNCH(device, update, &task)) return false;
        for (size_t i = 0; i < task.count; i++)
            tensor_commit_update(&updates[i], tensor_moment_count(&task));
    }
    return true;
}

static bool tensor_step_parameters(const tensor_optim_body *optim) {
    if (!optim) return false;
    tensor_update_task task = tensor_update_settings(optim);
    tensor_update_item *items = (tensor_update_item *)tensor_scratch((int64_t)optim->count, sizeof *items);
    tensor_pending_update *updates =
        (tensor_pending_update *)tensor_scratch((int64_t)optim->count, sizeof *updates);
    if (!items || !updates) return false;

    size_t count = 0;
    for (size_t i = 0; i < optim->count; i++) {
        tensor_optim_slot *slot = &optim->slots[i];
        const tensor_t *grad = tensor_grad(slot->parameter);
        if (grad == TENSOR_NONE) continue;
        tensor_update_item *item = &items[count];
        tensor_pending_update *update = &updates[count++];
        update->slot = slot;
        if (!tensor_prepare_update(update, &item->plan, grad, tensor_moment_count(&task))) return false;
        item->step_size = optim->hypers[TENSOR_LR];
        item->inverse_scale = item->intake = 1;
        if (task.rule == TENSOR_UPDATE_ADAM) tensor_correct_bias(item, &task, slot->steps + 1);
    }
    task.items = items;
    return tensor_launch_updates(task, updates, count);
}

bool tensor_optim_step(tensor_optim *optim) {
    bool was_enabled = tensor_set_grad_enabled(false);
    bool stepped = TENSOR_CALL_BOOL(tensor_step_parameters(tensor_optim_open(optim)));
    tensor_set_grad_enabled(was_enabled);
    return stepped;
}
