/* Sums, extremes, variances and norms: their values, dtypes, errors and gradients. */
#include "support.h"

static tensor_t *matrix(void) {
    return floats("[[1, -2, 3], [4, 5, -6]]");
}

TEST sums_over_any_axes(void) {
    tensor_t *cube = counting(TENSOR_DIMS(2, 3, 2), TENSOR_FLOAT32);
    ASSERT_TENSOR("66", TENSOR_FLOAT32, tensor_sum(cube));
    ASSERT_TENSOR("[14, 22, 30]", TENSOR_FLOAT32, tensor_sum_dim(cube, TENSOR_DIMS(-1, 0), false));
    ASSERT_TENSOR("[[[6, 9]], [[24, 27]]]", TENSOR_FLOAT32, tensor_sum_dim(cube, TENSOR_DIMS(1), true));
    ASSERT_TENSOR("[[[66]]]", TENSOR_FLOAT32, tensor_sum_dim(cube, TENSOR_NO_DIMS, true));
    ASSERT_TENSOR("[2.5, 8.5]", TENSOR_FLOAT32, tensor_mean_dim(cube, TENSOR_DIMS(1, 2), false));
    ASSERT_TENSOR("7", TENSOR_FLOAT32, tensor_sum_dim(floats("7"), TENSOR_DIMS(-1), true));
    ASSERT_TENSOR("[[14], [22], [30]]", TENSOR_FLOAT32, tensor_sum_to_size(cube, TENSOR_DIMS(3, 1)));
    ASSERT_TENSOR("[30, 36]", TENSOR_FLOAT32, tensor_sum_to_size(cube, TENSOR_DIMS(2)));
    ASSERT_TENSOR("6", TENSOR_FLOAT32, tensor_trace(matrix()));
    ASSERT_TENSOR("[-6, -120]", TENSOR_FLOAT32, tensor_prod_dim(matrix(), TENSOR_DIMS(1), false));
    PASS();
}

TEST every_dtype_reduces(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_dtype dtype = all_dtypes[i];
        tensor_t *t = tensor_literal("[[1, 0, 1], [1, 1, 1]]", dtype);
        tensor_dtype total = tensor_is_floating_point(t) ? dtype : TENSOR_INT64;
        tensor_dtype truth = dtype == TENSOR_UINT8 ? TENSOR_UINT8 : TENSOR_BOOL;
        ASSERT_TENSOR("[2, 1, 2]", total, tensor_sum_dim(t, TENSOR_DIMS(0), false));
        ASSERT_TENSOR("[0, 1]", total, tensor_prod_dim(t, TENSOR_DIMS(1), false));
        ASSERT_TENSOR("[0, 1]", dtype, tensor_amin(t, TENSOR_DIMS(1), false));
        ASSERT_TENSOR("[0, 1, 0]", TENSOR_INT64, tensor_argmax_dim(t, 0, false));
        ASSERT_TENSOR("[0, 1]", truth, tensor_all_dim(t, TENSOR_DIMS(1), false));
        ASSERT_TENSOR("1", truth, tensor_any(t));
        ASSERT_TENSOR("5", TENSOR_INT64, tensor_count_nonzero(t));
    }
    PASS();
}

TEST totals_neither_stall_nor_wrap(void) {
    ASSERT_TENSOR("[2500, 2500]", TENSOR_FLOAT16,
                  tensor_sum_dim(tensor_ones(TENSOR_DIMS(2500, 2), TENSOR_FLOAT16), TENSOR_DIMS(0), false));
    ASSERT_TENSOR("510", TENSOR_INT64, tensor_sum(tensor_literal("[250, 251, 9]", TENSOR_UINT8)));
    ASSERT_TENSOR("2550000", TENSOR_INT64, tensor_sum(tensor_full(TENSOR_DIMS(10000), 255, TENSOR_UINT8)));
    tensor_t *negative = tensor_neg(counting(TENSOR_DIMS(512), TENSOR_INT32));
    ASSERT_TENSOR("-130816", TENSOR_INT64, tensor_sum(negative));
    ASSERT_TENSOR("-511", TENSOR_INT32, tensor_min(negative));
    ASSERT_TENSOR("60000", TENSOR_FLOAT16, tensor_mean(tensor_full(TENSOR_DIMS(8), 60000, TENSOR_FLOAT16)));
    ASSERT_TENSOR("9007199254740993", TENSOR_INT64,
                  tensor_max(int64s("[9007199254740992, 9007199254740993]")));
    ASSERT_TENSOR("1", TENSOR_INT64, tensor_argmax(tensor_literal("[2147483646, 2147483647]", TENSOR_INT32)));
    PASS();
}

