/* Linear, Embedding, BatchNorm1d and dropout. The values are PyTorch 2.13's, after torch.manual_seed(0). */
#include "support.h"

TEST linear_starts_as_pytorchs(void) {
    tensor_module *linear = tensor_nn_linear(3, 2, true);
    ASSERT_NEAR("[[-0.00432252, 0.309716, -0.475185], [-0.424895, -0.222369, 0.154821]]",
                tensor_module_get(linear, "weight"));
    ASSERT_NEAR("[-0.0114391, 0.457775]", tensor_module_get(linear, "bias"));
    ASSERT_NEAR("[0.2982769, 0.235406]", tensor_module_forward(linear, floats("[0, 1, 0]")));
    ASSERT_FAILS(tensor_module_forward(linear, int64s("[0, 1, 0]")), TENSOR_ERROR_DTYPE,
                 "with tensor_float (in Linear)");
    ASSERT_NEAR("[0, 0]", tensor_module_get(tensor_nn_linear(0, 2, true), "bias"));
    ASSERT(tensor_set_default_dtype(TENSOR_FLOAT64));
    ASSERT_EQ(TENSOR_FLOAT64, tensor_dtype_of(tensor_module_get(tensor_nn_linear(1, 1, false), "weight")));
    PASS();
}

TEST embedding_has_a_padding_row(void) {
    tensor_embedding_options options = {.padding_idx = TENSOR_GIVEN(1)};
    tensor_module *embedding = tensor_nn_embedding(3, 2, &options);
    tensor_t *weight = tensor_module_get(embedding, "weight");
    ASSERT_NEAR("[[1.541, -0.293429], [0, 0], [-1.08452, -1.3986]]", weight);
    ASSERT(tensor_backward(tensor_sum(tensor_module_forward(embedding, int64s("[[1, 2], [2, 1], [2, 0]]")))));
    ASSERT_NEAR("[[1, 1], [0, 0], [3, 3]]", tensor_grad(weight));
    ASSERT_FAILS(tensor_module_forward(embedding, floats("[1]")), TENSOR_ERROR_DTYPE, "tensor_long");
    ASSERT_FAILS(tensor_nn_embedding(1, 2, &options), TENSOR_ERROR_INDEX, "padding_idx 1");
    PASS();
}

TEST batch_norm_tracks_statistics_only_in_training(void) {
    tensor_module *norm = tensor_nn_batch_norm1d(2, NULL);
    tensor_t *x = tensor_requires_grad_(floats("[[1, 2], [3, 6], [8, 1]]"), true);
    ASSERT_NEAR("[[-1.01905, -0.46291], [-0.339683, 1.38873], [1.35873, -0.925819]]",
                tensor_module_forward(norm, x));
    ASSERT_NEAR("[[0.404519, 1.34396], [1.75292, 4.50623], [5.12391, 0.553397]]",
                tensor_module_forward(tensor_module_eval(norm), x));
    ASSERT_NEAR("[0.4, 0.3]", tensor_module_get(norm, "running_mean"));
    ASSERT_NEAR("[2.2, 1.6]", tensor_module_get(norm, "running_var"));
    ASSERT_TENSOR("1", TENSOR_INT64, tensor_module_get(norm, "num_batches_tracked"));
    ASSERT_FALSE(tensor_requires_grad(tensor_module_get(norm, "running_mean")));
    PASS();
}

TEST batch_norm_takes_sequences_and_options(void) {
    tensor_batch_norm_options options = {.eps = 0.5, .momentum = TENSOR_GIVEN(0.5), .no_affine = true};
    tensor_module *norm = tensor_nn_batch_norm1d(2, &options);
    ASSERT_NEAR(
        "[[[-0.99774, -0.902717], [-1.09773, -0.829993]], [[0.522626, 1.37783], [0.615801, 1.31192]]]",
        tensor_module_forward(norm, tensor_square(counting(TENSOR_DIMS(2, 2, 2), TENSOR_FLOAT32))));
    ASSERT_SHAPE(tensor_module_forward(norm, tensor_zeros(TENSOR_DIMS(0, 2), TENSOR_FLOAT32)), 0, 2);
    ASSERT_NEAR("[5.25, 12.25]", tensor_module_get(norm, "running_mean"));
    ASSERT_NEAR("[74, 232.667]", tensor_module_get(norm, "running_var"));
    ASSERT_EQ(0, tensor_dict_count(tensor_module_parameters(norm)));
    PASS();
}

