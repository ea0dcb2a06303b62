/* Running totals along an axis, and whole products, whose gradients are made of running ones. */
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/join.h"
#include "ops/api/maths.h"
#include "ops/api/rearrange.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/output.h"
#include "ops/reduce/axes.h"

/* `indices` is NULL unless the scan gives them. */
static tensor_t *tensor_launch_scan(const tensor_t *t, int dim, tensor_scan_kind scan, tensor_dtype dtype,
                                    const tensor_t *indices) {
    const tensor_array *source = tensor_array_of(t);
    tensor_t *result = tensor_new(&source->shape, dtype | source->device);
    if (!result || tensor_body_of(t)->numel == 0) return result;
    const tensor_array *operands[] = {source, tensor_array_of(result),
                                      indices ? tensor_array_of(indices) : NULL};
    tensor_scan_task task;
    tensor_lines_build(&task.lines, operands, indices ? 3 : 2, dim);
    task.scan = scan;
    return TENSOR_LAUNCH(source->device, scan, &task) ? result : NULL;
}

static tensor_t *tensor_reversed(const tensor_t *t, int dim) {
    return tensor_flip(t, TENSOR_DIMS(dim));
}

/* The totals from each element to the end. */
static tensor_t *tensor_scan_from_end(tensor_t *(*scan)(const tensor_t *, int), const tensor_t *t, int dim) {
    return tensor_reversed(scan(tensor_reversed(t, dim), dim), dim);
}

/* result[i] = t[i + offset], or `filler` where that is outside. The offset is within the length. */
static tensor_t *tensor_shifted(const tensor_t *t, int dim, int64_t offset, double filler) {
    int64_t gap = offset < 0 ? -offset : offset;
    tensor_t *kept = tensor_narrow(t, dim, offset < 0 ? 0 : gap, tensor_size(t, dim) - gap);
    tensor_t *filling = tensor_full_like(tensor_narrow(t, dim, 0, gap), filler, TENSOR_DEFAULT);
    return offset < 0 ? tensor_cat(TENSOR_LIST(filling, kept), dim)
                      : tensor_cat(TENSOR_LIST(kept, filling), dim);
}

static tensor_t *tensor_product_before(const tensor_t *t, int dim) {
    return tensor_cumprod(tensor_shifted(t, dim, -1, 1), dim);
}

static bool tensor_has_no_zero(const tensor_t *t) {
    return tensor_item_int(tensor_all(t)) == 1;
}

/* ---- Running sums and products ---- */

static tensor_t *tensor_cumsum_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_scan_from_end(tensor_cumsum, step->grad, *(const int *)step->state);
}

static tensor_t *tensor_cumprod_backward(const tensor_step *step, int input) {
    (void)input;
    int dim = *(const int *)step->state;
    const tensor_t *t = tensor_saved(step, 0), *sums = step->grad;
    if (tensor_numel(sums) <= 1) return tensor_same(sums);
    if (tensor_has_no_zero(t))
        return tensor_div(tensor_scan_from_end(tensor_cumsum, tensor_mul(sums, tensor_saved(step, 1)), dim),
                          t);
    /* Solves sums[i] = grad[i] + t[i + 1] * sums[i + 1] by doubling, without dividing, so that it can be
     * differentiated at a zero too. */
    tensor_t *factors = tensor_shifted(t, dim, 1, 0);
    for (int64_t reach = 1; reach < tensor_size(t, dim); reach *= 2) {
        sums = tensor_addcmul(sums, factors, tensor_shifted(sums, dim, reach, 0), 1);
        factors = tensor_mul(factors, tensor_shifted(factors, dim, reach, 0));
    }
    return tensor_mul(tensor_product_before(t, dim), sums);
}

static tensor_t *tensor_accumulate(const tensor_t *t, int dim, tensor_dtype dtype, tensor_scan_kind scan) {
    if (!dtype || !tensor_valid(t) || !tensor_wrap_dim(&dim, tensor_array_of(t)->shape.count)) return NULL;
    if (dtype == TENSOR_BOOL)
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "cannot keep a running total in bool: use int64");
    if (dtype & TENSOR_FLOATS)
        t = tensor_to(t, dtype);
    else
        t = tensor_cast_if_lossy(t, dtype);
    if (!t) return NULL;
    tensor_t *result = tensor_launch_scan(t, dim, scan, dtype, NULL);
    if (scan == TENSOR_SCAN_SUM)
        return tensor_record(result, tensor_cumsum_backward, TENSOR_LIST(t), TENSOR_NO_TENSORS,
                             TENSOR_STATE(dim));
    return tensor_record(result, tensor_cumprod_backward, TENSOR_LIST(t), TENSOR_LIST(t, result),
                         TENSOR_STATE(dim));
}

