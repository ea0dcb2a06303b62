/* Literals, constants, ranges and tensors over the caller's memory. Expected values are PyTorch's. */
#include "support.h"

TEST literals_infer_their_dtype(void) {
    ASSERT_EQ(TENSOR_BOOL, tensor_dtype_of(tensor_literal("[True, False]", 0)));
    ASSERT_EQ(TENSOR_INT64, tensor_dtype_of(tensor_literal("[True, 2]", 0)));
    ASSERT_EQ(TENSOR_FLOAT32, tensor_dtype_of(tensor_literal("[True, 2, 3.]", 0)));
    ASSERT_EQ(TENSOR_FLOAT32, tensor_dtype_of(tensor_literal("1e3", 0)));
    ASSERT_EQ(TENSOR_FLOAT32, tensor_dtype_of(tensor_literal("[]", 0)));
    tensor_set_default_dtype(TENSOR_FLOAT64);
    ASSERT_EQ(TENSOR_FLOAT64, tensor_dtype_of(tensor_literal("[inf]", 0)));
    ASSERT_EQ(TENSOR_INT64, tensor_dtype_of(tensor_literal("[1]", 0)));
    PASS();
}

TEST literals_keep_their_values(void) {
    const double expected[] = {1.25,     -0.5,      300, 0.1, 5e-324,
                               INFINITY, -INFINITY, 0,   1,   1.8446744073709552e19};
    double got[10];
    tensor_t *t =
        doubles(" [1.25, -.5, +3.E+2, 0.1000000000000000055511151231257827, 5e-324,\n"
                "\t1e99999999999999999999, -inf, 1e-99999999999999999999, True, 18446744073709551616,] ");
    ASSERT(tensor_read(t, got, 10, TENSOR_FLOAT64));
    for (int i = 0; i < 10; i++)
        ASSERT_EQ(expected[i], got[i]);
    ASSERT(isnan(tensor_item(floats("nan"))));
    ASSERT(signbit(tensor_item(floats("-0.0"))));
    ASSERT(!signbit(tensor_item(floats("-0"))));
    ASSERT_EQ(INT64_MAX, tensor_item_int(int64s("9223372036854775807")));
    ASSERT_EQ(INT64_MIN, tensor_item_int(int64s("-9223372036854775808")));
    ASSERT_EQ(-1, tensor_item_int(tensor_literal("-1.7", TENSOR_INT8)));
    ASSERT_EQ(1, tensor_item_int(bools("0.25")));
    ASSERT(isinf(tensor_item(tensor_literal("1e6", TENSOR_FLOAT16))));
    PASS();
}

TEST literals_have_the_shape_of_their_lists(void) {
    ASSERT_EQ(0, tensor_dim(floats("3")));
    ASSERT_SHAPE(floats("[]"), 0);
    ASSERT_SHAPE(floats("[[], []]"), 2, 0);
    ASSERT_SHAPE(floats("[[[1, 2, 3]], [[4, 5, 6]]]"), 2, 1, 3);
    ASSERT_EQ(4, tensor_at(floats("[[1, 2, 3], [4, 5, 6]]"), TENSOR_DIMS(1, 0)));
    ASSERT_EQ(16, tensor_dim(floats("[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]")));
    PASS();
}

