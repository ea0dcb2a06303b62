/* Losses. The values are PyTorch 2.13's. */
#include "support.h"

#define LOGITS "[[1, 2, 3], [0.5, -1, 0], [2, 2, -2]]"
#define CLASSES "[2, 0, 1]"
#define WEIGHTS "[1, 2, 0.5]"
#define PROBABILITIES "[[0.2, 0.3, 0.5], [1, 0, 0], [0, 0.5, 0.5]]"
#define CROSS_ENTROPY(logits, target, ...) \
    tensor_cross_entropy_with(logits, target, &(tensor_cross_entropy_options){__VA_ARGS__})

TEST squared_error(void) {
    tensor_t *x = floats("[1, 2, 5]"), *y = floats("[0, 4, 1]");
    ASSERT_NEAR("7", tensor_mse_loss(x, y));
    ASSERT_NEAR("21",
                tensor_mse_loss_with(x, y, &(tensor_mse_loss_options){.reduction = TENSOR_REDUCTION_SUM}));
    ASSERT_NEAR("[1, 4, 16]",
                tensor_mse_loss_with(x, y, &(tensor_mse_loss_options){.reduction = TENSOR_REDUCTION_NONE}));
    ASSERT_NEAR("1.75",
                tensor_mse_loss_with(x, y, &(tensor_mse_loss_options){.weight = floats("[3, 1, 0]")}));
    ASSERT_TENSOR("7", TENSOR_FLOAT64, tensor_mse_loss(x, tensor_double(y)));
    ASSERT_NEAR("nan", tensor_mse_loss(floats("[]"), floats("[]")));
    ASSERT_TENSOR("32768", TENSOR_FLOAT16,
                  tensor_mse_loss(tensor_half(floats("[256, 0]")), tensor_half(floats("0"))));
    ASSERT_FAILS(tensor_mse_loss(x, floats("[1, 2]")), TENSOR_ERROR_SHAPE, "tensor_mse_loss");
    ASSERT_FAILS(tensor_mse_loss(int64s("1"), int64s("1")), TENSOR_ERROR_DTYPE, "int64");
    PASS();
}

TEST cross_entropy_of_classes(void) {
    tensor_t *z = floats(LOGITS), *y = int64s(CLASSES), *weight = floats(WEIGHTS);
    ASSERT_NEAR("0.571333", tensor_cross_entropy(z, y));
    ASSERT_NEAR("0.571333", tensor_cross_entropy(z, tensor_byte(y)));
    ASSERT_CLOSE("0.571333", TENSOR_BFLOAT16, tensor_cross_entropy(tensor_bfloat16(z), y), 0);
    ASSERT_NEAR("[0.407606, 0.604131, 0.702263]", CROSS_ENTROPY(z, y, .reduction = TENSOR_REDUCTION_NONE));
    ASSERT_NEAR("0.632132", CROSS_ENTROPY(z, y, .weight = weight));
    ASSERT_NEAR("0.554935", CROSS_ENTROPY(z, y, .ignore_index = TENSOR_GIVEN(0)));
    ASSERT_NEAR("0.554935", tensor_cross_entropy(z, int64s("[2, -100, 1]")));
    ASSERT_NEAR("0.778253", CROSS_ENTROPY(z, y, .weight = weight, .ignore_index = TENSOR_GIVEN(0),
                                          .label_smoothing = 0.2));
    ASSERT_NEAR("-1.71429", tensor_nll_loss_with(z, y, &(tensor_nll_loss_options){.weight = weight}));
    PASS();
}

TEST cross_entropy_of_probabilities(void) {
    tensor_t *z = floats(LOGITS), *y = floats(PROBABILITIES);
    ASSERT_NEAR("1.47133", tensor_cross_entropy(z, y));
    ASSERT_NEAR("4.14456", CROSS_ENTROPY(z, y, .reduction = TENSOR_REDUCTION_SUM, .weight = floats(WEIGHTS),
                                         .label_smoothing = 0.2));
    PASS();
}

TEST cross_entropy_of_any_rank(void) {
    tensor_t *z = floats(LOGITS), *y = int64s(CLASSES);
    ASSERT_NEAR("0.407606", tensor_cross_entropy(tensor_select(z, 0, 0), int64s("2")));
    ASSERT_NEAR("[[0.524817, 0.840935, 1.42082]]",
                CROSS_ENTROPY(tensor_unsqueeze(tensor_T(z), 0), tensor_unsqueeze(y, 0),
                              .reduction = TENSOR_REDUCTION_NONE, .weight = floats(WEIGHTS),
                              .label_smoothing = 0.2));
    ASSERT_NEAR("nan", tensor_cross_entropy(tensor_index(z, ":0"), tensor_index(y, ":0")));
    PASS();
}

