/* Vector norms and logsumexp: sums with a function applied before and its inverse after. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/autocast.h"
#include "ops/output.h"
#include "ops/reduce/axes.h"

/* `parameter` is p, which is finite. Where the true derivative does not exist, it is 0. */
static tensor_t *tensor_norm_backward(const tensor_step *step, int input) {
    (void)input;
    double p = ((const tensor_reduced_axes *)step->state)->parameter;
    if (p == 0) return TENSOR_NONE;
    const tensor_t *t = tensor_saved(step, 0), *grad = tensor_restore_axes(step, step->grad);
    if (p == 1) return tensor_mul(tensor_sign(t), grad);
    const tensor_t *norm = tensor_restore_axes(step, tensor_saved(step, 1)), *zero = tensor_scalar(0);
    tensor_t *slope = tensor_div(t, norm);
    if (p != 2) slope = tensor_mul(tensor_sign(t), tensor_pow(tensor_abs(slope), tensor_scalar(p - 1)));
    tensor_t *flat = tensor_eq(norm, zero);
    if (p < 1) flat = tensor_logical_or(flat, tensor_eq(t, zero));
    return tensor_mul(grad, tensor_zero_where(flat, slope));
}

static tensor_t *tensor_finite_norm(const tensor_t *t, double p, const tensor_reduced_axes *reduction) {
    tensor_dtype dtype = tensor_array_of(t)->dtype;
    if (p == 2) {
        tensor_fold_recipe recipe = tensor_plain_fold(TENSOR_FOLD_SQUARES, dtype);
        recipe.root = true;
        return tensor_fold_axes(t, reduction, &recipe);
    }
    tensor_dims dims = tensor_reduction_dims(reduction);
    if (p == 0) return tensor_to(tensor_sum_dim(tensor_bool(t), dims, reduction->keepdim), dtype);
    tensor_t *magnitudes = tensor_abs(tensor_detach(t));
    if (p == 1 || reduction->count == 1) return tensor_sum_dim(magnitudes, dims, reduction->keepdim);
    tensor_t *powers = tensor_pow_(tensor_to(magnitudes, tensor_compute_dtype(dtype)), tensor_scalar(p));
    return tensor_to(tensor_pow_(tensor_sum_dim(powers, dims, reduction->keepdim), tensor_scalar(1 / p)),
                     dtype);
}

static tensor_t *tensor_measure(const tensor_t *t, double p, tensor_dims dims, bool keepdim,
                                const tensor_reduce_options *options) {
    tensor_reduced_axes reduction;
    if (!options || !options->dtype) t = tensor_raised(t);
    if (!tensor_reduction_over(&reduction, t, &dims, keepdim)) return NULL;
    tensor_dtype own = tensor_array_of(t)->dtype, dtype = tensor_requested_dtype(options, own);
    if (!dtype || !tensor_check_dtype_in(own, TENSOR_FLOATS, "the input")) return NULL;
    if (tensor_promote(own, dtype) != dtype)
        return TENSOR_FAIL(TENSOR_ERROR_DTYPE, "cannot narrow %s to %s: cast the input with %s first",
                           tensor_dtype_text(t), tensor_traits(dtype)->name, tensor_traits(dtype)->cast);
    if ((p < 0 || p == INFINITY) && !tensor_check_reduction_has_elements(&reduction, t)) return NULL;
    t = tensor_to(t, dtype);
    if (!t) return NULL;
    if (isinf(p)) return (p > 0 ? tensor_amax : tensor_amin)(tensor_abs(t), dims, keepdim);
    reduction.parameter = p;
    tensor_t *result = tensor_finite_norm(t, p, &reduction);
    return tensor_record(result, tensor_norm_backward, TENSOR_LIST(t), TENSOR_LIST(t, result),
                         TENSOR_STATE(reduction));
}

tensor_t *tensor_norm(const tensor_t *t, double p) {
    return TENSOR_CALL(tensor_measure(t, p, TENSOR_NO_DIMS, false, NULL));
}

