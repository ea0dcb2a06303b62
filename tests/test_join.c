/* Joining tensors. */
#include "support.h"

TEST cat_and_stack_on_every_dtype(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_dtype dtype = all_dtypes[i];
        tensor_t *a = tensor_literal("[[1, 1], [0, 1]]", dtype), *b = tensor_T(a);
        ASSERT_TENSOR("[[1, 1], [0, 1], [1, 0], [1, 1]]", dtype, tensor_cat(TENSOR_LIST(a, b), 0));
        ASSERT_TENSOR("[[1, 1, 1, 0], [0, 1, 1, 1]]", dtype, tensor_cat(TENSOR_LIST(a, b), -1));
        ASSERT_TENSOR("[[[1, 1], [1, 0]], [[0, 1], [1, 1]]]", dtype, tensor_stack(TENSOR_LIST(a, b), 1));
    }
    PASS();
}

TEST promotes_and_skips_placeholders(void) {
    ASSERT_TENSOR("[[1, 2.5]]", TENSOR_FLOAT64,
                  tensor_cat(TENSOR_LIST(doubles("[]"), int64s("[[1]]"), floats("[[2.5]]")), 1));
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, tensor_stack(TENSOR_LIST(floats("1"), int64s("2")), 0));
    ASSERT_SHAPE(tensor_stack(TENSOR_LIST(floats("[]"), floats("[]")), 0), 2, 0);
    tensor_t *t = floats("[1, 2]");
    ASSERT_FALSE(tensor_is_alias_of(t, tensor_cat(TENSOR_LIST(t), 0)));
    ASSERT_TENSOR("[2, 1]", TENSOR_FLOAT32,
                  tensor_cat_out(t, TENSOR_LIST(tensor_index(t, "1:"), tensor_index(t, ":1")), 0));
    PASS();
}

TEST channels_last_stays_so(void) {
    tensor_t *image =
        tensor_permute(counting(TENSOR_DIMS(2, 4, 5, 3), TENSOR_FLOAT32), TENSOR_DIMS(0, 3, 1, 2));
    tensor_t *joined = tensor_cat(TENSOR_LIST(image, image), 1);
    tensor_t *mixed = tensor_cat(TENSOR_LIST(image, tensor_contiguous(image)), 1);
    ASSERT_STRIDES(joined, 120, 1, 30, 6);
    ASSERT_STRIDES(mixed, 120, 20, 5, 1);
    ASSERT_MATCH(mixed, joined, 0);
    PASS();
}

TEST named_axes(void) {
    tensor_t *a = int64s("[1, 2]"), *b = int64s("[3, 4]");
    ASSERT_TENSOR("[1, 2, 5]", TENSOR_INT64, tensor_hstack(TENSOR_LIST(a, int64s("5"))));
    ASSERT_TENSOR("[[1, 2]]", TENSOR_INT64, tensor_hstack(TENSOR_LIST(int64s("[[1]]"), int64s("[[2]]"))));
    ASSERT_TENSOR("[[1, 2], [3, 4]]", TENSOR_INT64, tensor_vstack(TENSOR_LIST(a, b)));
    ASSERT_TENSOR("[[[1, 3], [2, 4]]]", TENSOR_INT64, tensor_dstack(TENSOR_LIST(a, b)));
    ASSERT_TENSOR("[[1, 3], [2, 4]]", TENSOR_INT64, tensor_column_stack(TENSOR_LIST(a, b)));
    ASSERT_TENSOR("[[1, 2, 0], [0, 0, 0.5]]", TENSOR_FLOAT32,
                  tensor_block_diag(TENSOR_LIST(a, floats("0.5"))));
    PASS();
}

TEST errors(void) {
    tensor_t *row = floats("[[1, 2]]"), *square = floats("[[1, 2], [3, 4]]");
    ASSERT_FAILS(tensor_cat(TENSOR_NO_TENSORS, 0), TENSOR_ERROR_ARGUMENT, "empty");
    ASSERT_FAILS(tensor_cat(TENSOR_LIST(row, row, square), 1), TENSOR_ERROR_SHAPE,
                 "[1, 2] (tensor 0) and [2, 2] (tensor 2)");
    ASSERT_FAILS(tensor_cat(TENSOR_LIST(floats("1"), floats("2")), 0), TENSOR_ERROR_SHAPE, "tensor_stack");
    ASSERT_FAILS(tensor_stack(TENSOR_LIST(row, square), 0), TENSOR_ERROR_SHAPE, "must be equal");
    tensor_t *huge = tensor_expand(bools("[True]"), TENSOR_DIMS(INT64_MAX / 2 + 1));
    ASSERT_FAILS(tensor_cat(TENSOR_LIST(huge, huge), 0), TENSOR_ERROR_SHAPE, "too large");
    ASSERT_FALSE(tensor_vstack(TENSOR_LIST(row, NULL)));
    PASS();
}

static tensor_t *through_joins(tensor_t *const *x) {
    tensor_t *joined = tensor_cat(TENSOR_LIST(x[0], x[2], x[1], x[0]), 1);
    return tensor_block_diag(TENSOR_LIST(
        joined, tensor_stack(TENSOR_LIST(tensor_select(x[0], 1, 0), tensor_select(x[1], 1, 1)), -1)));
}

TEST derivatives(void) {
    ASSERT_GRADIENTS(through_joins, random_variable(TENSOR_DIMS(2, 1)), random_variable(TENSOR_DIMS(2, 3)),
                     variable("[]"));
    PASS();
}

SUITE(joining) {
    isolate_tests();
    RUN_TEST(cat_and_stack_on_every_dtype);
    RUN_TEST(promotes_and_skips_placeholders);
    RUN_TEST(channels_last_stays_so);
    RUN_TEST(named_axes);
    RUN_TEST(errors);
    RUN_TEST(derivatives);
}

TEST_PROGRAM(joining)