TEST what_is_ignored_or_masked_stays_out(void) {
    tensor_t *z = variable("[[-inf, 0], [-inf, 3]]");
    tensor_t *loss = tensor_cross_entropy(z, int64s("[1, -100]"));
    ASSERT_TENSOR("0", TENSOR_FLOAT64, loss);
    ASSERT(tensor_backward(loss));
    ASSERT_TENSOR("[[0, 0], [0, 0]]", TENSOR_FLOAT64, tensor_grad(z));

    /* The mean of nothing is NaN, but it must not poison the weights. */
    tensor_t *padding = variable("[[1, 2]]");
    loss = tensor_cross_entropy(padding, int64s("[-100]"));
    ASSERT_TENSOR("nan", TENSOR_FLOAT64, loss);
    ASSERT(tensor_backward(loss));
    ASSERT_TENSOR("[[0, 0]]", TENSOR_FLOAT64, tensor_grad(padding));
    PASS();
}

static tensor_t *cross_entropy_in_each_reduction(tensor_t *const *x) {
    tensor_t *y = int64s("[18, -100, 0]");
    tensor_t *each = CROSS_ENTROPY(x[0], y, .reduction = TENSOR_REDUCTION_NONE);
    tensor_t *sum = CROSS_ENTROPY(x[0], y, .reduction = TENSOR_REDUCTION_SUM);
    return tensor_addcmul(each, sum, tensor_cross_entropy(x[0], y), 1);
}

TEST cross_entropy_has_derivatives_and_keeps_no_logits(void) {
    ASSERT_GRADIENTS(cross_entropy_in_each_reduction, random_variable(TENSOR_DIMS(3, 19)));
    tensor_t *z = variable("[[0, 0]]"), *logits = tensor_clone(z);
    tensor_t *loss = tensor_cross_entropy(logits, int64s("[1]"));
    ASSERT(tensor_fill_(logits, 7) && tensor_backward(loss));
    ASSERT_CLOSE("[[0.5, -0.5]]", TENSOR_FLOAT64, tensor_grad(z), 1e-15);
    PASS();
}

TEST refuses_bad_targets(void) {
    tensor_t *z = floats(LOGITS), *y = int64s(CLASSES);
    ASSERT_FAILS(tensor_cross_entropy(z, int64s("[0, 3, 1]")), TENSOR_ERROR_INDEX, "3");
    ASSERT_FAILS(tensor_cross_entropy(z, int64s("[0, -1, 1]")), TENSOR_ERROR_INDEX, "-1");
    ASSERT_FAILS(tensor_cross_entropy(z, floats(CLASSES)), TENSOR_ERROR_DTYPE, "tensor_long");
    ASSERT_FAILS(tensor_cross_entropy(z, tensor_unsqueeze(y, 1)), TENSOR_ERROR_SHAPE,
                 "is [3, 1], but must be [3]");
    ASSERT_FAILS(tensor_nll_loss(floats("1"), int64s("0")), TENSOR_ERROR_SHAPE, "0-dim");
    ASSERT_FAILS(CROSS_ENTROPY(z, y, .weight = floats("[1, 2]")), TENSOR_ERROR_SHAPE, "one for each class");
    ASSERT_FAILS(CROSS_ENTROPY(z, y, .label_smoothing = 2), TENSOR_ERROR_ARGUMENT, "label_smoothing");
    ASSERT_FAILS(CROSS_ENTROPY(z, z, .ignore_index = TENSOR_GIVEN(0)), TENSOR_ERROR_ARGUMENT, "ignore_index");
    PASS();
}

