/* The op behind the norms, by the fused kernel or else composed, and its derivative. */
#include "ops/norm/standardize.h"
#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"
#include "ops/record.h"

/* With fewer elements in a channel, the vectors of the fused kernel would be mostly empty. */
#define TENSOR_NORM_LEAST_INNER 8
/* So few values often lie close enough for the rounding of their mean to show, and are centred twice. */
#define TENSOR_NORM_FEW_VALUES 8
/* The weight's gradient is summed in up to this many parts, which threads share, of at least this many
 * samples, which keeps them small beside the input. */
#define TENSOR_NORM_PARTS 64
#define TENSOR_NORM_PART_SAMPLES 32

enum { TENSOR_NORM_INPUT, TENSOR_NORM_WEIGHT, TENSOR_NORM_BIAS };

typedef struct {
    tensor_norm_layout layout;
    bool channels_last, is_fused;
} tensor_norm_state;

/* ---- Composed ---- */

static tensor_dims tensor_layout_shape(const tensor_norm_layout *layout) {
    return TENSOR_DIMS(layout->samples, layout->groups, layout->channels, layout->inner);
}

static tensor_dims tensor_layout_axes(const tensor_norm_layout *layout) {
    return layout->spans_samples ? TENSOR_DIMS(0, 2, 3) : TENSOR_DIMS(2, 3);
}

/* The input or a gradient, with the layout's shape and in the compute dtype. */
static tensor_t *tensor_laid_out(const tensor_t *t, const tensor_norm_layout *layout) {
    return t ? tensor_to(tensor_reshape(t, tensor_layout_shape(layout)),
                         tensor_compute_dtype(tensor_dtype_of(t)))
             : NULL;
}

static tensor_t *tensor_laid_across(const tensor_t *weight, const tensor_norm_layout *layout) {
    return tensor_reshape(weight, TENSOR_DIMS(layout->groups, layout->channels, 1));
}

static tensor_moments tensor_moments_of(const tensor_t *x, const tensor_norm_layout *layout) {
    tensor_moments moments = {TENSOR_NONE, NULL};
    if (layout->centres) {
        tensor_var_mean_result both = tensor_var_mean_dim(x, tensor_layout_axes(layout), 0, true);
        moments.mean = both.mean;
        moments.var = both.var;
    } else {
        moments.var = tensor_mean_dim(tensor_square(x), tensor_layout_axes(layout), true);
    }
    return moments;
}

static tensor_t *tensor_norm_scale(tensor_moments moments, const tensor_norm_layout *layout) {
    return tensor_rsqrt(tensor_add(moments.var, tensor_scalar(layout->eps)));
}

static tensor_t *tensor_standard_values(const tensor_t *x, tensor_moments moments,
                                        const tensor_norm_layout *layout) {
    if (layout->centres) x = tensor_sub(x, moments.mean);
    int64_t values = (layout->spans_samples ? layout->samples : 1) * layout->channels * layout->inner;
    if (layout->centres && values < TENSOR_NORM_FEW_VALUES)
        x = tensor_sub(x, tensor_mean_dim(x, tensor_layout_axes(layout), true));
    return tensor_mul(x, tensor_norm_scale(moments, layout));
}

static bool tensor_compose_norm(const tensor_t *result, const tensor_norm_call *call,
                                tensor_moments *moments) {
    const tensor_norm_layout *layout = &call->layout;
    tensor_t *x = tensor_laid_out(call->input, layout);
    *moments = tensor_moments_of(x, layout);
    x = tensor_standard_values(x, *moments, layout);
    if (call->weight != TENSOR_NONE) x = tensor_mul_(x, tensor_laid_across(call->weight, layout));
    tensor_t *target = tensor_view(result, tensor_layout_shape(layout));
    return (call->bias == TENSOR_NONE
                ? tensor_copy_(target, x)
                : tensor_add_out(target, x, tensor_laid_across(call->bias, layout))) != NULL;
}