TEST bad_literals_give_the_position(void) {
    const struct {
        const char *text;
        tensor_status status;
        const char *words;
    } cases[] = {
        {"", TENSOR_ERROR_FORMAT, "a number at position 0, where the text ends"},
        {"[1, 2", TENSOR_ERROR_FORMAT, "a comma or ] at position 5"},
        {"[1 2]", TENSOR_ERROR_FORMAT, "position 3, but found \"2]\""},
        {"[1,, 2]", TENSOR_ERROR_FORMAT, "a number at position 3"},
        {"[1e]", TENSOR_ERROR_FORMAT, "an exponent at position 3"},
        {"[.]", TENSOR_ERROR_FORMAT, "a number at position 1"},
        {"[0x10]", TENSOR_ERROR_FORMAT, "position 2"},
        {"[1] 2", TENSOR_ERROR_FORMAT, "the end of the text at position 4"},
        {"[[1], 2]", TENSOR_ERROR_FORMAT, "a list at position 6"},
        {"[1, [2]]", TENSOR_ERROR_FORMAT, "a number at position 4"},
        {"[[], [[]]]", TENSOR_ERROR_FORMAT, "a number at position 6"},
        {"[[1, 2], [3]]", TENSOR_ERROR_SHAPE,
         "position 9 has length 1, but those before it in dimension 1 have length 2"},
        {"[[], [1]]", TENSOR_ERROR_SHAPE, "position 5 has length 1"},
        {"[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]", TENSOR_ERROR_SHAPE, "more than 16 deep"},
        {"[1, 9223372036854775808]", TENSOR_ERROR_DTYPE, "position 4 overflows int64"},
        {NULL, TENSOR_ERROR_ARGUMENT, "NULL"},
    };
    for (int i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(tensor_literal(cases[i].text, 0), cases[i].status, cases[i].words);
    ASSERT_FAILS(tensor_literal("300", TENSOR_UINT8), TENSOR_ERROR_DTYPE, "uint8");
    ASSERT_FAILS(tensor_literal("nan", TENSOR_INT32), TENSOR_ERROR_DTYPE, "int32");
    PASS();
}

TEST constants_in_every_dtype(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_dtype dtype = all_dtypes[i];
        tensor_t *model = tensor_empty(TENSOR_DIMS(2), dtype);
        ASSERT_TENSOR("[[0], [0]]", dtype, tensor_zeros(TENSOR_DIMS(2, 1), dtype));
        ASSERT_TENSOR("1", dtype, tensor_ones(TENSOR_NO_DIMS, dtype));
        ASSERT_TENSOR("[2.5, 2.5]", dtype, tensor_full(TENSOR_DIMS(2), 2.5, dtype));
        ASSERT_TENSOR("[[1, 0, 0], [0, 1, 0]]", dtype, tensor_eye(2, 3, dtype));
        ASSERT_TENSOR("[0, 0]", dtype, tensor_zeros_like(model, 0));
        ASSERT_TENSOR("[1, 1]", dtype, tensor_ones_like(model, 0));
        ASSERT_TENSOR("[7, 7]", dtype, tensor_full_like(model, 7, 0));
        ASSERT_TENSOR("[7, 7]", dtype, tensor_full_like_int(model, 7, 0));
        ASSERT_TENSOR("[0]", dtype, tensor_new_zeros(model, TENSOR_DIMS(1)));
        ASSERT_TENSOR("[1]", dtype, tensor_new_ones(model, TENSOR_DIMS(1)));
        ASSERT_TENSOR("[7]", dtype, tensor_new_full(model, TENSOR_DIMS(1), 7));
        ASSERT_TENSOR("[7]", dtype, tensor_new_full_int(model, TENSOR_DIMS(1), 7));
        ASSERT_TENSOR("[3, 0]", dtype, tensor_new_tensor(model, "[3, 0]"));
        ASSERT_EQ(dtype, tensor_dtype_of(tensor_new_empty(model, TENSOR_DIMS(0, 4))));
    }
    ASSERT_TENSOR("[3]", TENSOR_FLOAT32, tensor_full(TENSOR_DIMS(1), 3, 0));
    ASSERT_TENSOR("[9007199254740993]", TENSOR_INT64, tensor_full_int(TENSOR_DIMS(1), 9007199254740993, 0));
    ASSERT_SHAPE(tensor_eye(0, 3, 0), 0, 3);
    ASSERT_FAILS(tensor_full(TENSOR_DIMS(1), 1e6, TENSOR_FLOAT16), TENSOR_ERROR_DTYPE, "float16");
    ASSERT_FAILS(tensor_zeros(TENSOR_DIMS(2, -1), 0), TENSOR_ERROR_SHAPE, "[2, -1]");
    ASSERT_FAILS(tensor_eye(-1, 2, 0), TENSOR_ERROR_SHAPE, "[-1, 2]");
    PASS();
}

TEST layouts_are_kept(void) {
    tensor_t *turned = tensor_permute(tensor_zeros(TENSOR_DIMS(2, 3, 4), 0), TENSOR_DIMS(2, 0, 1));
    ASSERT_STRIDES(tensor_ones_like(turned, TENSOR_INT8), 1, 12, 4);
    ASSERT_STRIDES(tensor_empty_like(tensor_slice(turned, 0, 0, 4, 2), 0), 1, 6, 2);
    ASSERT_STRIDES(tensor_empty_strided(TENSOR_DIMS(2, 3), TENSOR_DIMS(0, 5), 0), 0, 5);
    ASSERT_STRIDES(tensor_new_empty_strided(turned, TENSOR_DIMS(2), TENSOR_DIMS(3)), 3);
    PASS();
}

