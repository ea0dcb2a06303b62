/* What all elementwise ops share: layouts, broadcasting, the three forms, overlap, and the user's own op. */
#include "support.h"

/* Small whole numbers, which every dtype but bool holds, as do their sums. */
static tensor_t *digits(tensor_dims shape, tensor_dtype dtype) {
    return tensor_randint(0, 50, shape, dtype);
}

/* Checks a + b against sums taken one element at a time. */
static bool is_sum(const tensor_t *sum, const tensor_t *a, const tensor_t *b) {
    size_t count = (size_t)tensor_numel(sum);
    double *values = sum ? malloc((3 * count + 1) * sizeof(double)) : NULL;
    bool same = values && tensor_read(sum, values, count, TENSOR_FLOAT64) &&
                tensor_read(tensor_expand_as(a, sum), values + count, count, TENSOR_FLOAT64) &&
                tensor_read(tensor_expand_as(b, sum), values + 2 * count, count, TENSOR_FLOAT64);
    for (size_t i = 0; same && i < count; i++)
        same = values[i] == values[count + i] + values[2 * count + i];
    free(values);
    return same;
}

static const tensor_dtype some_dtypes[] = {TENSOR_UINT8, TENSOR_INT64, TENSOR_FLOAT16, TENSOR_FLOAT32,
                                           TENSOR_FLOAT64};

TEST every_length_has_its_tail_and_no_more(void) {
    for (int i = 0; i < COUNT_OF(some_dtypes); i++)
        for (int64_t length = 0; length < 2100; length += length < 50 ? 1 : 487) {
            tensor_t *room = digits(TENSOR_DIMS(length + 20), some_dtypes[i]), *before = tensor_clone(room);
            tensor_t *b = digits(TENSOR_DIMS(length), some_dtypes[i]);
            ASSERT(is_sum(tensor_add_(tensor_narrow(room, 0, 1, length), b),
                          tensor_narrow(before, 0, 1, length), b));
            ASSERT_MATCH(tensor_narrow(before, 0, length + 1, 19), tensor_narrow(room, 0, length + 1, 19), 0);
        }
    PASS();
}

TEST rows_of_every_width_broadcast(void) {
    const int64_t widths[] = {1, 2, 3, 5, 16, 23, 24, 29, 100, 256, 513, 1100};
    for (int i = 0; i < COUNT_OF(some_dtypes); i++)
        for (int w = 0; w < COUNT_OF(widths); w++) {
            tensor_scope scope = tensor_scope_begin();
            int64_t columns = widths[w], rows = 10000 / columns;
            tensor_t *a = digits(TENSOR_DIMS(2, rows, columns), some_dtypes[i]);
            tensor_t *others[] = {digits(TENSOR_DIMS(columns), some_dtypes[i]),
                                  digits(TENSOR_DIMS(rows, 1), some_dtypes[i]),
                                  digits(TENSOR_DIMS(2, 1, columns), TENSOR_UINT8),
                                  tensor_T(digits(TENSOR_DIMS(columns, rows), some_dtypes[i]))};
            for (int k = 0; k < COUNT_OF(others); k++) {
                tensor_t *gappy =
                    tensor_narrow(digits(TENSOR_DIMS(2, rows, columns + 1), some_dtypes[i]), 2, 0, columns);
                ASSERT(is_sum(tensor_add(a, others[k]), a, others[k]));
                ASSERT(is_sum(tensor_add_out(gappy, others[k], a), a, others[k]));
                ASSERT(is_sum(tensor_add_(tensor_clone(a), others[k]), a, others[k]));
            }
            tensor_scope_end(scope);
        }
    PASS();
}

TEST halves_round_as_float32_would(void) {
    tensor_t *(*const ops[])(const tensor_t *, const tensor_t *) = {tensor_add, tensor_sub, tensor_mul,
                                                                    tensor_div};
    for (int i = 0; i < 2 * COUNT_OF(ops); i++) {
        tensor_dtype dtype = i % 2 ? TENSOR_FLOAT16 : TENSOR_BFLOAT16;
        tensor_t *a = tensor_randn(TENSOR_DIMS(9, 101), dtype), *b = tensor_randn(TENSOR_DIMS(9, 101), dtype);
        for (int pass = 0; pass < 2; pass++, b = tensor_narrow(b, 1, 0, 1))
            ASSERT_MATCH(tensor_to(ops[i / 2](tensor_float(a), tensor_float(b)), dtype), ops[i / 2](a, b), 0);
    }
    PASS();
}

