/* The kernels that work along an axis, against plain loops: every way that lines can lie in memory, and
 * lengths on both sides of each vector, tile and segment. */
#include "support.h"

typedef struct {
    int64_t count, length;
} extent;

static const extent extents[] = {{1, 1},   {5, 3},     {17, 16},  {1100, 9}, {33, 67},
                                 {3, 513}, {20, 1030}, {2, 2049}, {3, 9001}, {1, 70001}};
static const tensor_dtype dtypes[] = {TENSOR_FLOAT32, TENSOR_FLOAT64, TENSOR_FLOAT16, TENSOR_INT64,
                                      TENSOR_INT32,   TENSOR_UINT8,   TENSOR_INT8};

/* Small whole numbers, whose sums are exact and whose extremes are tied, as [count, length]. */
static tensor_t *lines_in_layout(extent size, tensor_dtype dtype, int layout) {
    if (layout == 0) return tensor_randint(0, 90, TENSOR_DIMS(size.count, size.length), dtype);
    if (layout == 1) return tensor_T(tensor_randint(0, 90, TENSOR_DIMS(size.length, size.count), dtype));
    return tensor_select(tensor_randint(0, 90, TENSOR_DIMS(size.count, size.length, 2), dtype), 2, 1);
}

static double *elements(const tensor_t *t) {
    return tensor_data_ptr(tensor_contiguous(tensor_double(t)));
}

typedef bool lines_check(const tensor_t *t, extent size);

static bool holds_in_every_layout(lines_check *check, bool floats_only) {
    for (int i = 0; i < COUNT_OF(extents) * COUNT_OF(dtypes) * 3; i++) {
        tensor_scope scope = tensor_scope_begin();
        extent size = extents[i / 3 / COUNT_OF(dtypes)];
        tensor_t *t = lines_in_layout(size, dtypes[i / 3 % COUNT_OF(dtypes)], i % 3);
        bool holds = (floats_only && !tensor_is_floating_point(t)) || check(t, size);
        if (!holds)
            printf("%s [%d, %d], layout %d\n", tensor_dtype_name(tensor_dtype_of(t)), (int)size.count,
                   (int)size.length, i % 3);
        tensor_scope_end(scope);
        if (!holds) return false;
    }
    return true;
}

/* `expected` is float64. */
static bool matches_rounded(const tensor_t *expected, const tensor_t *got, double tolerance) {
    return tensors_match(tensor_type_as(expected, got), got, tolerance);
}

static double rounding_of(const tensor_t *t) {
    return tensor_dtype_of(t) == TENSOR_FLOAT16 ? 2e-3 : tensor_dtype_of(t) == TENSOR_FLOAT32 ? 2e-6 : 1e-11;
}

static bool sums_are_right(const tensor_t *t, extent size) {
    tensor_t *running = tensor_empty(tensor_shape(t), TENSOR_FLOAT64);
    const double *x = elements(t);
    double *sums = tensor_data_ptr(running);
    for (int64_t i = 0; i < size.count * size.length; i++)
        sums[i] = x[i] + (i % size.length ? sums[i - 1] : 0);
    return matches_rounded(running, tensor_cumsum(t, 1), 0) &&
           matches_rounded(tensor_select(running, 1, -1), tensor_sum_dim(t, TENSOR_DIMS(1), false), 0) &&
           (!tensor_is_floating_point(t) ||
            matches_rounded(tensor_div(tensor_select(running, 1, -1), tensor_scalar((double)size.length)),
                            tensor_mean_dim(t, TENSOR_DIMS(1), false), rounding_of(t)));
}

/* Ones, and a few powers of 2, so that the product is exact. */
static bool products_are_right(const tensor_t *t, extent size) {
    tensor_t *expected = tensor_ones(TENSOR_DIMS(size.count), TENSOR_FLOAT64);
    tensor_t *factors = tensor_fill_((tensor_t *)t, 1);
    double *products = tensor_data_ptr(expected);
    for (int64_t line = 0; line < size.count; line++) {
        for (int64_t i = size.length - 1; i >= line % 5; i = i / 3 - 1) {
            double factor = tensor_is_floating_point(t) && i % 3 == 0 ? 0.5 : 2;
            tensor_set_at_(factors, TENSOR_DIMS(line, i), factor);
            products[line] *= factor;
        }
    }
    return matches_rounded(expected, tensor_prod_dim(factors, TENSOR_DIMS(1), false), 0);
}

