/* The norms, and the layers that only apply a function. Expected values follow from the definitions. */
#include "support.h"

TEST each_norm_has_its_own_axes(void) {
    tensor_t *x = floats("[[[0, 2], [6, 8]], [[7, 1], [1, 7]]]");
    tensor_t *y = tensor_module_forward(tensor_nn_layer_norm(TENSOR_DIMS(2), NULL), x);
    ASSERT_NEAR("[[[-1, 1], [-1, 1]], [[1, -1], [-1, 1]]]", y);
    ASSERT_MATCH(y, tensor_module_forward(tensor_nn_instance_norm1d(2, NULL), x), 1e-6);
    ASSERT_NEAR("[[[-1.264911, -0.632456], [2.264911, 3.529822]], [[1, -1], [-1, 3]]]",
                tensor_group_norm(x, 1, floats("[1, 2]"), floats("[0, 1]"), 0));
    ASSERT_NEAR("[[1.4, 0.2], [0.2, 1.4]]",
                tensor_module_forward(tensor_nn_rms_norm(TENSOR_DIMS(2), NULL), tensor_select(x, 0, 1)));
    PASS();
}

TEST a_large_mean_and_16_bits_lose_nothing(void) {
    tensor_t *signs = tensor_repeat(floats("[-1, 1]"), TENSOR_DIMS(1500));
    ASSERT_MATCH(signs,
                 tensor_layer_norm(tensor_add(signs, tensor_scalar(1000)), TENSOR_DIMS(3000), TENSOR_NONE,
                                   TENSOR_NONE, 0),
                 1e-6);
    tensor_module *norm = tensor_nn_layer_norm(TENSOR_DIMS(3000), NULL);
    ASSERT_MATCH(tensor_half(signs),
                 tensor_module_forward(norm, tensor_half(tensor_mul(signs, tensor_scalar(60000)))), 0);
    PASS();
}

TEST batch_norm_can_average_all_batches_or_track_none(void) {
    tensor_batch_norm_options options = {.cumulative = true, .no_bias = true};
    tensor_module *norm = tensor_nn_batch_norm2d(1, &options);
    ASSERT(tensor_module_forward(norm, floats("[[[[0, 2]]]]")) &&
           tensor_module_forward(norm, floats("[[[[3, 7]]]]")));
    ASSERT_NEAR("[3]", tensor_module_get(norm, "running_mean"));
    ASSERT_NEAR("[5]", tensor_module_get(norm, "running_var"));
    ASSERT_EQ(1, tensor_dict_count(tensor_module_parameters(norm)));
    tensor_batch_norm_options untracked = {.no_track_running_stats = true};
    norm = tensor_module_eval(tensor_nn_batch_norm2d(1, &untracked));
    ASSERT_NEAR("[[[[-1, 1]]]]", tensor_module_forward(norm, floats("[[[[3, 7]]]]")));
    ASSERT_EQ(2, tensor_dict_count(tensor_module_state_dict(norm)));
    PASS();
}

static tensor_t *by_layer(tensor_t *const *in) {
    return tensor_rms_norm(tensor_layer_norm(in[0], TENSOR_DIMS(4), in[1], in[2], 1e-5), TENSOR_DIMS(4),
                           in[1], -1);
}

static tensor_t *by_group_and_batch(tensor_t *const *in) {
    tensor_t *x = tensor_group_norm(in[0], 2, in[1], in[2], 1e-5);
    return tensor_batch_norm(tensor_tanh(x), TENSOR_NONE, TENSOR_NONE, in[1], in[2], true, 0.1, 1e-5);
}

TEST gradients(void) {
    tensor_t *weight = variable("[2, -1, 1, 0.5]"), *bias = variable("[1, 0, -1, 0.5]");
    ASSERT_GRADIENTS(by_layer, random_variable(TENSOR_DIMS(10, 4)), weight, bias);
    ASSERT_GRADIENTS(by_group_and_batch, random_variable(TENSOR_DIMS(2, 4, 9)), weight, bias);
    ASSERT_GRADIENTS(by_group_and_batch, random_variable(TENSOR_DIMS(2, 4, 2)), weight, bias);
    ASSERT(tensor_backward(
        tensor_sum(by_layer(TENSOR_LIST(random_variable(TENSOR_DIMS(0, 4)), weight, bias).at))));
    ASSERT_TENSOR("[0, 0, 0, 0]", TENSOR_FLOAT64, tensor_grad(weight));
    PASS();
}

static tensor_t *gradient_of_weight(tensor_t *const *in) {
    tensor_t *weight = tensor_ones(TENSOR_DIMS(64), TENSOR_REQUIRES_GRAD);
    tensor_t *y = tensor_group_norm(tensor_layer_norm(in[0], TENSOR_DIMS(64), weight, weight, 1e-5), 4,
                                    weight, weight, 1e-5);
    y = tensor_batch_norm(y, TENSOR_NONE, TENSOR_NONE, weight, weight, true, 0.1, 1e-5);
    return tensor_backward(tensor_sum(tensor_mul(y, in[0]))) ? tensor_grad(weight) : NULL;
}