/* Gives `target`, unless the options ask for a dtype that it does not have. */
static tensor_t *tensor_agreeing_target(tensor_t *target, const tensor_reduce_options *options) {
    tensor_dtype dtype = tensor_valid(target) ? tensor_requested_dtype(options, tensor_dtype_of(target))
                                              : (tensor_dtype)TENSOR_DEFAULT;
    return dtype && tensor_check_dtype_in(tensor_dtype_of(target), dtype, "the tensor written") ? target
                                                                                                : NULL;
}

tensor_t *tensor_cumsum(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_cumsum_with(tensor_raised(t), dim, NULL));
}

tensor_t *tensor_cumsum_with(const tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_accumulate(t, dim, tensor_total_dtype(t, options), TENSOR_SCAN_SUM));
}

tensor_t *tensor_cumsum_(tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_assign(t, tensor_accumulate(t, dim, tensor_dtype_of(t), TENSOR_SCAN_SUM)));
}

tensor_t *tensor_cumsum_out(tensor_t *out, const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_accumulate(t, dim, tensor_dtype_of(out), TENSOR_SCAN_SUM)));
}

tensor_t *tensor_cumsum_with_(tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_cumsum_(tensor_agreeing_target(t, options), dim));
}

tensor_t *tensor_cumsum_with_out(tensor_t *out, const tensor_t *t, int dim,
                                 const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_cumsum_out(tensor_agreeing_target(out, options), t, dim));
}

tensor_t *tensor_cumprod(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_cumprod_with(tensor_raised(t), dim, NULL));
}

tensor_t *tensor_cumprod_with(const tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_accumulate(t, dim, tensor_total_dtype(t, options), TENSOR_SCAN_PRODUCT));
}

static tensor_t *tensor_cumprod_in_place(tensor_t *t, int dim) {
    if (!tensor_valid(t)) return NULL;
    return tensor_assign(t, tensor_accumulate(tensor_before_write(t, TENSOR_LIST(t)), dim, tensor_dtype_of(t),
                                              TENSOR_SCAN_PRODUCT));
}

tensor_t *tensor_cumprod_(tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_cumprod_in_place(t, dim));
}

tensor_t *tensor_cumprod_out(tensor_t *out, const tensor_t *t, int dim) {
    return TENSOR_CALL(
        tensor_deliver(out, tensor_accumulate(t, dim, tensor_dtype_of(out), TENSOR_SCAN_PRODUCT)));
}

tensor_t *tensor_cumprod_with_(tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_cumprod_(tensor_agreeing_target(t, options), dim));
}

tensor_t *tensor_cumprod_with_out(tensor_t *out, const tensor_t *t, int dim,
                                  const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_cumprod_out(tensor_agreeing_target(out, options), t, dim));
}

/* ---- Products ---- */

/* For each element, the product of the others that are reduced with it. */
static tensor_t *tensor_product_of_others(const tensor_t *t, const tensor_reduced_axes *reduction) {
    tensor_dims dims = tensor_reduction_dims(reduction), front = dims;
    for (int i = 0; i < front.count; i++)
        front.at[i] = i;
    tensor_t *moved = tensor_movedim(t, dims, front);
    tensor_t *lines = tensor_reshape(moved, TENSOR_DIMS(reduction->count, -1));
    tensor_t *others =
        tensor_mul(tensor_product_before(lines, 0), tensor_scan_from_end(tensor_product_before, lines, 0));
    return tensor_movedim(tensor_reshape_as(others, moved), front, dims);
}

static tensor_t *tensor_prod_backward(const tensor_step *step, int input) {
    const tensor_reduced_axes *reduction = (const tensor_reduced_axes *)step->state;
    const tensor_t *t = tensor_saved(step, 0), *grad = tensor_restore_axes(step, step->grad);
    if (reduction->count == 1) return tensor_expand(grad, step->inputs[input].shape);
    if (tensor_has_no_zero(t))
        return tensor_mul(grad, tensor_div(tensor_restore_axes(step, tensor_saved(step, 1)), t));
    return tensor_mul(grad, tensor_product_of_others(t, reduction));
}