TEST the_result_dtype_casts_first(void) {
    tensor_reduce_options to_int = {TENSOR_INT32}, to_double = {TENSOR_FLOAT64};
    ASSERT_TENSOR("2", TENSOR_INT32,
                  tensor_sum_dim_with(floats("[1.9, 1.9]"), TENSOR_NO_DIMS, false, &to_int));
    ASSERT_TENSOR("1.5", TENSOR_FLOAT64,
                  tensor_mean_dim_with(int64s("[1, 2]"), TENSOR_NO_DIMS, false, &to_double));
    tensor_t *out = tensor_empty(TENSOR_DIMS(0), TENSOR_FLOAT64);
    ASSERT_EQ(out, tensor_sum_dim_out(out, floats("[[16777216, 1]]"), TENSOR_DIMS(1), false));
    ASSERT_TENSOR("[16777217]", TENSOR_FLOAT64, out);
    PASS();
}

TEST empty_axes(void) {
    tensor_t *empty = tensor_zeros(TENSOR_DIMS(3, 0), TENSOR_FLOAT32);
    ASSERT_TENSOR("[0, 0, 0]", TENSOR_FLOAT32, tensor_sum_dim(empty, TENSOR_DIMS(1), false));
    ASSERT_TENSOR("[nan, nan, nan]", TENSOR_FLOAT32, tensor_mean_dim(empty, TENSOR_DIMS(1), false));
    ASSERT_TENSOR("[-inf, -inf, -inf]", TENSOR_FLOAT32, tensor_logsumexp(empty, TENSOR_DIMS(1), false));
    ASSERT_TENSOR("1", TENSOR_FLOAT32, tensor_prod(empty));
    ASSERT_TENSOR("nan", TENSOR_FLOAT32, tensor_var(empty));
    ASSERT_TENSOR("1", TENSOR_BOOL, tensor_all(empty));
    ASSERT_TENSOR("0", TENSOR_BOOL, tensor_any(empty));
    ASSERT_SHAPE(tensor_argmax_dim(empty, 0, false), 0);
    ASSERT_FAILS(tensor_max(empty), TENSOR_ERROR_SHAPE, "tensor_max: cannot choose an element");
    ASSERT_FAILS(tensor_min_dim(empty, 1, false).indices, TENSOR_ERROR_SHAPE, "[3, 0]");
    PASS();
}

TEST nan_wins_and_ties_go_to_the_first(void) {
    tensor_t *t = floats("[-4, 8, nan, 9, nan]");
    ASSERT_TENSOR("nan", TENSOR_FLOAT32, tensor_max(t));
    ASSERT_TENSOR("2", TENSOR_INT64, tensor_argmax(t));
    ASSERT_TENSOR("2", TENSOR_INT64, tensor_argmin(t));
    ASSERT_TENSOR("13", TENSOR_FLOAT32, tensor_nansum(t));
    ASSERT_CLOSE("4.3333333", TENSOR_FLOAT32, tensor_nanmean(t), 1e-6);
    ASSERT_TENSOR("0", TENSOR_INT64, tensor_argmax(floats("[-inf, -inf]")));
    ASSERT_TENSOR("1", TENSOR_INT64, tensor_argmax(tensor_T(floats("[[0, 5], [5, 0]]"))));
    tensor_aminmax_result bounds = tensor_aminmax_dim(matrix(), 0, false);
    ASSERT_TENSOR("[1, -2, -6]", TENSOR_FLOAT32, bounds.min);
    ASSERT_TENSOR("[4, 5, 3]", TENSOR_FLOAT32, bounds.max);
    PASS();
}

TEST variance_survives_an_offset(void) {
    ASSERT_TENSOR("2.5", TENSOR_FLOAT32, tensor_var(floats("[1000001, 1000002, 1000003, 1000004, 1000005]")));
    ASSERT_TENSOR("0", TENSOR_FLOAT64, tensor_std(doubles("[0.1, 0.1, 0.1]")));
    ASSERT_CLOSE("1e30", TENSOR_FLOAT32, tensor_std(floats("[-1e30, 0, 1e30]")), 1e-6);
    ASSERT_TENSOR("nan", TENSOR_FLOAT32, tensor_var(floats("[3]")));
    tensor_std_mean_result both = tensor_std_mean_dim(matrix(), TENSOR_DIMS(0), 0, true);
    ASSERT_TENSOR("[[1.5, 3.5, 4.5]]", TENSOR_FLOAT32, both.std);
    ASSERT_TENSOR("[[2.5, 1.5, -1.5]]", TENSOR_FLOAT32, both.mean);
    ASSERT_TENSOR("2", TENSOR_FLOAT32, tensor_var_mean(floats("[1, 3]")).var);
    PASS();
}

