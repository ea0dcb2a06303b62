/* Losses that are functions of the difference between input and target. */
#include "autograd/api/mode.h"
#include "ops/api/activations.h"
#include "ops/api/copy.h"
#include "ops/elementwise/map.h"
#include "ops/losses.h"

/* `weight` is NULL for none. */
static bool tensor_begin_regression(tensor_loss *loss, const tensor_t *input, const tensor_t *target,
                                    const tensor_t *weight, tensor_loss_reduction reduction) {
    return tensor_begin_loss(loss, TENSOR_LIST(input, target, weight ? weight : input), reduction) &&
           tensor_check_like_input(weight, "the weight", input);
}

static tensor_t *tensor_weigh_errors(const tensor_loss *loss, const tensor_t *errors,
                                     const tensor_t *weight) {
    if (!weight) return tensor_finish_loss(loss, errors);
    weight = tensor_loss_operand(loss, weight);
    return tensor_finish_weighted_loss(loss, tensor_mul(errors, weight), weight);
}

/* The state is twice the share that each square has in the result. */
static tensor_t *tensor_sum_of_squares_backward(const tensor_step *step, int input) {
    return tensor_mul(tensor_saved(step, input),
                      tensor_times_number(step->grad, *(const double *)step->state));
}

/* Squares and reduces in one node, whose gradient is then one pass. */
static tensor_t *tensor_sum_of_squares(const tensor_loss *loss, const tensor_t *residuals) {
    if (!residuals) return NULL;
    bool was_enabled = tensor_set_grad_enabled(false);
    tensor_t *squares = tensor_square(residuals);
    tensor_t *total = loss->reduction == TENSOR_REDUCTION_MEAN ? tensor_mean(squares) : tensor_sum(squares);
    tensor_set_grad_enabled(was_enabled);
    double factor =
        loss->reduction == TENSOR_REDUCTION_MEAN ? 2 / (double)tensor_greater(tensor_numel(residuals), 1) : 2;
    return tensor_to(tensor_record(total, tensor_sum_of_squares_backward, TENSOR_LIST(residuals),
                                   TENSOR_LIST(residuals), TENSOR_STATE(factor)),
                     loss->dtype);
}

static tensor_t *tensor_squared_error(const tensor_t *input, const tensor_t *target,
                                      const tensor_mse_loss_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    tensor_loss loss;
    if (!tensor_begin_regression(&loss, input, target, weight, TENSOR_LOSS_REDUCTION(options))) return NULL;
    const tensor_t *residuals = tensor_loss_difference(&loss, input, target);
    if (!weight && loss.reduction != TENSOR_REDUCTION_NONE) return tensor_sum_of_squares(&loss, residuals);
    return tensor_weigh_errors(&loss, tensor_square(residuals), weight);
}

tensor_t *tensor_mse_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_squared_error(input, target, NULL));
}

tensor_t *tensor_mse_loss_with(const tensor_t *input, const tensor_t *target,
                               const tensor_mse_loss_options *options) {
    return TENSOR_CALL(tensor_squared_error(input, target, options));
}

static tensor_t *tensor_absolute_error(const tensor_t *input, const tensor_t *target,
                                       const tensor_l1_loss_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    tensor_loss loss;
    if (!tensor_begin_regression(&loss, input, target, weight, TENSOR_LOSS_REDUCTION(options))) return NULL;
    return tensor_weigh_errors(&loss, tensor_abs(tensor_loss_difference(&loss, input, target)), weight);
}

tensor_t *tensor_l1_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_absolute_error(input, target, NULL));
}

tensor_t *tensor_l1_loss_with(const tensor_t *input, const tensor_t *target,
                              const tensor_l1_loss_options *options) {
    return TENSOR_CALL(tensor_absolute_error(input, target, options));
}

/* ---- A parabola that goes on as a line ---- */

typedef struct {
    double knee;    /* where the two meet */
    double divisor; /* of half the square */
} tensor_huber_curve;

