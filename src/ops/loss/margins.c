/* Losses that ask for a margin between scores. */
#include "ops/api/activations.h"
#include "ops/api/index.h"
#include "ops/api/views.h"
#include "ops/elementwise/map.h"
#include "ops/losses.h"

static tensor_t *tensor_soft_margin(const tensor_t *input, const tensor_t *target,
                                    const tensor_soft_margin_loss_options *options) {
    tensor_loss loss;
    if (!tensor_begin_loss(&loss, TENSOR_LIST(input, target), TENSOR_LOSS_REDUCTION(options)) ||
        !tensor_check_expands(&tensor_array_of(target)->shape, &tensor_array_of(input)->shape))
        return NULL;
    tensor_t *agreement = tensor_mul(tensor_loss_operand(&loss, input), target);
    return tensor_finish_loss(&loss, tensor_neg(tensor_logsigmoid(agreement)));
}

tensor_t *tensor_soft_margin_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_soft_margin(input, target, NULL));
}

tensor_t *tensor_soft_margin_loss_with(const tensor_t *input, const tensor_t *target,
                                       const tensor_soft_margin_loss_options *options) {
    return TENSOR_CALL(tensor_soft_margin(input, target, options));
}

static tensor_t *tensor_multilabel_soft_margin(const tensor_t *input, const tensor_t *target,
                                               const tensor_multilabel_soft_margin_loss_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    tensor_loss loss;
    if (!tensor_begin_loss(&loss, TENSOR_LIST(input, target, weight ? weight : input),
                           TENSOR_LOSS_REDUCTION(options)) ||
        !TENSOR_REQUIRE(tensor_dim(input) > 0, TENSOR_ERROR_SHAPE,
                        "the input is 0-dim, but must be [..., classes]"))
        return NULL;
    const tensor_t *x = tensor_loss_operand(&loss, input), *y = tensor_loss_operand(&loss, target);
    tensor_t *terms = tensor_add(tensor_mul(y, tensor_logsigmoid(x)),
                                 tensor_mul(tensor_one_minus(y), tensor_logsigmoid(tensor_neg(x))));
    if (weight) terms = tensor_mul(terms, weight);
    tensor_t *totals = tensor_sum_dim(terms, TENSOR_DIMS(tensor_dim(input) - 1), false);
    return tensor_finish_loss(&loss, tensor_div(totals, tensor_scalar_int(-tensor_size(input, -1))));
}

tensor_t *tensor_multilabel_soft_margin_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_multilabel_soft_margin(input, target, NULL));
}

tensor_t *tensor_multilabel_soft_margin_loss_with(const tensor_t *input, const tensor_t *target,
                                                  const tensor_multilabel_soft_margin_loss_options *options) {
    return TENSOR_CALL(tensor_multilabel_soft_margin(input, target, options));
}

static bool tensor_check_multi_margin(const tensor_t *input, const tensor_t *target, const tensor_t *weight,
                                      int p) {
    int axes = tensor_dim(input);
    int64_t batch = axes == 2 ? tensor_size(input, 0) : 1, classes = axes > 0 ? tensor_size(input, -1) : 1;
    return tensor_all_valid(TENSOR_LIST(input, target, weight ? weight : input)) &&
           TENSOR_REQUIRE(p == 1 || p == 2, TENSOR_ERROR_ARGUMENT, "p must be 1 or 2, not %d", p) &&
           TENSOR_REQUIRE(
               axes <= 2 && classes > 0 && tensor_dim(target) <= 1 && tensor_numel(target) == batch,
               TENSOR_ERROR_SHAPE,
               "needs an input [batch, classes] and a target [batch], or one sample of each, not %s and %s",
               tensor_shape_text(input), tensor_shape_text(target)) &&
           tensor_check_class_weight(weight, classes) &&
           tensor_check_dtype_in(tensor_dtype_of(target), TENSOR_INT64, "the target");
}