TEST any_number_of_threads_gives_the_same_bits(void) {
    ASSERT_THREADS_AGREE(gradient_of_weight, tensor_randn(TENSOR_DIMS(30, 64, 64), TENSOR_FLOAT32));
    PASS();
}

/* Batch norm without a weight or a bias, by its definition. */
static tensor_t *standardised(const tensor_t *x) {
    tensor_var_mean_result moments = tensor_var_mean_dim(x, TENSOR_DIMS(0, 2, 3), 0, true);
    return tensor_div(tensor_sub(x, moments.mean), tensor_sqrt(tensor_add(moments.var, tensor_scalar(1e-5))));
}

static bool batch_norm_is_right(const tensor_t *given, double tolerance) {
    tensor_dims across = TENSOR_DIMS(-1, 1, 1);
    tensor_t *x = tensor_requires_grad_(tensor_detach(given), true),
             *grad = tensor_randn_like(x, TENSOR_DEFAULT);
    tensor_t *weight = tensor_rand(TENSOR_DIMS(tensor_size(x, 1)), tensor_dtype_of(x) | TENSOR_REQUIRES_GRAD);
    tensor_t *bias = tensor_rand_like(weight, TENSOR_REQUIRES_GRAD), *expected[4], *got[4];
    expected[3] = tensor_addcmul(tensor_view(bias, across), standardised(tensor_double(x)),
                                 tensor_view(weight, across), 1);
    got[3] = tensor_batch_norm(x, TENSOR_NONE, TENSOR_NONE, weight, bias, true, 0.1, 1e-5);
    tensor_list inputs = TENSOR_LIST(x, weight, bias);
    if (!tensor_autograd_grad(TENSOR_LIST(expected[3]), inputs, TENSOR_LIST(tensor_double(grad)), NULL,
                              expected) ||
        !tensor_autograd_grad(TENSOR_LIST(got[3]), inputs, TENSOR_LIST(grad), NULL, got))
        return false;
    for (int i = 0; i < 4; i++)
        if (!tensors_match(tensor_type_as(expected[i], x), got[i], tolerance)) return false;
    return dims_match(tensor_strides(x), tensor_strides(got[3]));
}

TEST batch_norm_in_every_layout(void) {
    const tensor_dims shapes[] = {TENSOR_DIMS(150, 530, 1, 1), TENSOR_DIMS(9, 19, 1, 3),
                                  TENSOR_DIMS(3, 5, 35, 31)};
    const tensor_dtype dtypes[] = {TENSOR_FLOAT64, TENSOR_FLOAT32, TENSOR_FLOAT16};
    const double tolerances[] = {1e-10, 2e-4, 2e-3};
    for (int i = 0; i < COUNT_OF(shapes) * COUNT_OF(dtypes); i++) {
        tensor_t *x = tensor_add(tensor_randn(shapes[i / 3], dtypes[i % 3]), tensor_scalar(3));
        ASSERT(batch_norm_is_right(x, tolerances[i % 3]));
        if (i < 3) continue;
        x = tensor_permute(tensor_contiguous(tensor_permute(x, TENSOR_DIMS(0, 2, 3, 1))),
                           TENSOR_DIMS(0, 3, 1, 2));
        ASSERT(batch_norm_is_right(x, tolerances[i % 3]));
    }
    PASS();
}

static tensor_t *by_columns(tensor_t *const *in) {
    return tensor_batch_norm(in[0], TENSOR_NONE, TENSOR_NONE, TENSOR_NONE, TENSOR_NONE, true, 0.1, 1e-5);
}

TEST columns_are_centred_again_and_ignore_threads(void) {
    /* The samples that give the first centres are the only ones away from the large mean. */
    tensor_t *x = tensor_add(tensor_randn(TENSOR_DIMS(3200, 40, 1, 1), TENSOR_FLOAT32), tensor_scalar(1000));
    tensor_fill_(tensor_slice(x, 0, 0, 3200, 100), 900);
    ASSERT_MATCH(tensor_float(standardised(tensor_double(x))), by_columns(&x), 3e-5);
    ASSERT_THREADS_AGREE(by_columns, x);
    PASS();
}

TEST a_variance_that_cannot_be_written_leaves_the_mean(void) {
    tensor_t *x = floats("[[1, 2], [3, 6]]"), *mean = floats("[0, 0]"),
             *var = tensor_expand(floats("[1]"), TENSOR_DIMS(2));
    ASSERT_FAILS(tensor_batch_norm(x, mean, var, TENSOR_NONE, TENSOR_NONE, true, 0.1, 1e-5),
                 TENSOR_ERROR_ARGUMENT, "share one element");
    tensor_dict *stored = tensor_dict_new();
    ASSERT(tensor_dict_set(stored, "var", floats("[1, 1]")));
    tensor_t *file = tensor_save_safetensors_to_memory(stored);
    var = tensor_dict_get(
        tensor_load_safetensors_from_blob(tensor_data_ptr(file), (size_t)tensor_numel(file)), "var");
    ASSERT_FAILS(tensor_batch_norm(x, mean, var, TENSOR_NONE, TENSOR_NONE, true, 0.1, 1e-5),
                 TENSOR_ERROR_ARGUMENT, "read-only");
    ASSERT_TENSOR("[0, 0]", TENSOR_FLOAT32, mean);
    PASS();
}

