/* The public products: values, shapes, forms, errors and derivatives. test_gemm.c covers large shapes. */
#include "support.h"

#define ONES(...) tensor_ones(TENSOR_DIMS(__VA_ARGS__), TENSOR_FLOAT32)

TEST matmul_takes_every_rank(void) {
    tensor_t *v = floats("[1, 10]"), *m = floats("[[1, 2], [3, 4]]"),
             *batch = floats("[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]");
    ASSERT_TENSOR("101", TENSOR_FLOAT32, tensor_matmul(v, v));
    ASSERT_TENSOR("[21, 43]", TENSOR_FLOAT32, tensor_matmul(m, v));
    ASSERT_TENSOR("[31, 42]", TENSOR_FLOAT32, tensor_matmul(v, m));
    ASSERT_TENSOR("[[7, 10], [15, 22]]", TENSOR_FLOAT32, tensor_matmul(m, m));
    ASSERT_TENSOR("[[21, 43], [65, 87]]", TENSOR_FLOAT32, tensor_matmul(batch, v));
    ASSERT_TENSOR("[[31, 42], [75, 86]]", TENSOR_FLOAT32, tensor_matmul(v, batch));
    ASSERT_TENSOR("[[[7, 10], [15, 22]], [[23, 34], [31, 46]]]", TENSOR_FLOAT32, tensor_matmul(batch, m));
    ASSERT_TENSOR("[[[7, 10], [15, 22]], [[19, 22], [43, 50]]]", TENSOR_FLOAT32, tensor_matmul(m, batch));
    ASSERT_TENSOR("[[[7, 10], [15, 22]], [[67, 78], [91, 106]]]", TENSOR_FLOAT32, tensor_bmm(batch, batch));
    ASSERT_TENSOR("101", TENSOR_FLOAT32, tensor_dot(v, v));
    ASSERT_TENSOR("101", TENSOR_FLOAT32, tensor_vdot(v, v));
    ASSERT_TENSOR("[21, 43]", TENSOR_FLOAT32, tensor_mv(m, v));
    PASS();
}

TEST empty_shapes(void) {
    ASSERT_TENSOR("[[[0, 0]], [[0, 0]]]", TENSOR_FLOAT32, tensor_matmul(ONES(2, 1, 0), ONES(2, 0, 2)));
    ASSERT_TENSOR("0", TENSOR_FLOAT32, tensor_dot(ONES(0), ONES(0)));
    ASSERT_TENSOR("[[2, 2]]", TENSOR_FLOAT32, tensor_addmm(ONES(2), ONES(1, 0), ONES(0, 2), 2, INFINITY));
    ASSERT_TENSOR("[[1, 1]]", TENSOR_FLOAT32, tensor_addbmm(ONES(2), ONES(0, 1, 3), ONES(0, 3, 2), 1, 1));
    ASSERT_SHAPE(tensor_matmul(ONES(0, 2, 3), ONES(1, 3, 4)), 0, 2, 4);
    ASSERT_SHAPE(tensor_linear(ONES(0, 3), ONES(4, 3), ONES(4)), 0, 4);
    PASS();
}

TEST the_added_forms(void) {
    tensor_t *v = floats("[1, 10]"), *m = floats("[[1, 2], [3, 4]]"),
             *batch = tensor_stack(TENSOR_LIST(m, tensor_T(m)), 0);
    ASSERT_TENSOR("[[4, 24], [7.5, 31]]", TENSOR_FLOAT32,
                  tensor_addmm(floats("[[0.25, 9.5], [0, 10]]"), m, m, 2, 0.5));
    ASSERT_TENSOR("[20, 33]", TENSOR_FLOAT32, tensor_addmv(v, m, v, -1, 1));
    ASSERT_TENSOR("[[[8, 20], [16, 32]], [[8, 25], [11, 32]]]", TENSOR_FLOAT32,
                  tensor_baddbmm(v, batch, batch, 1, 1));
    ASSERT_TENSOR("[[15, 35], [26, 54]]", TENSOR_FLOAT32, tensor_addbmm(v, batch, batch, 1, 1));
    ASSERT_TENSOR("[[5, 34], [36, 308]]", TENSOR_FLOAT32, tensor_addr(m, v, v, 2, 3));
    ASSERT_TENSOR("[22, 53]", TENSOR_FLOAT32, tensor_linear(v, m, v));
    ASSERT_TENSOR("21", TENSOR_FLOAT32, tensor_linear(v, floats("[1, 2]"), TENSOR_NONE));
    ASSERT_TENSOR("[452, 461]", TENSOR_FLOAT32, tensor_bilinear(v, v, batch, v));
    PASS();
}

