/* The matrix product's kernel, on shapes and layouts that reach each of its paths and edges. The inputs are
 * small whole numbers, so every sum is exact in any order and a plain loop gives the one right answer. */
#include "support.h"

typedef struct {
    int64_t rows, depth, columns;
} sizes;

enum { ROW_MAJOR, COLUMN_MAJOR, GAPPED, LAYOUTS };

/* A copy of `t` with its last two axes laid out so. */
static tensor_t *laid_out(const tensor_t *t, int layout) {
    if (layout == ROW_MAJOR) return tensor_clone(t);
    if (layout == COLUMN_MAJOR) return tensor_mT(tensor_contiguous(tensor_mT(t)));
    return tensor_select(tensor_stack(TENSOR_LIST(t, t), -1), -1, 1);
}

static tensor_t *small_numbers(tensor_dims shape) {
    return tensor_randint(-3, 4, shape, TENSOR_INT64);
}

/* beta * t + alpha * (a @ b), of contiguous int64 matrices. */
static tensor_t *reference(const tensor_t *t, const tensor_t *a, const tensor_t *b, int64_t beta,
                           int64_t alpha) {
    tensor_t *result = tensor_mul(t, tensor_scalar_int(beta));
    const int64_t *left = tensor_data_ptr(a), *right = tensor_data_ptr(b);
    int64_t *sums = tensor_data_ptr(result);
    int64_t rows = tensor_size(a, 0), depth = tensor_size(a, 1), columns = tensor_size(b, 1);
    for (int64_t i = 0; i < rows; i++)
        for (int64_t k = 0; k < depth; k++)
            for (int64_t j = 0; j < columns; j++)
                sums[i * columns + j] += alpha * left[i * depth + k] * right[k * columns + j];
    return result;
}

/* Tries every `stride`th combination of layouts and dtypes. */
static bool multiplies(sizes size, int stride) {
    static const tensor_dtype dtypes[] = {TENSOR_FLOAT32, TENSOR_FLOAT64, TENSOR_FLOAT16, TENSOR_BFLOAT16,
                                          TENSOR_INT8};
    static int combination;
    const int combinations = LAYOUTS * LAYOUTS * LAYOUTS * 5;
    tensor_scope scope = tensor_scope_begin();
    tensor_t *t = small_numbers(TENSOR_DIMS(size.rows, size.columns));
    tensor_t *a = small_numbers(TENSOR_DIMS(size.rows, size.depth));
    tensor_t *b = small_numbers(TENSOR_DIMS(size.depth, size.columns));
    tensor_t *product = reference(t, a, b, 0, 1);
    tensor_t *sum =
        tensor_add(tensor_mul(t, tensor_scalar_int(3)), tensor_mul(product, tensor_scalar_int(-2)));
    bool right = true;
    for (combination %= combinations; combination < combinations && right; combination += stride) {
        tensor_scope inner = tensor_scope_begin();
        tensor_dtype dtype = dtypes[combination % 5];
        int layouts = combination / 5;
        tensor_t *left = laid_out(tensor_to(a, dtype), layouts % LAYOUTS);
        tensor_t *other = laid_out(tensor_to(b, dtype), layouts / LAYOUTS % LAYOUTS);
        tensor_t *target = laid_out(tensor_to(t, dtype), layouts / LAYOUTS / LAYOUTS);
        right = tensor_equal(tensor_addmm(target, left, other, 3, -2), tensor_to(sum, dtype)) &&
                tensor_equal(tensor_addmm_(target, left, other, 3, -2), tensor_to(sum, dtype)) &&
                tensor_equal(tensor_mm_out(target, left, other), tensor_to(product, dtype));
        if (!right)
            fprintf(stderr, "wrong: %dx%dx%d, %s, layouts %d\n", (int)size.rows, (int)size.depth,
                    (int)size.columns, tensor_dtype_name(dtype), layouts);
        tensor_scope_end(inner);
    }
    tensor_scope_end(scope);
    return right;
}

TEST every_edge_of_a_tile(void) {
    static const int64_t widths[] = {1, 2, 3, 5, 8, 13, 16, 17, 31, 32, 49, 64, 67, 113};
    static const int64_t depths[] = {0, 1, 7, 37, 100};
    for (int64_t rows = 1; rows <= 14; rows++)
        for (int width = 0; width < COUNT_OF(widths); width++)
            for (int depth = 0; depth < COUNT_OF(depths); depth++)
                ASSERT(multiplies((sizes){rows, depths[depth], widths[width]}, 23));
    PASS();
}

