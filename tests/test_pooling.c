/* Pooling and interpolation, on values that can be worked out by hand. */
#include "support.h"

#define ASSERT_FLOATS(literal, got) ASSERT_CLOSE(literal, TENSOR_FLOAT32, got, 1e-6)

TEST max_pooling_finds_the_first_greatest(void) {
    tensor_max_pool_options options = {.ceil_mode = true};
    for (int i = 0; i < COUNT_OF(floating_dtypes); i++) {
        tensor_t *x = tensor_literal("[[[1, 5, 2], [5, 0, nan], [-inf, -inf, 3]]]", floating_dtypes[i]);
        tensor_ranked best = tensor_max_pool2d_with_indices(x, TENSOR_DIMS(2), &options);
        ASSERT_TENSOR("[[[5, nan], [-inf, 3]]]", floating_dtypes[i], best.values);
        ASSERT_TENSOR("[[[1, 5], [6, 8]]]", TENSOR_INT64, best.indices);
        ASSERT_TENSOR("[[[5]]]", floating_dtypes[i], tensor_max_pool2d(x, TENSOR_DIMS(2)));
    }
    tensor_max_pool_options dilated = {
        .stride = TENSOR_DIMS(1), .padding = TENSOR_DIMS(1), .dilation = TENSOR_DIMS(2)};
    ASSERT_TENSOR("[[-1, -2, -1, -2]]", TENSOR_INT64,
                  tensor_max_pool1d_with(int64s("[[-4, -1, -2, -3]]"), TENSOR_DIMS(2), &dilated));
    PASS();
}

TEST averages_count_the_padding_or_not(void) {
    tensor_t *x = floats("[[3, 6, 9, 12]]");
    tensor_avg_pool_options options = {
        .stride = TENSOR_DIMS(2), .padding = TENSOR_DIMS(1), .ceil_mode = true};
    ASSERT_FLOATS("[[3, 9, 6]]", tensor_avg_pool1d_with(x, TENSOR_DIMS(3), &options));
    options.no_count_include_pad = true;
    ASSERT_FLOATS("[[4.5, 9, 12]]", tensor_avg_pool1d_with(x, TENSOR_DIMS(3), &options));
    options.divisor_override = 1;
    ASSERT_FLOATS("[[9, 27, 12]]", tensor_avg_pool1d_with(x, TENSOR_DIMS(3), &options));
    ASSERT_TENSOR("[[60000]]", TENSOR_FLOAT16,
                  tensor_avg_pool1d(tensor_literal("[[60000, 60000]]", TENSOR_FLOAT16), TENSOR_DIMS(2)));
    PASS();
}

TEST adaptive_windows_may_overlap(void) {
    tensor_t *x = floats("[[2, 4, 9, 2, inf]]");
    ASSERT_FLOATS("[[3, 5, inf]]", tensor_adaptive_avg_pool1d(x, TENSOR_DIMS(3)));
    ASSERT_TENSOR("[[1, 2, 4]]", TENSOR_INT64,
                  tensor_adaptive_max_pool1d_with_indices(x, TENSOR_DIMS(3)).indices);
    tensor_t *image = counting(TENSOR_DIMS(1, 2, 4), TENSOR_FLOAT32);
    ASSERT_FLOATS("[[[0.5, 2.5], [4.5, 6.5]]]", tensor_adaptive_avg_pool2d(image, TENSOR_DIMS(-1, 2)));
    ASSERT_FLOATS("[[[7]]]", tensor_module_forward(tensor_nn_adaptive_max_pool2d(TENSOR_DIMS(1)), image));
    ASSERT_SHAPE(tensor_adaptive_avg_pool2d(image, TENSOR_DIMS(0, 3)), 1, 0, 3);
    ASSERT_SHAPE(tensor_adaptive_max_pool2d(image, TENSOR_DIMS(0, 3)), 1, 0, 3);
    PASS();
}

