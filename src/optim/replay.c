/* An optimizer's step in a CUDA graph. Its bias corrections and its settings change from step to step, and a
 * graph would freeze them. So the step is left out, and each replay takes it, which costs a launch or two. */
#include "core/capture.h"
#include "optim/optim.h"

/* Both are held. The gradient is the one that the graph writes, or NULL. */
typedef struct {
    tensor_t *parameter, *grad;
} tensor_captured_gradient;

/* The gradients follow it in the same block. */
typedef struct {
    tensor_object object;
    tensor_optim *optim; /* held */
    tensor_captured_gradient *gradients;
    size_t count;
} tensor_deferred_step;

static void tensor_deferred_step_destroy(tensor_counted *self) {
    const tensor_deferred_step *step = (tensor_deferred_step *)self;
    for (size_t i = 0; i < step->count; i++) {
        tensor_drop(step->gradients[i].parameter);
        tensor_drop(step->gradients[i].grad);
    }
    tensor_drop(step->optim);
}

static const tensor_kind tensor_deferred_step_kind = {"deferred step", tensor_deferred_step_destroy};

static void tensor_swap_gradients(const tensor_deferred_step *step) {
    for (size_t i = 0; i < step->count; i++) {
        tensor_history *history = &tensor_body_of(step->gradients[i].parameter)->history;
        tensor_t *own = history->grad;
        history->grad = step->gradients[i].grad;
        step->gradients[i].grad = own;
    }
}

/* The parameters may have lost those gradients since, to tensor_optim_zero_grad. */
static bool tensor_take_deferred_step(void *handle) {
    const tensor_deferred_step *step = (tensor_deferred_step *)((tensor_handle *)handle)->object;
    tensor_swap_gradients(step);
    bool stepped = tensor_optim_step(step->optim);
    tensor_swap_gradients(step);
    return stepped;
}

bool tensor_optim_defer_step(tensor_optim *handle) {
    const tensor_optim_body *optim = tensor_optim_open(handle);
    if (!optim) return false;
    tensor_deferred_step *step = (tensor_deferred_step *)tensor_object_new(
        &tensor_deferred_step_kind, sizeof *step + optim->parameter_count * sizeof *step->gradients);
    if (!step) return false;
    step->optim = (tensor_optim *)tensor_hold(handle);
    step->gradients = (tensor_captured_gradient *)(step + 1);
    for (size_t number = 0; number < optim->groups.count; number++) {
        const tensor_optim_group *group = tensor_optim_group_at(optim, number);
        for (size_t i = 0; i < group->count; i++) {
            tensor_captured_gradient *gradient = &step->gradients[step->count++];
            gradient->parameter = (tensor_t *)tensor_hold(group->slots[i].parameter);
            gradient->grad = (tensor_t *)tensor_hold(tensor_body_of(gradient->parameter)->history.grad);
        }
    }
    return tensor_capture_defer(tensor_take_deferred_step, tensor_first_handle(step));
}