static tensor_t *tensor_multiply_up(const tensor_t *t, tensor_dims *dims, bool keepdim, tensor_dtype dtype) {
    tensor_reduced_axes reduction;
    if (!dtype || !tensor_reduction_over(&reduction, t, dims, keepdim)) return NULL;
    t = tensor_cast_if_lossy(t, dtype);
    if (!t) return NULL;
    tensor_fold_recipe recipe = tensor_plain_fold(TENSOR_FOLD_PRODUCT, dtype);
    tensor_t *result = tensor_fold_axes(t, &reduction, &recipe);
    return tensor_record(result, tensor_prod_backward, TENSOR_LIST(t), TENSOR_LIST(t, result),
                         TENSOR_STATE(reduction));
}

tensor_t *tensor_prod(const tensor_t *t) {
    return TENSOR_CALL(tensor_prod_dim_with(tensor_raised(t), TENSOR_NO_DIMS, false, NULL));
}

tensor_t *tensor_prod_dim(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_prod_dim_with(tensor_raised(t), dims, keepdim, NULL));
}

tensor_t *tensor_prod_dim_with(const tensor_t *t, tensor_dims dims, bool keepdim,
                               const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_multiply_up(t, &dims, keepdim, tensor_total_dtype(t, options)));
}

tensor_t *tensor_prod_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_reduce_to_out(out, tensor_prod_dim_with, t, &dims, keepdim));
}

/* ---- Running extremes ---- */

static tensor_ranked tensor_running_extreme(const tensor_t *t, int dim, tensor_scan_kind scan) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_along(&reduction, t, &dim, true)) return tensor_pair(NULL, NULL);
    const tensor_array *source = tensor_array_of(t);
    tensor_t *indices = tensor_new(&source->shape, TENSOR_INT64 | source->device);
    tensor_t *values = indices ? tensor_launch_scan(t, dim, scan, source->dtype, indices) : NULL;
    return tensor_record_ranked(tensor_pair(values, indices), t, &reduction);
}

tensor_ranked tensor_cummax(const tensor_t *t, int dim) {
    return TENSOR_CALL_RANKED(tensor_running_extreme(t, dim, TENSOR_SCAN_MAX));
}

tensor_ranked tensor_cummax_out(tensor_ranked out, const tensor_t *t, int dim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_cummax(t, dim)));
}

tensor_ranked tensor_cummin(const tensor_t *t, int dim) {
    return TENSOR_CALL_RANKED(tensor_running_extreme(t, dim, TENSOR_SCAN_MIN));
}

tensor_ranked tensor_cummin_out(tensor_ranked out, const tensor_t *t, int dim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_cummin(t, dim)));
}

/* ---- Running sums in log space ---- */

/* The gradient for the positive part of `grad`. It stays in log space, where nothing overflows. */
static tensor_t *tensor_logcumsumexp_share(const tensor_step *step, const tensor_t *grad) {
    tensor_t *positive = tensor_gt(grad, tensor_scalar(0));
    tensor_t *lowest = tensor_scalar(-tensor_traits(step->inputs[0].dtype)->largest);
    tensor_t *logs =
        tensor_where(positive, tensor_log(tensor_where(positive, grad, tensor_scalar(1))), lowest);
    tensor_t *sums = tensor_scan_from_end(tensor_logcumsumexp, tensor_sub(logs, tensor_saved(step, 1)),
                                          *(const int *)step->state);
    return tensor_exp(tensor_add(sums, tensor_saved(step, 0)));
}

static tensor_t *tensor_logcumsumexp_backward(const tensor_step *step, int input) {
    if (step->inputs[input].shape.count == 0) return tensor_same(step->grad);
    return tensor_sub(tensor_logcumsumexp_share(step, step->grad),
                      tensor_logcumsumexp_share(step, tensor_neg(step->grad)));
}

static tensor_t *tensor_accumulate_logs(const tensor_t *t, int dim) {
    if (!tensor_valid(t) || !tensor_wrap_dim(&dim, tensor_array_of(t)->shape.count)) return NULL;
    tensor_dtype dtype = tensor_array_of(t)->dtype;
    if (!tensor_check_dtype_in(dtype, TENSOR_FLOATS, "the input")) return NULL;
    tensor_t *result = tensor_launch_scan(t, dim, TENSOR_SCAN_LOGSUMEXP, dtype, NULL);
    return tensor_record(result, tensor_logcumsumexp_backward, TENSOR_LIST(t), TENSOR_LIST(t, result),
                         TENSOR_STATE(dim));
}

tensor_t *tensor_logcumsumexp(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_accumulate_logs(t, dim));
}

tensor_t *tensor_logcumsumexp_out(tensor_t *out, const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_logcumsumexp(t, dim)));
}
