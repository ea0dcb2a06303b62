/* Losses. The values are PyTorch 2.13's. */
#include "support.h"

#define ASSERT_NEAR(literal, got) ASSERT_CLOSE(literal, TENSOR_FLOAT32, got, 1e-5)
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
    RUN_TEST(refuses_bad_targets);
    RUN_TEST(gradients_match_finite_differences);
}

TEST_PROGRAM(losses)