TEST batch_norm_does_not_overflow_in_half(void) {
    tensor_t *x = tensor_literal("[[-200], [200], [-200], [200]]", TENSOR_FLOAT16);
    tensor_module *norm = tensor_module_half(tensor_nn_batch_norm1d(1, NULL));
    ASSERT_TENSOR("[[-1], [1], [-1], [1]]", TENSOR_FLOAT16, tensor_module_forward(norm, x));
    ASSERT_TENSOR("[5336]", TENSOR_FLOAT16, tensor_module_get(norm, "running_var"));
    ASSERT_TENSOR("1", TENSOR_INT64, tensor_module_get(norm, "num_batches_tracked"));
    ASSERT_TENSOR("[[-1], [1], [-1], [1]]", TENSOR_FLOAT16,
                  tensor_module_forward(tensor_nn_batch_norm1d(1, NULL), x));
    PASS();
}

TEST batch_norm_refuses_bad_input(void) {
    tensor_module *norm = tensor_nn_batch_norm1d(2, NULL);
    ASSERT_FAILS(tensor_module_forward(norm, floats("[1, 2]")), TENSOR_ERROR_SHAPE, "[batch, features]");
    ASSERT_FAILS(tensor_module_forward(norm, floats("[[1, 2]]")), TENSOR_ERROR_SHAPE, "more than one value");
    ASSERT_FAILS(tensor_module_forward(norm, floats("[[1], [2]]")), TENSOR_ERROR_SHAPE, "1 channels");
    ASSERT_FAILS(tensor_module_forward(norm, doubles("[[1, 2]]")), TENSOR_ERROR_DTYPE,
                 "tensor_module_double");
    ASSERT_TENSOR("0", TENSOR_INT64, tensor_module_get(norm, "num_batches_tracked"));
    ASSERT_FAILS(tensor_batch_norm(floats("[[1]]"), TENSOR_NONE, TENSOR_NONE, TENSOR_NONE, TENSOR_NONE, false,
                                   0.1, 1e-5),
                 TENSOR_ERROR_ARGUMENT, "running statistics");
    PASS();
}

static tensor_t *normalise_by_batch(tensor_t *const *in) {
    return tensor_batch_norm(in[0], TENSOR_NONE, TENSOR_NONE, in[1], in[2], true, 0.1, 1e-5);
}

static tensor_t *normalise_by_history(tensor_t *const *in) {
    return tensor_batch_norm(in[0], doubles("[1, -1]"), doubles("[2, 3]"), in[1], in[2], false, 0.1, 1e-5);
}

TEST batch_norm_gradients(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(3, 2, 2)), *weight = variable("[2, -1]"),
             *bias = variable("[1, 3]");
    ASSERT_GRADIENTS(normalise_by_batch, x, weight, bias);
    ASSERT_GRADIENTS(normalise_by_history, x, weight, bias);
    PASS();
}

TEST dropout_keeps_the_mean(void) {
    tensor_t *x = tensor_ones(TENSOR_DIMS(20000), TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD);
    tensor_module *dropout = tensor_nn_dropout(0.75);
    tensor_t *y = tensor_module_forward(dropout, x);
    ASSERT_NEAR("4", tensor_max(y));
    ASSERT_IN_RANGE(1.0, tensor_item(tensor_mean(y)), 0.05);
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_MATCH(y, tensor_grad(x), 0);
    ASSERT(tensor_is_same(x, tensor_module_forward(tensor_module_eval(dropout), x)));
    tensor_t *dropped = floats("[1, 2]");
    ASSERT_EQ(dropped, tensor_dropout_(dropped, 1, true));
    ASSERT_NEAR("[0, 0]", dropped);
    ASSERT_FAILS(tensor_dropout(x, 1.5, false), TENSOR_ERROR_ARGUMENT, "from 0 to 1, not 1.5");
    PASS();
}

SUITE(layers) {
    isolate_tests();
    RUN_TEST(linear_starts_as_pytorchs);
    RUN_TEST(embedding_has_a_padding_row);
    RUN_TEST(batch_norm_tracks_statistics_only_in_training);
    RUN_TEST(batch_norm_takes_sequences_and_options);
    RUN_TEST(batch_norm_does_not_overflow_in_half);
    RUN_TEST(batch_norm_refuses_bad_input);
    RUN_TEST(batch_norm_gradients);
    RUN_TEST(dropout_keeps_the_mean);
}

TEST_PROGRAM(layers)