TEST a_factor_of_zero_hides_nan(void) {
    tensor_t *nan = floats("[[nan]]"), *two = floats("[[2]]");
    ASSERT_TENSOR("[[4]]", TENSOR_FLOAT32, tensor_addmm(nan, two, two, 0, 1));
    ASSERT_TENSOR("[[2]]", TENSOR_FLOAT32, tensor_addmm(two, nan, two, 1, 0));
    ASSERT_TENSOR("[[4]]", TENSOR_FLOAT32, tensor_addr(nan, floats("[2]"), floats("[2]"), 0, 1));
    ASSERT_TENSOR("[[4]]", TENSOR_FLOAT32, tensor_mm_out(nan, two, two));
    PASS();
}

TEST integers_wrap(void) {
    tensor_t *bytes = tensor_literal("[200, 3]", TENSOR_UINT8);
    ASSERT_EQ(40009 % 256, tensor_item_int(tensor_dot(bytes, bytes)));
    tensor_t *large = tensor_literal("[4294967297]", TENSOR_INT64);
    ASSERT_EQ(8589934593, tensor_item_int(tensor_dot(large, large)));
    tensor_t *three = tensor_literal("[[3]]", TENSOR_INT32);
    ASSERT_EQ(18, tensor_item_int(tensor_addmm(three, three, three, 0.9, 2.9)));
    PASS();
}

TEST an_output_may_overlap_the_factors(void) {
    tensor_t *m = floats("[[1, 2], [3, 4]]");
    ASSERT_EQ(m, tensor_addmm_(m, m, tensor_T(m), 1, 1));
    ASSERT_TENSOR("[[6, 13], [14, 29]]", TENSOR_FLOAT32, m);
    m = floats("[[1, 2], [3, 4]]");
    ASSERT_TENSOR("[[8, 13], [17, 26]]", TENSOR_FLOAT32, tensor_addmm_out(m, tensor_T(m), m, m, 1, 1));
    tensor_t *empty = ONES(0);
    ASSERT_EQ(empty, tensor_mv_out(empty, ONES(2, 3), ONES(3)));
    ASSERT_TENSOR("[3, 3]", TENSOR_FLOAT32, empty);
    PASS();
}

TEST sums_over_chosen_axes(void) {
    tensor_t *m = floats("[[1, 2], [3, 4]]"), *v = floats("[1, 10]");
    ASSERT_TENSOR("[[5, 11], [11, 25]]", TENSOR_FLOAT32, tensor_inner(m, m));
    ASSERT_TENSOR("[2, 20]", TENSOR_FLOAT32, tensor_inner(floats("2"), v));
    ASSERT_TENSOR("30", TENSOR_FLOAT32, tensor_tensordot(m, m, 2));
    ASSERT_TENSOR("[[1, 10], [10, 100]]", TENSOR_FLOAT32, tensor_tensordot(v, v, 0));
    ASSERT_TENSOR("29", TENSOR_FLOAT32, tensor_tensordot_dims(m, m, TENSOR_DIMS(0, 1), TENSOR_DIMS(-1, 0)));
    ASSERT_TENSOR("[8, 12]", TENSOR_FLOAT32,
                  tensor_tensordot_dims(m, floats("[2]"), TENSOR_DIMS(0), TENSOR_DIMS(0)));
    PASS();
}