TEST several_blocks_along_each_axis(void) {
    ASSERT(multiplies((sizes){61, 1100, 139}, 13));
    ASSERT(multiplies((sizes){277, 40, 531}, 13));
    ASSERT(multiplies((sizes){541, 1030, 17}, 19));
    ASSERT(multiplies((sizes){2051, 19, 35}, 11));
    PASS();
}

TEST thin_shapes(void) {
    ASSERT(multiplies((sizes){1, 70, 2100}, 2));
    ASSERT(multiplies((sizes){9, 130, 300}, 2));
    ASSERT(multiplies((sizes){32, 64, 260}, 4));
    ASSERT(multiplies((sizes){301, 270, 1}, 2));
    ASSERT(multiplies((sizes){43, 2100, 3}, 4));
    ASSERT(multiplies((sizes){1400, 2100, 3}, 46));
    PASS();
}

/* Rows a page apart compete for the cache, which can make the transposed product the cheaper. */
TEST rows_that_crowd_the_cache(void) {
    ASSERT(multiplies((sizes){7, 70, 1024}, 4));
    ASSERT(multiplies((sizes){12, 33, 3072}, 11));
    ASSERT(multiplies((sizes){70, 40, 512}, 7));
    PASS();
}

/* Rakes: of whole panels, with a last one that steps back, in several blocks, and in several parts. */
TEST a_few_long_rows(void) {
    ASSERT(multiplies((sizes){8, 1020, 576}, 4));
    ASSERT(multiplies((sizes){23, 1571, 390}, 13));
    ASSERT(multiplies((sizes){24, 131, 5507}, 23));
    for (int64_t rows = 2; rows <= 4; rows++)
        ASSERT(multiplies((sizes){rows, 1030 + rows, 63 + rows}, 2));
    PASS();
}

/* Threads may leave the last part of a rake narrower than a panel, and it reads the columns of another. */
TEST a_rake_ends_in_a_narrow_part(void) {
    tensor_set_num_threads(8);
    ASSERT(multiplies((sizes){4, 1900, 65}, 1));
    ASSERT(multiplies((sizes){24, 1900, 193}, 13));
    PASS();
}

/* A bias along either axis, and then also a `b` that repeats one row. */
TEST a_rake_takes_broadcast_operands(void) {
    tensor_t *a = small_numbers(TENSOR_DIMS(5, 301)), *whole = small_numbers(TENSOR_DIMS(301, 235));
    for (int i = 0; i < 4; i++) {
        tensor_t *bias = small_numbers(i % 2 ? TENSOR_DIMS(1, 235) : TENSOR_DIMS(5, 1));
        tensor_t *b = tensor_narrow(whole, 0, 0, i < 2 ? 301 : 1);
        tensor_t *expected = reference(tensor_contiguous(tensor_expand(bias, TENSOR_DIMS(5, 235))), a,
                                       tensor_contiguous(tensor_expand_as(b, whole)), 2, 1);
        tensor_t *result =
            tensor_addmm(tensor_float(bias), tensor_float(a), tensor_expand_as(tensor_float(b), whole), 2, 1);
        ASSERT(tensor_equal(tensor_long(result), expected));
    }
    PASS();
}

/* The last panel steps back over the infinite column, and `b` has NaNs on either side. */
TEST a_rake_keeps_an_infinity_in_its_column(void) {
    tensor_t *b = tensor_narrow(tensor_full(TENSOR_DIMS(301, 260), NAN, TENSOR_FLOAT32), 1, 1, 257);
    ASSERT(tensor_copy_(b, tensor_scalar(1)) &&
           tensor_copy_(tensor_index(b, "9, 255"), tensor_scalar(INFINITY)));
    tensor_t *expected = tensor_full(TENSOR_DIMS(5, 257), 301, TENSOR_FLOAT32);
    ASSERT(tensor_copy_(tensor_index(expected, ":, 255"), tensor_scalar(INFINITY)));
    ASSERT(tensor_equal(tensor_mm(tensor_ones(TENSOR_DIMS(5, 301), TENSOR_FLOAT32), b), expected));
    PASS();
}

/* With whole vectors, 16-bit factors are read in place. */
TEST one_row_or_column_of_whole_vectors(void) {
    ASSERT(multiplies((sizes){1, 48, 4176}, 2));
    ASSERT(multiplies((sizes){1, 1040, 272}, 4));
    ASSERT(multiplies((sizes){135, 2064, 1}, 4));
    ASSERT(multiplies((sizes){18, 80, 2}, 1));
    PASS();
}

