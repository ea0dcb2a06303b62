/* Batch normalisation, composed of public ops. It computes in float32 at least, since the variance of 16-bit
 * values easily overflows them. */
#include "autograd/api/mode.h"
#include "core/body.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/layers.h"
#include "ops/api/maths.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"

typedef struct {
    const tensor_t *input;
    tensor_t *running_mean, *running_var;
    const tensor_t *weight, *bias;
    bool training;
    double momentum, eps;
} tensor_batch_norm_call;

static bool tensor_check_channel_vector(const tensor_t *vector, const char *name, const tensor_t *input) {
    if (vector == TENSOR_NONE) return true;
    if (!tensor_all_valid(TENSOR_LIST(input, vector))) return false;
    if (tensor_numel(vector) != tensor_size(input, 1))
        return TENSOR_REFUSE(
            TENSOR_ERROR_SHAPE, "the input %s has %" PRId64 " channels, on axis 1, but %s is %s",
            tensor_shape_text(input), tensor_size(input, 1), name, tensor_shape_text(vector));
    return tensor_dtype_of(vector) == tensor_compute_dtype(tensor_dtype_of(input)) ||
           tensor_check_same_dtype(input, "the input", vector, name);
}

static bool tensor_check_batch_norm(const tensor_batch_norm_call *call) {
    const tensor_t *input = call->input;
    if (!tensor_valid(input) || !tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS, "the input"))
        return false;
    if (tensor_dim(input) < 2)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE, "the input is %s, but must be [batch, channels, ...]",
                             tensor_shape_text(input));
    if (!tensor_check_channel_vector(call->running_mean, "the running mean", input) ||
        !tensor_check_channel_vector(call->running_var, "the running variance", input) ||
        !tensor_check_channel_vector(call->weight, "the weight", input) ||
        !tensor_check_channel_vector(call->bias, "the bias", input))
        return false;

    bool has_mean = call->running_mean != TENSOR_NONE, has_var = call->running_var != TENSOR_NONE;
    if (has_mean != has_var || (!call->training && !has_mean))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "give both running statistics, or in training neither");
    if (call->training && tensor_numel(input) > 0 && tensor_numel(input) == tensor_size(input, 1))
        return TENSOR_REFUSE(
            TENSOR_ERROR_SHAPE,
            "training needs more than one value for each channel, but the input is %s: use a "
            "larger batch, or tensor_module_eval",
            tensor_shape_text(input));
    return TENSOR_REQUIRE(call->training ? call->eps > 0 : call->eps >= 0, TENSOR_ERROR_ARGUMENT,
                          "eps must be positive, not %g", call->eps);
}

/* A vector in the dtype of `wide`, shaped to broadcast along its channels. */
static tensor_t *tensor_along_channels(const tensor_t *vector, const tensor_t *wide) {
    tensor_dims shape = tensor_array_of(wide)->shape;
    for (int axis = 0; axis < shape.count; axis++)
        if (axis != 1) shape.at[axis] = 1;
    return tensor_reshape(tensor_type_as(vector, wide), shape);
}

static tensor_t *tensor_moved_statistic(const tensor_t *running, const tensor_t *batch, double momentum,
                                        double correction) {
    tensor_t *old = tensor_mul(tensor_type_as(tensor_detach(running), batch), tensor_scalar(1 - momentum));
    tensor_t *fresh =
        tensor_mul(tensor_reshape_as(tensor_detach(batch), running), tensor_scalar(momentum * correction));
    return tensor_add(old, fresh);
}

static bool tensor_track_statistics(const tensor_batch_norm_call *call, tensor_var_mean_result batch) {
    int64_t count = tensor_numel(call->input) / tensor_size(call->input, 1);
    double unbias = (double)count / (double)(count - 1);
    tensor_t *mean = tensor_moved_statistic(call->running_mean, batch.mean, call->momentum, 1);
    tensor_t *var = tensor_moved_statistic(call->running_var, batch.var, call->momentum, unbias);
    bool was_enabled = tensor_set_grad_enabled(false);
    bool tracked =
        mean && var && tensor_copy_(call->running_mean, mean) && tensor_copy_(call->running_var, var);
    tensor_set_grad_enabled(was_enabled);
    return tracked;
}

static tensor_var_mean_result tensor_batch_statistics(const tensor_t *wide) {
    tensor_dims axes = {0, {0}};
    for (int axis = 0; axis < tensor_dim(wide); axis++)
        if (axis != 1) axes.at[axes.count++] = axis;
    return tensor_var_mean_dim(wide, axes, 0, true);
}

static tensor_t *tensor_normalise_batch(const tensor_batch_norm_call *call) {
    /* PyTorch lets an empty vector through, though it has no axis of channels. */
    if (tensor_dim(call->input) == 1 && tensor_numel(call->input) == 0) return tensor_clone(call->input);
    if (!tensor_check_batch_norm(call)) return NULL;
    const tensor_t *wide = tensor_to(call->input, tensor_compute_dtype(tensor_dtype_of(call->input)));
    if (!wide) return NULL;
    bool is_empty = tensor_numel(wide) == 0;
    tensor_var_mean_result statistics;
    if (is_empty) {
        /* Any finite values will do, and these keep the gradients of the weight and bias at zero. */
        statistics.mean = statistics.var = tensor_type_as(tensor_scalar(1), wide);
    } else if (call->training) {
        statistics = tensor_batch_statistics(wide);
    } else {
        statistics.mean = tensor_along_channels(call->running_mean, wide);
        statistics.var = tensor_along_channels(call->running_var, wide);
    }

    tensor_t *scale = tensor_rsqrt(tensor_add(statistics.var, tensor_scalar(call->eps)));
    if (call->weight != TENSOR_NONE) scale = tensor_mul(scale, tensor_along_channels(call->weight, wide));
    tensor_t *centred = tensor_sub(wide, statistics.mean);
    tensor_t *result = call->bias == TENSOR_NONE
                           ? tensor_mul(centred, scale)
                           : tensor_addcmul(tensor_along_channels(call->bias, wide), centred, scale, 1);
    result = tensor_type_as(result, call->input);
    if (!result || is_empty || !call->training || call->running_mean == TENSOR_NONE) return result;
    return tensor_track_statistics(call, statistics) ? result : NULL;
}

tensor_t *tensor_batch_norm(const tensor_t *input, tensor_t *running_mean, tensor_t *running_var,
                            const tensor_t *weight, const tensor_t *bias, bool training, double momentum,
                            double eps) {
    tensor_batch_norm_call call = {input, running_mean, running_var, weight, bias, training, momentum, eps};
    return TENSOR_CALL(tensor_normalise_batch(&call));
}