static bool extremes_are_right(const tensor_t *t, extent size) {
    const double *x = elements(t);
    for (int sign = -1; sign <= 1; sign += 2) {
        tensor_ranked got = (sign > 0 ? tensor_max_dim : tensor_min_dim)(t, 1, false);
        const double *values = elements(got.values), *indices = elements(got.indices);
        for (int64_t line = 0; line < size.count; line++) {
            const double *row = x + line * size.length;
            int64_t best = 0;
            for (int64_t i = 0; i < size.length && !isnan(row[best]); i++)
                if (isnan(row[i]) || sign * row[i] > sign * row[best]) best = i;
            if (indices[line] != (double)best || (values[line] != row[best] && !isnan(row[best])))
                return false;
        }
        if (!tensors_match(got.values, (sign > 0 ? tensor_amax : tensor_amin)(t, TENSOR_DIMS(1), false), 0))
            return false;
    }
    return true;
}

static bool late_extremes_are_right(const tensor_t *t, extent size) {
    tensor_t *planted = (tensor_t *)t;
    bool has_nan = tensor_is_floating_point(t);
    tensor_set_at_(planted, TENSOR_DIMS(0, -1), 99);
    tensor_set_at_(planted, TENSOR_DIMS(-1, size.length * 2 / 3), has_nan ? NAN : 100);
    tensor_set_at_(planted, TENSOR_DIMS(-1, -1), has_nan ? NAN : 100);
    return extremes_are_right(t, size);
}

static bool variances_are_right(const tensor_t *t, extent size) {
    tensor_t *expected = tensor_zeros(TENSOR_DIMS(size.count), TENSOR_FLOAT64);
    const double *x = elements(t);
    double *variances = tensor_data_ptr(expected), n = (double)size.length;
    for (int64_t line = 0; line < size.count; line++) {
        double sum = 0, squares = 0;
        for (int64_t i = line * size.length; i < (line + 1) * size.length; i++) {
            sum += x[i];
            squares += x[i] * x[i];
        }
        variances[line] = (n * squares - sum * sum) / (n * n);
    }
    return matches_rounded(expected, tensor_var_dim(t, TENSOR_DIMS(1), 0, false), rounding_of(t));
}

static bool softmax_is_right(const tensor_t *t, extent size) {
    tensor_t *expected = tensor_empty(tensor_shape(t), TENSOR_FLOAT64);
    const double *x = elements(t);
    double *logs = tensor_data_ptr(expected);
    for (int64_t start = 0; start < size.count * size.length; start += size.length) {
        double sum = 0;
        for (int64_t i = start; i < start + size.length; i++)
            sum += exp(x[i]);
        for (int64_t i = start; i < start + size.length; i++)
            logs[i] = x[i] - log(sum);
    }
    /* Along axis 0 of the transpose, the result interleaves too. */
    return matches_rounded(expected, tensor_log_softmax(t, 1), rounding_of(t)) &&
           matches_rounded(tensor_exp(expected), tensor_T(tensor_softmax(tensor_T(t), 0)), rounding_of(t));
}

static bool softmax_gradient_is_right(const tensor_t *t, extent size) {
    (void)size;
    tensor_t *x = tensor_requires_grad_(tensor_div(tensor_T(t), tensor_scalar(32)), true), *fused = NULL;
    tensor_t *y = tensor_softmax(x, 0), *grad = tensor_rand_like(x, TENSOR_DEFAULT);
    if (!tensor_autograd_grad(TENSOR_LIST(y), TENSOR_LIST(x), TENSOR_LIST(grad), NULL, &fused)) return false;
    tensor_t *weighted = tensor_mul(tensor_double(y), grad);
    return matches_rounded(
        tensor_sub(weighted, tensor_mul(y, tensor_sum_dim(weighted, TENSOR_DIMS(0), true))), fused,
        rounding_of(t));
}

TEST sums_and_running_sums(void) {
    ASSERT(holds_in_every_layout(sums_are_right, false));
    PASS();
}

TEST sums_of_bfloat16(void) {
    tensor_t *t = tensor_randint(0, 90, TENSOR_DIMS(21, 83), TENSOR_BFLOAT16);
    for (int dim = 0; dim < 2; dim++)
        ASSERT_MATCH(tensor_bfloat16(tensor_sum_dim(tensor_long(t), TENSOR_DIMS(dim), false)),
                     tensor_sum_dim(t, TENSOR_DIMS(dim), false), 0);
    PASS();
}

TEST a_result_too_large_for_the_cache(void) {
    const int64_t width = (1 << 22) + 3;
    tensor_t *rows = tensor_as_strided(tensor_arange(0, (double)width + 2, 1, TENSOR_FLOAT32),
                                       TENSOR_DIMS(2, width), TENSOR_DIMS(2, 1), 0);
    ASSERT(tensor_equal(tensor_arange(1, (double)width + 1, 1, TENSOR_FLOAT32),
                        tensor_mean_dim(rows, TENSOR_DIMS(0), false)));
    PASS();
}

