/* Losses between distributions, and negative log-likelihoods under them. */
#include "autograd/api/mode.h"
#include "core/constants.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/elementwise/map.h"
#include "ops/losses.h"

static tensor_t *tensor_divergence(const tensor_t *input, const tensor_t *target,
                                   const tensor_kl_div_options *options) {
    bool by_batch = TENSOR_LOSS_REDUCTION(options) == TENSOR_REDUCTION_BATCHMEAN;
    tensor_loss loss;
    if (!tensor_begin_loss(&loss, TENSOR_LIST(input, target),
                           by_batch ? TENSOR_REDUCTION_SUM : TENSOR_LOSS_REDUCTION(options)))
        return NULL;
    const tensor_t *x = tensor_loss_operand(&loss, input), *y = tensor_loss_operand(&loss, target);
    tensor_t *losses = options && options->log_target ? tensor_mul(tensor_exp(y), tensor_sub(y, x))
                                                      : tensor_sub(tensor_xlogy(y, y), tensor_mul(y, x));
    if (by_batch && tensor_dim(input) > 0)
        losses = tensor_div(tensor_sum(losses), tensor_scalar_int(tensor_size(input, 0)));
    return tensor_finish_loss(&loss, losses);
}

tensor_t *tensor_kl_div(const tensor_t *log_probabilities, const tensor_t *target) {
    return TENSOR_CALL(tensor_divergence(log_probabilities, target, NULL));
}

tensor_t *tensor_kl_div_with(const tensor_t *log_probabilities, const tensor_t *target,
                             const tensor_kl_div_options *options) {
    return TENSOR_CALL(tensor_divergence(log_probabilities, target, options));
}

/* log(count!) by Stirling's formula, and 0 up to a count of 1. */
static tensor_t *tensor_stirling_term(const tensor_t *counts) {
    tensor_t *is_small = tensor_le(counts, tensor_scalar(1));
    tensor_t *main_part = tensor_sub(tensor_mul(counts, tensor_log(counts)), counts);
    tensor_t *correction = tensor_times_number(tensor_log(tensor_times_number(counts, 2 * TENSOR_PI)), 0.5);
    return tensor_except_where(is_small, tensor_add(main_part, correction));
}

static tensor_t *tensor_poisson_likelihood(const tensor_t *input, const tensor_t *target,
                                           const tensor_poisson_nll_loss_options *options) {
    tensor_loss loss;
    if (!tensor_begin_loss_of_any(&loss, TENSOR_LIST(input, target), TENSOR_LOSS_REDUCTION(options)))
        return NULL;
    input = tensor_loss_operand(&loss, input);
    target = tensor_loss_operand(&loss, target);
    bool is_rate = options && options->no_log_input;
    const tensor_t *rate = is_rate ? input : tensor_exp(input);
    const tensor_t *log_rate =
        is_rate ? tensor_log(tensor_plus_number(input, TENSOR_OPTION_OR(options, eps, 1e-8))) : input;
    tensor_t *losses = tensor_sub(rate, tensor_mul(target, log_rate));
    if (options && options->full) losses = tensor_add(losses, tensor_stirling_term(target));
    return tensor_finish_loss(&loss, losses);
}

tensor_t *tensor_poisson_nll_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_poisson_likelihood(input, target, NULL));
}

tensor_t *tensor_poisson_nll_loss_with(const tensor_t *input, const tensor_t *target,
                                       const tensor_poisson_nll_loss_options *options) {
    return TENSOR_CALL(tensor_poisson_likelihood(input, target, options));
}

/* The variances in a shape that broadcasts to the input's. */
static const tensor_t *tensor_aligned_variances(const tensor_t *var, const tensor_t *input) {
    tensor_dims shape = tensor_array_of(input)->shape;
    const tensor_dims *given = &tensor_array_of(var)->shape;
    if (tensor_body_of(var)->is_scalar || tensor_dims_equal(given, &shape)) return var;
    int64_t differing = 0;
    for (int axis = 0; given->count == shape.count && axis < shape.count; axis++)
        differing += given->at[axis] == shape.at[axis] ? 0 : given->at[axis];
    if (differing == 1) return var;
    shape.count -= shape.count > 0;
    if (tensor_dims_equal(given, &shape)) return tensor_unsqueeze(var, -1);
    return TENSOR_FAIL(
        TENSOR_ERROR_SHAPE,
        "var is %s, but must be the input's %s, perhaps with one size of 1 or without the last",
        tensor_shape_text(var), tensor_shape_text(input));
}

static tensor_t *tensor_gaussian_likelihood(const tensor_t *input, const tensor_t *target,
                                            const tensor_t *var,
                                            const tensor_gaussian_nll_loss_options *options) {
    tensor_loss loss;
    if (!tensor_begin_loss(&loss, TENSOR_LIST(input, target, var), TENSOR_LOSS_REDUCTION(options)))
        return NULL;
    var = tensor_clone(tensor_loss_operand(&loss, tensor_aligned_variances(var, input)));
    if (!tensor_check_everywhere(tensor_logical_not(tensor_lt(var, tensor_scalar(0))),
                                 "no variance may be negative"))
        return NULL;
    /* The floor is hidden from autograd, so that a variance under it still gets a gradient. */
    if (!tensor_clamp_min_(tensor_detach(var), tensor_scalar(TENSOR_OPTION_OR(options, eps, 1e-6))))
        return NULL;
    tensor_t *squares = tensor_square(tensor_loss_difference(&loss, input, target));
    tensor_t *doubled = tensor_add(tensor_log(var), tensor_div(squares, var));
    if (options && options->full) doubled = tensor_plus_number(doubled, log(2 * TENSOR_PI));
    return tensor_finish_loss(&loss, tensor_times_number(doubled, 0.5));
}

tensor_t *tensor_gaussian_nll_loss(const tensor_t *input, const tensor_t *target, const tensor_t *var) {
    return TENSOR_CALL(tensor_gaussian_likelihood(input, target, var, NULL));
}

tensor_t *tensor_gaussian_nll_loss_with(const tensor_t *input, const tensor_t *target, const tensor_t *var,
                                        const tensor_gaussian_nll_loss_options *options) {
    return TENSOR_CALL(tensor_gaussian_likelihood(input, target, var, options));
}
