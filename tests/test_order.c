/* Sorting, selecting, searching and counting. */
#include "support.h"

TEST sorting_is_stable_both_ways(void) {
    tensor_t *t = floats("[2, nan, 0, -inf, 2, -0.0, inf, -1]");
    ASSERT_TENSOR("[3, 7, 2, 5, 0, 4, 6, 1]", TENSOR_INT64, tensor_argsort(t, 0, false));
    ASSERT_TENSOR("[1, 6, 0, 4, 2, 5, 7, 3]", TENSOR_INT64, tensor_argsort(t, 0, true));
    ASSERT(signbit(tensor_at(tensor_msort(t), TENSOR_DIMS(3))));
    for (int i = 0; i < COUNT_OF(all_dtypes); i++)
        ASSERT_TENSOR("[[0, 0], [1, 1]]", all_dtypes[i],
                      tensor_sort(tensor_literal("[[1, 0], [0, 1]]", all_dtypes[i]), 0, false).values);
    ASSERT_TENSOR("0", TENSOR_INT64, tensor_argsort(floats("3"), -1, false));
    ASSERT_SHAPE(tensor_msort(tensor_zeros(TENSOR_DIMS(0, 2), TENSOR_DEFAULT)), 0, 2);
    PASS();
}

/* In order, with ties in the order of their indices, and each value the one that its index names. */
static bool is_stable_sort(const tensor_t *t, tensor_ranked sorted, bool descending) {
    tensor_t *earlier = tensor_slice(sorted.values, 1, 0, -1, 1),
             *later = tensor_slice(sorted.values, 1, 1, INT64_MAX, 1);
    tensor_t *advances =
        tensor_gt(tensor_diff(sorted.indices, 1, 1, TENSOR_NONE, TENSOR_NONE), tensor_scalar(0));
    tensor_t *ordered = tensor_where(tensor_eq(earlier, later), advances,
                                     (descending ? tensor_gt : tensor_lt)(earlier, later));
    return tensor_item_int(tensor_all(ordered)) == 1 &&
           tensor_equal(sorted.values, tensor_gather(t, 1, sorted.indices));
}

TEST long_lines_sort_and_select(void) {
    const int64_t lengths[] = {45, 70, 300, 5000};
    for (int i = 0; i < COUNT_OF(lengths) * 2; i++) {
        int64_t length = lengths[i / 2];
        bool descending = i % 2;
        tensor_dims shape = TENSOR_DIMS(2, length);
        tensor_t *inputs[] = {tensor_randn(shape, TENSOR_FLOAT32),
                              tensor_T(tensor_randn(TENSOR_DIMS(length, 2), TENSOR_FLOAT64)),
                              tensor_randn(shape, TENSOR_BFLOAT16),
                              tensor_randint(-3, 3, shape, TENSOR_INT8),
                              counting(shape, TENSOR_INT32),
                              tensor_bitwise_left_shift(tensor_randint(-1, 2, shape, TENSOR_INT64),
                                                        tensor_randint(0, 64, shape, TENSOR_INT64))};
        for (int j = 0; j < COUNT_OF(inputs); j++) {
            tensor_ranked sorted = tensor_sort(inputs[j], 1, descending);
            ASSERT(is_stable_sort(inputs[j], sorted, descending));
            ASSERT_MATCH(tensor_narrow(sorted.indices, 1, 0, 7),
                         tensor_topk(inputs[j], 7, 1, descending).indices, 0);
            ASSERT_MATCH(tensor_narrow(sorted.indices, 1, 0, 40),
                         tensor_topk(inputs[j], 40, 1, descending).indices, 0);
            if (descending) continue;
            ASSERT_MATCH(tensor_select(sorted.indices, 1, length / 5),
                         tensor_kthvalue(inputs[j], length / 5 + 1, 1, false).indices, 0);
            ASSERT_MATCH(tensor_select(sorted.indices, 1, (length - 1) / 2),
                         tensor_median_dim(inputs[j], 1, false).indices, 0);
        }
    }
    PASS();
}

