/* Variance and standard deviation: one pass for the mean and one for the squares, both in float64. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/elements.h"
#include "ops/api/views.h"
#include "ops/output.h"
#include "ops/reduce/axes.h"

/* `parameter` is the degrees of freedom. */
static tensor_t *tensor_spread_gradient(const tensor_step *step, const tensor_t *variance_grad) {
    const tensor_reduced_axes *reduction = (const tensor_reduced_axes *)step->state;
    const tensor_t *t = tensor_saved(step, 0);
    tensor_t *deviations = tensor_sub(t, tensor_mean_dim(t, tensor_reduction_dims(reduction), true));
    if (reduction->parameter == 0)
        deviations = tensor_abs(deviations); /* PyTorch's infinities have no sign */
    return tensor_mul(deviations, tensor_mul(tensor_restore_axes(step, variance_grad),
                                             tensor_scalar(2 / reduction->parameter)));
}

static tensor_t *tensor_var_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_spread_gradient(step, step->grad);
}

static tensor_t *tensor_std_backward(const tensor_step *step, int input) {
    (void)input;
    const tensor_t *result = tensor_saved(step, 1);
    tensor_t *grad = tensor_div(step->grad, tensor_add(result, result));
    return tensor_spread_gradient(step, tensor_zero_where(tensor_eq(result, tensor_scalar(0)), grad));
}

/* float64 has no wider type to sum in. Measured from the first element, equal elements still give exactly 0.
 */
static const tensor_t *tensor_less_first_element(const tensor_t *t, const tensor_reduced_axes *reduction) {
    if (tensor_array_of(t)->dtype != TENSOR_FLOAT64 || reduction->count == 0) return t;
    tensor_dims dims = tensor_reduction_dims(reduction);
    const tensor_t *values = tensor_detach(t), *first = values;
    for (int i = 0; i < dims.count; i++)
        first = tensor_narrow(first, (int)dims.at[i], 0, 1);
    return tensor_sub(values, first);
}

static tensor_t *tensor_spread(const tensor_t *t, tensor_dims dims, double correction, bool keepdim,
                               bool root) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_over(&reduction, t, &dims, true) ||
        !tensor_check_dtype_in(tensor_array_of(t)->dtype, TENSOR_FLOATS, "the input"))
        return NULL;
    const tensor_t *values = tensor_less_first_element(t, &reduction);
    if (!values) return NULL;
    tensor_fold_recipe recipe = tensor_plain_fold(TENSOR_FOLD_SUM, TENSOR_FLOAT64);
    recipe.divisor = (double)reduction.count;
    recipe.centers = tensor_fold_axes(values, &reduction, &recipe);
    if (!recipe.centers) return NULL;

    reduction.keepdim = keepdim;
    recipe.fold = TENSOR_FOLD_SQUARES;
    recipe.result = tensor_array_of(t)->dtype;
    recipe.divisor = reduction.parameter = fmax((double)reduction.count - correction, 0);
    recipe.root = root;
    tensor_t *result = tensor_fold_axes(values, &reduction, &recipe);
    return tensor_record(result, root ? tensor_std_backward : tensor_var_backward, TENSOR_LIST(t),
                         TENSOR_LIST(t, root ? result : TENSOR_NONE), TENSOR_STATE(reduction));
}

tensor_t *tensor_var(const tensor_t *t) {
    return TENSOR_CALL(tensor_var_dim(t, TENSOR_NO_DIMS, 1, false));
}

tensor_t *tensor_var_dim(const tensor_t *t, tensor_dims dims, double correction, bool keepdim) {
    return TENSOR_CALL(tensor_spread(t, dims, correction, keepdim, false));
}

tensor_t *tensor_var_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, double correction,
                             bool keepdim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_var_dim(t, dims, correction, keepdim)));
}

tensor_t *tensor_std(const tensor_t *t) {
    return TENSOR_CALL(tensor_std_dim(t, TENSOR_NO_DIMS, 1, false));
}

tensor_t *tensor_std_dim(const tensor_t *t, tensor_dims dims, double correction, bool keepdim) {
    return TENSOR_CALL(tensor_spread(t, dims, correction, keepdim, true));
}

tensor_t *tensor_std_dim_out(tensor_t *out, const tensor_t *t, tensor_dims dims, double correction,
                             bool keepdim) {
    return TENSOR_CALL(tensor_deliver(out, tensor_std_dim(t, dims, correction, keepdim)));
}

/* ---- With the mean ---- */

static tensor_ranked tensor_spread_and_mean(const tensor_t *t, tensor_dims dims, double correction,
                                            bool keepdim, bool root) {
    tensor_t *spread = tensor_spread(t, dims, correction, keepdim, root);
    return tensor_pair(spread, spread ? tensor_mean_dim(t, dims, keepdim) : NULL);
}

static tensor_var_mean_result tensor_as_var_mean(tensor_ranked pair) {
    tensor_var_mean_result result = {pair.values, pair.indices};
    return result;
}

static tensor_std_mean_result tensor_as_std_mean(tensor_ranked pair) {
    tensor_std_mean_result result = {pair.values, pair.indices};
    return result;
}

tensor_var_mean_result tensor_var_mean(const tensor_t *t) {
    return tensor_as_var_mean(TENSOR_CALL_RANKED(tensor_spread_and_mean(t, TENSOR_NO_DIMS, 1, false, false)));
}

tensor_var_mean_result tensor_var_mean_dim(const tensor_t *t, tensor_dims dims, double correction,
                                           bool keepdim) {
    return tensor_as_var_mean(
        TENSOR_CALL_RANKED(tensor_spread_and_mean(t, dims, correction, keepdim, false)));
}

tensor_std_mean_result tensor_std_mean(const tensor_t *t) {
    return tensor_as_std_mean(TENSOR_CALL_RANKED(tensor_spread_and_mean(t, TENSOR_NO_DIMS, 1, false, true)));
}

tensor_std_mean_result tensor_std_mean_dim(const tensor_t *t, tensor_dims dims, double correction,
                                           bool keepdim) {
    return tensor_as_std_mean(TENSOR_CALL_RANKED(tensor_spread_and_mean(t, dims, correction, keepdim, true)));
}