TEST an_input_transposed_along_any_axis(void) {
    for (int i = 0; i < COUNT_OF(some_dtypes); i++) {
        tensor_t *a = digits(TENSOR_DIMS(35, 3, 290), some_dtypes[i]);
        tensor_t *b = tensor_transpose(digits(TENSOR_DIMS(290, 3, 35), some_dtypes[i]), 0, 2);
        ASSERT(is_sum(tensor_add(a, b), a, b));
        ASSERT(is_sum(tensor_add_out(tensor_empty(tensor_shape(a), TENSOR_FLOAT32), b, b), b, b));
    }
    PASS();
}

TEST results_keep_the_memory_order(void) {
    tensor_t *channels_last =
        tensor_permute(counting(TENSOR_DIMS(2, 4, 5, 3), TENSOR_FLOAT32), TENSOR_DIMS(0, 3, 1, 2));
    ASSERT_STRIDES(tensor_exp(channels_last), 60, 1, 15, 3);
    ASSERT_STRIDES(tensor_add(channels_last, floats("[[[1]], [[2]], [[3]]]")), 60, 1, 15, 3);
    ASSERT_STRIDES(tensor_add(tensor_contiguous(channels_last), channels_last), 60, 20, 5, 1);
    ASSERT_SHAPE(tensor_add(tensor_zeros(TENSOR_DIMS(3, 0), TENSOR_FLOAT32), floats("[[1], [2], [3]]")), 3,
                 0);
    ASSERT_TENSOR("5", TENSOR_FLOAT64, tensor_add(floats("2"), doubles("3")));
    PASS();
}

TEST shapes_that_do_not_broadcast(void) {
    tensor_t *a = counting(TENSOR_DIMS(2, 3), TENSOR_FLOAT32), *b = floats("[1, 2]");
    ASSERT_FAILS(tensor_add(a, b), TENSOR_ERROR_SHAPE, "tensor_add: ");
    ASSERT_FAILS(tensor_add(a, b), TENSOR_ERROR_SHAPE, "[2, 3]");
    ASSERT_FAILS(tensor_add(a, b), TENSOR_ERROR_SHAPE, "tensor_unsqueeze");
    ASSERT_FAILS(tensor_add_(floats("[1, 2, 3]"), a), TENSOR_ERROR_SHAPE,
                 "shape [2, 3] in place to shape [3]");
    ASSERT_FAILS(tensor_add_out(b, a, a), TENSOR_ERROR_SHAPE, "[2, 3]");
    ASSERT_FALSE(tensor_add(a, NULL) || tensor_exp(TENSOR_NONE) || tensor_add_(NULL, a) ||
                 tensor_exp_out(NULL, a));
    PASS();
}

TEST forms_write_where_they_are_told(void) {
    tensor_t *t = int64s("[1, 2]"), *out = tensor_empty(TENSOR_DIMS(0), TENSOR_FLOAT64);
    ASSERT(tensor_mul_(t, t) == t && tensor_sqrt_out(out, t) == out);
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT64, out);
    ASSERT_TENSOR("[0, 1]", TENSOR_INT64, tensor_gt_(t, tensor_scalar(1.5)));
    tensor_t *large = tensor_literal("[200, 1]", TENSOR_UINT8);
    ASSERT_TENSOR("[144, 2]", TENSOR_FLOAT64, tensor_add_out(out, large, large));
    ASSERT_FAILS(tensor_div_(t, t), TENSOR_ERROR_DTYPE, "int64");
    ASSERT_FAILS(tensor_add_(bools("[1, 0]"), t), TENSOR_ERROR_DTYPE, "bool");
    ASSERT_FAILS(tensor_exp_out(out, variable("[1, 2]")), TENSOR_ERROR_AUTOGRAD, "tensor_exp_out");
    ASSERT_FAILS(tensor_exp_(variable("[1, 2]")), TENSOR_ERROR_AUTOGRAD, "leaf");
    PASS();
}

