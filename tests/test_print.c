/* Printing. Each expected text is PyTorch 2.13's repr of the same tensor, but for the name in grad_fn. */
#include "support.h"

#include <locale.h>

static const char *repr(const tensor_t *t) {
    static char text[2048];
    tensor_snprint(text, sizeof text, t);
    return text;
}

TEST the_notation_follows_the_values(void) {
    ASSERT_STR_EQ("tensor([  1., -20.,   0.])", repr(floats("[1, -20, 0]")));
    ASSERT_STR_EQ("tensor([  1.5000, -20.2500,   0.0000])", repr(floats("[1.5, -20.25, 0]")));
    ASSERT_STR_EQ("tensor([   1., 1000.])", repr(floats("[1, 1000]")));
    ASSERT_STR_EQ("tensor([1.0000e+00, 1.0010e+03])", repr(floats("[1, 1001]")));
    ASSERT_STR_EQ("tensor([100000000.])", repr(floats("[1e8]")));
    ASSERT_STR_EQ("tensor([1.0000e+09, 0.0000e+00])", repr(floats("[1e9, 0]")));
    ASSERT_STR_EQ("tensor([1.0000e-04, 1.1000e-04])", repr(floats("[0.0001, 0.00011]")));
    ASSERT_STR_EQ("tensor([0.0002, 0.0001])", repr(floats("[0.0002, 0.00011]")));
    ASSERT_STR_EQ("tensor([ nan, -inf, 100.])", repr(floats("[nan, -inf, 100]")));
    ASSERT_STR_EQ("tensor([   nan,    inf, 0.5000])", repr(floats("[nan, inf, 0.5]")));
    ASSERT_STR_EQ("tensor([0., -0., nan])", repr(floats("[0, -0.0, nan]")));
    ASSERT_STR_EQ("tensor(3.)", repr(floats("3")));
    ASSERT_STR_EQ("tensor(-2.5000)", repr(floats("-2.5")));
    ASSERT_STR_EQ("tensor([ 1.0000e-300, -1.0000e+300], dtype=torch.float64)",
                  repr(doubles("[1e-300, -1e300]")));
    ASSERT_STR_EQ("tensor([-128,    5], dtype=torch.int8)", repr(tensor_literal("[-128, 5]", TENSOR_INT8)));
    ASSERT_STR_EQ("tensor([-9223372036854775808,                    1])",
                  repr(int64s("[-9223372036854775808, 1]")));
    ASSERT_STR_EQ("tensor([ True, False])", repr(bools("[True, False]")));
    ASSERT_STR_EQ("tensor([0.1000, 2.0000], dtype=torch.float16)",
                  repr(tensor_literal("[0.1, 2]", TENSOR_FLOAT16)));
    ASSERT_STR_EQ("tensor([0.1001, 2.0000], dtype=torch.bfloat16)",
                  repr(tensor_literal("[0.1, 2]", TENSOR_BFLOAT16)));
    PASS();
}

TEST lines_wrap_at_80_columns(void) {
    ASSERT_STR_EQ("tensor([[[0, 1],\n"
                  "         [2, 3]],\n"
                  "\n"
                  "        [[4, 5],\n"
                  "         [6, 7]]])",
                  repr(counting(TENSOR_DIMS(2, 2, 2), TENSOR_INT64)));
    ASSERT_STR_EQ("tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15, 16, 17,\n"
                  "        18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35,\n"
                  "        36, 37, 38, 39])",
                  repr(counting(TENSOR_DIMS(40), TENSOR_INT64)));
    ASSERT_STR_EQ("tensor([[ 0.,  1.,  2.,  3.,  4.,  5.,  6.,  7.,  8.,  9., 10., 11., 12., 13.,\n"
                  "         14., 15.],\n"
                  "        [16., 17., 18., 19., 20., 21., 22., 23., 24., 25., 26., 27., 28., 29.,\n"
                  "         30., 31.]])",
                  repr(counting(TENSOR_DIMS(2, 16), TENSOR_FLOAT32)));
    ASSERT_STR_EQ("tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11], dtype=torch.int32)",
                  repr(counting(TENSOR_DIMS(12), TENSOR_INT32)));
    ASSERT_STR_EQ("tensor([ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13],\n"
                  "       dtype=torch.int32)",
                  repr(counting(TENSOR_DIMS(14), TENSOR_INT32)));
    PASS();
}