tensor_t *tensor_norm_dim(const tensor_t *t, double p, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_measure(t, p, dims, keepdim, NULL));
}

tensor_t *tensor_norm_dim_with(const tensor_t *t, double p, tensor_dims dims, bool keepdim,
                               const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_measure(t, p, dims, keepdim, options));
}

tensor_t *tensor_norm_dim_out(tensor_t *out, const tensor_t *t, double p, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_norm_dim(t, p, dims, keepdim)));
}

tensor_t *tensor_linalg_vector_norm(const tensor_t *t, double ord, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_measure(t, ord, dims, keepdim, NULL));
}

tensor_t *tensor_linalg_vector_norm_with(const tensor_t *t, double ord, tensor_dims dims, bool keepdim,
                                         const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_measure(t, ord, dims, keepdim, options));
}

tensor_t *tensor_linalg_vector_norm_out(tensor_t *out, const tensor_t *t, double ord, tensor_dims dims,
                                        bool keepdim) {
    return TENSOR_CALL(tensor_norm_dim_out(out, t, ord, dims, keepdim));
}

tensor_t *tensor_dist(const tensor_t *a, const tensor_t *b, double p) {
    return TENSOR_CALL(tensor_norm(tensor_sub(tensor_raised(a), tensor_raised(b)), p));
}

static tensor_t *tensor_divide_by_norm(const tensor_t *t, double p, const tensor_dims *dims, double eps) {
    /* A half holds neither the usual eps nor the cancelling terms of the gradient. */
    if (tensor_valid(t) && tensor_dtype_of(t) & TENSOR_HALVES)
        return tensor_to(tensor_divide_by_norm(tensor_float(t), p, dims, eps), tensor_dtype_of(t));
    return tensor_div(t, tensor_clamp_min(tensor_measure(t, p, *dims, true, NULL), tensor_scalar(eps)));
}

tensor_t *tensor_normalize(const tensor_t *t, double p, tensor_dims dims, double eps) {
    return TENSOR_CALL(tensor_divide_by_norm(tensor_raised(t), p, &dims, eps));
}

tensor_t *tensor_normalize_out(tensor_t *out, const tensor_t *t, double p, tensor_dims dims, double eps) {
    return TENSOR_CALL(tensor_deliver(out, tensor_normalize(t, p, dims, eps)));
}

/* ---- logsumexp ---- */

static tensor_t *tensor_logsumexp_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *weights =
        tensor_exp(tensor_sub(tensor_saved(step, 0), tensor_restore_axes(step, tensor_saved(step, 1))));
    return tensor_mul(tensor_restore_axes(step, step->grad), weights);
}

static tensor_t *tensor_sum_in_log_space(const tensor_t *t, tensor_dims dims, bool keepdim) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_over(&reduction, t, &dims, keepdim)) return NULL;
    tensor_dtype dtype = tensor_is_floating_point(t) ? tensor_array_of(t)->dtype : tensor_get_default_dtype();
    tensor_t *values = tensor_to(tensor_detach(t), tensor_compute_dtype(dtype)), *result;
    if (reduction.count == 0) {
        result = tensor_log_(tensor_sum_dim(values, dims, keepdim));
    } else {
        tensor_t *shift = tensor_amax(values, dims, true);
        shift = tensor_zero_where(tensor_isinf(shift), shift);
        result = tensor_log_(tensor_sum_dim(tensor_exp_(tensor_sub(values, shift)), dims, keepdim));
        result = tensor_add_(result, tensor_reshape_as(shift, result));
    }
    result = tensor_to(result, dtype);
    return tensor_record(result, tensor_logsumexp_backward, TENSOR_LIST(t), TENSOR_LIST(t, result),
                         TENSOR_STATE(reduction));
}

tensor_t *tensor_logsumexp(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_sum_in_log_space(tensor_raised(t), dims, keepdim));
}

tensor_t *tensor_logsumexp_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_logsumexp(t, dims, keepdim)));
}
