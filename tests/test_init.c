/* nn.init, by what each scheme promises. The oracle compares the values with PyTorch's. */
#include "support.h"

static tensor_t *parameter(tensor_dims shape, tensor_dtype dtype) {
    return tensor_full(shape, 9, dtype | TENSOR_REQUIRES_GRAD);
}

TEST a_parameter_or_its_view_is_filled_and_stays_a_leaf(void) {
    tensor_t *p = parameter(TENSOR_DIMS(2, 3), TENSOR_FLOAT16);
    ASSERT_EQ(p, tensor_nn_init_eye_(p));
    ASSERT(tensor_nn_init_constant_(tensor_index(p, ":, 2"), 5));
    ASSERT_TENSOR("[[1, 0, 5], [0, 1, 5]]", TENSOR_FLOAT16, p);
    ASSERT(tensor_is_leaf(p) && tensor_requires_grad(p) && tensor_is_grad_enabled());
    PASS();
}

TEST dirac_puts_a_one_at_the_centre_of_each_channel(void) {
    ASSERT_TENSOR("[[[0, 1, 0]], [[0, 0, 0]], [[0, 1, 0]], [[0, 0, 0]]]", TENSOR_FLOAT32,
                  tensor_nn_init_dirac_(parameter(TENSOR_DIMS(4, 1, 3), TENSOR_FLOAT32), 2));
    PASS();
}

TEST orthogonal_is_so_to_the_last_digits(void) {
    tensor_t *expected = tensor_mul(tensor_eye(60, 60, TENSOR_FLOAT64), tensor_scalar(4));
    tensor_set_autocast(TENSOR_BFLOAT16);
    tensor_t *square = tensor_nn_init_orthogonal_(parameter(TENSOR_DIMS(60, 60), TENSOR_FLOAT64), 2);
    tensor_set_autocast(TENSOR_DEFAULT);
    ASSERT_MATCH(expected, tensor_mm(square, tensor_T(square)), 1e-14);
    tensor_t *tall =
        tensor_double(tensor_nn_init_orthogonal_(parameter(TENSOR_DIMS(70, 60), TENSOR_FLOAT16), 2));
    ASSERT_MATCH(expected, tensor_mm(tensor_T(tall), tall), 2e-3);
    PASS();
}

TEST a_truncated_normal_has_its_range_and_its_mean(void) {
    /* The mean is (pdf(a) - pdf(b)) / (cdf(b) - cdf(a)). */
    const double cases[][3] = {{0, INFINITY, 0.7979}, {3, 4, 3.2605}, {-4, -3, -3.2605}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        tensor_t *t = tensor_nn_init_trunc_normal_(parameter(TENSOR_DIMS(20000), TENSOR_FLOAT32), 0, 1,
                                                   cases[i][0], cases[i][1]);
        ASSERT(tensor_item(tensor_min(t)) >= cases[i][0] && tensor_item(tensor_max(t)) <= cases[i][1]);
        ASSERT(fabs(tensor_item(tensor_mean(t)) - cases[i][2]) < 0.015);
    }
    PASS();
}

TEST empty_weights_are_left_alone(void) {
    for (int axis = 0; axis < 3; axis++) {
        tensor_t *t = parameter(TENSOR_DIMS(axis != 0, axis != 1, axis != 2), TENSOR_FLOAT32);
        ASSERT(tensor_nn_init_xavier_normal_(t, 1) && tensor_nn_init_orthogonal_(t, 1) &&
               tensor_nn_init_dirac_(t, 1));
        ASSERT_EQ(t, tensor_nn_init_trunc_normal_(t, 0, 1, -2, 2));
    }
    PASS();
}

TEST bad_arguments_change_nothing(void) {
    tensor_t *p = parameter(TENSOR_DIMS(3, 1, 1), TENSOR_FLOAT32);
    ASSERT_FAILS(tensor_nn_init_eye_(p), TENSOR_ERROR_SHAPE, "must have 2 dimensions");
    ASSERT_FAILS(tensor_nn_init_xavier_uniform_(floats("[1]"), 1), TENSOR_ERROR_SHAPE, "2 or more");
    ASSERT_FAILS(tensor_nn_init_xavier_uniform_(p, -1), TENSOR_ERROR_ARGUMENT, "gain");
    ASSERT_FAILS(tensor_nn_init_dirac_(p, 2), TENSOR_ERROR_ARGUMENT, "2 groups");
    ASSERT_FAILS(tensor_nn_init_dirac_(p, 0), TENSOR_ERROR_ARGUMENT, "0 groups");
    ASSERT_FAILS(tensor_nn_init_kaiming_normal_(p, 0, (tensor_fan_mode)2, TENSOR_GAIN_RELU),
                 TENSOR_ERROR_ARGUMENT, "tensor_fan_mode");
    ASSERT_FAILS(tensor_nn_init_kaiming_normal_(p, 0, TENSOR_FAN_IN, (tensor_gain_nonlinearity)7),
                 TENSOR_ERROR_ARGUMENT, "tensor_gain_nonlinearity");
    ASSERT_FAILS(tensor_nn_init_trunc_normal_(p, 0, 0, -2, 2), TENSOR_ERROR_ARGUMENT, "positive std");
    ASSERT_FAILS(tensor_nn_init_trunc_normal_(p, 0, 1, 2, -2), TENSOR_ERROR_ARGUMENT, "a <= b");
    ASSERT_FAILS(tensor_nn_init_trunc_normal_(p, 0, 1, 10, 1e9), TENSOR_ERROR_ARGUMENT, "tail");
    ASSERT_FAILS(tensor_nn_init_orthogonal_(int64s("[[1]]"), 1), TENSOR_ERROR_DTYPE, "int64");
    ASSERT_FAILS(tensor_nn_init_orthogonal_(NULL, 1), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_TENSOR("[[[9]], [[9]], [[9]]]", TENSOR_FLOAT32, p);
    ASSERT(tensor_is_grad_enabled());
    PASS();
}

TEST running_out_of_memory_changes_nothing(void) {
    for (int scheme = 0; scheme < 3; scheme++) {
        tensor_t *p = parameter(TENSOR_DIMS(3, 2), TENSOR_FLOAT32), *before = tensor_clone(p), *filled = NULL;
        for (long allowed = 0; !filled; allowed++) {
            ASSERT_MATCH(before, p, 0);
            fail_allocation(allowed);
            filled = scheme == 2 ? tensor_nn_init_orthogonal_(p, 1)
                                 : tensor_nn_init_trunc_normal_(p, 0, 1, scheme, 2);
            fail_allocation(-1);
            ASSERT(filled || error_matches(TENSOR_ERROR_MEMORY, "tensor_nn_init_"));
        }
    }
    PASS();
}

SUITE(init) {
    isolate_tests();
    RUN_TEST(a_parameter_or_its_view_is_filled_and_stays_a_leaf);
    RUN_TEST(dirac_puts_a_one_at_the_centre_of_each_channel);
    RUN_TEST(orthogonal_is_so_to_the_last_digits);
    RUN_TEST(a_truncated_normal_has_its_range_and_its_mean);
    RUN_TEST(empty_weights_are_left_alone);
    RUN_TEST(bad_arguments_change_nothing);
    RUN_TEST(running_out_of_memory_changes_nothing);
}

TEST_PROGRAM(init)