TEST outer_products(void) {
    ASSERT_TENSOR("[[1, 2, 3], [10, 20, 30]]", TENSOR_FLOAT32,
                  tensor_outer(tensor_literal("[1, 10]", TENSOR_INT64), floats("[1, 2, 3]")));
    ASSERT_TENSOR("[[1, 10, 2, 20], [3, 30, 4, 40]]", TENSOR_FLOAT32,
                  tensor_kron(floats("[[1, 2], [3, 4]]"), floats("[1, 10]")));
    ASSERT_TENSOR("6", TENSOR_FLOAT32, tensor_kron(floats("2"), floats("3")));
    ASSERT_TENSOR("[[-3, 6, -3], [0, 0, 0]]", TENSOR_FLOAT32,
                  tensor_cross(floats("[[1, 2, 3], [4, 5, 6]]"), floats("[[4, 5, 6]]")));
    ASSERT_TENSOR("[[0], [0], [1]]", TENSOR_FLOAT32,
                  tensor_cross_dim(floats("[[1], [0], [0]]"), floats("[[0], [1], [0]]"), -2));
    PASS();
}

TEST errors_name_the_shapes_and_dtypes(void) {
    ASSERT_FAILS(tensor_matmul(ONES(2, 3), ONES(4, 5)), TENSOR_ERROR_SHAPE,
                 "tensor_matmul: cannot multiply [2, 3] by [4, 5]: 3 must equal 4");
    ASSERT_FAILS(tensor_matmul(ONES(2, 1, 1), ONES(3, 1, 1)), TENSOR_ERROR_SHAPE,
                 "2 must equal 3, or one of these batch sizes be 1");
    ASSERT_FAILS(tensor_matmul(floats("2"), ONES(1)), TENSOR_ERROR_SHAPE, "tensor_mul");
    ASSERT_FAILS(tensor_mm(ONES(2), ONES(2, 2)), TENSOR_ERROR_SHAPE, "[m, k] by [k, n], not [2] by [2, 2]");
    ASSERT_FAILS(tensor_bmm(ONES(1, 2, 2), ONES(3, 2, 2)), TENSOR_ERROR_SHAPE, "tensor_matmul");
    ASSERT_FAILS(tensor_addbmm(ONES(1), ONES(0, 2, 3), ONES(0, 4, 2), 1, 1), TENSOR_ERROR_SHAPE,
                 "3 must equal 4");
    ASSERT_FAILS(tensor_addmm(ONES(3), ONES(2, 2), ONES(2, 2), 1, 1), TENSOR_ERROR_SHAPE, "[3]");
    ASSERT_FAILS(tensor_addmm_(ONES(2), ONES(2, 2), ONES(2, 2), 1, 1), TENSOR_ERROR_SHAPE,
                 "[2, 2] in place into [2]");
    ASSERT_FAILS(tensor_linear(ONES(5, 3), ONES(2, 4), TENSOR_NONE), TENSOR_ERROR_SHAPE,
                 "the input [5, 3] does not fit the weight [2, 4]");
    ASSERT_FAILS(tensor_linear(tensor_double(ONES(3)), ONES(2, 3), TENSOR_NONE), TENSOR_ERROR_DTYPE,
                 "tensor_float");
    ASSERT_FAILS(tensor_mm_out(tensor_double(ONES(1, 1)), ONES(1, 1), ONES(1, 1)), TENSOR_ERROR_DTYPE,
                 "float64");
    ASSERT_FAILS(tensor_dot(tensor_bool(ONES(2)), tensor_bool(ONES(2))), TENSOR_ERROR_DTYPE, "bool");
    ASSERT_FAILS(tensor_inner(ONES(2, 1), ONES(3)), TENSOR_ERROR_SHAPE, "last sizes of [2, 1] and [3]");
    ASSERT_FAILS(tensor_tensordot(ONES(2), ONES(2), 2), TENSOR_ERROR_ARGUMENT, "2 axes");
    ASSERT_FAILS(tensor_tensordot(ONES(2, 3), ONES(4), 1), TENSOR_ERROR_SHAPE, "3 must equal 4");
    ASSERT_FAILS(tensor_bilinear(ONES(2), ONES(3), ONES(1, 3, 3), TENSOR_NONE), TENSOR_ERROR_SHAPE,
                 "[2], [3] and [1, 3, 3]");
    ASSERT_FAILS(tensor_outer(ONES(2, 2), ONES(2)), TENSOR_ERROR_SHAPE, "two vectors");
    ASSERT_FAILS(tensor_cross(ONES(2), ONES(2)), TENSOR_ERROR_SHAPE, "no axis of size 3");
    tensor_t *whole = tensor_long(ONES(1));
    ASSERT_FAILS(tensor_addr(whole, whole, whole, 0.5, 1), TENSOR_ERROR_ARGUMENT, "whole numbers");
    PASS();
}

