/* Masks and nonzero. */
#include "support.h"

TEST every_dtype(void) {
    tensor_t *mask = bools("[True, False, True]");
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_dtype dtype = all_dtypes[i];
        tensor_t *t = tensor_literal("[[1, 1, 0], [0, 0, 1]]", dtype);
        ASSERT_TENSOR("[[1, 1, 1], [1, 0, 1]]", dtype, tensor_masked_fill(t, mask, tensor_scalar(1)));
        ASSERT_TENSOR("[1, 0, 0, 1]", dtype, tensor_masked_select(t, mask));
        ASSERT_TENSOR("[[0, 0], [0, 1], [1, 2]]", TENSOR_INT64, tensor_nonzero(t));
        ASSERT_TENSOR("[[0, 0], [1, 0], [2, 1]]", TENSOR_INT64, tensor_argwhere(tensor_T(t)));
        ASSERT_TENSOR("[[1, 1, 1], [0, 0, 0]]", dtype, tensor_masked_scatter_(t, mask, t));
    }
    PASS();
}

TEST shapes(void) {
    tensor_t *t = floats("[1, 2]"), *column = bools("[[True], [False]]");
    ASSERT_TENSOR("[[9, 9], [1, 2]]", TENSOR_FLOAT32, tensor_masked_fill(t, column, int64s("9")));
    ASSERT_TENSOR("[[5, 6], [1, 2]]", TENSOR_FLOAT32, tensor_masked_scatter(t, column, floats("[5, 6, 7]")));
    ASSERT_TENSOR("[3]", TENSOR_FLOAT32, tensor_masked_select(floats("3"), bools("True")));
    ASSERT_SHAPE(tensor_masked_select(t, bools("False")), 0);
    ASSERT_SHAPE(tensor_nonzero(floats("3")), 1, 0);
    ASSERT_SHAPE(tensor_nonzero(floats("[[], []]")), 0, 2);
    ASSERT_TENSOR("[[1], [3]]", TENSOR_INT64,
                  tensor_nonzero_out(int64s("[]"), floats("[-0.0, nan, 0, 1e-40]")));
    ASSERT_STRIDES(tensor_nonzero(floats("[[1, 1, 1]]")), 1, 3);
    PASS();
}

TEST errors(void) {
    tensor_t *t = tensor_byte(int64s("[1, 2]")), *mask = bools("[True, True]"), *one = tensor_scalar(1);
    ASSERT_FAILS(tensor_masked_fill_(t, t, one), TENSOR_ERROR_DTYPE, "tensor_bool");
    ASSERT_FAILS(tensor_masked_fill_(t, mask, t), TENSOR_ERROR_SHAPE, "0-dim");
    ASSERT_FAILS(tensor_masked_fill_(t, bools("[[True], [True]]"), one), TENSOR_ERROR_SHAPE, "[2, 1]");
    ASSERT_FAILS(tensor_masked_scatter_(t, mask, tensor_index(t, "1:")), TENSOR_ERROR_SHAPE,
                 "selects 2 elements");
    ASSERT_FALSE(tensor_masked_fill_(t, mask, tensor_scalar_int(256)));
    ASSERT_TENSOR("[1, 2]", TENSOR_UINT8, t);
    PASS();
}

static tensor_t *positions(tensor_t *const *x) {
    return tensor_nonzero(x[0]);
}

TEST large_masks_of_any_density(void) {
    enum { PLANES = 7, ROWS = 101, COLUMNS = 149 };
    static const double densities[] = {0, 0.001, 0.5, 1};
    tensor_t *numbers = counting(TENSOR_DIMS(PLANES, ROWS, COLUMNS), TENSOR_INT32);
    for (int i = 0; i < COUNT_OF(densities); i++) {
        tensor_t *mask =
            tensor_lt(tensor_rand(tensor_shape(numbers), TENSOR_FLOAT32), tensor_scalar(densities[i]));
        tensor_t *selected = tensor_masked_select(numbers, mask),
                 *found = tensor_contiguous(tensor_nonzero(mask));
        const bool *flags = tensor_data_ptr(mask);
        const int32_t *elements = tensor_data_ptr(selected);
        const int64_t *position = tensor_data_ptr(found);
        int count = 0;
        for (int n = 0; n < PLANES * ROWS * COLUMNS; n++) {
            if (!flags[n]) continue;
            ASSERT_EQ(n, elements[count++]);
            ASSERT(position[0] == n / COLUMNS / ROWS && position[1] == n / COLUMNS % ROWS &&
                   position[2] == n % COLUMNS);
            position += 3;
        }
        ASSERT_SHAPE(selected, count);
        ASSERT_SHAPE(found, count, 3);
        ASSERT_THREADS_AGREE(positions, mask);
    }
    PASS();
}

static tensor_t *through_masks(tensor_t *const *x) {
    tensor_t *mask = bools("[[True, False, True], [False, False, True]]");
    tensor_t *filled =
        tensor_masked_fill_(tensor_masked_scatter(x[0], mask, x[1]), bools("[True, False, False]"), x[2]);
    return tensor_mul(
        tensor_masked_select(tensor_masked_fill(filled, bools("[[True], [False]]"), x[2]), mask),
        tensor_masked_select(x[0], mask));
}

TEST derivatives(void) {
    ASSERT_GRADIENTS(through_masks, random_variable(TENSOR_DIMS(3)), random_variable(TENSOR_DIMS(2, 2)),
                     variable("0.3"));
    PASS();
}

SUITE(masks) {
    isolate_tests();
    RUN_TEST(every_dtype);
    RUN_TEST(shapes);
    RUN_TEST(errors);
    RUN_TEST(large_masks_of_any_density);
    RUN_TEST(derivatives);
}

TEST_PROGRAM(masks)
