/* Each path of the kernels over windows. Small whole numbers add up exactly, so any order gives the same. */
#include "support.h"

typedef struct {
    int64_t samples, groups, inputs, outputs, rows, columns, kernel, stride;
} layer;

static tensor_t *whole_numbers(tensor_dims shape) {
    return tensor_to(tensor_randint(-2, 3, shape, TENSOR_INT64), TENSOR_FLOAT64);
}

static tensor_t *leaf(const tensor_t *t, tensor_dtype dtype, bool channels_last) {
    if (channels_last)
        t = tensor_permute(tensor_contiguous(tensor_permute(t, TENSOR_DIMS(0, 2, 3, 1))),
                           TENSOR_DIMS(0, 3, 1, 2));
    return tensor_requires_grad_(tensor_detach(tensor_to(t, dtype)), true);
}

static tensor_t *by_kernel(const layer *l, const tensor_t *x, const tensor_t *weight, const tensor_t *bias) {
    tensor_conv_options options = {
        .stride = TENSOR_DIMS(l->stride), .padding = TENSOR_DIMS(l->kernel / 2), .groups = l->groups};
    return tensor_conv2d_with(x, weight, bias, &options);
}

static tensor_t *by_unfolding(const layer *l, const tensor_t *x, const tensor_t *weight,
                              const tensor_t *bias) {
    tensor_fold_options options = {.stride = TENSOR_DIMS(l->stride), .padding = TENSOR_DIMS(l->kernel / 2)};
    tensor_t *patches = tensor_unfold_patches_with(x, TENSOR_DIMS(l->kernel), &options);
    tensor_t *y = tensor_matmul(tensor_reshape(weight, TENSOR_DIMS(l->groups, l->outputs, -1)),
                                tensor_unflatten(patches, 1, TENSOR_DIMS(l->groups, -1)));
    y = tensor_reshape(y, TENSOR_DIMS(l->samples, l->groups * l->outputs, (l->rows - 1) / l->stride + 1, -1));
    return tensor_add(y, tensor_reshape(bias, TENSOR_DIMS(-1, 1, 1)));
}

/* The output and the gradients of the first two operands, as one vector. */
static tensor_t *outcome(tensor_t *y, const tensor_t *grad, const tensor_t *x, const tensor_t *weight) {
    if (!tensor_backward_with(y, grad, NULL)) return NULL;
    return tensor_cat(TENSOR_LIST(tensor_ravel(tensor_detach(y)), tensor_ravel(tensor_grad(x)),
                                  tensor_ravel(tensor_grad(weight))),
                      0);
}

TEST agrees_with_unfolding(const layer *l) {
    tensor_t *x = whole_numbers(TENSOR_DIMS(l->samples, l->groups * l->inputs, l->rows, l->columns));
    tensor_t *weight = whole_numbers(TENSOR_DIMS(l->groups * l->outputs, l->inputs, l->kernel, l->kernel));
    tensor_t *bias = whole_numbers(TENSOR_DIMS(l->groups * l->outputs));
    tensor_t *a = leaf(x, TENSOR_FLOAT64, false), *b = leaf(weight, TENSOR_FLOAT64, false);
    tensor_t *y = by_unfolding(l, a, b, bias), *grad = whole_numbers(tensor_shape(y));
    tensor_t *expected = outcome(y, grad, a, b);
    for (int i = 0; i < 2 * COUNT_OF(floating_dtypes); i++) {
        tensor_dtype dtype = floating_dtypes[i / 2];
        a = leaf(x, dtype, i % 2), b = leaf(weight, dtype, false);
        y = by_kernel(l, a, b, tensor_to(bias, dtype));
        ASSERT_MATCH(tensor_to(expected, dtype), outcome(y, tensor_detach(leaf(grad, dtype, i % 2)), a, b),
                     0);
    }
    PASS();
}

static const layer layers[] = {
    {2, 1, 1, 16, 18, 17, 3, 1},  /* panels of one vector */
    {4, 1, 6, 20, 5, 7, 3, 2},    /* of two, with pairs of inputs and of samples */
    {1, 2, 18, 70, 7, 7, 3, 1},   /* several panels and blocks of the depth */
    {6, 1, 2, 3, 35, 33, 1, 1},   /* several boxes and slices */
    {1, 1, 2, 5, 1, 1900, 5, 1},  /* boxes within a row */
    {1, 1, 104, 4, 3, 3, 3, 1},   /* the weight's gradient in parts */
    {3, 37, 1, 1, 20, 19, 3, 1},  /* depthwise, with a partial bundle */
    {2, 18, 1, 2, 9, 6, 5, 2},    /* bundles with several outputs */
    {2, 33, 9, 5, 4, 5, 3, 1},    /* and with several panels and blocks */
    {3, 1, 17, 16, 9, 7, 3, 1},   /* Winograd's tiles, some of which overhang */
    {1, 1, 70, 67, 3, 41, 3, 1},  /* with several panels and blocks */
    {2, 1, 16, 18, 3, 135, 3, 1}, /* and boxes */
};