/* Long enough to be split, and shared by threads. One outlier crowds all the others into a bucket. */
TEST one_long_line_sorts_and_selects(void) {
    const tensor_dims shape = TENSOR_DIMS(1, 70001);
    tensor_t *inputs[] = {tensor_randn(shape, TENSOR_FLOAT32), tensor_randn(shape, TENSOR_FLOAT64),
                          tensor_randint(0, 50000, shape, TENSOR_INT64),
                          tensor_randint(8000000, 8001000, shape, TENSOR_FLOAT32)};
    tensor_set_at_(inputs[2], TENSOR_DIMS(0, 5), 0x1p62);
    tensor_set_at_(inputs[3], TENSOR_DIMS(0, 5), -INFINITY);
    for (int i = 0; i < COUNT_OF(inputs) * 2; i++) {
        bool descending = i % 2;
        tensor_set_num_threads(1 + i % 3);
        tensor_ranked sorted = tensor_sort(inputs[i / 2], 1, descending);
        ASSERT(is_stable_sort(inputs[i / 2], sorted, descending));
        for (int64_t k = 1; k <= 40000; k *= 200) {
            tensor_ranked best = tensor_topk(inputs[i / 2], k, 1, descending);
            ASSERT_MATCH(tensor_narrow(sorted.indices, 1, 0, k), best.indices, 0);
            ASSERT_MATCH(tensor_narrow(sorted.values, 1, 0, k), best.values, 0);
        }
    }
    PASS();
}

TEST medians_and_modes(void) {
    tensor_t *t = floats("[[4, 1, 3, 2], [5, nan, 1, nan], [nan, nan, nan, nan]]");
    ASSERT_TENSOR("[2, nan, nan]", TENSOR_FLOAT32, tensor_median_dim(t, 1, false).values);
    ASSERT_TENSOR("[3, 1, 0]", TENSOR_INT64, tensor_median_dim(t, 1, false).indices);
    ASSERT_TENSOR("[[2], [1], [nan]]", TENSOR_FLOAT32, tensor_nanmedian_dim(t, 1, true).values);
    ASSERT_TENSOR("nan", TENSOR_FLOAT32, tensor_median(t));
    ASSERT_TENSOR("2", TENSOR_FLOAT32, tensor_nanmedian(t));
    ASSERT_TENSOR("nan", TENSOR_FLOAT32, tensor_median(floats("[]")));
    tensor_ranked mode = tensor_mode(int64s("[[7, 3, 7, 3, 9], [5, 4, 5, 5, 1], [5, 4, 3, 2, 6]]"), 1, false);
    ASSERT_TENSOR("[3, 5, 2]", TENSOR_INT64, mode.values);
    ASSERT_TENSOR("[3, 3, 3]", TENSOR_INT64, mode.indices);
    ASSERT_FAILS(tensor_topk(t, 5, 1, true).values, TENSOR_ERROR_INDEX,
                 "k is 5, but along dimension 1 of [3, 4]");
    ASSERT_FAILS(tensor_kthvalue(t, 0, 0, false).values, TENSOR_ERROR_INDEX, "from 1 to 3");
    PASS();
}

TEST unique_elements_and_slices(void) {
    tensor_unique_result all = tensor_unique(int64s("[[3, 1], [3, 2]]"), true, true);
    ASSERT_TENSOR("[1, 2, 3]", TENSOR_INT64, all.values);
    ASSERT_TENSOR("[[2, 0], [2, 1]]", TENSOR_INT64, all.inverse_indices);
    ASSERT_TENSOR("[1, 1, 2]", TENSOR_INT64, all.counts);
    tensor_unique_result runs = tensor_unique_consecutive(floats("[1, 1, nan, nan, 1]"), false, true);
    ASSERT_TENSOR("[1, nan, nan, 1]", TENSOR_FLOAT32, runs.values);
    ASSERT_TENSOR("[2, 1, 1, 1]", TENSOR_INT64, runs.counts);
    ASSERT_EQ(TENSOR_NONE, runs.inverse_indices);
    tensor_t *t = int64s("[[1, 0, 1, 1], [5, 9, 2, 2]]");
    tensor_unique_result columns = tensor_unique_dim(t, true, false, -1);
    ASSERT_TENSOR("[[0, 1, 1], [9, 2, 5]]", TENSOR_INT64, columns.values);
    ASSERT_TENSOR("[2, 0, 1, 1]", TENSOR_INT64, columns.inverse_indices);
    ASSERT_TENSOR("[1, 1, 2]", TENSOR_INT64, tensor_unique_consecutive_dim(t, false, true, 1).counts);
    ASSERT_SHAPE(tensor_unique(floats("[]"), true, true).counts, 0);
    PASS();
}