static tensor_t *matmul(tensor_t *const *x) {
    return tensor_matmul(x[0], x[1]);
}

TEST matmul_gradients(void) {
    const tensor_dims lefts[] = {TENSOR_DIMS(3), TENSOR_DIMS(2, 3), TENSOR_DIMS(2, 1, 2, 3)};
    const tensor_dims rights[] = {TENSOR_DIMS(3), TENSOR_DIMS(3, 4), TENSOR_DIMS(2, 3, 2)};
    for (int i = 0; i < 9; i++)
        ASSERT_GRADIENTS(matmul, random_variable(lefts[i / 3]), random_variable(rights[i % 3]));
    PASS();
}

/* Each of these takes a [3], a [3, 3] and a [2, 3, 3]. */
static tensor_t *added(tensor_t *const *x) {
    tensor_t *square = tensor_addmm(x[0], tensor_T(x[1]), tensor_T(tensor_select(x[2], 0, 1)), 0.3, -2);
    return tensor_baddbmm(tensor_addbmm(square, x[2], x[2], 2, 0.5), x[2], tensor_mT(x[2]), -1, 0.2);
}

static tensor_t *added_in_place(tensor_t *const *x) {
    tensor_t *t = tensor_clone(x[1]);
    tensor_addmm_(t, t, tensor_select(x[2], 0, 0), 0.5, 0.3);
    tensor_addmv_(tensor_select(t, 1, 2), t, x[0], 2, -1);
    return tensor_addr_(t, tensor_select(t, 0, 1), x[0], 0.7, 0.4);
}

static tensor_t *layers(tensor_t *const *x) {
    tensor_t *hidden = tensor_linear(tensor_linear(x[2], x[1], x[0]), x[0], TENSOR_NONE);
    return tensor_bilinear(hidden, tensor_linear(hidden, tensor_T(x[1]), TENSOR_NONE), x[2],
                           tensor_narrow(x[0], 0, 0, 2));
}

static tensor_t *composed(tensor_t *const *x) {
    tensor_t *summed =
        tensor_tensordot_dims(x[2], tensor_outer(x[0], x[0]), TENSOR_DIMS(2, 1), TENSOR_DIMS(0, 1));
    return tensor_kron(summed, tensor_inner(tensor_cross(x[1], tensor_T(x[1])), x[0]));
}

TEST gradients_of_the_other_products(void) {
    differentiable_fn *const functions[] = {added, added_in_place, layers, composed};
    for (int i = 0; i < COUNT_OF(functions); i++)
        ASSERT_GRADIENTS(functions[i], random_variable(TENSOR_DIMS(3)), random_variable(TENSOR_DIMS(3, 3)),
                         random_variable(TENSOR_DIMS(2, 3, 3)));
    PASS();
}

