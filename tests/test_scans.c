/* Running totals, differences and softmax. */
#include "support.h"

TEST running_totals(void) {
    tensor_t *t = tensor_literal("[[100, 2, 3], [100, 5, 6]]", TENSOR_INT8);
    ASSERT_TENSOR("[[100, 2, 3], [200, 7, 9]]", TENSOR_INT64, tensor_cumsum(t, 0));
    ASSERT_TENSOR("[[100, 200, 600], [100, 500, 3000]]", TENSOR_INT64, tensor_cumprod(t, -1));
    ASSERT_TENSOR("[1, 1, 2]", TENSOR_INT64, tensor_cumsum(bools("[1, 0, 1]"), 0));
    ASSERT_TENSOR("4", TENSOR_FLOAT32, tensor_cumprod(floats("4"), 0));
    ASSERT_SHAPE(tensor_cumsum(tensor_zeros(TENSOR_DIMS(2, 0), TENSOR_DEFAULT), 1), 2, 0);
    tensor_reduce_options wide = {TENSOR_INT32};
    ASSERT_FAILS(tensor_cumsum_with_(t, 0, &wide), TENSOR_ERROR_DTYPE, "int32");
    ASSERT_EQ(t, tensor_cumsum_(t, 0));
    ASSERT_TENSOR("[[100, 2, 3], [-56, 7, 9]]", TENSOR_INT8, t);
    ASSERT_CLOSE("[-inf, -inf, 1000, 1000.6931472, inf, inf, nan]", TENSOR_FLOAT32,
                 tensor_logcumsumexp(floats("[-inf, -inf, 1000, 1000, inf, inf, nan]"), 0), 1e-7);
    PASS();
}

TEST running_extremes_take_the_last_of_equals(void) {
    tensor_ranked highest = tensor_cummax(floats("[1, 3, 3, 2, nan, 9, nan]"), 0);
    ASSERT_TENSOR("[1, 3, 3, 3, nan, nan, nan]", TENSOR_FLOAT32, highest.values);
    ASSERT_TENSOR("[0, 1, 2, 2, 4, 4, 6]", TENSOR_INT64, highest.indices);
    tensor_ranked lowest = tensor_cummin(int64s("[[5, 1], [4, 2], [4, 0]]"), 0);
    ASSERT_TENSOR("[[5, 1], [4, 1], [4, 0]]", TENSOR_INT64, lowest.values);
    ASSERT_TENSOR("[[0, 0], [1, 0], [2, 2]]", TENSOR_INT64, lowest.indices);
    tensor_t *rising = counting(TENSOR_DIMS(5000), TENSOR_INT64);
    ASSERT_MATCH(rising, tensor_cummax(rising, 0).indices, 0);
    ASSERT_TENSOR("0", TENSOR_INT64, tensor_max(tensor_cummin(rising, 0).indices));
    PASS();
}

TEST differences(void) {
    tensor_t *squares = int64s("[1, 4, 9, 16]");
    ASSERT_TENSOR("[2, 2]", TENSOR_INT64, tensor_diff(squares, 2, 0, TENSOR_NONE, TENSOR_NONE));
    ASSERT_TENSOR("[1, 3, 5, 7, -15.5]", TENSOR_FLOAT32,
                  tensor_diff(squares, 1, -1, int64s("[0]"), floats("[0.5]")));
    ASSERT_TENSOR("[0, 1]", TENSOR_BOOL, tensor_diff(bools("[1, 1, 0]"), 1, 0, TENSOR_NONE, TENSOR_NONE));
    ASSERT_SHAPE(tensor_diff(squares, INT64_MAX, 0, TENSOR_NONE, TENSOR_NONE), 0);
    ASSERT_FAILS(tensor_diff(squares, -1, 0, TENSOR_NONE, TENSOR_NONE), TENSOR_ERROR_ARGUMENT, "negative");
    PASS();
}

TEST softmax_of_infinities(void) {
    const int lengths[] = {3, 16, 17};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        tensor_t *t = tensor_full(TENSOR_DIMS(lengths[i]), -INFINITY, TENSOR_FLOAT32);
        ASSERT_MATCH(tensor_full_like(t, NAN, TENSOR_DEFAULT), tensor_softmax(t, 0), 0);
    }
    ASSERT_TENSOR("[0, 0.5, 0, 0.5]", TENSOR_FLOAT32, tensor_softmax(floats("[-inf, 2, -inf, 2]"), 0));
    ASSERT_TENSOR("[[nan, 0.5], [nan, 0.5]]", TENSOR_FLOAT32,
                  tensor_softmax(floats("[[1, 1e30], [nan, 1e30]]"), 0));
    ASSERT_TENSOR("[0, -1000]", TENSOR_FLOAT32, tensor_log_softmax(floats("[1000, 0]"), 0));
    ASSERT_TENSOR("[0, 1]", TENSOR_FLOAT32, tensor_softmin(floats("[1000, 0]"), 0));
    PASS();
}

TEST softmax_shapes_and_dtypes(void) {
    tensor_reduce_options to_double = {TENSOR_FLOAT64};
    ASSERT_SHAPE(tensor_log_softmax(tensor_zeros(TENSOR_DIMS(3, 0), TENSOR_DEFAULT), 1), 3, 0);
    ASSERT_TENSOR("1", TENSOR_FLOAT32, tensor_softmax(floats("5"), 0));
    ASSERT_TENSOR("[0.5, 0.5]", TENSOR_FLOAT64, tensor_softmax_with(int64s("[3, 3]"), 0, &to_double));
    ASSERT_FAILS(tensor_softmax(int64s("[3, 3]"), 0), TENSOR_ERROR_DTYPE, "int64");
    PASS();
}

static tensor_t *running_sums(tensor_t *const *x) {
    return tensor_add(tensor_cumsum(x[0], 0), tensor_logcumsumexp(x[0], 1));
}

static tensor_t *running_products(tensor_t *const *x) {
    return tensor_add(tensor_cumprod(x[0], 1), tensor_cumprod_(tensor_clone(x[0]), 0));
}

static tensor_t *running_extremes(tensor_t *const *x) {
    return tensor_mul(tensor_cummax(x[0], 1).values, tensor_cummin(x[0], 0).values);
}

static tensor_t *softmaxes(tensor_t *const *x) {
    return tensor_add(tensor_softmax(x[0], 1), tensor_softmin(x[0], 0));
}

static tensor_t *log_softmaxes(tensor_t *const *x) {
    return tensor_add(tensor_log_softmax(x[0], 1), tensor_log_softmax(x[0], 0));
}

TEST derivatives(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(3, 5));
    ASSERT_GRADIENTS(running_sums, x);
    ASSERT_GRADIENTS(running_products, x);
    ASSERT_GRADIENTS(running_products, variable("[[2, 0, 3, 0, 1], [0, 1, 2, 3, 4], [1, 2, 3, 4, 0]]"));
    ASSERT_GRADIENTS(running_extremes, x);
    ASSERT_GRADIENTS(softmaxes, x);
    ASSERT_GRADIENTS(log_softmaxes, x);
    PASS();
}

SUITE(scans) {
    isolate_tests();
    RUN_TEST(running_totals);
    RUN_TEST(running_extremes_take_the_last_of_equals);
    RUN_TEST(differences);
    RUN_TEST(softmax_of_infinities);
    RUN_TEST(softmax_shapes_and_dtypes);
    RUN_TEST(derivatives);
}

TEST_PROGRAM(scans)