TEST norms(void) {
    tensor_t *t = doubles("[3, 0, -4]");
    ASSERT_TENSOR("5", TENSOR_FLOAT64, tensor_norm(t, 2));
    ASSERT_TENSOR("7", TENSOR_FLOAT64, tensor_norm(t, 1));
    ASSERT_TENSOR("2", TENSOR_FLOAT64, tensor_norm(t, 0));
    ASSERT_TENSOR("4", TENSOR_FLOAT64, tensor_norm(t, INFINITY));
    ASSERT_TENSOR("0", TENSOR_FLOAT64, tensor_linalg_vector_norm(t, -INFINITY, TENSOR_NO_DIMS, false));
    ASSERT_IN_RANGE(cbrt(91), tensor_item(tensor_norm(t, 3)), 1e-14);
    ASSERT_TENSOR("5", TENSOR_FLOAT64, tensor_dist(doubles("[4, 1, -3]"), doubles("1"), 2));
    ASSERT_TENSOR("[[0.6, -0.8], [0, 0]]", TENSOR_FLOAT64,
                  tensor_normalize(doubles("[[3, -4], [0, 0]]"), 2, TENSOR_DIMS(1), 1e-12));
    ASSERT_TENSOR("500", TENSOR_FLOAT16, tensor_norm(tensor_literal("[300, 400]", TENSOR_FLOAT16), 2));
    ASSERT_CLOSE("[1000.6931472, -inf, inf]", TENSOR_FLOAT32,
                 tensor_logsumexp(floats("[[1000, 1000], [-inf, -inf], [inf, 0]]"), TENSOR_DIMS(1), false),
                 1e-7);
    PASS();
}

TEST mistakes_are_named(void) {
    ASSERT_FAILS(tensor_mean(int64s("[1]")), TENSOR_ERROR_DTYPE, "int64");
    ASSERT_FAILS(tensor_std(int64s("[1]")), TENSOR_ERROR_DTYPE, "tensor_std");
    ASSERT_FAILS(tensor_sum_dim(matrix(), TENSOR_DIMS(2), false), TENSOR_ERROR_INDEX, "tensor_sum_dim");
    ASSERT_FAILS(tensor_trace(floats("[1]")), TENSOR_ERROR_SHAPE, "needs a matrix");
    ASSERT_FAILS(tensor_sum_to_size(matrix(), TENSOR_DIMS(2)), TENSOR_ERROR_SHAPE, "[2, 3]");
    tensor_ranked out = {floats("[7, 7]"), floats("[7, 7]")};
    ASSERT_FAILS(tensor_max_dim_out(out, matrix(), 1, false).values, TENSOR_ERROR_DTYPE, "int64 [2]");
    ASSERT_TENSOR("[7, 7]", TENSOR_FLOAT32, out.values);
    PASS();
}

/* ---- Gradients ---- */

static tensor_t *totals(tensor_t *const *x) {
    return tensor_mul(tensor_sum_dim(x[0], TENSOR_DIMS(0, 2), false),
                      tensor_mean_dim(x[0], TENSOR_DIMS(2, 0), false));
}

static tensor_t *nan_totals(tensor_t *const *x) {
    tensor_t *holed = tensor_add(x[0], doubles("[0, nan, 0]"));
    return tensor_mul(tensor_nansum(holed), tensor_nanmean_dim(holed, TENSOR_DIMS(1), true));
}

static tensor_t *products(tensor_t *const *x) {
    return tensor_add(tensor_prod_dim(x[0], TENSOR_DIMS(0, 2), false), tensor_prod(x[0]));
}

static tensor_t *extremes(tensor_t *const *x) {
    return tensor_mul(tensor_amax(x[0], TENSOR_DIMS(1), false), tensor_min_dim(x[0], 1, false).values);
}

static tensor_t *spreads(tensor_t *const *x) {
    return tensor_add(tensor_var_dim(x[0], TENSOR_DIMS(1), 1, false),
                      tensor_std_dim(x[0], TENSOR_DIMS(1), 0, false));
}

static tensor_t *log_sums(tensor_t *const *x) {
    return tensor_logsumexp(x[0], TENSOR_DIMS(0, 2), false);
}

static tensor_t *norm_of_order(tensor_t *const *x) {
    return tensor_norm_dim(x[0], tensor_item(x[1]), TENSOR_DIMS(1), false);
}

