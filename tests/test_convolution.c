/* Convolution and folding, against their definitions. */
#include "support.h"

static const tensor_conv_options strided = {
    .stride = {2, {2, 3}}, .padding = {2, {1, 2}}, .dilation = {2, {2, 1}}, .groups = 2};
static const tensor_conv_transpose_options spreading = {.stride = {2, {2, 3}},
                                                        .padding = {2, {1, 2}},
                                                        .output_padding = {2, {1, 0}},
                                                        .dilation = {2, {2, 1}},
                                                        .groups = 2};

static tensor_t *whole_numbers(tensor_dims shape) {
    return tensor_to(tensor_randint(-3, 4, shape, TENSOR_INT64), TENSOR_FLOAT64);
}

/* One element of the convolution with the options `strided`, without a bias. */
static double window_sum(const tensor_t *x, const tensor_t *weight, const int64_t at[4]) {
    int64_t inputs = tensor_size(weight, 1), first = at[1] / (tensor_size(weight, 0) / 2) * inputs;
    double sum = 0;
    for (int64_t tap = 0; tap < inputs * 9; tap++) {
        int64_t channel = tap / 9, down = tap / 3 % 3, across = tap % 3;
        int64_t row = 2 * at[2] + 2 * down - 1, column = 3 * at[3] + across - 2;
        if (row >= 0 && row < tensor_size(x, 2) && column >= 0 && column < tensor_size(x, 3))
            sum += tensor_at(x, TENSOR_DIMS(at[0], first + channel, row, column)) *
                   tensor_at(weight, TENSOR_DIMS(at[1], channel, down, across));
    }
    return sum;
}

static tensor_t *by_definition(const tensor_t *x, const tensor_t *weight) {
    tensor_t *y = tensor_empty(TENSOR_DIMS(2, tensor_size(weight, 0), 3, 4), TENSOR_FLOAT64);
    double *values = (double *)tensor_data_ptr(y);
    for (int64_t i = 0; i < tensor_numel(y); i++) {
        int64_t at[4] = {i / 12 / tensor_size(y, 1), i / 12 % tensor_size(y, 1), i / 4 % 3, i % 4};
        values[i] = window_sum(x, weight, at);
    }
    return y;
}

static tensor_t *channels_last(const tensor_t *t) {
    return tensor_permute(tensor_contiguous(tensor_permute(t, TENSOR_DIMS(0, 2, 3, 1))),
                          TENSOR_DIMS(0, 3, 1, 2));
}

/* Small whole numbers add up exactly, and then round once. */
TEST every_dtype_and_layout_gives_the_definition(void) {
    static const int64_t channels[][2] = {{1, 1}, {2, 3}, {1, 19}, {9, 67}};
    for (int i = 0; i < COUNT_OF(channels); i++) {
        tensor_t *x = whole_numbers(TENSOR_DIMS(2, 2 * channels[i][0], 8, 9));
        tensor_t *weight = whole_numbers(TENSOR_DIMS(2 * channels[i][1], channels[i][0], 3, 3));
        tensor_t *bias = whole_numbers(TENSOR_DIMS(2 * channels[i][1]));
        tensor_t *expected =
            tensor_add(by_definition(x, weight), tensor_reshape(bias, TENSOR_DIMS(-1, 1, 1)));
        for (int kind = 0; kind <= COUNT_OF(floating_dtypes); kind++) {
            tensor_dtype dtype = kind < COUNT_OF(floating_dtypes) ? floating_dtypes[kind] : TENSOR_INT64;
            tensor_t *input = tensor_to(x, dtype), *w = tensor_to(weight, dtype), *b = tensor_to(bias, dtype);
            ASSERT_MATCH(tensor_to(expected, dtype), tensor_conv2d_with(input, w, b, &strided), 0);
            tensor_t *y = tensor_conv2d_with(channels_last(input), w, b, &strided);
            ASSERT_MATCH(tensor_to(expected, dtype), y, 0);
            ASSERT_EQ(1, tensor_strides(y).at[1]);
        }
    }
    PASS();
}

TEST the_transposed_convolution_is_the_adjoint(void) {
    tensor_t *x = whole_numbers(TENSOR_DIMS(2, 6, 8, 8)), *weight = whole_numbers(TENSOR_DIMS(4, 3, 3, 3));
    tensor_t *y = whole_numbers(TENSOR_DIMS(2, 4, 3, 4));
    tensor_t *spread = tensor_conv_transpose2d_with(y, weight, TENSOR_NONE, &spreading);
    ASSERT_SHAPE(spread, 2, 6, 8, 8);
    ASSERT_MATCH(tensor_sum(tensor_mul(by_definition(x, weight), y)), tensor_sum(tensor_mul(x, spread)), 0);
    tensor_conv_transpose_options gaps = {.stride = TENSOR_DIMS(3)};
    ASSERT_TENSOR(
        "[[11, 12, 10, 12, 14]]", TENSOR_FLOAT32,
        tensor_conv_transpose1d_with(floats("[[1, 2]]"), floats("[[[1, 2]]]"), floats("[10]"), &gaps));
    PASS();
}