TEST the_flag_makes_a_leaf(void) {
    const tensor_options flag = TENSOR_REQUIRES_GRAD;
    float data[2] = {0};
    tensor_t *model = variable("[1, 2]");
    tensor_t *made[] = {
        tensor_literal("[1.]", flag),
        tensor_from_data(data, TENSOR_DIMS(2), flag),
        tensor_from_blob(data, TENSOR_DIMS(2), TENSOR_NO_DIMS, flag, NULL, NULL),
        tensor_empty(TENSOR_DIMS(2), flag),
        tensor_empty_strided(TENSOR_DIMS(2), TENSOR_DIMS(2), flag),
        tensor_ones(TENSOR_DIMS(2), flag),
        tensor_zeros_like(model, flag),
        tensor_eye(2, 2, flag),
        tensor_arange(0, 2, 1, flag),
        tensor_linspace(0, 1, 2, flag),
        tensor_rand(TENSOR_DIMS(2), flag),
        tensor_randn_like(model, flag),
        tensor_randperm(2, TENSOR_FLOAT32 | flag),
        tensor_randint(0, 2, TENSOR_DIMS(2), TENSOR_FLOAT32 | flag),
    };
    for (int i = 0; i < COUNT_OF(made); i++)
        ASSERT(tensor_requires_grad(made[i]) && tensor_is_leaf(made[i]));
    ASSERT_FALSE(tensor_requires_grad(tensor_zeros_like(model, 0)));
    ASSERT_FAILS(tensor_literal("[1]", flag), TENSOR_ERROR_DTYPE, "int64");
    PASS();
}