/* bfloat16 is multiplied two steps at a time, and neither padding nor a neighbour may get into a sum. */
TEST an_infinity_stays_in_its_row_and_column(void) {
    for (int i = 0; i < 16; i++) {
        int64_t depth = 64 + i % 2, start = i / 2 % 2;
        tensor_t *a = tensor_full(TENSOR_DIMS(40, 68), NAN, TENSOR_BFLOAT16);
        tensor_t *b = tensor_full(TENSOR_DIMS(68, 50), NAN, TENSOR_BFLOAT16);
        a = tensor_narrow(laid_out(a, i / 4 % 2), 1, start, depth);
        b = tensor_narrow(laid_out(b, i / 8), 0, start, depth);
        tensor_t *one = tensor_scalar(1), *infinity = tensor_scalar(INFINITY);
        ASSERT(tensor_copy_(a, one) && tensor_copy_(tensor_index(a, "7, -1"), infinity));
        ASSERT(tensor_copy_(b, one) && tensor_copy_(tensor_index(b, "-1, 49"), infinity));
        tensor_t *expected = tensor_full(TENSOR_DIMS(40, 50), (double)depth, TENSOR_BFLOAT16);
        tensor_copy_(tensor_index(expected, "7"), infinity);
        tensor_copy_(tensor_index(expected, ":, 49"), infinity);
        ASSERT(tensor_equal(tensor_mm(a, b), expected));
    }
    PASS();
}

TEST long_sums_into_small_results(void) {
    ASSERT(multiplies((sizes){1, 70001, 1}, 2));
    ASSERT(multiplies((sizes){5, 4096, 19}, 4));
    ASSERT(multiplies((sizes){18, 3001, 17}, 7));
    PASS();
}

TEST a_bias_broadcasts_either_way(void) {
    for (int layout = 0; layout < LAYOUTS * 2; layout++) {
        tensor_t *a = small_numbers(TENSOR_DIMS(32, 90)), *b = small_numbers(TENSOR_DIMS(90, 301));
        tensor_t *bias = small_numbers(layout < LAYOUTS ? TENSOR_DIMS(1, 301) : TENSOR_DIMS(32, 1));
        tensor_t *expected =
            reference(tensor_contiguous(tensor_expand(bias, TENSOR_DIMS(32, 301))), a, b, 2, 1);
        tensor_t *result = tensor_addmm(tensor_float(bias), tensor_float(a),
                                        laid_out(tensor_float(b), layout % LAYOUTS), 2, 1);
        ASSERT(tensor_equal(tensor_long(result), expected));
    }
    PASS();
}

TEST expanded_factors(void) {
    tensor_t *a = small_numbers(TENSOR_DIMS(70, 90)), *b = small_numbers(TENSOR_DIMS(90, 75));
    for (int axes = 0; axes < 4; axes++) {
        tensor_t *left = tensor_expand_as(tensor_narrow(tensor_float(a), axes % 2, 1, 1), a);
        tensor_t *right = tensor_expand_as(tensor_narrow(tensor_float(b), axes / 2, 1, 1), b);
        tensor_t *expected =
            reference(small_numbers(TENSOR_DIMS(70, 75)), tensor_contiguous(tensor_long(left)),
                      tensor_contiguous(tensor_long(right)), 0, 1);
        ASSERT(tensor_equal(tensor_long(tensor_mm(left, right)), expected));
    }
    PASS();
}

/* Every subset of six axes shrinks to 1, so that batches fold into rows, into columns, or not at all. */
TEST batches_broadcast_and_fold(void) {
    for (int ones = 0; ones < 64 * LAYOUTS; ones++) {
        tensor_t *a = small_numbers(TENSOR_DIMS(ones & 1 ? 1 : 2, ones & 2 ? 1 : 35, ones & 4 ? 1 : 5, 6));
        tensor_t *b = small_numbers(TENSOR_DIMS(ones & 8 ? 1 : 2, ones & 16 ? 1 : 35, 6, ones & 32 ? 1 : 7));
        tensor_t *expected =
            tensor_sum_dim(tensor_mul(tensor_unsqueeze(a, 4), tensor_unsqueeze(b, 2)), TENSOR_DIMS(3), false);
        tensor_t *result =
            tensor_matmul(laid_out(tensor_float(a), ones / 64), laid_out(tensor_float(b), ones % LAYOUTS));
        ASSERT(tensor_equal(tensor_long(result), expected));
    }
    PASS();
}

static tensor_t *scaled_sum(tensor_t *const *x) {
    return tensor_addmm(x[0], x[1], x[2], 0.3, 0.7);
}