TEST same_padding_in_each_mode(void) {
    static const char *const expected[] = {"[[3210, 4321, 432, 43]]", "[[3212, 4321, 3432, 2343]]",
                                           "[[3211, 4321, 4432, 4443]]", "[[3214, 4321, 1432, 2143]]"};
    for (int mode = TENSOR_PAD_CONSTANT; mode <= TENSOR_PAD_CIRCULAR; mode++) {
        tensor_conv_options options = {.same_padding = true, .padding_mode = (tensor_pad_mode)mode};
        ASSERT_TENSOR(expected[mode], TENSOR_FLOAT32,
                      tensor_conv1d_with(floats("[[1, 2, 3, 4]]"), floats("[[[1, 10, 100, 1000]]]"),
                                         TENSOR_NONE, &options));
    }
    PASS();
}

static tensor_t *convolve(tensor_t *const *in) {
    return tensor_conv2d_with(in[0], in[1], in[2], &strided);
}

static tensor_t *spread(tensor_t *const *in) {
    return tensor_conv_transpose2d_with(in[0], in[1], in[2], &spreading);
}

static tensor_t *unfold_and_fold(tensor_t *const *in) {
    tensor_fold_options options = {.padding = TENSOR_DIMS(1), .stride = TENSOR_DIMS(1, 2)};
    tensor_t *patches = tensor_square(tensor_unfold_patches_with(in[0], TENSOR_DIMS(2), &options));
    return tensor_fold_with(patches, TENSOR_DIMS(2, 3), TENSOR_DIMS(2), &options);
}

TEST gradients(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(1, 2, 4, 3)), *bias = random_variable(TENSOR_DIMS(4));
    ASSERT_GRADIENTS(convolve, x, random_variable(TENSOR_DIMS(4, 1, 2, 2)), bias);
    ASSERT_GRADIENTS(convolve, x, random_variable(TENSOR_DIMS(2, 1, 2, 2)), variable("[1, 2]"));
    ASSERT_GRADIENTS(spread, x, random_variable(TENSOR_DIMS(2, 2, 2, 2)), bias);
    ASSERT_GRADIENTS(unfold_and_fold, random_variable(TENSOR_DIMS(2, 2, 3)));
    PASS();
}

TEST folding_adds_where_windows_overlap(void) {
    tensor_t *patches = tensor_unfold_patches(floats("[[[1, 2, 3], [4, 5, 6]]]"), TENSOR_DIMS(2));
    ASSERT_TENSOR("[[1, 2], [2, 3], [4, 5], [5, 6]]", TENSOR_FLOAT32, patches);
    ASSERT_TENSOR("[[[1, 4, 3], [4, 10, 6]]]", TENSOR_FLOAT32,
                  tensor_fold(patches, TENSOR_DIMS(2, 3), TENSOR_DIMS(2)));
    ASSERT_FAILS(tensor_fold(patches, TENSOR_DIMS(3), TENSOR_DIMS(2)), TENSOR_ERROR_SHAPE,
                 "[batch, channels * 4, 4]");
    PASS();
}

TEST an_empty_batch_has_zero_gradients(void) {
    tensor_module *layer = tensor_nn_conv1d(1, 2, TENSOR_DIMS(2), NULL);
    tensor_t *y = tensor_module_forward(layer, tensor_zeros(TENSOR_DIMS(0, 1, 5), TENSOR_REQUIRES_GRAD));
    ASSERT_SHAPE(y, 0, 2, 4);
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_TENSOR("[[[0, 0]], [[0, 0]]]", TENSOR_FLOAT32, tensor_grad(tensor_module_get(layer, "weight")));
    PASS();
}

static tensor_t *result_and_gradients(tensor_t *const *in) {
    tensor_t *x = tensor_requires_grad_(tensor_detach(in[0]), true),
             *weight = tensor_requires_grad_(tensor_detach(in[1]), true);
    tensor_conv_options options = {.padding = TENSOR_DIMS(1),
                                   .groups = tensor_size(x, 1) / tensor_size(weight, 1)};
    tensor_t *y = tensor_conv2d_with(x, weight, TENSOR_NONE, &options);
    if (!tensor_backward(tensor_sum(tensor_square(y)))) return NULL;
    return tensor_cat(
        TENSOR_LIST(tensor_ravel(y), tensor_ravel(tensor_grad(x)), tensor_ravel(tensor_grad(weight))), 0);
}