TEST interpolation_in_each_mode(void) {
    tensor_t *x = floats("[[[0, 12]]]");
    tensor_interpolate_options options = {.scale_factor = {2}};
    ASSERT_FLOATS("[[[0, 0, 12, 12]]]", tensor_module_forward(tensor_nn_upsample(&options), x));
    options.mode = TENSOR_INTERPOLATE_LINEAR;
    ASSERT_FLOATS("[[[0, 3, 9, 12]]]", tensor_interpolate(x, &options));
    options.align_corners = true;
    ASSERT_FLOATS("[[[0, 4, 8, 12]]]", tensor_interpolate(x, &options));
    tensor_interpolate_options one = {.size = TENSOR_DIMS(1), .mode = TENSOR_INTERPOLATE_NEAREST_EXACT};
    ASSERT_TENSOR("[[[2]]]", TENSOR_INT64, tensor_interpolate(int64s("[[[1, 2, 3]]]"), &one));
    one.mode = TENSOR_INTERPOLATE_AREA;
    ASSERT_FLOATS("[[[6]]]", tensor_interpolate(x, &one));
    PASS();
}

static tensor_t *pool_and_resize(tensor_t *const *in) {
    tensor_max_pool_options overlapping = {.stride = TENSOR_DIMS(1), .padding = TENSOR_DIMS(1)};
    tensor_avg_pool_options partial = {.ceil_mode = true};
    tensor_interpolate_options larger = {.size = TENSOR_DIMS(3, 5), .mode = TENSOR_INTERPOLATE_BILINEAR};
    tensor_t *x = tensor_square(tensor_max_pool2d_with(in[0], TENSOR_DIMS(2), &overlapping));
    x = tensor_interpolate(tensor_avg_pool2d_with(x, TENSOR_DIMS(2), &partial), &larger);
    return tensor_square(tensor_adaptive_avg_pool2d(x, TENSOR_DIMS(2)));
}

TEST gradients(void) {
    ASSERT_GRADIENTS(pool_and_resize, random_variable(TENSOR_DIMS(2, 2, 3, 4)));
    ASSERT_SHAPE(pool_and_resize(TENSOR_LIST(random_variable(TENSOR_DIMS(0, 2, 3, 4))).at), 0, 2, 2, 2);
    PASS();
}

TEST errors_give_the_fix(void) {
    tensor_t *x = floats("[[[1, 2]]]");
    tensor_max_pool_options options = {.padding = TENSOR_DIMS(1), .dilation = TENSOR_DIMS(3)};
    ASSERT_FAILS(tensor_max_pool1d_with(x, TENSOR_DIMS(1), &options), TENSOR_ERROR_ARGUMENT, "at most half");
    ASSERT_FAILS(tensor_max_pool1d_with(x, TENSOR_DIMS(2), &options), TENSOR_ERROR_SHAPE, "less dilation");
    ASSERT_FAILS(tensor_max_pool1d(x, TENSOR_NO_DIMS), TENSOR_ERROR_ARGUMENT, "size is missing");
    ASSERT_FAILS(tensor_adaptive_avg_pool1d(int64s("[[1]]"), TENSOR_DIMS(1)), TENSOR_ERROR_DTYPE,
                 "tensor_float");
    ASSERT_FAILS(tensor_interpolate(x, NULL), TENSOR_ERROR_ARGUMENT, "either a size or a scale_factor");
    tensor_interpolate_options resize = {.scale_factor = {0.1}, .mode = TENSOR_INTERPOLATE_BILINEAR};
    ASSERT_FAILS(tensor_interpolate(x, &resize), TENSOR_ERROR_SHAPE, "use TENSOR_INTERPOLATE_LINEAR");
    resize.mode = TENSOR_INTERPOLATE_NEAREST;
    ASSERT_FAILS(tensor_interpolate(x, &resize), TENSOR_ERROR_ARGUMENT, "a size of 0");
    resize.scale_factor[1] = 2;
    resize.scale_factor[0] = 2;
    ASSERT_FAILS(tensor_interpolate(x, &resize), TENSOR_ERROR_ARGUMENT, "one factor, or one for each");
    PASS();
}

SUITE(pooling) {
    isolate_tests();
    RUN_TEST(max_pooling_finds_the_first_greatest);
    RUN_TEST(averages_count_the_padding_or_not);
    RUN_TEST(adaptive_windows_may_overlap);
    RUN_TEST(interpolation_in_each_mode);
    RUN_TEST(gradients);
    RUN_TEST(errors_give_the_fix);
}

TEST_PROGRAM(pooling)