TEST an_infinity_stays_one_among_winograds_tiles(void) {
    tensor_t *x = tensor_ones(TENSOR_DIMS(1, 16, 16, 16), TENSOR_FLOAT32);
    tensor_t *expected = tensor_full(TENSOR_DIMS(1, 16, 14, 14), 16 * 9, TENSOR_FLOAT32);
    tensor_copy_(tensor_index(x, "0, 3, 5, 6"), tensor_scalar(INFINITY));
    tensor_copy_(tensor_index(expected, "0, :, 3:6, 4:7"), tensor_scalar(INFINITY));
    ASSERT_MATCH(expected,
                 tensor_conv2d(x, tensor_ones(TENSOR_DIMS(16, 16, 3, 3), TENSOR_FLOAT32), TENSOR_NONE), 0);
    PASS();
}

/* As in a causal convolution: no output depends on the row below it, not even by a rounding error. */
TEST a_masked_tap_lets_nothing_through(void) {
    tensor_t *weight = tensor_randn(TENSOR_DIMS(16, 16, 3, 3), TENSOR_FLOAT32);
    tensor_t *x = tensor_zeros(TENSOR_DIMS(1, 16, 16, 16), TENSOR_FLOAT32);
    tensor_zero_(tensor_index(weight, ":, :, 2"));
    tensor_copy_(tensor_index(x, ":, :, 8"), tensor_randn(TENSOR_DIMS(16, 16), TENSOR_FLOAT32));
    tensor_t *y = tensor_conv2d(tensor_requires_grad_(x, true), weight, TENSOR_NONE);
    ASSERT_FALSE(tensor_item(tensor_any(tensor_index(y, ":, :, :7"))));

    for (int row = 6; row <= 7; row++) {
        tensor_t *grad = NULL,
                 *loss = tensor_sum(tensor_select(tensor_conv2d(x, weight, TENSOR_NONE), 2, row));
        ASSERT(tensor_autograd_grad(TENSOR_LIST(loss), TENSOR_LIST(x), TENSOR_NO_TENSORS, NULL, &grad));
        ASSERT_FALSE(tensor_item(tensor_any(tensor_select(grad, 2, row + 2))));
    }
    PASS();
}

/* The greatest of each window of 2x2 is known, since the image rises towards the second of them all. */
TEST max_pooling_in_every_dtype_and_layout(void) {
    tensor_t *peaks = tensor_add(whole_numbers(TENSOR_DIMS(2, 37, 9, 1, 17, 1)), tensor_scalar(3));
    tensor_t *shares = tensor_reshape(tensor_double(floats("[[0.25, 1], [0.5, 0]]")), TENSOR_DIMS(2, 1, 2));
    tensor_dims shape = TENSOR_DIMS(2, 37, 18, 34), pooled = TENSOR_DIMS(2, 37, 9, 17);
    tensor_t *image = tensor_reshape(tensor_mul(peaks, shares), shape);
    tensor_t *winners = tensor_reshape(tensor_mul(peaks, tensor_floor(shares)), shape);
    tensor_t *places = tensor_reshape(tensor_arange(0, 18 * 34, 1, TENSOR_INT64), TENSOR_DIMS(18, 34));
    for (int i = 0; i < 2 * COUNT_OF(floating_dtypes); i++) {
        tensor_dtype dtype = floating_dtypes[i / 2];
        tensor_t *x = leaf(image, dtype, i % 2), *y = tensor_max_pool2d(x, TENSOR_DIMS(2));
        ASSERT_MATCH(tensor_to(tensor_reshape(peaks, pooled), dtype), y, 0);
        ASSERT(tensor_backward_with(y, tensor_detach(y), NULL));
        ASSERT_MATCH(tensor_to(winners, dtype), tensor_grad(x), 0);
        ASSERT_MATCH(tensor_expand(tensor_index(places, "::2, 1::2"), pooled),
                     tensor_max_pool2d_with_indices(x, TENSOR_DIMS(2), NULL).indices, 0);
    }
    PASS();
}

TEST a_lone_element_takes_the_gradient_of_all_its_windows(void) {
    tensor_t *x = leaf(floats("[[[[1]], [[2]]]]"), TENSOR_FLOAT32, false);
    tensor_max_pool_options padded = {.stride = TENSOR_DIMS(1), .padding = TENSOR_DIMS(1)};
    ASSERT(tensor_backward_with(tensor_max_pool2d_with(x, TENSOR_DIMS(2), &padded),
                                floats("[[[[1, 2], [3, 4]], [[10, 20], [30, 40]]]]"), NULL));
    ASSERT_TENSOR("[[[[10]], [[100]]]]", TENSOR_FLOAT32, tensor_grad(x));
    PASS();
}

SUITE(convolution_kernels) {
    isolate_tests();
    for (int i = 0; i < COUNT_OF(layers); i++)
        RUN_TEST1(agrees_with_unfolding, &layers[i]);
    RUN_TEST(an_infinity_stays_one_among_winograds_tiles);
    RUN_TEST(a_masked_tap_lets_nothing_through);
    RUN_TEST(a_lone_element_takes_the_gradient_of_all_its_windows);
    RUN_TEST(max_pooling_in_every_dtype_and_layout);
}

TEST_PROGRAM(convolution_kernels)