TEST any_number_of_threads_gives_the_same_bits(void) {
    tensor_t *x = tensor_randn(TENSOR_DIMS(4, 8, 33, 29), TENSOR_FLOAT32);
    ASSERT_THREADS_AGREE(result_and_gradients, x, tensor_randn(TENSOR_DIMS(5, 8, 3, 3), TENSOR_FLOAT32));
    x = tensor_randn(TENSOR_DIMS(1, 70, 9, 9), TENSOR_FLOAT32);
    ASSERT_THREADS_AGREE(result_and_gradients, x, tensor_randn(TENSOR_DIMS(70, 70, 3, 3), TENSOR_FLOAT32));
    x = tensor_randn(TENSOR_DIMS(1, 20, 19, 17), TENSOR_FLOAT32);
    ASSERT_THREADS_AGREE(result_and_gradients, x, tensor_randn(TENSOR_DIMS(70, 20, 3, 3), TENSOR_FLOAT32));
    x = tensor_randn(TENSOR_DIMS(2, 70, 33, 29), TENSOR_FLOAT32);
    ASSERT_THREADS_AGREE(result_and_gradients, x, tensor_randn(TENSOR_DIMS(70, 1, 3, 3), TENSOR_FLOAT32));
    PASS();
}

TEST autocast_convolves_in_16_bits(void) {
    tensor_module *layer = tensor_nn_conv2d(1, 1, TENSOR_DIMS(1), NULL);
    tensor_set_autocast(TENSOR_BFLOAT16);
    tensor_t *y = tensor_module_forward(layer, tensor_module_forward(layer, floats("[[[1]]]")));
    tensor_set_autocast(TENSOR_DEFAULT);
    ASSERT_EQ(TENSOR_BFLOAT16, tensor_dtype_of(y));
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_EQ(TENSOR_FLOAT32, tensor_dtype_of(tensor_grad(tensor_module_get(layer, "weight"))));
    PASS();
}

TEST errors_give_the_fix(void) {
    tensor_module *layer = tensor_nn_conv2d(3, 4, TENSOR_DIMS(5), NULL);
    ASSERT_FAILS(tensor_module_forward(layer, counting(TENSOR_DIMS(1, 8, 8, 3), TENSOR_FLOAT32)),
                 TENSOR_ERROR_SHAPE, "tensor_movedim");
    ASSERT_FAILS(tensor_module_forward(layer, counting(TENSOR_DIMS(3, 4, 8), TENSOR_FLOAT32)),
                 TENSOR_ERROR_SHAPE, "does not fit a height of 4");
    ASSERT_FAILS(tensor_module_forward(layer, counting(TENSOR_DIMS(8, 8), TENSOR_FLOAT32)),
                 TENSOR_ERROR_SHAPE, "[batch, channels, height, width]");
    ASSERT_FAILS(tensor_module_forward(layer, counting(TENSOR_DIMS(3, 8, 8), TENSOR_UINT8)),
                 TENSOR_ERROR_DTYPE, "tensor_float");
    ASSERT_FAILS(tensor_nn_conv2d(4, 5, TENSOR_DIMS(3), &strided), TENSOR_ERROR_ARGUMENT, "into 2 groups");
    ASSERT_FAILS(tensor_nn_conv1d(4, 4, TENSOR_DIMS(3), &strided), TENSOR_ERROR_ARGUMENT,
                 "must be one number");
    ASSERT_FAILS(tensor_nn_conv2d(4, 4, TENSOR_DIMS(INT64_MAX), NULL), TENSOR_ERROR_ARGUMENT,
                 "at most 16777216");
    tensor_conv_options both = {.stride = TENSOR_DIMS(2), .same_padding = true};
    ASSERT_FAILS(tensor_nn_conv2d(4, 4, TENSOR_DIMS(3), &both), TENSOR_ERROR_ARGUMENT, "a stride of 1");
    tensor_conv_transpose_options wide = {.output_padding = TENSOR_DIMS(1)};
    ASSERT_FAILS(tensor_conv_transpose1d_with(floats("[[1]]"), floats("[[[1]]]"), TENSOR_NONE, &wide),
                 TENSOR_ERROR_ARGUMENT, "less than the stride");
    ASSERT_FAILS(tensor_conv1d(floats("[[1]]"), floats("[[[1]]]"), floats("[1, 2]")), TENSOR_ERROR_SHAPE,
                 "must be [1]");
    PASS();
}

SUITE(convolution) {
    isolate_tests();
    RUN_TEST(every_dtype_and_layout_gives_the_definition);
    RUN_TEST(the_transposed_convolution_is_the_adjoint);
    RUN_TEST(same_padding_in_each_mode);
    RUN_TEST(gradients);
    RUN_TEST(folding_adds_where_windows_overlap);
    RUN_TEST(an_empty_batch_has_zero_gradients);
    RUN_TEST(any_number_of_threads_gives_the_same_bits);
    RUN_TEST(autocast_convolves_in_16_bits);
    RUN_TEST(errors_give_the_fix);
}

TEST_PROGRAM(convolution)
