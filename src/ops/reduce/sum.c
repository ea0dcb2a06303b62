/* Sums, means and counts. */
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/output.h"
#include "ops/reduce/axes.h"

/* The gradient of a sum that was divided by `parameter`. */
static tensor_t *tensor_sum_backward(const tensor_step *step, int input) {
    double divisor = ((const tensor_reduced_axes *)step->state)->parameter;
    tensor_t *grad = tensor_restore_axes(step, step->grad);
    if (divisor != 1) grad = tensor_div(grad, tensor_scalar(divisor));
    return tensor_expand(grad, step->inputs[input].shape);
}

static tensor_t *tensor_add_up(const tensor_t *t, tensor_dims *dims, bool keepdim, tensor_dtype dtype,
                               bool average) {
    tensor_reduced_axes reduction;
    if (!dtype || !tensor_reduction_over(&reduction, t, dims, keepdim)) return NULL;
    t = tensor_cast_if_lossy(t, dtype);
    if (!t) return NULL;
    tensor_fold_recipe recipe = tensor_plain_fold(TENSOR_FOLD_SUM, dtype);
    recipe.divisor = reduction.parameter = average ? (double)reduction.count : 1;
    return tensor_record(tensor_fold_axes(t, &reduction, &recipe), tensor_sum_backward, TENSOR_LIST(t),
                         TENSOR_NO_TENSORS, TENSOR_STATE(reduction));
}

tensor_t *tensor_sum(const tensor_t *t) {
    tensor_dims all = TENSOR_ZEROED;
    return TENSOR_CALL(tensor_add_up(t, &all, false, tensor_total_dtype(t, NULL), false));
}

tensor_t *tensor_sum_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_add_up(t, &dims, keepdim, tensor_total_dtype(t, NULL), false));
}

tensor_t *tensor_sum_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                              const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_add_up(t, &dims, keepdim, tensor_total_dtype(t, options), false));
}

tensor_t *tensor_sum_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_reduce_to_out(out, tensor_sum_dim_with, t, &dims, keepdim));
}

static tensor_dtype tensor_mean_dtype(const tensor_t *t, const tensor_reduce_options *options) {
    tensor_dtype dtype = tensor_valid(t) ? tensor_requested_dtype(options, tensor_array_of(t)->dtype)
                                         : (tensor_dtype)TENSOR_DEFAULT;
    const char *what = options && options->dtype ? "the result" : "the input";
    return dtype && tensor_check_dtype_in(dtype, TENSOR_FLOATS, what) ? dtype : (tensor_dtype)TENSOR_DEFAULT;
}

tensor_t *tensor_mean(const tensor_t *t) {
    return TENSOR_CALL(tensor_mean_dim_with(t, TENSOR_NO_DIMS, false, NULL));
}

tensor_t *tensor_mean_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_mean_dim_with(t, dims, keepdim, NULL));
}

tensor_t *tensor_mean_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                               const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_add_up(t, &dims, keepdim, tensor_mean_dtype(t, options), true));
}

tensor_t *tensor_mean_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_reduce_to_out(out, tensor_mean_dim_with, t, &dims, keepdim));
}

/* ---- Skipping NaN ---- */

static const tensor_t *tensor_without_nan(const tensor_t *t) {
    return tensor_is_floating_point(t) ? tensor_zero_where(tensor_isnan(t), t) : t;
}

tensor_t *tensor_nansum(const tensor_t *t) {
    return TENSOR_CALL(tensor_nansum_dim_with(t, TENSOR_NO_DIMS, false, NULL));
}

tensor_t *tensor_nansum_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_nansum_dim_with(t, dims, keepdim, NULL));
}

tensor_t *tensor_nansum_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                 const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_sum_dim_with(tensor_without_nan(t), dims, keepdim, options));
}

tensor_t *tensor_nansum_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_reduce_to_out(out, tensor_nansum_dim_with, t, &dims, keepdim));
}

static tensor_t *tensor_average_numbers(const tensor_t *t, const tensor_dims *dims, bool keepdim,
                                        tensor_dtype dtype) {
    if (!dtype || !tensor_check_dtype_in(tensor_array_of(t)->dtype, TENSOR_FLOATS, "the input")) return NULL;
    /* The total may overflow a half where the mean does not. */
    tensor_reduce_options wide = {tensor_compute_dtype(dtype)};
    tensor_t *total = tensor_nansum_dim_with(t, *dims, keepdim, &wide);
    return tensor_to(tensor_div(total, tensor_sum_dim(tensor_eq(t, t), *dims, keepdim)), dtype);
}