TEST large_tensors_are_summarised(void) {
    ASSERT_STR_EQ("tensor([   0,    1,    2,  ...,  998,  999, 1000])",
                  repr(counting(TENSOR_DIMS(1001), TENSOR_INT64)));
    ASSERT_STR_EQ("tensor([[0.0000e+00, 1.0000e+00, 2.0000e+00,  ..., 1.4700e+02, 1.4800e+02,\n"
                  "         1.4900e+02],\n"
                  "        [1.5000e+02, 1.5100e+02, 1.5200e+02,  ..., 2.9700e+02, 2.9800e+02,\n"
                  "         2.9900e+02],\n"
                  "        [3.0000e+02, 3.0100e+02, 3.0200e+02,  ..., 4.4700e+02, 4.4800e+02,\n"
                  "         4.4900e+02],\n"
                  "        ...,\n"
                  "        [6.0000e+02, 6.0100e+02, 6.0200e+02,  ..., 7.4700e+02, 7.4800e+02,\n"
                  "         7.4900e+02],\n"
                  "        [7.5000e+02, 7.5100e+02, 7.5200e+02,  ..., 8.9700e+02, 8.9800e+02,\n"
                  "         8.9900e+02],\n"
                  "        [9.0000e+02, 9.0100e+02, 9.0200e+02,  ..., 1.0470e+03, 1.0480e+03,\n"
                  "         1.0490e+03]], dtype=torch.float64)",
                  repr(counting(TENSOR_DIMS(7, 150), TENSOR_FLOAT64)));
    ASSERT_STR_EQ("tensor([[[   0,    1,    2,  ...,  297,  298,  299],\n"
                  "         [ 300,  301,  302,  ...,  597,  598,  599]],\n"
                  "\n"
                  "        [[ 600,  601,  602,  ...,  897,  898,  899],\n"
                  "         [ 900,  901,  902,  ..., 1197, 1198, 1199]]])",
                  repr(counting(TENSOR_DIMS(2, 2, 300), TENSOR_INT64)));
    ASSERT_STR_EQ("tensor([[   0,  600],\n"
                  "        [   1,  601],\n"
                  "        [   2,  602],\n"
                  "        ...,\n"
                  "        [ 597, 1197],\n"
                  "        [ 598, 1198],\n"
                  "        [ 599, 1199]])",
                  repr(tensor_T(counting(TENSOR_DIMS(2, 600), TENSOR_INT64))));
    ASSERT_STR_EQ("tensor([0.5000, 0.5000, 0.5000,  ..., 0.5000, 0.5000, 0.5000])",
                  repr(tensor_expand(floats("0.5"), TENSOR_DIMS(INT64_C(1) << 50))));
    PASS();
}

TEST keywords_tell_what_the_values_do_not(void) {
    ASSERT_STR_EQ("tensor([])", repr(floats("[]")));
    ASSERT_STR_EQ("tensor([], dtype=torch.int64)", repr(int64s("[]")));
    ASSERT_STR_EQ("tensor([], size=(2, 0), dtype=torch.bool)", repr(bools("[[], []]")));
    ASSERT_STR_EQ("tensor([1., 2.], dtype=torch.float64, requires_grad=True)", repr(variable("[1, 2]")));
    ASSERT_STR_EQ("tensor([1.], grad_fn=<tensor_float>)", repr(tensor_float(variable("[1]"))));
    ASSERT_STR_EQ("None", repr(TENSOR_NONE));
    tensor_set_default_dtype(TENSOR_FLOAT64);
    ASSERT_STR_EQ("tensor([1.], dtype=torch.float32)", repr(floats("[1]")));
    ASSERT_STR_EQ("tensor([1.])", repr(doubles("[1]")));
    PASS();
}

