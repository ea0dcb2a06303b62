/* Layers and options that no other suite uses. The values are PyTorch's. */
#include "support.h"

TEST activation_layers(void) {
    tensor_t *x = floats("[-4, -0.25, 0.75, 7]");
    ASSERT_NEAR("[0, 0, 0.75, 6]", tensor_module_forward(tensor_nn_relu6(), x));
    ASSERT_NEAR("[-1.7259, -0.38889, 0.788026, 7.35491]", tensor_module_forward(tensor_nn_selu(), x));
    ASSERT_NEAR("[-0.0719448, -0.109456, 0.509384, 6.99362]", tensor_module_forward(tensor_nn_silu(), x));
    ASSERT_NEAR("[-0.0725918, -0.129927, 0.610018, 6.99999]", tensor_module_forward(tensor_nn_mish(), x));
    ASSERT_NEAR("[0.0179862, 0.437824, 0.679179, 0.999089]", tensor_module_forward(tensor_nn_sigmoid(), x));
    ASSERT_NEAR("[-0.999329, -0.244919, 0.635149, 0.999998]", tensor_module_forward(tensor_nn_tanh(), x));
    ASSERT_NEAR("[-4.01815, -0.825939, -0.386871, -0.000911466]",
                tensor_module_forward(tensor_nn_log_sigmoid(), x));
    ASSERT_NEAR("[-0.8, -0.2, 0.428571, 0.875]", tensor_module_forward(tensor_nn_softsign(), x));
    ASSERT_NEAR("[0, -0.114583, 0.46875, 7]", tensor_module_forward(tensor_nn_hardswish(), x));
    ASSERT_NEAR("[-3.00067, -0.00508134, 0.114851, 6]", tensor_module_forward(tensor_nn_tanhshrink(), x));
    ASSERT_NEAR("[-2, -0.125, 0.75, 7]", tensor_module_forward(tensor_nn_leaky_relu(0.5), x));
    ASSERT_NEAR("[-1.96337, -0.442398, 0.75, 7]", tensor_module_forward(tensor_nn_elu(2), x));
    ASSERT_NEAR("[-1.72933, -0.235006, 0.75, 7]", tensor_module_forward(tensor_nn_celu(2), x));
    ASSERT_NEAR("[-4, 0, 0.75, 7]", tensor_module_forward(tensor_nn_hardshrink(0.5), x));
    ASSERT_NEAR("[-3.5, 0, 0.25, 6.5]", tensor_module_forward(tensor_nn_softshrink(0.5), x));
    ASSERT_NEAR("[-2.71671, -0.249772]", tensor_module_forward(tensor_nn_glu(0), x));
    ASSERT_NEAR("[1.66574e-05, 0.000708292, 0.00192534, 0.99735]",
                tensor_module_forward(tensor_nn_softmax(0), x));
    ASSERT_NEAR("[0.968817, 0.0227844, 0.00838191, 1.61809e-05]",
                tensor_module_forward(tensor_nn_softmin(0), x));
    ASSERT_NEAR("[-11.0027, -7.25265, -6.25265, -0.00265377]",
                tensor_module_forward(tensor_nn_log_softmax(0), x));
    ASSERT_NEAR("[9, 9, 9, 7]", tensor_module_forward(tensor_nn_threshold(1, 9), x));
    ASSERT_NEAR("[-1, -0.25, 0.75, 2]", tensor_module_forward(tensor_nn_hardtanh(-1, 2), x));
    ASSERT_NEAR("[0.000167703, 0.237038, 0.75, 7]",
                tensor_module_forward(tensor_nn_softplus(&(tensor_softplus_options){2, TENSOR_GIVEN(1)}), x));
    PASS();
}

TEST window_layers(void) {
    tensor_t *line = floats("[[1, 5, 2, 4, 3]]");
    tensor_t *image = floats("[[[1, 2], [4, 3]]]");
    tensor_t *kernel = floats("[[[[1, -1]]]]");
    ASSERT_NEAR("[[5, 4]]", tensor_module_forward(tensor_nn_max_pool1d(TENSOR_DIMS(2), NULL), line));
    ASSERT_NEAR("[[3, 3]]", tensor_module_forward(tensor_nn_avg_pool1d(TENSOR_DIMS(2), NULL), line));
    ASSERT_NEAR("[[2.66667, 3]]", tensor_module_forward(tensor_nn_adaptive_avg_pool1d(TENSOR_DIMS(2)), line));
    ASSERT_NEAR("[[5, 5, 4]]", tensor_module_forward(tensor_nn_adaptive_max_pool1d(TENSOR_DIMS(3)), line));
    ASSERT_NEAR("[[[-1.34164, -0.447212], [1.34164, 0.447212]]]",
                tensor_module_forward(tensor_nn_instance_norm2d(1, NULL), image));
    ASSERT_TENSOR("[[[2, 3]]]", TENSOR_INT64,
                  tensor_adaptive_max_pool2d_with_indices(image, TENSOR_DIMS(1, 2)).indices);
    ASSERT_NEAR("[[[1.5], [3.5]]]", tensor_avg_pool2d(image, TENSOR_DIMS(1, 2)));
    ASSERT_NEAR("[[[-1], [1]]]", tensor_conv2d(image, kernel, TENSOR_NONE));
    ASSERT_NEAR("[[[1, 1, -2], [4, -1, -3]]]", tensor_conv_transpose2d(image, kernel, TENSOR_NONE));
    ASSERT_NEAR("[[1, 4, -3, 2, -1, -3]]",
                tensor_conv_transpose1d(line, tensor_select(kernel, 0, 0), TENSOR_NONE));
    PASS();
}

