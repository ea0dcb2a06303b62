/* Reductions, scans and softmax. */
#include "lines.h"

/* Sums of eighths are exact in any order, so what is left is a division, a root or the sign of a zero. */
constexpr double last_step = 2;
/* Sums of inexact terms are taken in another order than on the CPU. */
constexpr double reordered = 32;

static void compare_sums(tensor_t *t, int dim) {
    compare("sum", OF(tensor_sum_dim(x[0], TENSOR_DIMS(dim), false)), {t}, last_step);
    compare("var", OF(tensor_var_dim(x[0], TENSOR_DIMS(dim), 1, false)), {t}, reordered);
}

static void compare_other_sums(tensor_t *t, int dim) {
    compare("mean", OF(tensor_mean_dim(x[0], TENSOR_DIMS(dim), true)), {t}, last_step);
    compare("norm", OF(tensor_norm_dim(x[0], 2, TENSOR_DIMS(dim), false)), {t}, last_step);
    compare("any", OF({tensor_any_dim(x[0], TENSOR_DIMS(dim), false), tensor_all(x[0])}), {t});
    compare("count_nonzero", OF(tensor_count_nonzero(x[0])), {t});
    compare("logsumexp", OF(tensor_logsumexp(x[0], TENSOR_DIMS(dim), false)), {t}, reordered);
    if (tensor_dim(t) == 3)
        compare("sum of two axes", OF(tensor_sum_dim(x[0], TENSOR_DIMS(0, 2), false)), {t}, last_step);
}

static void compare_products(tensor_t *t, int dim) {
    compare("prod", OF(tensor_prod_dim(x[0], TENSOR_DIMS(dim), false)), {t});
    compare("cumprod", OF(tensor_cumprod(x[0], dim)), {t});
}

static void compare_extremes(tensor_t *t, int dim) {
    compare("max", OF(tensor_max_dim(x[0], dim, false)), {t}, last_step);
    compare("min", OF(tensor_min_dim(x[0], dim, true)), {t}, last_step);
    compare("amax", OF(tensor_amax(x[0], TENSOR_DIMS(dim), false)), {t}, last_step);
}

static void compare_running_sums(tensor_t *t, int dim) {
    compare("cumsum", OF(tensor_cumsum(x[0], dim)), {t}, last_step);
    compare("logcumsumexp", OF(tensor_logcumsumexp(x[0], dim)), {t}, reordered);
}

static void compare_running_extremes(tensor_t *t, int dim) {
    compare("cummax", OF(tensor_cummax(x[0], dim)), {t});
    compare("cummin", OF(tensor_cummin(x[0], dim)), {t});
}

static void compare_softmax(tensor_t *t, int dim) {
    /* Scaled, since a long line's probabilities would all be within the tolerance of 0. */
    double length = tensor_dim(t) ? (double)tensor_size(t, dim) : 1;
    compare_with_gradients("softmax", OF(tensor_mul(tensor_softmax(x[0], dim), tensor_scalar(length))), {t},
                           reordered);
    compare_with_gradients("log_softmax", OF(tensor_log_softmax(x[0], dim)), {t}, reordered);
}

TEST sums_in_every_layout_and_size() {
    for_each_layout(values::eighths, compare_sums);
    for_each_layout(values::eighths, compare_other_sums);
    for (tensor_dtype dtype : {TENSOR_INT8, TENSOR_FLOAT16, TENSOR_FLOAT32, TENSOR_FLOAT64})
        for_each_size(dtype, values::eighths, compare_sums);
    for (tensor_dtype dtype : all_dtypes) {
        compare("sum of nothing", OF(tensor_sum_dim(x[0], TENSOR_DIMS(0), false)),
                {sample(dtype, TENSOR_DIMS(0, 3))});
        compare("misaligned sum", OF(tensor_sum(x[0])),
                {sample(dtype, TENSOR_DIMS(5003), layout::misaligned)}, last_step);
    }
    compare("sum of many", OF(tensor_sum(x[0])), {sample(TENSOR_FLOAT32, TENSOR_DIMS(600001))}, last_step);
    return verdict();
}

TEST long_sums_stay_accurate() {
    const int64_t count = 1 << 19;
    for (int64_t columns : {1, 2}) {
        tensor_t *tenths = tensor_full(TENSOR_DIMS(count, columns), 0.1, TENSOR_FLOAT32 | TENSOR_CUDA);
        tensor_t *exact = tensor_full(TENSOR_DIMS(columns), (double)count * 0.1F, TENSOR_FLOAT32);
        ASSERT_MATCH(exact, tensor_cpu(tensor_sum_dim(tenths, TENSOR_DIMS(0), false)), 1e-5);
    }
    PASS();
}

TEST products_in_every_layout_and_size() {
    for_each_layout(values::units, compare_products);
    for_each_size(TENSOR_FLOAT32, values::units, compare_products);
    return verdict();
}