/* When this pass is recorded, the statistics are found anew, so that they have history. */
static bool tensor_compose_norm_gradients(const tensor_step *step, const tensor_norm_call *call,
                                          tensor_moments moments) {
    const tensor_norm_layout *layout = &call->layout;
    tensor_t *x = tensor_laid_out(call->input, layout), *grad = tensor_laid_out(step->grad, layout);
    if (tensor_is_grad_enabled()) moments = tensor_moments_of(x, layout);
    tensor_t *standard = tensor_standard_values(x, moments, layout), *product = tensor_mul(grad, standard);
    if (step->needed[TENSOR_NORM_WEIGHT])
        step->results[TENSOR_NORM_WEIGHT] = tensor_sum_dim(product, TENSOR_DIMS(0, 3), false);
    if (step->needed[TENSOR_NORM_BIAS])
        step->results[TENSOR_NORM_BIAS] = tensor_sum_dim(grad, TENSOR_DIMS(0, 3), false);
    if (!step->needed[TENSOR_NORM_INPUT]) return true;
    if (call->weight != TENSOR_NONE) {
        grad = tensor_mul(grad, tensor_laid_across(call->weight, layout));
        product = tensor_mul(grad, standard);
    }
    if (layout->centres) grad = tensor_sub(grad, tensor_mean_dim(grad, tensor_layout_axes(layout), true));
    grad = tensor_addcmul(grad, standard, tensor_mean_dim(product, tensor_layout_axes(layout), true), -1);
    step->results[TENSOR_NORM_INPUT] = tensor_mul(grad, tensor_norm_scale(moments, layout));
    return true;
}

/* ---- Fused ---- */

static bool tensor_suits_fused_norm(const tensor_norm_call *call) {
    const tensor_norm_layout *layout = &call->layout;
    bool has_long_runs =
        !call->channels_last && (layout->inner >= TENSOR_NORM_LEAST_INNER || layout->inner == 1);
    return tensor_backend_of(tensor_device_of(call->input))->standardize &&
           (layout->spans_samples || has_long_runs);
}

/* The elements of `t` as the kernel takes them, until the scope ends. False if they could not be made. */
static bool tensor_norm_data(const void **data, const tensor_t *t, tensor_dtype dtype, bool channels_last) {
    *data = NULL;
    if (t == TENSOR_NONE) return true;
    if (channels_last) t = tensor_movedim(t, TENSOR_DIMS(1), TENSOR_DIMS(-1));
    t = tensor_contiguous(tensor_to(t, dtype));
    if (t) *data = tensor_array_of(t)->data;
    return t != NULL;
}

/* `task` has its partial sums, if `grad` is not TENSOR_NONE, and then `result` may be. */
static bool tensor_launch_norm(tensor_standardize_task *task, const tensor_t *result,
                               const tensor_norm_call *call, tensor_moments moments, const tensor_t *grad) {
    if (!result || !moments.mean || !moments.var) return false;
    task->layout = call->layout;
    if (call->channels_last) {
        /* Each pixel is then a sample of a batch of vectors. */
        task->layout.samples *= task->layout.inner;
        task->layout.inner = 1;
    }
    task->dtype = tensor_dtype_of(call->input);
    task->result = result == TENSOR_NONE ? NULL : tensor_array_of(result)->data;
    task->mean = (double *)tensor_array_of(moments.mean)->data;
    task->var = (double *)tensor_array_of(moments.var)->data;
    tensor_dtype compute = tensor_compute_dtype(task->dtype);
    return tensor_norm_data(&task->input, call->input, task->dtype, call->channels_last) &&
           tensor_norm_data(&task->grad, grad, task->dtype, call->channels_last) &&
           tensor_norm_data(&task->weight, call->weight, compute, false) &&
           tensor_norm_data(&task->bias, call->bias, compute, false) &&
           TENSOR_LAUNCH(tensor_device_of(call->input), standardize, task);
}