TEST linear_is_one_node_and_keeps_the_weights_layout(void) {
    tensor_t *weights[2] = {random_variable(TENSOR_DIMS(4, 3)), tensor_T(random_variable(TENSOR_DIMS(3, 4)))};
    for (int i = 0; i < 2; i++) {
        tensor_t *output = tensor_linear(random_variable(TENSOR_DIMS(2, 5, 3)), weights[i], TENSOR_NONE);
        ASSERT_STR_EQ("tensor_linear", tensor_grad_fn_name(output));
        tensor_t *gradient = NULL;
        ASSERT(tensor_autograd_grad(TENSOR_LIST(tensor_sum(output)), TENSOR_LIST(weights[i]),
                                    TENSOR_NO_TENSORS, NULL, &gradient));
        ASSERT(dims_match(tensor_strides(weights[i]), tensor_strides(gradient)));
    }
    PASS();
}

TEST running_out_of_memory_is_an_error(void) {
    tensor_t *x[3] = {random_variable(TENSOR_DIMS(3)), random_variable(TENSOR_DIMS(3, 3)),
                      random_variable(TENSOR_DIMS(2, 3, 3))};
    differentiable_fn *const functions[] = {added, added_in_place, layers, composed};
    for (int i = 0; i < COUNT_OF(functions); i++) {
        for (long allowed = 0, failed = true; failed; allowed++) {
            tensor_scope scope = tensor_scope_begin();
            fail_allocation(allowed);
            failed = !tensor_backward(tensor_sum(functions[i](x)));
            fail_allocation(-1);
            tensor_scope_end(scope);
            if (failed) ASSERT(error_matches(TENSOR_ERROR_MEMORY, ""));
        }
    }
    PASS();
}

TEST the_advised_cast_loses_nothing(void) {
    tensor_t *halves = floats("[0.5, 0.5]"), *whole = int64s("[2, 4]");
    ASSERT_FAILS(tensor_dot(halves, whole), TENSOR_ERROR_DTYPE, "the second factor with tensor_float");
    ASSERT_FAILS(tensor_matmul(whole, halves), TENSOR_ERROR_DTYPE, "the first factor with tensor_float");
    ASSERT_FAILS(tensor_dot(tensor_half(halves), tensor_bfloat16(halves)), TENSOR_ERROR_DTYPE,
                 "both with tensor_float");
    ASSERT_FAILS(tensor_isclose(whole, halves, 0, 0, false), TENSOR_ERROR_DTYPE, "with tensor_float");
    PASS();
}

TEST the_strides_of_empty_factors_play_no_part(void) {
    tensor_dims far = TENSOR_DIMS(INT64_MAX / 4, INT64_MAX / 2);
    tensor_t *a = tensor_empty_strided(TENSOR_DIMS(2, 0), far, TENSOR_BFLOAT16);
    ASSERT_TENSOR("[[0, 0], [0, 0]]", TENSOR_BFLOAT16, tensor_mm(a, tensor_T(a)));
    a = tensor_empty_strided(TENSOR_DIMS(2, 0), far, TENSOR_FLOAT32);
    ASSERT_TENSOR("[[0, 0], [0, 0]]", TENSOR_FLOAT32, tensor_mm(a, tensor_T(a)));
    PASS();
}

SUITE(product) {
    isolate_tests();
    RUN_TEST(the_strides_of_empty_factors_play_no_part);
    RUN_TEST(matmul_takes_every_rank);
    RUN_TEST(empty_shapes);
    RUN_TEST(the_added_forms);
    RUN_TEST(a_factor_of_zero_hides_nan);
    RUN_TEST(integers_wrap);
    RUN_TEST(an_output_may_overlap_the_factors);
    RUN_TEST(sums_over_chosen_axes);
    RUN_TEST(outer_products);
    RUN_TEST(errors_name_the_shapes_and_dtypes);
    RUN_TEST(matmul_gradients);
    RUN_TEST(gradients_of_the_other_products);
    RUN_TEST(linear_is_one_node_and_keeps_the_weights_layout);
    RUN_TEST(running_out_of_memory_is_an_error);
    RUN_TEST(the_advised_cast_loses_nothing);
}

TEST_PROGRAM(product)