#define EACH(name, input, target, ...)  \
    tensor_##name##_with(input, target, \
                         &(tensor_##name##_options){.reduction = TENSOR_REDUCTION_NONE, __VA_ARGS__})

TEST robust_errors(void) {
    tensor_t *x = floats("[0.5, -3, inf]"), *y = floats("0"), *weight = floats("[3, 1]");
    ASSERT_NEAR("[0.5, 3, inf]", EACH(l1_loss, x, y, .weight = TENSOR_NONE));
    ASSERT_NEAR("[0.125, 2.5, inf]", EACH(smooth_l1_loss, x, y, .beta = {false, 0}));
    ASSERT_NEAR("[0.0625, 2, inf]", EACH(smooth_l1_loss, x, y, .beta = TENSOR_GIVEN(2)));
    ASSERT_NEAR("[0.5, 3, inf]", EACH(smooth_l1_loss, x, y, .beta = TENSOR_GIVEN(0)));
    ASSERT_NEAR("[0.125, 4, inf]", EACH(huber_loss, x, y, .delta = TENSOR_GIVEN(2)));
    x = tensor_index(x, ":2");
    ASSERT_NEAR("1.125", tensor_l1_loss_with(x, y, &(tensor_l1_loss_options){.weight = weight}));
    ASSERT_NEAR("1.4375", tensor_huber_loss_with(x, y, &(tensor_huber_loss_options){.weight = weight}));
    ASSERT_FAILS(EACH(smooth_l1_loss, x, y, .beta = TENSOR_GIVEN(-1)), TENSOR_ERROR_ARGUMENT, "beta");
    ASSERT_FAILS(EACH(huber_loss, x, y, .delta = TENSOR_GIVEN(0)), TENSOR_ERROR_ARGUMENT, "delta");
    ASSERT_FAILS(EACH(l1_loss, x, y, .weight = y), TENSOR_ERROR_SHAPE, "the weight is []");
    PASS();
}

TEST binary_cross_entropy_at_the_extremes(void) {
    tensor_t *p = variable("[0, 1, 0, 0.5]"), *y = doubles("[0, 1, 1, 0.25]");
    tensor_t *losses = EACH(binary_cross_entropy, p, y, .weight = NULL);
    ASSERT_CLOSE("[0, 0, 100, 0.693147]", TENSOR_FLOAT64, losses, 1e-6);
    ASSERT(tensor_backward(tensor_sum(losses)));
    ASSERT_CLOSE("[0, 0, -1e12, 1]", TENSOR_FLOAT64, tensor_grad(p), 1e-6);

    tensor_t *logits = variable("[-1000, 1000, -1000, 0]");
    losses = EACH(binary_cross_entropy_with_logits, logits, y, .pos_weight = doubles("5"));
    ASSERT_CLOSE("[0, 0, 5000, 1.386294]", TENSOR_FLOAT64, losses, 1e-6);
    ASSERT(tensor_backward(tensor_sum(losses)));
    ASSERT_TENSOR("[0, 0, -5, -0.25]", TENSOR_FLOAT64, tensor_grad(logits));

    ASSERT_FAILS(tensor_binary_cross_entropy(logits, y), TENSOR_ERROR_ARGUMENT, "for logits, use");
    ASSERT_FAILS(tensor_binary_cross_entropy(floats("0.5"), floats("nan")), TENSOR_ERROR_ARGUMENT,
                 "the target");
    ASSERT_FAILS(tensor_binary_cross_entropy_with_logits(logits, tensor_unsqueeze(y, 1)), TENSOR_ERROR_SHAPE,
                 "the target is [4, 1]");
    ASSERT_FAILS(EACH(binary_cross_entropy, p, y, .weight = doubles("[[1], [2]]")), TENSOR_ERROR_SHAPE,
                 "[2, 1]");
    PASS();
}

TEST divergence(void) {
    tensor_t *uniform = tensor_log(floats("[[0.5, 0.5], [0.5, 0.5], [0.5, 0.5]]"));
    tensor_t *target = floats("[[1, 0], [0.5, 0.5], [0, 1]]");
    tensor_kl_div_options options = {.reduction = TENSOR_REDUCTION_BATCHMEAN};
    ASSERT_NEAR("0.462098", tensor_kl_div_with(uniform, target, &options));
    ASSERT_NEAR("0.231049", tensor_kl_div(uniform, target));
    ASSERT_NEAR("[0.693147]", EACH(kl_div, tensor_log(floats("[0.5]")), floats("[0]"), .log_target = true));
    ASSERT_FAILS(
        tensor_mse_loss_with(uniform, target, &(tensor_mse_loss_options){.reduction = options.reduction}),
        TENSOR_ERROR_ARGUMENT, "only for tensor_kl_div");
    PASS();
}

/* Every loss of two numbers, and some of three. The target is within (0, 1). */
static tensor_t *all_losses(tensor_t *const *in) {
    tensor_t *x = in[0], *y = in[1], *other = tensor_flip(x, TENSOR_DIMS(1)), *signs = int64s("[1, -1]");
    return tensor_stack(
        TENSOR_LIST(
            tensor_l1_loss(x, y), tensor_smooth_l1_loss(x, y), tensor_huber_loss(x, y),
            tensor_binary_cross_entropy(tensor_sigmoid(x), y),
            tensor_sum(EACH(binary_cross_entropy_with_logits, x, y, .weight = y, .pos_weight = other)),
            tensor_kl_div(x, y), tensor_poisson_nll_loss(x, y), tensor_gaussian_nll_loss(x, other, y),
            tensor_soft_margin_loss(x, y), tensor_multilabel_soft_margin_loss(x, y),
            tensor_multi_margin_loss(x, int64s("[1, 0]")), tensor_hinge_embedding_loss(x, signs),
            tensor_margin_ranking_loss(x, y, other), tensor_cosine_embedding_loss(x, y, signs),
            tensor_triplet_margin_loss(x, y, other), tensor_sum(tensor_cosine_similarity(x, y, 1, 1e-8))),
        0);
}

#define SCORES "[[0.3, -1.7], [2.5, 0.6]]"
#define CHANCES "[[0.1, 0.4], [0.8, 0.9]]"

TEST every_loss_has_pytorchs_value_and_true_gradients(void) {
    ASSERT_CLOSE("[1.075, 0.71625, 0.71625, 0.68713, 1.61959, -0.690029, 3.41179, 6.87203, 0.588554, "
                 "0.68713, 0.75, 1.475, 0.43, 1.36684, 0.160168, -0.0927872]",
                 TENSOR_FLOAT64, all_losses(TENSOR_LIST(doubles(SCORES), doubles(CHANCES)).at), 1e-5);
    ASSERT_GRADIENTS(all_losses, variable(SCORES), variable(CHANCES));
    PASS();
}

TEST any_allocation_may_fail(void) {
    tensor_t *inputs[] = {variable(SCORES), variable(CHANCES)};
    for (long allowed = 0;; allowed += 1 + allowed / 300) {
        tensor_scope scope = tensor_scope_begin();
        fail_allocation(allowed);
        bool done = tensor_backward(tensor_sum(all_losses(inputs)));
        fail_allocation(-1);
        tensor_scope_end(scope);
        if (done) break;
        ASSERT(error_matches(TENSOR_ERROR_MEMORY, "memory") && tensor_is_grad_enabled());
    }
    PASS();
}

static tensor_t *mean_squared(tensor_t *const *in) {
    return tensor_mse_loss(in[0], in[1]);
}

static tensor_t *plain(tensor_t *const *in) {
    return tensor_cross_entropy(in[0], in[1]);
}

static tensor_t *weighted_and_smoothed(tensor_t *const *in) {
    return CROSS_ENTROPY(in[0], in[1], .weight = doubles(WEIGHTS), .label_smoothing = 0.1);
}

TEST gradients_match_finite_differences(void) {
    ASSERT_GRADIENTS(mean_squared, variable(LOGITS), variable(WEIGHTS));
    ASSERT_GRADIENTS(plain, variable(LOGITS), int64s("[2, -100, 1]"));
    ASSERT_GRADIENTS(weighted_and_smoothed, variable(LOGITS), int64s("[2, -100, 1]"));
    ASSERT_GRADIENTS(weighted_and_smoothed, variable(LOGITS), variable(PROBABILITIES));
    PASS();
}

SUITE(losses) {
    isolate_tests();
    RUN_TEST(squared_error);
    RUN_TEST(cross_entropy_of_classes);
    RUN_TEST(cross_entropy_of_probabilities);
    RUN_TEST(cross_entropy_of_any_rank);
    RUN_TEST(what_is_ignored_or_masked_stays_out);
    RUN_TEST(cross_entropy_has_derivatives_and_keeps_no_logits);
    RUN_TEST(refuses_bad_targets);
    RUN_TEST(robust_errors);
    RUN_TEST(binary_cross_entropy_at_the_extremes);
    RUN_TEST(divergence);
    RUN_TEST(every_loss_has_pytorchs_value_and_true_gradients);
    RUN_TEST(any_allocation_may_fail);
    RUN_TEST(gradients_match_finite_differences);
}

TEST_PROGRAM(losses)