static bool tensor_fuse_norm(const tensor_t *result, const tensor_norm_call *call, tensor_moments *moments) {
    tensor_dims shape =
        TENSOR_DIMS(call->layout.spans_samples ? 1 : call->layout.samples, call->layout.groups, 1, 1);
    moments->mean = tensor_new(&shape, TENSOR_FLOAT64 | tensor_device_of(result));
    moments->var = tensor_new(&shape, TENSOR_FLOAT64 | tensor_device_of(result));
    tensor_standardize_task task = TENSOR_ZEROED;
    return tensor_launch_norm(&task, result, call, *moments, TENSOR_NONE);
}

static bool tensor_fuse_norm_gradients(const tensor_step *step, const tensor_norm_call *call,
                                       tensor_moments moments) {
    const tensor_norm_layout *layout = &call->layout;
    const tensor_array *input = tensor_array_of(call->input);
    tensor_standardize_task task = TENSOR_ZEROED;
    task.parts =
        layout->spans_samples
            ? 1
            : tensor_lesser(tensor_divide_up(layout->samples, TENSOR_NORM_PART_SAMPLES), TENSOR_NORM_PARTS);
    tensor_dims shape = TENSOR_DIMS(2, task.parts, layout->groups * layout->channels);
    tensor_t *sums = tensor_new_zeroed(&shape, tensor_compute_dtype(input->dtype) | input->device);
    tensor_t *result =
        step->needed[TENSOR_NORM_INPUT]
            ? tensor_new_formatted(&input->shape, input->dtype | input->device, call->channels_last)
            : TENSOR_NONE;
    if (!sums) return false;
    task.partial_sums = tensor_array_of(sums)->data;
    if (!tensor_launch_norm(&task, result, call, moments, step->grad)) return false;
    if (step->needed[TENSOR_NORM_INPUT]) step->results[TENSOR_NORM_INPUT] = result;
    for (int input_number = TENSOR_NORM_WEIGHT; input_number <= TENSOR_NORM_BIAS; input_number++)
        if (step->needed[input_number])
            step->results[input_number] = tensor_sum_dim(
                tensor_select(sums, 0, input_number - TENSOR_NORM_WEIGHT), TENSOR_DIMS(0), false);
    return true;
}

/* ---- The op ---- */

static tensor_t *tensor_standardize_backward(const tensor_step *step, int input) {
    const tensor_norm_state *state = (const tensor_norm_state *)step->state;
    if (tensor_numel(step->grad) == 0)
        return tensor_new_zeroed(&step->inputs[input].shape, tensor_options_of(step->grad));
    tensor_norm_call call = {tensor_saved(step, 0), tensor_saved(step, 1), TENSOR_NONE, state->layout,
                             state->channels_last};
    tensor_moments moments = {tensor_saved(step, 2), tensor_saved(step, 3)};
    if (!call.input || !call.weight) return NULL;
    bool is_found = state->is_fused && !tensor_is_grad_enabled()
                        ? tensor_fuse_norm_gradients(step, &call, moments)
                        : tensor_compose_norm_gradients(step, &call, moments);
    for (int i = 0; is_found && i < step->input_count; i++) {
        if (!step->needed[i]) continue;
        step->results[i] = tensor_reshape(step->results[i], step->inputs[i].shape);
        is_found = step->results[i] != NULL;
    }
    return is_found ? step->results[input] : NULL;
}

tensor_t *tensor_standardize(const tensor_norm_call *call, tensor_moments *moments) {
    const tensor_t *input = call->input;
    tensor_t *result =
        tensor_new_formatted(&tensor_array_of(input)->shape, tensor_options_of(input), call->channels_last);
    if (!result) return NULL;
    tensor_norm_state state = {call->layout, call->channels_last, tensor_suits_fused_norm(call)};
    moments->mean = moments->var = TENSOR_NONE;
    bool was_enabled = tensor_set_grad_enabled(false);
    bool is_made = tensor_numel(input) == 0 ||
                   (state.is_fused ? tensor_fuse_norm : tensor_compose_norm)(result, call, moments);
    tensor_set_grad_enabled(was_enabled);
    if (!is_made) return NULL;
    return tensor_record(result, tensor_standardize_backward, TENSOR_LIST(input, call->weight, call->bias),
                         TENSOR_LIST(input, call->weight, moments->mean, moments->var), TENSOR_STATE(state));
}