TEST products(void) {
    ASSERT(holds_in_every_layout(products_are_right, false));
    PASS();
}

TEST extremes(void) {
    ASSERT(holds_in_every_layout(extremes_are_right, false));
    ASSERT(holds_in_every_layout(late_extremes_are_right, false));
    PASS();
}

TEST variances(void) {
    ASSERT(holds_in_every_layout(variances_are_right, true));
    PASS();
}

TEST softmax(void) {
    ASSERT(holds_in_every_layout(softmax_is_right, true));
    ASSERT(holds_in_every_layout(softmax_gradient_is_right, true));
    PASS();
}

TEST axes_that_do_not_merge(void) {
    tensor_t *t = tensor_permute(tensor_randint(-9, 9, TENSOR_DIMS(3, 4, 5, 70), TENSOR_INT32),
                                 TENSOR_DIMS(2, 0, 3, 1));
    for (int set = 1; set < 16; set++) {
        tensor_dims dims = TENSOR_NO_DIMS;
        tensor_t *expected = t;
        for (int axis = 0; axis < 4; axis++) {
            if (!(set >> axis & 1)) continue;
            dims.at[dims.count++] = axis;
            expected = tensor_narrow(tensor_cumsum(expected, axis), axis, -1, 1);
        }
        ASSERT_MATCH(expected, tensor_sum_dim(t, dims, true), 0);
    }
    ASSERT_TENSOR("30000", TENSOR_INT64,
                  tensor_sum(tensor_expand(int64s("[1, 2]"), TENSOR_DIMS(100, 100, 2))));
    PASS();
}

TEST long_sums_stay_accurate(void) {
    tensor_t *tenths = tensor_full(TENSOR_DIMS(1000000, 2), 0.1, TENSOR_FLOAT32);
    ASSERT_CLOSE("200000", TENSOR_FLOAT32, tensor_sum(tenths), 2e-6);
    ASSERT_CLOSE("[100000, 100000]", TENSOR_FLOAT32, tensor_sum_dim(tenths, TENSOR_DIMS(0), false), 2e-6);
    ASSERT_CLOSE("100000", TENSOR_FLOAT32,
                 tensor_select(tensor_cumsum(tensor_select(tenths, 1, 0), 0), 0, -1), 2e-7);
    PASS();
}

static tensor_t *along_each_axis(tensor_t *const *x) {
    tensor_t *parts[3 * 5 + 1] = {tensor_ravel(tensor_sum(x[0]))};
    for (int dim = 0; dim < 3; dim++) {
        parts[5 * dim + 1] = tensor_ravel(tensor_sum_dim(x[0], TENSOR_DIMS(dim), false));
        parts[5 * dim + 2] = tensor_ravel(tensor_std_dim(x[0], TENSOR_DIMS(dim), 1, false));
        parts[5 * dim + 3] = tensor_ravel(tensor_argmax_dim(x[0], dim, false));
        parts[5 * dim + 4] = tensor_ravel(tensor_softmax(x[0], dim));
        parts[5 * dim + 5] = tensor_ravel(tensor_cumsum(x[0], dim));
    }
    return tensor_cat((tensor_list){COUNT_OF(parts), parts}, 0);
}

TEST threads_change_no_bit(void) {
    ASSERT_THREADS_AGREE(along_each_axis, tensor_randn(TENSOR_DIMS(600, 3, 131), TENSOR_FLOAT32));
    ASSERT_THREADS_AGREE(along_each_axis, tensor_randn(TENSOR_DIMS(5, 7, 4500), TENSOR_BFLOAT16));
    /* Enough rows for few threads to take them whole, and too few for many. */
    ASSERT_THREADS_AGREE(along_each_axis, tensor_randn(TENSOR_DIMS(9, 70, 333), TENSOR_FLOAT32));
    PASS();
}

SUITE(reduction_layouts) {
    isolate_tests();
    RUN_TEST(sums_and_running_sums);
    RUN_TEST(sums_of_bfloat16);
    RUN_TEST(a_result_too_large_for_the_cache);
    RUN_TEST(products);
    RUN_TEST(extremes);
    RUN_TEST(variances);
    RUN_TEST(softmax);
    RUN_TEST(axes_that_do_not_merge);
    RUN_TEST(long_sums_stay_accurate);
    RUN_TEST(threads_change_no_bit);
}

TEST_PROGRAM(reduction_layouts)
