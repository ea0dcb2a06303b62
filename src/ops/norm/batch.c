/* The norms that keep running statistics: batch and instance. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/api/norms.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/norm/standardize.h"
#include "ops/output.h"
#include "ops/record.h"

typedef struct {
    const tensor_t *input;
    tensor_t *running_mean, *running_var;
    const tensor_t *weight, *bias;
    bool training;
    double momentum, eps;
    bool per_sample; /* instance norm */
} tensor_batch_norm_call;

/* How many values each statistic of an input that is not empty covers. */
static int64_t tensor_values_per_statistic(const tensor_batch_norm_call *call) {
    int64_t count = tensor_numel(call->input) / tensor_size(call->input, 1);
    return call->per_sample ? count / tensor_size(call->input, 0) : count;
}

static bool tensor_check_batch_norm(const tensor_batch_norm_call *call) {
    const tensor_t *input = call->input;
    if (!tensor_check_has_channels(input) ||
        !tensor_check_channel_vector(call->running_mean, "the running mean", input) ||
        !tensor_check_channel_vector(call->running_var, "the running variance", input) ||
        !tensor_check_channel_vector(call->weight, "the weight", input) ||
        !tensor_check_channel_vector(call->bias, "the bias", input))
        return false;

    bool has_mean = call->running_mean != TENSOR_NONE, has_var = call->running_var != TENSOR_NONE;
    if (has_mean != has_var || (!call->training && !has_mean))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "give both running statistics, or in training neither");
    if (call->training && tensor_numel(input) > 0 && tensor_values_per_statistic(call) == 1)
        return TENSOR_REFUSE(TENSOR_ERROR_SHAPE,
                             "training needs more than one value for each channel, but the input is %s: %s",
                             tensor_shape_text(input),
                             call->per_sample ? "use larger samples"
                                              : "use a larger batch, or tensor_module_eval");
    return TENSOR_REQUIRE(call->training && !call->per_sample ? call->eps > 0 : call->eps >= 0,
                          TENSOR_ERROR_ARGUMENT, "eps must be positive, not %g", call->eps);
}

static tensor_t *tensor_moved_statistic(const tensor_t *running, const tensor_t *batch, double momentum,
                                        double correction) {
    tensor_t *old = tensor_mul(tensor_type_as(running, batch), tensor_scalar(1 - momentum));
    tensor_t *fresh = tensor_reshape_as(tensor_mean_dim(batch, TENSOR_DIMS(0), false), running);
    return tensor_add(old, tensor_mul(fresh, tensor_scalar(momentum * correction)));
}

static bool tensor_track_statistics(const tensor_batch_norm_call *call, tensor_moments batch) {
    double count = (double)tensor_values_per_statistic(call);
    bool was_enabled = tensor_set_grad_enabled(false);
    tensor_t *mean = tensor_moved_statistic(call->running_mean, batch.mean, call->momentum, 1);
    tensor_t *var = tensor_moved_statistic(call->running_var, batch.var, call->momentum, count / (count - 1));
    /* The second write is checked before the first is made. */
    tensor_write write;
    bool tracked = mean && var && tensor_check_distinct_elements(call->running_var) &&
                   tensor_begin_write(&write, call->running_var, NULL, TENSOR_NO_TENSORS, TENSOR_NO_TENSORS,
                                      TENSOR_NO_STATE) &&
                   tensor_copy_(call->running_mean, mean) && tensor_copy_(call->running_var, var);
    tensor_set_grad_enabled(was_enabled);
    return tracked;
}

/* A vector in the compute dtype, as [channels, 1, ...] to broadcast along axis 1 of `input`. */
static tensor_t *tensor_along_channels(const tensor_t *vector, const tensor_t *input) {
    tensor_dims shape = tensor_array_of(input)->shape;
    tensor_dims_remove(&shape, 0);
    for (int axis = 1; axis < shape.count; axis++)
        shape.at[axis] = 1;
    return tensor_reshape(tensor_to(vector, tensor_compute_dtype(tensor_dtype_of(input))), shape);
}

/* With known statistics a norm is one product and one sum for each element. */
static tensor_t *tensor_apply_statistics(const tensor_batch_norm_call *call) {
    const tensor_t *input = call->input;
    tensor_t *mean = tensor_along_channels(tensor_detach(call->running_mean), input);
    tensor_t *var = tensor_along_channels(tensor_detach(call->running_var), input);
    tensor_t *scale = tensor_rsqrt(tensor_add(var, tensor_scalar(call->eps)));
    if (call->weight != TENSOR_NONE) scale = tensor_mul(scale, tensor_along_channels(call->weight, input));
    tensor_t *shift = tensor_mul(tensor_neg(mean), scale);
    if (call->bias != TENSOR_NONE) shift = tensor_add(shift, tensor_along_channels(call->bias, input));
    if (!shift) return NULL;
    if (tensor_is_recording(TENSOR_LIST(input, shift)))
        return tensor_type_as(tensor_add(tensor_mul(input, scale), shift), input);
    return tensor_addcmul_out(tensor_new_like(input, tensor_options_of(input)), shift, input, scale, 1);
}

static tensor_t *tensor_normalise_batch(const tensor_batch_norm_call *call) {
    const tensor_t *input = call->input;
    /* PyTorch lets an empty vector through, though it has no axis of channels. */
    if (tensor_dim(input) == 1 && tensor_numel(input) == 0) return tensor_clone(input);
    if (!tensor_check_batch_norm(call)) return NULL;
    if (!call->training) return tensor_apply_statistics(call);
    tensor_norm_call norm =
        tensor_norm_of_groups(input, call->weight, call->bias, tensor_size(input, 1), call->eps);
    norm.layout.spans_samples = !call->per_sample;
    tensor_moments moments;
    tensor_t *result = tensor_standardize(&norm, &moments);
    if (!result || call->running_mean == TENSOR_NONE || tensor_numel(input) == 0) return result;
    return tensor_track_statistics(call, moments) ? result : NULL;
}

tensor_t *tensor_batch_norm(const tensor_t *input, tensor_t *running_mean, tensor_t *running_var,
                            const tensor_t *weight, const tensor_t *bias, bool training, double momentum,
                            double eps) {
    tensor_batch_norm_call call = {input,    running_mean, running_var, weight, bias,
                                   training, momentum,     eps,         false};
    return TENSOR_CALL(tensor_normalise_batch(&call));
}

tensor_t *tensor_instance_norm(const tensor_t *input, tensor_t *running_mean, tensor_t *running_var,
                               const tensor_t *weight, const tensor_t *bias, bool use_input_stats,
                               double momentum, double eps) {
    tensor_batch_norm_call call = {input,           running_mean, running_var, weight, bias,
                                   use_input_stats, momentum,     eps,         true};
    return TENSOR_CALL(tensor_normalise_batch(&call));
}
