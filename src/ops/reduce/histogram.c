/* Counting values into bins. There is no gradient. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/mask.h"
#include "ops/api/order.h"
#include "ops/api/views.h"
#include "ops/reduce/axes.h"

/* The least and greatest element, as numbers. */
static bool tensor_read_range(const tensor_t *t, void *range, tensor_dtype dtype) {
    tensor_aminmax_result bounds = tensor_aminmax(t);
    return tensor_read(bounds.min, range, 1, dtype) &&
           tensor_read(bounds.max, (char *)range + tensor_dtype_bytes(dtype), 1, dtype);
}

static tensor_t *tensor_bin_weights(const tensor_t *t, const tensor_t *weights) {
    if (weights == TENSOR_NONE)
        return tensor_expand_as(tensor_ones(TENSOR_NO_DIMS, TENSOR_INT64 | tensor_device_of(t)), t);
    if (!tensor_valid(weights)) return NULL;
    if (!tensor_dims_equal(&tensor_array_of(weights)->shape, &tensor_array_of(t)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the weights are %s but must have the shape of the input, %s",
                           tensor_shape_text(weights), tensor_shape_text(t));
    return tensor_to(tensor_detach(weights),
                     tensor_dtype_of(weights) == TENSOR_FLOAT32 ? TENSOR_FLOAT32 : TENSOR_FLOAT64);
}

static tensor_t *tensor_count_in_bins(const tensor_t *t, const tensor_t *weights, int64_t minlength) {
    if (!tensor_valid(t) || !tensor_check_dtype_in(tensor_dtype_of(t), TENSOR_INTEGERS, "the input"))
        return NULL;
    if (tensor_dim(t) != 1)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "needs one dimension, but the shape is %s: use tensor_ravel",
                           tensor_shape_text(t));
    if (minlength < 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "minlength must not be negative, but is %" PRId64,
                           minlength);
    int64_t range[2] = {0, -1};
    weights = tensor_bin_weights(t, weights);
    if (!weights || (tensor_numel(t) > 0 && !tensor_read_range(t, range, TENSOR_INT64))) return NULL;
    if (range[0] < 0 || range[1] == INT64_MAX)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "%" PRId64 " cannot be the number of a bin",
                           range[0] < 0 ? range[0] : range[1]);
    tensor_t *counts = tensor_new_zeros(weights, TENSOR_DIMS(tensor_greater(range[1] + 1, minlength)));
    return tensor_scatter_add_(counts, 0, tensor_long(t), weights);
}

tensor_t *tensor_bincount(const tensor_t *t, const tensor_t *weights, int64_t minlength) {
    return TENSOR_CALL(tensor_count_in_bins(t, weights, minlength));
}

static tensor_t *tensor_count_in_range(const tensor_t *t, int64_t bins, double min, double max) {
    if (!tensor_valid(t) || !tensor_check_dtype_in(tensor_dtype_of(t), TENSOR_FLOATS, "the input"))
        return NULL;
    if (bins <= 0) return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "bins must be positive, but is %" PRId64, bins);
    double range[2] = {min, max};
    if (min == max && tensor_numel(t) > 0 && !tensor_read_range(t, range, TENSOR_FLOAT64)) return NULL;
    if (range[0] == range[1]) {
        range[0] -= 1;
        range[1] += 1;
    }
    if (!(isfinite(range[0]) && isfinite(range[1]) && range[0] <= range[1]))
        return TENSOR_FAIL(
            TENSOR_ERROR_ARGUMENT,
            "the range must be finite, with min below max: give both if the data has NaN or infinity");

    /* Each step rounds to the dtype, as PyTorch's does, so that a value on an edge falls in the same bin. */
    tensor_options options = tensor_options_of(t);
    tensor_t *values = tensor_detach(t), *low = tensor_to(tensor_scalar(range[0]), options),
             *high = tensor_to(tensor_scalar(range[1]), options);
    values =
        tensor_masked_select(values, tensor_logical_and(tensor_ge(values, low), tensor_le(values, high)));
    values =
        tensor_div_(tensor_mul_(tensor_sub_(values, low), tensor_scalar_int(bins)), tensor_sub(high, low));
    return tensor_to(tensor_bincount(tensor_clamp_max_(tensor_long(values), tensor_scalar_int(bins - 1)),
                                     TENSOR_NONE, bins),
                     options);
}

tensor_t *tensor_histc(const tensor_t *t, int64_t bins, double min, double max) {
    return TENSOR_CALL(tensor_count_in_range(t, bins, min, max));
}

tensor_t *tensor_histc_out(tensor_t *out, const tensor_t *t, int64_t bins, double min, double max) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_histc(t, bins, min, max)));
}