TEST searching(void) {
    tensor_t *sorted = floats("[1, 3, 3, 7]"), *values = floats("[[0, 3], [7, nan]]");
    ASSERT_TENSOR("[[0, 1], [3, 4]]", TENSOR_INT64, tensor_searchsorted(sorted, values, false));
    ASSERT_TENSOR("[[0, 3], [4, 4]]", TENSOR_INT64, tensor_bucketize(values, sorted, true));
    ASSERT_TENSOR("[[1], [0]]", TENSOR_INT64,
                  tensor_searchsorted(int64s("[[1, 5], [6, 7]]"), floats("[[1.5], [1.5]]"), false));
    ASSERT_TENSOR(
        "2", TENSOR_INT64,
        tensor_searchsorted(tensor_literal("[1, 99]", TENSOR_UINT8), tensor_scalar_int(300), false));
    tensor_searchsorted_options narrow = {true, int64s("[1, 2, 0]")};
    ASSERT_TENSOR("[2]", TENSOR_INT32,
                  tensor_searchsorted_with(floats("[9, 1, 4]"), floats("[5]"), false, &narrow));
    ASSERT_FAILS(tensor_searchsorted(values, sorted, false), TENSOR_ERROR_SHAPE, "[4] in [2, 2]");
    ASSERT_FAILS(tensor_bucketize(sorted, values, false), TENSOR_ERROR_SHAPE, "one dimension");
    ASSERT_TENSOR("[[0, 1], [1, 0]]", TENSOR_BOOL,
                  tensor_isin(values, floats("[nan, 7, nan, nan, 3]"), false));
    ASSERT_TENSOR("[1, 1, 1, 1]", TENSOR_BOOL, tensor_isin(sorted, floats("[]"), true));
    PASS();
}

TEST histograms(void) {
    ASSERT_TENSOR("[1, 0, 2, 0]", TENSOR_INT64, tensor_bincount(int64s("[2, 0, 2]"), TENSOR_NONE, 4));
    ASSERT_TENSOR("[2, 0, 4.5]", TENSOR_FLOAT32,
                  tensor_bincount(int64s("[2, 0, 2]"), floats("[0.5, 2, 4]"), 0));
    ASSERT_FAILS(tensor_bincount(int64s("[1, -2]"), TENSOR_NONE, 0), TENSOR_ERROR_ARGUMENT, "-2");
    ASSERT_TENSOR("[0, 2, 1, 1]", TENSOR_FLOAT32, tensor_histc(floats("[1, 2, 1, 3, 4, nan]"), 4, 0, 3));
    ASSERT_TENSOR("[0, 2, 0]", TENSOR_FLOAT32, tensor_histc(floats("[5, 5]"), 3, 0, 0));
    ASSERT_FAILS(tensor_histc(floats("[1, inf]"), 3, 0, 0), TENSOR_ERROR_ARGUMENT, "finite");
    PASS();
}

static tensor_t *sorted_and_best(tensor_t *const *x) {
    return tensor_mul(tensor_sort(x[0], 0, true).values, tensor_topk(x[0], 1, 1, false).values);
}

static tensor_t *middles(tensor_t *const *x) {
    tensor_t *picked =
        tensor_mul(tensor_kthvalue(x[0], 2, 1, false).values, tensor_mode(x[0], 1, false).values);
    return tensor_add(picked, tensor_median(x[0]));
}

TEST derivatives(void) {
    ASSERT_GRADIENTS(sorted_and_best, random_variable(TENSOR_DIMS(3, 4)));
    ASSERT_GRADIENTS(middles, random_variable(TENSOR_DIMS(3, 4)));
    PASS();
}

static tensor_t *order_of_rows(tensor_t *const *x) {
    return tensor_argsort(x[0], 1, false);
}

TEST threads_change_no_index(void) {
    ASSERT_THREADS_AGREE(order_of_rows, tensor_randint(0, 50, TENSOR_DIMS(40, 700), TENSOR_FLOAT32));
    PASS();
}

SUITE(order) {
    isolate_tests();
    RUN_TEST(sorting_is_stable_both_ways);
    RUN_TEST(long_lines_sort_and_select);
    RUN_TEST(one_long_line_sorts_and_selects);
    RUN_TEST(medians_and_modes);
    RUN_TEST(unique_elements_and_slices);
    RUN_TEST(searching);
    RUN_TEST(histograms);
    RUN_TEST(derivatives);
    RUN_TEST(threads_change_no_index);
}

TEST_PROGRAM(order)