TEST errors_give_the_fix(void) {
    tensor_t *x = floats("[[1, 2, 3]]");
    ASSERT_FAILS(tensor_module_forward(tensor_nn_layer_norm(TENSOR_DIMS(2), NULL), x), TENSOR_ERROR_SHAPE,
                 "must end with the normalized shape, [2]");
    ASSERT_FAILS(tensor_module_forward(tensor_nn_rms_norm(TENSOR_DIMS(3), NULL), tensor_double(x)),
                 TENSOR_ERROR_DTYPE, "tensor_module_double");
    ASSERT_FAILS(tensor_module_forward(tensor_nn_batch_norm2d(3, NULL), x), TENSOR_ERROR_SHAPE,
                 "[batch, features, height, width]");
    ASSERT_FAILS(tensor_group_norm(x, 2, TENSOR_NONE, TENSOR_NONE, 1e-5), TENSOR_ERROR_SHAPE,
                 "into 2 groups");
    ASSERT_FAILS(tensor_nn_group_norm(0, 3, NULL), TENSOR_ERROR_ARGUMENT, "into 0 groups");
    tensor_batch_norm_options both = {.momentum = TENSOR_GIVEN(0.5), .cumulative = true};
    ASSERT_FAILS(tensor_nn_batch_norm1d(3, &both), TENSOR_ERROR_ARGUMENT, "one or the other");
    PASS();
}

TEST simple_layers_apply_their_functions(void) {
    tensor_module *layers = tensor_nn_sequential(
        TENSOR_MODULES(tensor_nn_unflatten(1, TENSOR_DIMS(4, 1, 1)), tensor_nn_pixel_shuffle(2),
                       tensor_nn_identity(), tensor_nn_prelu(1, 0.5), tensor_nn_hardsigmoid(),
                       tensor_nn_pixel_unshuffle(2), tensor_nn_unfold(TENSOR_DIMS(1), NULL),
                       tensor_nn_fold(TENSOR_DIMS(1), TENSOR_DIMS(1), NULL), tensor_nn_flatten(1, -1)));
    ASSERT_NEAR("[[0.25, 0.5, 0.75, 1]]", tensor_module_forward(layers, floats("[[-3, 0, 1.5, 4]]")));
    ASSERT_FAILS(tensor_nn_hardtanh(1, -1), TENSOR_ERROR_ARGUMENT, "must be less than max_val");
    PASS();
}

TEST dropout_takes_whole_channels(void) {
    tensor_t *x = tensor_ones(TENSOR_DIMS(8, 8, 5), TENSOR_FLOAT32);
    tensor_t *results[] = {tensor_module_forward(tensor_nn_dropout2d(0.5), tensor_unsqueeze(x, 3)),
                           tensor_module_forward(tensor_nn_dropout1d(0.5), x),
                           tensor_dropout1d(tensor_flatten(x, 0, 1), 0.5, true)};
    for (int i = 0; i < COUNT_OF(results); i++) {
        tensor_t *sums =
            tensor_sum_dim(tensor_reshape(results[i], TENSOR_DIMS(64, 5)), TENSOR_DIMS(1), false);
        ASSERT_NEAR("0", tensor_max(tensor_remainder(sums, tensor_scalar(10))));
        ASSERT_IN_RANGE(5.0, tensor_item(tensor_mean(sums)), 2.5);
    }
    ASSERT_FAILS(tensor_dropout2d(floats("[1]"), 0.5, true), TENSOR_ERROR_SHAPE, "[batch, channels, ...]");
    PASS();
}

SUITE(norms) {
    isolate_tests();
    RUN_TEST(each_norm_has_its_own_axes);
    RUN_TEST(a_large_mean_and_16_bits_lose_nothing);
    RUN_TEST(batch_norm_can_average_all_batches_or_track_none);
    RUN_TEST(gradients);
    RUN_TEST(any_number_of_threads_gives_the_same_bits);
    RUN_TEST(batch_norm_in_every_layout);
    RUN_TEST(columns_are_centred_again_and_ignore_threads);
    RUN_TEST(a_variance_that_cannot_be_written_leaves_the_mean);
    RUN_TEST(errors_give_the_fix);
    RUN_TEST(simple_layers_apply_their_functions);
    RUN_TEST(dropout_takes_whole_channels);
}

TEST_PROGRAM(norms)