tensor_t *tensor_nanmean(const tensor_t *t) {
    return TENSOR_CALL(tensor_nanmean_dim_with(t, TENSOR_NO_DIMS, false, NULL));
}

tensor_t *tensor_nanmean_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_nanmean_dim_with(t, dims, keepdim, NULL));
}

tensor_t *tensor_nanmean_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                                  const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_average_numbers(t, &dims, keepdim, tensor_mean_dtype(t, options)));
}

tensor_t *tensor_nanmean_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_reduce_to_out(out, tensor_nanmean_dim_with, t, &dims, keepdim));
}

/* ---- Sums of particular shapes ---- */

static tensor_t *tensor_undo_broadcast(const tensor_t *t, const tensor_dims *shape) {
    if (!tensor_valid(t) || !tensor_check_shape(shape)) return NULL;
    const tensor_dims *own = &tensor_array_of(t)->shape;
    if (!tensor_check_expands(shape, own)) return NULL;
    int leading = own->count - shape->count;
    tensor_dims dims = TENSOR_ZEROED;
    for (int axis = 0; axis < own->count; axis++)
        if (axis < leading || shape->at[axis - leading] != own->at[axis]) dims.at[dims.count++] = axis;
    if (dims.count == 0 && shape->count > 0) return tensor_same(t);
    t = tensor_raised(t);
    if (dims.count == leading) return tensor_sum_dim(t, dims, false);
    tensor_t *total = tensor_sum_dim(t, dims, true);
    return leading > 0 ? tensor_view(total, *shape) : total;
}

tensor_t *tensor_sum_to_size(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_undo_broadcast(t, &shape));
}

static tensor_t *tensor_sum_diagonal(const tensor_t *t) {
    if (!tensor_valid(t)) return NULL;
    if (tensor_dim(t) != 2)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "needs a matrix, but the shape is %s", tensor_shape_text(t));
    return tensor_sum(tensor_diagonal(t, 0, 0, 1));
}

tensor_t *tensor_trace(const tensor_t *t) {
    return TENSOR_CALL(tensor_sum_diagonal(t));
}

/* ---- Counting what is not zero ---- */

tensor_t *tensor_count_nonzero(const tensor_t *t) {
    return TENSOR_CALL(tensor_sum(tensor_bool(t)));
}

tensor_t *tensor_count_nonzero_dim(const tensor_t *t, tensor_dims dims) {
    return TENSOR_CALL(tensor_sum_dim(tensor_bool(t), dims, false));
}

static tensor_t *tensor_quantify(const tensor_t *t, tensor_dims *dims, bool keepdim, bool every) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_over(&reduction, t, dims, keepdim)) return NULL;
    tensor_t *count = tensor_sum_dim(tensor_bool(t), *dims, keepdim);
    tensor_t *truth = tensor_ge(count, tensor_scalar_int(every ? reduction.count : 1));
    return tensor_array_of(t)->dtype == TENSOR_UINT8 ? tensor_byte(truth) : truth;
}

static tensor_t *tensor_deliver_truth(tensor_t *out, const tensor_t *truth) {
    if (!tensor_valid(out) ||
        !tensor_check_dtype_in(tensor_array_of(out)->dtype, TENSOR_BOOL | TENSOR_UINT8, "out"))
        return NULL;
    return tensor_deliver(out, tensor_bool(truth));
}

tensor_t *tensor_all(const tensor_t *t) {
    return TENSOR_CALL(tensor_all_dim(t, TENSOR_NO_DIMS, false));
}

tensor_t *tensor_all_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_quantify(t, &dims, keepdim, true));
}

tensor_t *tensor_all_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_truth(out, tensor_quantify(t, &dims, keepdim, true)));
}

tensor_t *tensor_any(const tensor_t *t) {
    return TENSOR_CALL(tensor_any_dim(t, TENSOR_NO_DIMS, false));
}

tensor_t *tensor_any_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_quantify(t, &dims, keepdim, false));
}

tensor_t *tensor_any_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_truth(out, tensor_quantify(t, &dims, keepdim, false)));
}