TEST smooth_resizing(void) {
    tensor_t *row = floats("[[[[0, 200, 40, 255, 10]]]]");
    tensor_interpolate_options options = {
        .size = {2, {1, 3}}, .mode = TENSOR_INTERPOLATE_BILINEAR, .antialias = true};
    ASSERT_TENSOR("[[[[86, 123, 115]]]]", TENSOR_UINT8, tensor_interpolate(tensor_byte(row), &options));
    options.mode = TENSOR_INTERPOLATE_BICUBIC;
    ASSERT_NEAR("[[[[81.3846, 135.047, 113.462]]]]", tensor_interpolate(row, &options));
    PASS();
}

TEST loss_options(void) {
    tensor_t *x = floats("[[0.5, -1], [2, 0.25]]");
    tensor_t *counts = floats("[[0, 3], [1, 5]]");
    tensor_t *signs = floats("[[1, -1], [-1, 1]]");
    tensor_t *spread = floats("[0.5, 2]");
    tensor_t *classes = int64s("[1, 0]");
    const tensor_loss_reduction sum = TENSOR_REDUCTION_SUM;
    ASSERT_NEAR("4.24365",
                tensor_poisson_nll_loss_with(x, counts, &(tensor_poisson_nll_loss_options){.full = true}));
    ASSERT_NEAR("6.45409", tensor_gaussian_nll_loss_with(x, counts, spread,
                                                         &(tensor_gaussian_nll_loss_options){.full = true}));
    ASSERT_NEAR("3.49021", tensor_soft_margin_loss_with(x, signs, &(tensor_soft_margin_loss_options){sum}));
    ASSERT_NEAR("1.53945",
                tensor_multilabel_soft_margin_loss_with(
                    x, tensor_relu(signs), &(tensor_multilabel_soft_margin_loss_options){sum, spread}));
    ASSERT_NEAR("20.6406",
                tensor_multi_margin_loss_with(
                    x, classes, &(tensor_multi_margin_loss_options){sum, 2, TENSOR_GIVEN(3), spread}));
    ASSERT_NEAR("5.75", tensor_hinge_embedding_loss_with(
                            x, signs, &(tensor_hinge_embedding_loss_options){sum, TENSOR_GIVEN(3)}));
    ASSERT_NEAR("8.25", tensor_margin_ranking_loss_with(x, counts, signs,
                                                        &(tensor_margin_ranking_loss_options){sum, 1}));
    PASS();
}

TEST attention_with_extra_keys_and_a_mask_for_each_head(void) {
    tensor_t *query = floats("[[1, 0], [0.5, -1]]");
    tensor_t *key = floats("[[0, 2], [1, 1]]");
    tensor_t *value = floats("[[1, 2], [3, -1]]");
    tensor_t *projection = floats("[[1, 0.5], [-1, 2]]");
    tensor_t *bias = floats("[0.5, 0, 1, -1, 0, 2]");
    tensor_t *extra = floats("[[[0.25, -0.5]]]");
    tensor_t *mask = floats("[[[0, -1], [0, 0]], [[-2, 0], [1, 0]]]");
    tensor_attention_result result = tensor_multi_head_attention_forward(
        query, key, value, 2, TENSOR_LIST(projection, tensor_T(projection), projection), bias, extra, extra,
        true, 0, projection, TENSOR_NONE, TENSOR_NONE, true, mask,
        &(tensor_attention_options){.is_causal = true});
    ASSERT_NEAR("[[0.153577, -0.89796], [1.08, -2.08114]]", result.output);
    ASSERT_NEAR("[[0.0429267, 0, 0.582084, 0.374989], [0.0692726, 0.190454, 0.515604, 0.22467]]",
                result.weights);
    PASS();
}

TEST samplers_after_a_seed(void) {
    tensor_t *picks = int64s("[7, 8, 9, 4]");
    tensor_t *weights = floats("[1, 0, 3, 2]");
    ASSERT_TENSOR("[7, 8, 4, 9]", TENSOR_INT64,
                  tensor_sampler_indices(tensor_sampler_subset_random(picks), 0));
    ASSERT_TENSOR("[0, 0, 2, 0, 2]", TENSOR_INT64,
                  tensor_sampler_indices(tensor_sampler_weighted(weights, 5, true), 0));
    ASSERT_TENSOR("[0, 1, 2, 2, 1, 0, 0]", TENSOR_INT64,
                  tensor_sampler_indices(
                      tensor_sampler_random(3, &(tensor_random_sampler_options){.num_samples = 7}), 0));
    PASS();
}

TEST gains(void) {
    ASSERT_NEAR("[[-0.00947016, 0.678553, -1.04108]]",
                tensor_nn_init_kaiming_uniform_(tensor_empty(TENSOR_DIMS(1, 3), TENSOR_FLOAT32), 0.5,
                                                TENSOR_FAN_IN, TENSOR_GAIN_LEAKY_RELU));
    ASSERT_EQ(1, tensor_nn_init_calculate_gain(TENSOR_GAIN_SIGMOID, 0));
    ASSERT_IN_RANGE(5.0 / 3, tensor_nn_init_calculate_gain(TENSOR_GAIN_TANH, 0), 1e-15);
    ASSERT_EQ(0.75, tensor_nn_init_calculate_gain(TENSOR_GAIN_SELU, 0));
    PASS();
}

SUITE(rare_options) {
    isolate_tests();
    RUN_TEST(activation_layers);
    RUN_TEST(window_layers);
    RUN_TEST(smooth_resizing);
    RUN_TEST(loss_options);
    RUN_TEST(attention_with_extra_keys_and_a_mask_for_each_head);
    RUN_TEST(samplers_after_a_seed);
    RUN_TEST(gains);
}

TEST_PROGRAM(rare_options)