TEST derivatives(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(2, 3, 2));
    ASSERT_GRADIENTS(totals, x);
    ASSERT_GRADIENTS(nan_totals, random_variable(TENSOR_DIMS(2, 3)));
    ASSERT_GRADIENTS(products, x);
    ASSERT_GRADIENTS(products, variable("[[[0, 2], [3, 0], [1, 2]], [[4, 5], [0, 2], [3, 4]]]"));
    ASSERT_GRADIENTS(extremes, x);
    ASSERT_GRADIENTS(spreads, x);
    ASSERT_GRADIENTS(log_sums, x);
    const double orders[] = {2, 1, 3, 1.5, 0.5, -2, INFINITY};
    for (int i = 0; i < COUNT_OF(orders); i++)
        ASSERT_GRADIENTS(norm_of_order, variable("[[1, -2, 0.5], [-3, 0.7, 2]]"), tensor_scalar(orders[i]));
    PASS();
}

TEST gradients_at_kinks(void) {
    tensor_t *tied = variable("[3, 1, 3]"), *zeros = variable("[0, 0]");
    ASSERT(tensor_backward(tensor_max(tied)));
    ASSERT_TENSOR("[0.5, 0, 0.5]", TENSOR_FLOAT64, tensor_grad(tied));
    ASSERT(tensor_backward(tensor_max_dim(tied, 0, false).values));
    ASSERT_TENSOR("[1.5, 0, 0.5]", TENSOR_FLOAT64, tensor_grad(tied));
    ASSERT(tensor_backward(tensor_add(tensor_norm(zeros, 2), tensor_std(zeros))));
    ASSERT_TENSOR("[0, 0]", TENSOR_FLOAT64, tensor_grad(zeros));
    PASS();
}

/* Reaches every kernel, the temporaries of long and scattered axes, and the ops that are compositions. */
static bool runs_the_family(tensor_t *x) {
    tensor_t *few = tensor_slice(x, 1, 0, 4, 1);
    tensor_t *parts[] = {tensor_sum(tensor_slice(x, 1, 0, -1, 2)),
                         tensor_std(x),
                         tensor_max_dim(x, 1, true).values,
                         tensor_norm(few, 3),
                         tensor_prod(few),
                         tensor_median(few),
                         tensor_mode(few, 0, false).values,
                         tensor_logsumexp(few, TENSOR_NO_DIMS, false),
                         tensor_softmax(tensor_half(few), 1),
                         tensor_cumprod(few, 1),
                         tensor_logcumsumexp(few, 1),
                         tensor_unique_dim(few, true, true, 0).counts,
                         tensor_histc(few, 3, 0, 0),
                         tensor_isin(few, few, false)};
    tensor_t *total = tensor_scalar(0);
    for (int i = 0; i < COUNT_OF(parts); i++)
        total = tensor_add(total, tensor_sum(parts[i]));
    return tensor_backward(total);
}

TEST running_out_of_memory_is_an_error(void) {
    tensor_t *values = tensor_randint(0, 3, TENSOR_DIMS(2, 1100), TENSOR_FLOAT64);
    bool finished = false;
    for (long allowed = 0; !finished; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *x = tensor_requires_grad_(tensor_detach(values), true);
        fail_allocation(allowed);
        finished = runs_the_family(x);
        fail_allocation(-1);
        ASSERT(finished || error_matches(TENSOR_ERROR_MEMORY, "memory"));
        tensor_scope_end(scope);
    }
    PASS();
}

TEST more_ties_than_a_half_can_count_share_the_gradient(void) {
    tensor_t *x = tensor_zeros(TENSOR_DIMS(131072), TENSOR_FLOAT16 | TENSOR_REQUIRES_GRAD);
    ASSERT(tensor_backward(tensor_mul(tensor_max(x), tensor_scalar(1024))));
    ASSERT_TENSOR("[0.0078125, 0.0078125]", TENSOR_FLOAT16, tensor_index(tensor_grad(x), "::70000"));
    PASS();
}

SUITE(reductions) {
    isolate_tests();
    RUN_TEST(sums_over_any_axes);
    RUN_TEST(every_dtype_reduces);
    RUN_TEST(totals_neither_stall_nor_wrap);
    RUN_TEST(the_result_dtype_casts_first);
    RUN_TEST(empty_axes);
    RUN_TEST(nan_wins_and_ties_go_to_the_first);
    RUN_TEST(variance_survives_an_offset);
    RUN_TEST(norms);
    RUN_TEST(mistakes_are_named);
    RUN_TEST(derivatives);
    RUN_TEST(gradients_at_kinks);
    RUN_TEST(running_out_of_memory_is_an_error);
    RUN_TEST(more_ties_than_a_half_can_count_share_the_gradient);
}

TEST_PROGRAM(reductions)