static tensor_t *tensor_huber_slope(const tensor_t *residuals, tensor_huber_curve curve) {
    tensor_t *bounded = tensor_hardtanh(residuals, -curve.knee, curve.knee);
    return curve.divisor == 1 ? bounded : tensor_div(bounded, tensor_scalar(curve.divisor));
}

/* The saved slope has no history, so a pass that is itself recorded derives it anew. */
static tensor_t *tensor_huber_backward(const tensor_step *step, int input) {
    const tensor_t *slope = tensor_saved(step, 2);
    if (tensor_is_grad_enabled())
        slope = tensor_huber_slope(tensor_sub(tensor_saved(step, 0), tensor_saved(step, 1)),
                                   *(const tensor_huber_curve *)step->state);
    tensor_t *grad = tensor_mul(step->grad, slope);
    return input == 0 ? grad : tensor_neg(grad);
}

/* With s for the slope, both pieces are s * (residual - s * divisor / 2). */
static tensor_t *tensor_huber_errors(const tensor_loss *loss, const tensor_t *input, const tensor_t *target,
                                     tensor_huber_curve curve) {
    input = tensor_loss_operand(loss, input);
    target = tensor_loss_operand(loss, target);
    tensor_t *residuals = tensor_sub(tensor_detach(input), tensor_detach(target));
    tensor_t *slope = tensor_huber_slope(residuals, curve);
    tensor_add_options less_half = {TENSOR_GIVEN(-curve.divisor / 2)};
    tensor_t *errors = tensor_mul_(tensor_add_with_(residuals, slope, &less_half), slope);
    return tensor_record(errors, tensor_huber_backward, TENSOR_LIST(input, target),
                         TENSOR_LIST(input, target, slope), TENSOR_STATE(curve));
}

static tensor_t *tensor_smooth_absolute_error(const tensor_t *input, const tensor_t *target,
                                              const tensor_smooth_l1_loss_options *options) {
    double beta = TENSOR_OPTION_OR(options, beta, 1);
    tensor_loss loss;
    if (!tensor_begin_regression(&loss, input, target, NULL, TENSOR_LOSS_REDUCTION(options)) ||
        !TENSOR_REQUIRE(beta >= 0, TENSOR_ERROR_ARGUMENT, "beta must be at least 0, not %g", beta))
        return NULL;
    tensor_huber_curve curve = {beta, beta};
    return tensor_finish_loss(&loss, beta > 0 ? tensor_huber_errors(&loss, input, target, curve)
                                              : tensor_abs(tensor_loss_difference(&loss, input, target)));
}

tensor_t *tensor_smooth_l1_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_smooth_absolute_error(input, target, NULL));
}

tensor_t *tensor_smooth_l1_loss_with(const tensor_t *input, const tensor_t *target,
                                     const tensor_smooth_l1_loss_options *options) {
    return TENSOR_CALL(tensor_smooth_absolute_error(input, target, options));
}

static tensor_t *tensor_huber_error(const tensor_t *input, const tensor_t *target,
                                    const tensor_huber_loss_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    tensor_huber_curve curve = {TENSOR_OPTION_OR(options, delta, 1), 1};
    tensor_loss loss;
    if (!tensor_begin_regression(&loss, input, target, weight, TENSOR_LOSS_REDUCTION(options)) ||
        !TENSOR_REQUIRE(curve.knee > 0, TENSOR_ERROR_ARGUMENT, "delta must be above 0, not %g", curve.knee))
        return NULL;
    tensor_t *errors = tensor_huber_errors(&loss, input, target, curve);
    return tensor_finish_loss(&loss, weight ? tensor_mul(errors, weight) : errors);
}

tensor_t *tensor_huber_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_huber_error(input, target, NULL));
}

tensor_t *tensor_huber_loss_with(const tensor_t *input, const tensor_t *target,
                                 const tensor_huber_loss_options *options) {
    return TENSOR_CALL(tensor_huber_error(input, target, options));
}