TEST overlapping_inputs_are_read_first(void) {
    tensor_t *a = floats("[[1, 20], [300, 4000]]"), *b = int64s("[[5, 7, 12], [2, 10, 3]]"),
             *one = floats("[3]");
    ASSERT_TENSOR("[[2, 320], [320, 8000]]", TENSOR_FLOAT32, tensor_add_(a, tensor_T(a)));
    ASSERT_TENSOR("[[0, 2, 7], [0, 8, 1]]", TENSOR_INT64, tensor_sub_(b, tensor_narrow(b, 1, 0, 1)));
    tensor_t *line = counting(TENSOR_DIMS(5000), TENSOR_FLOAT32), *before = tensor_clone(line);
    ASSERT(is_sum(tensor_add_(tensor_narrow(line, 0, 1, 4999), tensor_narrow(line, 0, 0, 4999)),
                  tensor_narrow(before, 0, 1, 4999), tensor_narrow(before, 0, 0, 4999)));
    ASSERT_FALSE(tensor_mul_(tensor_expand(one, TENSOR_DIMS(4)), tensor_scalar(2)));
    ASSERT_TENSOR("[3]", TENSOR_FLOAT32, one);
    PASS();
}

static tensor_t *chain_in_place(tensor_t *const *inputs) {
    tensor_t *t = tensor_sin_(tensor_mul_(tensor_clone(inputs[0]), inputs[1]));
    tensor_mul_(t, t);
    tensor_mul_(t, tensor_narrow(t, 0, 0, 1));
    tensor_addcmul_(tensor_select(t, 0, 1), inputs[1], inputs[1], 2);
    return tensor_tanh_(t);
}

