/* Matrix products in the layouts that cuBLAS takes as they are, and in those that it does not. The elements
 * are small whole numbers, so every order of summation gives the CPU's result exactly. */
#include "on_gpu.h"

enum { ROW_MAJOR, COLUMN_MAJOR, SPACED, BATCH_INSIDE, REPEATED_ROWS, SHARED, LAYOUTS };
enum { WRITABLE_LAYOUTS = REPEATED_ROWS };

/* [2, 3, rows, columns], the same on either device. */
static tensor_t *matrices(int layout, int64_t rows, int64_t columns, tensor_options options) {
    int64_t size = rows * columns;
    tensor_dims strides[LAYOUTS] = {
        TENSOR_DIMS(3 * size, size, columns, 1),         TENSOR_DIMS(3 * size, size, 1, rows),
        TENSOR_DIMS(6 * size, 2 * size, 2 * columns, 2), TENSOR_DIMS(3 * size, columns, 3 * columns, 1),
        TENSOR_DIMS(3 * columns, columns, 0, 1),         TENSOR_DIMS(0, 0, columns, 1)};
    tensor_t *numbers = tensor_square(counting(TENSOR_DIMS(12 * size + 7 * columns + 1), TENSOR_INT64));
    numbers = tensor_sub(tensor_remainder(numbers, tensor_scalar_int(7)), tensor_scalar_int(2));
    return tensor_as_strided(tensor_to(numbers, options), TENSOR_DIMS(2, 3, rows, columns), strides[layout],
                             1);
}

static tensor_t *product(const int *layouts, tensor_dims sizes, tensor_options options) {
    tensor_t *out = matrices(layouts[0], sizes.at[0], sizes.at[2], options);
    return tensor_matmul_out(out, matrices(layouts[1], sizes.at[0], sizes.at[1], options),
                             matrices(layouts[2], sizes.at[1], sizes.at[2], options));
}

TEST any_layouts_agree_with_the_cpu(void) {
    const tensor_dims sizes[] = {TENSOR_DIMS(3, 4, 5), TENSOR_DIMS(1, 4, 3), TENSOR_DIMS(3, 1, 1)};
    for (int choice = 0; choice < WRITABLE_LAYOUTS * LAYOUTS * LAYOUTS; choice++)
        for (int size = 0; size < COUNT_OF(sizes); size++) {
            int layouts[] = {choice / LAYOUTS / LAYOUTS, choice / LAYOUTS % LAYOUTS, choice % LAYOUTS};
            tensor_scope scope = tensor_scope_begin();
            ASSERT_MATCH(product(layouts, sizes[size], TENSOR_FLOAT32),
                         tensor_cpu(product(layouts, sizes[size], GPU_FLOAT)), 0);
            tensor_scope_end(scope);
        }
    PASS();
}

static tensor_t *scaled_sum(int layout, int64_t depth, double beta, bool in_place, tensor_options options) {
    tensor_t *addend = tensor_index(matrices(layout, 34, 35, options), "1, :2");
    tensor_t *a = tensor_index(matrices(COLUMN_MAJOR, 34, depth, options), "0, :2");
    tensor_t *b = tensor_index(matrices(BATCH_INSIDE, depth, 35, options), "1, :2");
    if (beta == 0 && tensor_is_floating_point(addend)) tensor_fill_(addend, NAN);
    return in_place ? tensor_baddbmm_(addend, a, b, beta, 2) : tensor_baddbmm(addend, a, b, beta, 2);
}

TEST every_dtype_scales_and_adds(void) {
    const struct {
        int layout, depth, beta;
        bool in_place;
    } cases[] = {{REPEATED_ROWS, 33, 3, false}, {ROW_MAJOR, 2, 1, true}, {SPACED, 2, 3, true},
                 {ROW_MAJOR, 2, 0, true},       {SHARED, 0, 3, false},   {SPACED, 0, 0, true}};
    for (int i = 0; i < COUNT_OF(all_dtypes); i++)
        for (int k = 0; all_dtypes[i] != TENSOR_BOOL && k < COUNT_OF(cases); k++) {
            tensor_t *results[2];
            for (int side = 0; side < 2; side++)
                results[side] = scaled_sum(cases[k].layout, cases[k].depth, cases[k].beta, cases[k].in_place,
                                           all_dtypes[i] | (side ? TENSOR_CUDA : TENSOR_CPU));
            ASSERT_MATCH(results[0], tensor_cpu(results[1]), 0);
        }
    PASS();
}

TEST halves_accumulate_in_float32(void) {
    /* A sum in float16 would stop growing at 2048, and one in bfloat16 at 256. */
    tensor_t *ones = tensor_ones(TENSOR_DIMS(2, 8192), GPU_FLOAT);
    ASSERT_ON_GPU("[[8192, 8192], [8192, 8192]]", TENSOR_FLOAT16,
                  tensor_matmul(tensor_half(ones), tensor_T(tensor_half(ones))));
    ASSERT_ON_GPU("[[8192, 8192], [8192, 8192]]", TENSOR_BFLOAT16,
                  tensor_matmul(tensor_bfloat16(ones), tensor_T(tensor_bfloat16(ones))));
    PASS();
}

TEST tf32_is_used_only_on_request(void) {
    const double fine = 1 + 1.0 / (1 << 13); /* TF32 has ten bits of fraction, and makes this 1 */
    tensor_t *a = tensor_full(TENSOR_DIMS(128, 128), fine, GPU_FLOAT),
             *ones = tensor_ones_like(a, TENSOR_DEFAULT);
    ASSERT(tensor_cuda_set_allow_tf32(true));
    double allowed = tensor_at(tensor_matmul(a, ones), TENSOR_DIMS(5, 5));
    ASSERT(tensor_cuda_set_allow_tf32(false));
    ASSERT_EQ(128 * fine, tensor_at(tensor_matmul(a, ones), TENSOR_DIMS(5, 5)));
#ifdef EMULATED
    ASSERT_EQ(128, allowed);
#else
    ASSERT(allowed == 128 || allowed == 128 * fine); /* cuBLAS is free not to use it */
#endif
    PASS();
}

SUITE(products) {
    isolate_tests();
    RUN_TEST(any_layouts_agree_with_the_cpu);
    RUN_TEST(every_dtype_scales_and_adds);
    RUN_TEST(halves_accumulate_in_float32);
    RUN_TEST(tf32_is_used_only_on_request);
}

GPU_TEST_PROGRAM(products)