TEST data_is_copied_and_a_blob_is_shared(void) {
    int32_t data[] = {1, 2, 3, 4, 5, 6};
    int calls = 0;
    tensor_t *copy = tensor_from_data(data, TENSOR_DIMS(2, 3), TENSOR_INT32);
    tensor_t *blob =
        tensor_from_blob(data, TENSOR_DIMS(3, 2), TENSOR_DIMS(1, 3), TENSOR_INT32, &calls, count_call);
    tensor_t *row = tensor_select(blob, 0, 0);
    tensor_zero_(row);
    ASSERT_EQ(0, data[3]);
    ASSERT_TENSOR("[[1, 2, 3], [4, 5, 6]]", TENSOR_INT32, copy);
    ASSERT_TENSOR("[[0, 0], [2, 5], [3, 6]]", TENSOR_INT32, blob);
    tensor_release(blob);
    ASSERT_EQ(0, calls);
    tensor_release(row);
    ASSERT_EQ(1, calls);

    ASSERT_FAILS(
        tensor_from_blob((char *)data + 1, TENSOR_DIMS(1), TENSOR_NO_DIMS, TENSOR_INT32, &calls, count_call),
        TENSOR_ERROR_ARGUMENT, "aligned to 4 bytes");
    ASSERT_FAILS(tensor_from_data(NULL, TENSOR_DIMS(1), 0), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_SHAPE(tensor_from_data(NULL, TENSOR_DIMS(0), 0), 0);
    ASSERT_EQ(1, calls);
    tensor_release(tensor_from_blob(NULL, TENSOR_DIMS(0), TENSOR_NO_DIMS, 0, &calls, count_call));
    ASSERT_EQ(2, calls);
    PASS();
}

TEST arange_counts_as_pytorch_does(void) {
    ASSERT_TENSOR("[1, 1.5, 2]", TENSOR_FLOAT32, tensor_arange(1, 2.5, 0.5, 0));
    ASSERT_TENSOR("[2, 1, 0, -1, -2]", TENSOR_INT64, tensor_arange_int(2, -3, -1, 0));
    ASSERT_TENSOR("[0, -4, -8]", TENSOR_FLOAT16, tensor_arange(0, -8.000001, -4, TENSOR_FLOAT16));
    ASSERT_TENSOR("[254, 255, 0]", TENSOR_UINT8, tensor_arange_int(254, 257, 1, TENSOR_UINT8));
    ASSERT_TENSOR("[0, 1, 2]", TENSOR_INT64, tensor_arange(0.5, 3.5, 1.5, TENSOR_INT64));
    ASSERT_TENSOR("[0, 1]", TENSOR_INT32, tensor_arange(0.5, 3.5, 1.5, TENSOR_INT32));
    ASSERT_TENSOR("[9223372036854775805, 9223372036854775806]", TENSOR_INT64,
                  tensor_arange_int(INT64_MAX - 2, INT64_MAX, 1, 0));
    ASSERT_TENSOR("[-9223372036854775808, -1, 9223372036854775806]", TENSOR_INT64,
                  tensor_arange_int(INT64_MIN, INT64_MAX, INT64_MAX, 0));
    ASSERT_SHAPE(tensor_arange(1, 1, -1, 0), 0);
    ASSERT_FAILS(tensor_arange(0, 1, 0, 0), TENSOR_ERROR_ARGUMENT, "step");
    ASSERT_FAILS(tensor_arange(0, 3, 0.5, TENSOR_INT64), TENSOR_ERROR_ARGUMENT, "step");
    ASSERT_FAILS(tensor_arange_int(5, 2, 1, 0), TENSOR_ERROR_ARGUMENT, "from 5 to 2");
    ASSERT_FAILS(tensor_arange(0, INFINITY, 1, 0), TENSOR_ERROR_ARGUMENT, "inf");
    ASSERT_FAILS(tensor_arange(0, 2, 1, TENSOR_BOOL), TENSOR_ERROR_DTYPE, "bool");
    PASS();
}

TEST spreads_reach_both_ends(void) {
    ASSERT_TENSOR("[-1, -0.5, 0, 0.5, 1]", TENSOR_FLOAT32, tensor_linspace(-1, 1, 5, 0));
    ASSERT_TENSOR("[-2, 0, 1, 3, 5, 7]", TENSOR_INT32, tensor_linspace(-2.5, 7.7, 6, TENSOR_INT32));
    ASSERT_TENSOR("[0.1]", TENSOR_FLOAT64, tensor_linspace(0.1, 9, 1, TENSOR_FLOAT64));
    ASSERT_EQ(0.7, tensor_at(tensor_linspace(0.1, 0.7, 1001, TENSOR_FLOAT64), TENSOR_DIMS(-1)));
    ASSERT_SHAPE(tensor_linspace(0, 1, 0, 0), 0);
    ASSERT_TENSOR("[1, 10, 100, 1000]", TENSOR_INT32, tensor_logspace(0, 3, 4, 10, TENSOR_INT32));
    ASSERT_TENSOR("[4, 1, 0.25]", TENSOR_BFLOAT16, tensor_logspace(2, -2, 3, 2, TENSOR_BFLOAT16));
    ASSERT_FAILS(tensor_linspace(0, 1, -1, 0), TENSOR_ERROR_ARGUMENT, "-1");
    ASSERT_FAILS(tensor_linspace(0, 300, 5, TENSOR_UINT8), TENSOR_ERROR_DTYPE, "uint8");
    PASS();
}

static tensor_t *long_spread(tensor_t *const *inputs) {
    return tensor_linspace(-3, tensor_item(inputs[0]), 200003, 0);
}

TEST long_sequences_are_whole(void) {
    const int64_t *values = tensor_data_ptr(tensor_arange_int(5, 300005, 3, 0));
    for (int64_t i = 0; i < 100000; i++)
        ASSERT_EQ(5 + 3 * i, values[i]);
    ASSERT_THREADS_AGREE(long_spread, doubles("7.7"));
    PASS();
}

TEST out_forms_take_the_dtype_of_out(void) {
    tensor_t *out = tensor_empty(TENSOR_DIMS(0), TENSOR_INT16);
    ASSERT_EQ(out, tensor_ones_out(out, TENSOR_DIMS(2)));
    ASSERT_TENSOR("[1, 1]", TENSOR_INT16, out);
    ASSERT_TENSOR("[0, 0]", TENSOR_INT16, tensor_zeros_out(out, TENSOR_DIMS(2)));
    ASSERT_TENSOR("[2, 2]", TENSOR_INT16, tensor_full_out(out, TENSOR_DIMS(2), 2.5));
    ASSERT_TENSOR("[3, 3]", TENSOR_INT16, tensor_full_int_out(out, TENSOR_DIMS(2), 3));
    ASSERT_TENSOR("[4, 5]", TENSOR_INT16, tensor_arange_out(out, 4, 6, 1));
    ASSERT_TENSOR("[6, 8]", TENSOR_INT16, tensor_arange_int_out(out, 6, 9, 2));
    ASSERT_TENSOR("[1, 9]", TENSOR_INT16, tensor_linspace_out(out, 1, 9, 2));
    ASSERT_TENSOR("[2, 8]", TENSOR_INT16, tensor_logspace_out(out, 1, 3, 2, 2));
    ASSERT_TENSOR("[[1, 0]]", TENSOR_BOOL, tensor_eye_out(bools("[]"), 1, 2));
    PASS();
}

SUITE(creation) {
    isolate_tests();
    RUN_TEST(literals_infer_their_dtype);
    RUN_TEST(literals_keep_their_values);
    RUN_TEST(literals_have_the_shape_of_their_lists);
    RUN_TEST(bad_literals_give_the_position);
    RUN_TEST(constants_in_every_dtype);
    RUN_TEST(layouts_are_kept);
    RUN_TEST(the_flag_makes_a_leaf);
    RUN_TEST(data_is_copied_and_a_blob_is_shared);
    RUN_TEST(arange_counts_as_pytorch_does);
    RUN_TEST(spreads_reach_both_ends);
    RUN_TEST(long_sequences_are_whole);
    RUN_TEST(out_forms_take_the_dtype_of_out);
}

TEST_PROGRAM(creation)