TEST any_number_of_threads_gives_the_same_bits(void) {
    static const sizes cases[] = {{133, 300, 211}, {13, 900, 700},  {1, 700, 1900}, {1003, 500, 2},
                                  {7, 30000, 9},   {1, 500000, 1},  {1, 768, 1008}, {8, 200, 1024},
                                  {8, 1100, 641},  {1027, 260, 531}};
    for (int i = 0; i < 4 * COUNT_OF(cases); i++) {
        sizes size = cases[i / 4];
        tensor_dtype dtype = i % 4 < 2 ? TENSOR_FLOAT32 : TENSOR_BFLOAT16;
        tensor_t *a = tensor_rand(TENSOR_DIMS(size.rows, size.depth), dtype);
        tensor_t *b = laid_out(tensor_rand(TENSOR_DIMS(size.depth, size.columns), dtype), i % 2);
        ASSERT_THREADS_AGREE(scaled_sum, tensor_rand(TENSOR_DIMS(size.columns), dtype), a, b);
    }
    PASS();
}

static tensor_t *plain_product(tensor_t *const *x) {
    return tensor_mm(x[0], x[1]);
}

/* Two threads take half of the rows each. Of two NaNs, the same one must come through. */
TEST a_tiny_product_is_the_same_in_halves(void) {
    static const sizes cases[] = {{64, 64, 64}, {33, 120, 65}, {2, 512, 256}, {7, 512, 64}, {14, 128, 128}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        sizes size = cases[i];
        tensor_t *a = tensor_rand(TENSOR_DIMS(size.rows, size.depth), TENSOR_FLOAT64);
        tensor_t *b = tensor_rand(TENSOR_DIMS(size.depth, size.columns), TENSOR_FLOAT64);
        ASSERT_THREADS_AGREE(scaled_sum, tensor_rand(TENSOR_DIMS(size.columns), TENSOR_FLOAT64), a, b);
        ASSERT_THREADS_AGREE(plain_product, a, b);
        ASSERT(tensor_copy_(tensor_index(a, ":, -1"), tensor_scalar(NAN)));
        ASSERT(tensor_copy_(tensor_index(b, "-1"), tensor_scalar(-NAN)));
        tensor_set_num_threads(1);
        const void *alone = tensor_data_ptr(tensor_mm(a, b));
        tensor_set_num_threads(2);
        ASSERT_MEM_EQ(alone, tensor_data_ptr(tensor_mm(a, b)),
                      (size_t)(size.rows * size.columns) * sizeof(double));
    }
    PASS();
}

/* What a product used as scratch is in the cache afterwards. */
TEST threads_share_out_the_room_for_packing(void) {
    if (!allocator_caches()) SKIPm("nothing is cached under the sanitizer");
    tensor_t *a = tensor_ones(TENSOR_DIMS(36, 128), TENSOR_FLOAT32);
    tensor_t *b = tensor_ones(TENSOR_DIMS(128, 512), TENSOR_FLOAT32);
    tensor_set_num_threads(4);
    tensor_set_cache_limit(tensor_set_cache_limit(0));
    ASSERT(tensor_matmul(a, b));
    ASSERT_LT(tensor_memory_stats(TENSOR_CPU).cached_bytes, sizeof(float) * 128 * 512 * 3 / 2);
    PASS();
}

/* Added one by one in float32, these would stall or drift by percents. */
TEST a_long_dot_product_stays_accurate(void) {
    int64_t count = 1 << 23;
    tensor_t *tenths = tensor_full(TENSOR_DIMS(count), 0.1, TENSOR_FLOAT32);
    ASSERT_IN_RANGE(1.0, tensor_item(tensor_dot(tenths, tenths)) / ((double)count * 0.01), 2e-5);
    tensor_t *ones = tensor_ones(TENSOR_DIMS(5000), TENSOR_FLOAT16);
    ASSERT_EQ(5000, tensor_item(tensor_dot(ones, ones)));
    PASS();
}

SUITE(gemm) {
    isolate_tests();
    RUN_TEST(every_edge_of_a_tile);
    RUN_TEST(several_blocks_along_each_axis);
    RUN_TEST(thin_shapes);
    RUN_TEST(rows_that_crowd_the_cache);
    RUN_TEST(a_few_long_rows);
    RUN_TEST(a_rake_ends_in_a_narrow_part);
    RUN_TEST(a_rake_takes_broadcast_operands);
    RUN_TEST(a_rake_keeps_an_infinity_in_its_column);
    RUN_TEST(one_row_or_column_of_whole_vectors);
    RUN_TEST(an_infinity_stays_in_its_row_and_column);
    RUN_TEST(long_sums_into_small_results);
    RUN_TEST(a_bias_broadcasts_either_way);
    RUN_TEST(expanded_factors);
    RUN_TEST(batches_broadcast_and_fold);
    RUN_TEST(any_number_of_threads_gives_the_same_bits);
    RUN_TEST(a_tiny_product_is_the_same_in_halves);
    RUN_TEST(threads_share_out_the_room_for_packing);
    RUN_TEST(a_long_dot_product_stays_accurate);
}

TEST_PROGRAM(gemm)