TEST options_change_the_layout(void) {
    ASSERT(tensor_set_printoptions(&(tensor_printoptions){.precision = TENSOR_GIVEN(1), .linewidth = 20}));
    ASSERT_STR_EQ("tensor([1.2, 2.5,\n"
                  "        3.8, 4.0])",
                  repr(floats("[1.25, 2.5, 3.75, 4]")));
    ASSERT(tensor_set_printoptions(
        &(tensor_printoptions){.threshold = TENSOR_GIVEN(5), .edgeitems = TENSOR_GIVEN(1)}));
    ASSERT_STR_EQ("tensor([[0,  ..., 2],\n"
                  "        ...,\n"
                  "        [6,  ..., 8]])",
                  repr(counting(TENSOR_DIMS(3, 3), TENSOR_INT64)));
    ASSERT(tensor_set_printoptions(
        &(tensor_printoptions){.threshold = TENSOR_GIVEN(0), .edgeitems = TENSOR_GIVEN(0)}));
    ASSERT_STR_EQ("tensor([...], size=(3, 3))", repr(counting(TENSOR_DIMS(3, 3), TENSOR_INT64)));
    ASSERT(tensor_set_printoptions(&(tensor_printoptions){.sci_mode = TENSOR_GIVEN(false)}));
    ASSERT_STR_EQ("tensor([   0.0010, 1000.0000])", repr(floats("[0.001, 1000]")));
    ASSERT(tensor_set_printoptions(
        &(tensor_printoptions){.sci_mode = TENSOR_GIVEN(true), .precision = TENSOR_GIVEN(0)}));
    ASSERT_STR_EQ("tensor([1e+00, 2e+01])", repr(floats("[1, 20]")));
    ASSERT(tensor_set_printoptions(NULL));
    ASSERT_STR_EQ("tensor([1.2500])", repr(floats("[1.25]")));
    ASSERT_FAILS(tensor_set_printoptions(&(tensor_printoptions){.precision = TENSOR_GIVEN(101)}),
                 TENSOR_ERROR_ARGUMENT, "from 0 to 100");
    ASSERT_EQ(4, tensor_get_printoptions().precision.value);
    PASS();
}

TEST snprint_returns_as_snprintf_does(void) {
    char small[8];
    ASSERT_EQ(14, tensor_snprint(NULL, 0, int64s("[1, 2]")));
    ASSERT_EQ(14, tensor_snprint(small, sizeof small, int64s("[1, 2]")));
    ASSERT_STR_EQ("tensor(", small);
    ASSERT_EQ(-1, tensor_snprint(small, sizeof small, NULL));
    ASSERT(small[0] == '\0' && error_matches(TENSOR_ERROR_ARGUMENT, "NULL"));
    PASS();
}

TEST the_locale_plays_no_part(void) {
    if (!setlocale(LC_NUMERIC, "de_DE.UTF-8"))
        SKIPm("the locale de_DE.UTF-8, with its decimal comma, is not installed");
    bool fixed = strcmp("tensor([1.5000, 2.0000])", repr(floats("[1.5,2]"))) == 0;
    bool scientific = strcmp("tensor(2.5000e-07)", repr(floats("2.5e-7"))) == 0;
    char layer[64];
    tensor_module_snprint(layer, sizeof layer, tensor_nn_dropout(0.25));
    bool has_comma = strcmp(",", localeconv()->decimal_point) == 0;
    setlocale(LC_NUMERIC, "C");
    if (!has_comma) SKIPm("the C library's locales all have a decimal point");
    ASSERT(fixed && scientific && strstr(layer, "p=0.25"));
    PASS();
}

SUITE(printing) {
    isolate_tests();
    RUN_TEST(the_notation_follows_the_values);
    RUN_TEST(lines_wrap_at_80_columns);
    RUN_TEST(large_tensors_are_summarised);
    RUN_TEST(keywords_tell_what_the_values_do_not);
    RUN_TEST(options_change_the_layout);
    RUN_TEST(snprint_returns_as_snprintf_does);
    RUN_TEST(the_locale_plays_no_part);
}

TEST_PROGRAM(printing)