TEST extremes_take_the_first_of_equals_and_nan() {
    for_each_layout(values::special, compare_extremes);
    for_each_size(TENSOR_FLOAT32, values::special, compare_extremes);
    for_each_size(TENSOR_BFLOAT16, values::precise, compare_extremes);
    for_each_size(TENSOR_INT64, values::eighths, compare_extremes);
    compare_extremes(tensor_full(TENSOR_DIMS(2, 700), -HUGE_VAL, TENSOR_FLOAT32), 1);
    compare_extremes(tensor_full_int(TENSOR_DIMS(2, 700), INT64_MAX, TENSOR_INT64), 1);
    compare_extremes(counting(TENSOR_DIMS(70001), TENSOR_FLOAT64), 0);
    compare_extremes(sample(TENSOR_FLOAT32, TENSOR_DIMS(600, 300), layout::contiguous, values::precise), 1);
    return verdict();
}

TEST scans_in_every_layout_and_size() {
    for_each_layout(values::eighths, compare_running_sums);
    for_each_layout(values::special, compare_running_extremes);
    for_each_size(TENSOR_FLOAT32, values::eighths, compare_running_sums);
    for_each_size(TENSOR_INT32, values::eighths, compare_running_extremes);
    compare_running_sums(sample(TENSOR_INT32, TENSOR_DIMS(70001)), 0);
    compare_running_sums(floats("[[-inf, -inf, 1, inf, inf], [1, nan, 2, 3, 4]]"), 1);
    compare("cumsum_", OF(tensor_cumsum_(x[0], 0)),
            {sample(TENSOR_INT64, TENSOR_DIMS(9001), layout::gapped)});
    return verdict();
}

TEST softmax_in_every_layout_and_size() {
    for_each_layout(values::eighths, compare_softmax);
    for_each_size(TENSOR_FLOAT32, values::precise, compare_softmax);
    /* It rises, so that each part of the line has a greatest element of its own. */
    compare_softmax(tensor_add(sample(TENSOR_FLOAT32, TENSOR_DIMS(140004)),
                               tensor_linspace(-1, 1, 140004, TENSOR_FLOAT32)),
                    0);
    /* Here a line has more parts than threads, so that one thread joins several. */
    compare("log_softmax", OF(tensor_log_softmax(x[0], 0)),
            {tensor_mul(tensor_unsqueeze(tensor_linspace(0, 1, 20000, TENSOR_FLOAT32), 1),
                        sample(TENSOR_FLOAT32, TENSOR_DIMS(32)))},
            reordered);
    for (tensor_dtype dtype : floating_dtypes) {
        tensor_t *masked = tensor_literal(
            "[[-inf, 0, -inf], [-inf, -inf, -inf], [inf, 1, 2], [1, nan, 2], [900, -900, 899]]", dtype);
        tensor_t *long_masked = tensor_pad(masked, TENSOR_DIMS(2500, 2500), TENSOR_PAD_CONSTANT, -HUGE_VAL);
        for (tensor_t *t : {masked, long_masked})
            compare("masked", OF({tensor_softmax(x[0], 1), tensor_log_softmax(x[0], 1)}), {t}, reordered);
    }
    return verdict();
}

TEST reductions_have_the_same_gradients() {
    for (tensor_dtype dtype : floating_dtypes) {
        tensors t = {sample(dtype, TENSOR_DIMS(5, 6), layout::transposed)};
        compare_with_gradients("mean", OF(tensor_mean(x[0])), t, reordered);
        compare_with_gradients("prod", OF(tensor_prod_dim(x[0], TENSOR_DIMS(1), false)), t, reordered);
        compare_with_gradients("max", OF({tensor_max(x[0]), tensor_max_dim(x[0], 0, false).values}), t,
                               reordered);
        compare_with_gradients("std", OF(tensor_std(x[0])), t, reordered);
        compare_with_gradients("norm", OF(tensor_norm(x[0], 3)), t, reordered);
        compare_with_gradients("cumprod", OF(tensor_cumprod(x[0], 1)), t, reordered);
        compare_with_gradients("cummax", OF(tensor_cummax(x[0], 1)), t, reordered);
        compare_with_gradients("logcumsumexp", OF(tensor_logcumsumexp(x[0], 0)), t, reordered);
    }
    return verdict();
}

void test_reductions() {
    RUN_TEST(sums_in_every_layout_and_size);
    RUN_TEST(long_sums_stay_accurate);
    RUN_TEST(products_in_every_layout_and_size);
    RUN_TEST(extremes_take_the_first_of_equals_and_nan);
    RUN_TEST(scans_in_every_layout_and_size);
    RUN_TEST(softmax_in_every_layout_and_size);
    RUN_TEST(reductions_have_the_same_gradients);
}
