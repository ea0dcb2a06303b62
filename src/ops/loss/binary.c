/* Binary cross-entropy, of probabilities and of logits. */
#include "autograd/api/mode.h"
#include "ops/api/activations.h"
#include "ops/elementwise/map.h"
#include "ops/losses.h"

/* PyTorch's bounds, which keep a probability of exactly 0 or 1 from giving infinities. */
#define TENSOR_LEAST_LOG_PROBABILITY (-100)
#define TENSOR_LEAST_VARIANCE 1e-12f

/* `weight` is NULL for none. */
static bool tensor_check_binary_weight(const tensor_t *weight, const tensor_t *input) {
    return !weight || (tensor_all_valid(TENSOR_LIST(input, weight)) &&
                       tensor_check_expands(&tensor_array_of(weight)->shape, &tensor_array_of(input)->shape));
}

static bool tensor_begin_binary_loss(tensor_loss *loss, const tensor_t *input, const tensor_t *target,
                                     const tensor_t *weight, tensor_loss_reduction reduction) {
    return tensor_begin_loss(loss, TENSOR_LIST(input, target), reduction) &&
           tensor_check_like_input(target, "the target", input) && tensor_check_binary_weight(weight, input);
}

static tensor_t *tensor_finish_binary_loss(const tensor_loss *loss, const tensor_t *losses,
                                           const tensor_t *weight) {
    return tensor_finish_loss(loss, weight ? tensor_mul(losses, tensor_loss_operand(loss, weight)) : losses);
}

/* ---- Of probabilities ---- */

static tensor_t *tensor_binary_entropy_backward(const tensor_step *step, int input) {
    const tensor_t *probabilities = tensor_saved(step, 0);
    if (input == 1) return tensor_neg(tensor_mul(step->grad, tensor_logit(probabilities)));
    tensor_t *variance = tensor_mul(probabilities, tensor_one_minus(probabilities));
    return tensor_div(tensor_mul(step->grad, tensor_sub(probabilities, tensor_saved(step, 1))),
                      tensor_clamp_min(variance, tensor_scalar(TENSOR_LEAST_VARIANCE)));
}

static tensor_t *tensor_is_probability(const tensor_t *t) {
    return tensor_eq(tensor_hardtanh(t, 0, 1), t);
}

static tensor_t *tensor_binary_entropy(const tensor_t *input, const tensor_t *target,
                                       const tensor_binary_cross_entropy_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    tensor_loss loss;
    if (!tensor_begin_binary_loss(&loss, input, target, weight, TENSOR_LOSS_REDUCTION(options))) return NULL;
    input = tensor_loss_operand(&loss, input);
    target = tensor_loss_operand(&loss, target);
    const tensor_t *x = tensor_detach(input), *y = tensor_detach(target);
    if (!tensor_check_everywhere(
            tensor_is_probability(x),
            "the input must be from 0 to 1; for logits, use tensor_binary_cross_entropy_with_logits") ||
        !tensor_check_everywhere(tensor_is_probability(y), "the target must be from 0 to 1"))
        return NULL;
    const tensor_t *least = tensor_scalar(TENSOR_LEAST_LOG_PROBABILITY);
    tensor_t *log_yes = tensor_clamp_min_(tensor_log(x), least),
             *log_no = tensor_clamp_min_(tensor_log1p_(tensor_neg(x)), least);
    tensor_t *losses = tensor_addcmul_(tensor_mul_(log_no, tensor_plus_number(y, -1)), y, log_yes, -1);
    losses = tensor_record(losses, tensor_binary_entropy_backward, TENSOR_LIST(input, target),
                           TENSOR_LIST(input, target), TENSOR_NO_STATE);
    return tensor_finish_binary_loss(&loss, losses, weight);
}

tensor_t *tensor_binary_cross_entropy(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_binary_entropy(input, target, NULL));
}

tensor_t *tensor_binary_cross_entropy_with(const tensor_t *input, const tensor_t *target,
                                           const tensor_binary_cross_entropy_options *options) {
    return TENSOR_CALL(tensor_binary_entropy(input, target, options));
}

/* ---- Of logits ---- */

/* The loss is -(yes * logsigmoid(x) + no * logsigmoid(-x)), where the two weights are inputs too. */
static tensor_t *tensor_logistic_backward(const tensor_step *step, int input) {
    const tensor_t *logits = tensor_saved(step, 0);
    if (input > 0)
        return tensor_neg(
            tensor_mul(step->grad, tensor_logsigmoid(input == 1 ? logits : tensor_neg(logits))));
    const tensor_t *yes = tensor_saved(step, 1), *both = tensor_add(yes, tensor_saved(step, 2));
    return tensor_mul(step->grad, tensor_sub(tensor_mul(both, tensor_sigmoid(logits)), yes));
}

static tensor_t *tensor_logistic_entropy(const tensor_t *logits, const tensor_t *target,
                                         const tensor_binary_cross_entropy_with_logits_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    const tensor_t *pos_weight = options ? tensor_given(options->pos_weight) : NULL;
    tensor_loss loss;
    if (!tensor_begin_binary_loss(&loss, logits, target, weight, TENSOR_LOSS_REDUCTION(options)) ||
        !tensor_check_binary_weight(pos_weight, logits))
        return NULL;
    logits = tensor_loss_operand(&loss, logits);
    const tensor_t *yes = tensor_loss_operand(&loss, target), *no = tensor_one_minus(yes);
    if (pos_weight) yes = tensor_mul(yes, tensor_loss_operand(&loss, pos_weight));

    bool was_enabled = tensor_set_grad_enabled(false);
    /* logsigmoid(-x) is logsigmoid(x) - x. */
    tensor_t *shared = tensor_logsigmoid(logits);
    if (pos_weight) shared = tensor_mul_(shared, tensor_add(yes, no));
    tensor_t *losses = tensor_sub_(tensor_mul(no, logits), shared);
    tensor_set_grad_enabled(was_enabled);
    losses = tensor_record(losses, tensor_logistic_backward, TENSOR_LIST(logits, yes, no),
                           TENSOR_LIST(logits, yes, no), TENSOR_NO_STATE);
    return tensor_finish_binary_loss(&loss, losses, weight);
}

tensor_t *tensor_binary_cross_entropy_with_logits(const tensor_t *logits, const tensor_t *target) {
    return TENSOR_CALL(tensor_logistic_entropy(logits, target, NULL));
}

tensor_t *
tensor_binary_cross_entropy_with_logits_with(const tensor_t *logits, const tensor_t *target,
                                             const tensor_binary_cross_entropy_with_logits_options *options) {
    return TENSOR_CALL(tensor_logistic_entropy(logits, target, options));
}