TEST gradients_pass_through_writes(void) {
    ASSERT_GRADIENTS(chain_in_place, random_variable(TENSOR_DIMS(2, 3)), random_variable(TENSOR_DIMS(3)));

    tensor_t *x = variable("[1, 2]"), *y = tensor_exp(x);
    tensor_add_(y, tensor_scalar(1));
    ASSERT_FAILS(tensor_backward(tensor_sum(y)), TENSOR_ERROR_AUTOGRAD, "tensor_exp");

    /* A product keeps only the factor that a wanted gradient needs, so the other may change. */
    tensor_t *factor = tensor_clone(x), *product = tensor_mul(factor, doubles("[3, 4]"));
    tensor_zero_(factor);
    ASSERT(tensor_backward(tensor_sum(product)));
    ASSERT_TENSOR("[3, 4]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

static tensor_t *mixed_chain(tensor_t *const *inputs) {
    return tensor_gelu(tensor_mul(tensor_exp(inputs[0]), tensor_sin(tensor_add(inputs[0], inputs[1]))));
}

TEST threads_do_not_change_results(void) {
    ASSERT_THREADS_AGREE(mixed_chain, tensor_randn(TENSOR_DIMS(1001, 101), TENSOR_FLOAT32),
                         tensor_randn(TENSOR_DIMS(1001, 1), TENSOR_FLOAT32));
    ASSERT_THREADS_AGREE(mixed_chain, tensor_randn(TENSOR_DIMS(30001, 3), TENSOR_FLOAT16),
                         tensor_randn(TENSOR_DIMS(3), TENSOR_FLOAT64));
    PASS();
}

TEST running_out_of_memory_changes_nothing(void) {
    tensor_t *x = variable("[[1, 2], [3, 4]]"), *t = tensor_clone(x), *flipped = tensor_T(t);
    bool done = false;
    for (long allowed = 0; !done; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        fail_allocation(allowed);
        done = tensor_mul_(t, flipped) != NULL;
        fail_allocation(-1);
        ASSERT(done || error_matches(TENSOR_ERROR_MEMORY, "tensor_mul_"));
        ASSERT_TENSOR(done ? "[[1, 6], [6, 16]]" : "[[1, 2], [3, 4]]", TENSOR_FLOAT64, t);
        tensor_scope_end(scope);
    }
    PASS();
}

/* ---- The user's op: inputs[0] * inputs[1] + *user. The loops write before they have read everything. */

static void affine_floats(float *result, const float *const *inputs, int64_t count, void *user) {
    for (int64_t i = 0; i < count; i++)
        result[i] = (float)*(const int *)user;
    for (int64_t i = 0; i < count; i++)
        result[i] += inputs[0][i] * inputs[1][i];
}

static void affine_doubles(double *result, const double *const *inputs, int64_t count, void *user) {
    for (int64_t i = 0; i < count; i++)
        result[i] = inputs[0][i] * inputs[1][i] + *(const int *)user;
}

static void last_integer(int64_t *result, const int64_t *const *inputs, int64_t count, void *user) {
    memcpy(result, inputs[*(const int *)user - 1], (size_t)count * sizeof(int64_t));
}

static tensor_t *affine_backward(const tensor_t *grad, tensor_list inputs, int input, void *user) {
    (void)user;
    return tensor_mul(grad, inputs.at[1 - input]);
}

static int seven = 7;

static tensor_t *affine(tensor_t *const *inputs) {
    tensor_elementwise_op op = {.float64 = affine_doubles, .backward = affine_backward, .user = &seven};
    return tensor_elementwise(&op, TENSOR_LIST(inputs[0], inputs[1]));
}

TEST a_user_op_broadcasts_and_promotes(void) {
    const tensor_elementwise_op op = {.float32 = affine_floats, .user = &seven};
    const tensor_elementwise_op last = {.int64 = last_integer, .user = &seven};
    tensor_t *row = int64s("[1, 2]"), *half = tensor_half(row), *t = floats("[2, 3]");
    ASSERT_TENSOR("[[17, 27], [27, 47]]", TENSOR_FLOAT32,
                  tensor_elementwise(&op, TENSOR_LIST(row, int64s("[[10], [20]]"))));
    ASSERT_TENSOR("[7.5, 8]", TENSOR_FLOAT16, tensor_elementwise(&op, TENSOR_LIST(half, tensor_scalar(0.5))));
    ASSERT_TENSOR("[11, 16]", TENSOR_FLOAT32, tensor_elementwise_out(t, &op, TENSOR_LIST(t, t)));
    ASSERT_TENSOR("[9, 9]", TENSOR_INT64,
                  tensor_elementwise(&last, TENSOR_LIST(row, row, row, row, row, row, tensor_scalar_int(9))));
    tensor_t *column = digits(TENSOR_DIMS(1500, 1), TENSOR_INT64);
    ASSERT(tensor_equal(tensor_expand(column, TENSOR_DIMS(1500, 2)),
                        tensor_elementwise(&last, TENSOR_LIST(row, row, row, row, row, row, column))));
    ASSERT_TENSOR("[8, 11]", TENSOR_FLOAT16, affine((tensor_t *[]){half, half}));
    ASSERT_GRADIENTS(affine, random_variable(TENSOR_DIMS(2, 3)), random_variable(TENSOR_DIMS(3)));
    ASSERT_THREADS_AGREE(affine, tensor_randn(TENSOR_DIMS(300, 301), TENSOR_FLOAT32),
                         tensor_randn(TENSOR_DIMS(301), TENSOR_FLOAT32));

    ASSERT_FAILS(tensor_elementwise(&op, TENSOR_LIST(t, doubles("[1]"))), TENSOR_ERROR_DTYPE,
                 "no loop that holds float64");
    ASSERT_FAILS(tensor_elementwise(&op, TENSOR_LIST(t, tensor_float(variable("[1]")))),
                 TENSOR_ERROR_AUTOGRAD, "no backward");
    ASSERT_FAILS(tensor_elementwise(&op, TENSOR_NO_TENSORS), TENSOR_ERROR_ARGUMENT, "from 1 to 7 inputs");
    ASSERT_FAILS(tensor_elementwise(NULL, TENSOR_LIST(t)), TENSOR_ERROR_ARGUMENT, "no loop");
    PASS();
}

TEST any_byte_but_zero_is_true(void) {
    const unsigned char bytes[] = {2, 0, 255, 1};
    tensor_t *mask = tensor_from_data(bytes, TENSOR_DIMS(4), TENSOR_BOOL), *yes = bools("[1, 1, 1, 1]");
    ASSERT_TENSOR("[0, 1, 0, 0]", TENSOR_BOOL, tensor_logical_not(mask));
    ASSERT_TENSOR("[0, 1, 0, 0]", TENSOR_BOOL, tensor_bitwise_not(mask));
    ASSERT_TENSOR("[0, 1, 0, 0]", TENSOR_BOOL, tensor_logical_xor(mask, yes));
    ASSERT_TENSOR("[1, 0, 1, 1]", TENSOR_BOOL, tensor_logical_and(mask, yes));
    ASSERT_TENSOR("[1, 0, 1, 1]", TENSOR_BOOL,
                  tensor_mul(mask, tensor_flip(tensor_add(mask, yes), TENSOR_DIMS(0))));
    ASSERT_TENSOR("[1, 0, 1, 1]", TENSOR_BOOL, tensor_eq(mask, yes));
    PASS();
}

TEST numbers_must_fit_an_integer_dtype(void) {
    tensor_t *bytes = tensor_literal("[1, 0]", TENSOR_UINT8);
    const tensor_add_options large = {TENSOR_GIVEN(300)};
    ASSERT_FAILS(tensor_threshold(bytes, 1, 300), TENSOR_ERROR_DTYPE, "300 overflows uint8");
    ASSERT_FAILS(tensor_hardtanh(bytes, 0, 300), TENSOR_ERROR_DTYPE, "300 overflows uint8");
    ASSERT_FAILS(tensor_add_with(bytes, bytes, &large), TENSOR_ERROR_DTYPE, "300 overflows uint8");
    ASSERT_FAILS(tensor_addcmul(bytes, bytes, bytes, 300), TENSOR_ERROR_DTYPE, "300 overflows uint8");
    ASSERT_FAILS(tensor_fill_(bytes, NAN), TENSOR_ERROR_DTYPE, "use a floating dtype");
    PASS();
}

TEST forms_that_pytorch_lacks(void) {
    ASSERT_TENSOR("[2, 3]", TENSOR_FLOAT32, tensor_maximum_(floats("[1, 3]"), tensor_scalar(2)));
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, tensor_minimum_(floats("[1, 3]"), tensor_scalar(2)));
    ASSERT_TENSOR("[0, 3]", TENSOR_FLOAT32, tensor_relu_out(floats("[9, 9]"), floats("[-1, 3]")));
    tensor_t *x = variable("[1, 3]"), *y = tensor_clone(x);
    ASSERT_EQ(y, tensor_where_(y, bools("[1, 0]"), tensor_scalar(7)));
    ASSERT_TENSOR("[1, 7]", TENSOR_FLOAT64, y);
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_TENSOR("[1, 0]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

SUITE(elementwise) {
    isolate_tests();
    RUN_TEST(every_length_has_its_tail_and_no_more);
    RUN_TEST(rows_of_every_width_broadcast);
    RUN_TEST(halves_round_as_float32_would);
    RUN_TEST(an_input_transposed_along_any_axis);
    RUN_TEST(results_keep_the_memory_order);
    RUN_TEST(shapes_that_do_not_broadcast);
    RUN_TEST(forms_write_where_they_are_told);
    RUN_TEST(overlapping_inputs_are_read_first);
    RUN_TEST(gradients_pass_through_writes);
    RUN_TEST(threads_do_not_change_results);
    RUN_TEST(running_out_of_memory_changes_nothing);
    RUN_TEST(a_user_op_broadcasts_and_promotes);
    RUN_TEST(any_byte_but_zero_is_true);
    RUN_TEST(numbers_must_fit_an_integer_dtype);
    RUN_TEST(forms_that_pytorch_lacks);
}

TEST_PROGRAM(elementwise)