static tensor_t *tensor_multi_margin(const tensor_t *input, const tensor_t *target,
                                     const tensor_multi_margin_loss_options *options) {
    const tensor_t *weight = options ? tensor_given(options->weight) : NULL;
    int p = options && options->p ? options->p : 1;
    tensor_loss loss;
    if (!tensor_begin_loss(&loss, TENSOR_LIST(input), TENSOR_LOSS_REDUCTION(options)) ||
        !tensor_check_multi_margin(input, target, weight, p))
        return NULL;
    tensor_t *scores = tensor_atleast_2d(tensor_loss_operand(&loss, input));
    tensor_t *right = tensor_reshape(target, TENSOR_DIMS(tensor_numel(target), 1));
    tensor_t *leads = tensor_sub(scores, tensor_gather(scores, 1, right));
    tensor_t *terms = tensor_relu(tensor_plus_number(leads, TENSOR_OPTION_OR(options, margin, 1)));
    terms = tensor_scatter(p == 2 ? tensor_square(terms) : terms, 1, right, tensor_scalar(0));
    if (weight) terms = tensor_mul(terms, tensor_loss_operand(&loss, tensor_take(weight, right)));
    return tensor_finish_loss(&loss,
                              tensor_reshape_as(tensor_mean_dim(terms, TENSOR_DIMS(1), false), target));
}

tensor_t *tensor_multi_margin_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_multi_margin(input, target, NULL));
}

tensor_t *tensor_multi_margin_loss_with(const tensor_t *input, const tensor_t *target,
                                        const tensor_multi_margin_loss_options *options) {
    return TENSOR_CALL(tensor_multi_margin(input, target, options));
}

static tensor_t *tensor_hinge_embedding(const tensor_t *input, const tensor_t *target,
                                        const tensor_hinge_embedding_loss_options *options) {
    tensor_loss loss;
    if (!tensor_begin_loss(&loss, TENSOR_LIST(input), TENSOR_LOSS_REDUCTION(options))) return NULL;
    input = tensor_loss_operand(&loss, input);
    tensor_t *shortfall =
        tensor_hinge(tensor_sub(tensor_scalar(TENSOR_OPTION_OR(options, margin, 1)), input));
    return tensor_finish_loss(
        &loss, tensor_add(tensor_except_where(tensor_eq(target, tensor_scalar_int(1)), shortfall),
                          tensor_except_where(tensor_eq(target, tensor_scalar_int(-1)), input)));
}

tensor_t *tensor_hinge_embedding_loss(const tensor_t *input, const tensor_t *target) {
    return TENSOR_CALL(tensor_hinge_embedding(input, target, NULL));
}

tensor_t *tensor_hinge_embedding_loss_with(const tensor_t *input, const tensor_t *target,
                                           const tensor_hinge_embedding_loss_options *options) {
    return TENSOR_CALL(tensor_hinge_embedding(input, target, options));
}

static tensor_t *tensor_margin_ranking(const tensor_t *input1, const tensor_t *input2, const tensor_t *target,
                                       const tensor_margin_ranking_loss_options *options) {
    tensor_loss loss;
    if (!tensor_begin_loss_of_any(&loss, TENSOR_LIST(input1, input2, target),
                                  TENSOR_LOSS_REDUCTION(options)) ||
        !tensor_check_equal_ranks(input1, input2, target))
        return NULL;
    tensor_t *deficit = tensor_mul(target, tensor_loss_difference(&loss, input2, input1));
    return tensor_finish_loss(&loss,
                              tensor_hinge(tensor_plus_number(deficit, options ? options->margin : 0)));
}

tensor_t *tensor_margin_ranking_loss(const tensor_t *input1, const tensor_t *input2, const tensor_t *target) {
    return TENSOR_CALL(tensor_margin_ranking(input1, input2, target, NULL));
}

tensor_t *tensor_margin_ranking_loss_with(const tensor_t *input1, const tensor_t *input2,
                                          const tensor_t *target,
                                          const tensor_margin_ranking_loss_options *options) {
    return TENSOR_CALL(tensor_margin_ranking(input1, input2, target, options));
}
