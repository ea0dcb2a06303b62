/* Gathering and scattering by indices, and embeddings. */
#include "support.h"

static tensor_t *table(tensor_dtype dtype) {
    return tensor_literal("[[1, 0, 1], [0, 1, 1]]", dtype);
}

TEST every_dtype_moves(void) {
    tensor_t *swap = int64s("[1, 0]"), *each = int64s("[[1, 0], [0, 2]]");
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_dtype dtype = all_dtypes[i];
        tensor_t *t = table(dtype), *zeros = tensor_zeros_like(t, TENSOR_DEFAULT);
        ASSERT_TENSOR("[[0, 1, 1], [1, 0, 1]]", dtype, tensor_index_select(t, 0, swap));
        ASSERT_TENSOR("[[0, 1], [1, 0]]", dtype, tensor_index_select(t, -1, tensor_int(swap)));
        ASSERT_TENSOR("[[0, 1], [1, 0], [1, 1]]", dtype, tensor_index_select(tensor_T(t), 1, swap));
        ASSERT_TENSOR("[[0, 1], [0, 1]]", dtype, tensor_gather(t, 1, each));
        ASSERT_TENSOR("[[0, 1, 1], [1, 0, 1]]", dtype, tensor_index_copy(zeros, 0, swap, t));
        ASSERT_TENSOR("[[0, 1, 1], [1, 0, 1]]", dtype, tensor_index_add(zeros, 0, swap, t));
        ASSERT_TENSOR("[[0, 1, 0], [0, 0, 1]]", dtype, tensor_scatter(zeros, 1, each, t));
        ASSERT_TENSOR("[[0, 0, 1], [0, 1, 1]]", dtype,
                      tensor_scatter_reduce(t, 1, each, t, TENSOR_SCATTER_AMIN, true));
        ASSERT_TENSOR("[[1, 0, 0], [0, 1, 0]]", dtype,
                      tensor_index_fill(t, 1, int64s("[-1]"), tensor_scalar(0)));
    }
    PASS();
}

TEST zero_dim_and_empty(void) {
    tensor_t *none = int64s("[]"), *first = int64s("[0]"), *t = table(TENSOR_FLOAT32);
    ASSERT_TENSOR("5", TENSOR_FLOAT32, tensor_index_select(floats("5"), 0, first));
    ASSERT_TENSOR("[5, 5]", TENSOR_FLOAT32, tensor_gather(floats("5"), 0, int64s("[0, 0]")));
    ASSERT_TENSOR("7", TENSOR_FLOAT32, tensor_index_add(floats("5"), -1, first, floats("2")));
    ASSERT_TENSOR("[[0, 1, 1]]", TENSOR_FLOAT32, tensor_index_select(t, 0, int64s("1")));
    ASSERT_SHAPE(tensor_index_select(t, 1, none), 2, 0);
    ASSERT_SHAPE(tensor_gather(t, 1, none), 0);
    ASSERT_MATCH(t, tensor_scatter_add(t, 0, none, t), 0);
    ASSERT_FAILS(tensor_index_select(floats("[[], []]"), 0, int64s("[2]")), TENSOR_ERROR_INDEX, "size 2");
    ASSERT_FAILS(tensor_take(floats("[]"), first), TENSOR_ERROR_INDEX, "for 0 elements");
    PASS();
}

TEST reductions(void) {
    static const char *const expected[][2] = {{"[0, 13, 3]", "[-2, 8, 3]"}, {"[-30, 75, 3]", "[-15, 15, 3]"}};
    tensor_t *t = floats("[2, 5, 3]"), *index = int64s("[0, 1, 0, 1]"), *source = floats("[3, 3, -5, 5]");
    for (int i = 0; i < COUNT_OF(expected); i++) {
        tensor_scatter_reduction reduce = i ? TENSOR_SCATTER_PROD : TENSOR_SCATTER_SUM;
        ASSERT_TENSOR(expected[i][0], TENSOR_FLOAT32,
                      tensor_scatter_reduce(t, 0, index, source, reduce, true));
        ASSERT_TENSOR(expected[i][1], TENSOR_FLOAT32,
                      tensor_index_reduce(t, 0, index, source, reduce, false));
    }
    ASSERT_TENSOR("[-1, 4, 3]", TENSOR_FLOAT32,
                  tensor_scatter_reduce(t, 0, index, source, TENSOR_SCATTER_MEAN, false));
    ASSERT_TENSOR(
        "[-2]", TENSOR_INT64,
        tensor_scatter_reduce(int64s("[0]"), 0, int64s("[0]"), int64s("[-3]"), TENSOR_SCATTER_MEAN, true));
    ASSERT_TENSOR("[nan, 5, 3]", TENSOR_FLOAT32,
                  tensor_scatter_reduce(t, 0, index, floats("[nan, 1, 9, 2]"), TENSOR_SCATTER_AMAX, true));
    tensor_index_add_options scaled = {.alpha = TENSOR_GIVEN(-2)};
    ASSERT_TENSOR("[6, -11, 3]", TENSOR_FLOAT32, tensor_index_add_with(t, 0, index, source, &scaled));
    ASSERT_EQ(t, tensor_scatter_reduce_(t, 0, index, tensor_scalar(2), TENSOR_SCATTER_PROD, true));
    ASSERT_TENSOR("[8, 20, 3]", TENSOR_FLOAT32, t);
    ASSERT_FAILS(tensor_scatter_reduce(t, 0, index, source, (tensor_scatter_reduction)7, true),
                 TENSOR_ERROR_ARGUMENT, "no reduction");
    PASS();
}

TEST narrow_sums_neither_stall_nor_saturate(void) {
    tensor_t *index = tensor_zeros(TENSOR_DIMS(2500), TENSOR_INT64), *one = tensor_scalar_int(1);
    ASSERT_TENSOR("[2500, 7]", TENSOR_FLOAT16,
                  tensor_scatter_add(tensor_half(floats("[0, 7]")), 0, index, one));
    ASSERT_TENSOR("[196]", TENSOR_UINT8, tensor_scatter_add(tensor_byte(floats("[0]")), 0, index, one));
    ASSERT_TENSOR("[True]", TENSOR_BOOL,
                  tensor_scatter_add(bools("[False]"), 0, tensor_index(index, ":256"), one));
    PASS();
}

TEST take_and_put_count_in_row_major_order(void) {
    tensor_t *t = tensor_T(counting(TENSOR_DIMS(2, 3), TENSOR_INT64));
    ASSERT_TENSOR("[[3], [5]]", TENSOR_INT64, tensor_take(t, int64s("[[1], [-1]]")));
    ASSERT_TENSOR("[[3], [4], [5]]", TENSOR_INT64, tensor_take_along_dim(t, int64s("[[-1]]"), 1));
    ASSERT_FAILS(tensor_take_along_dim(t, int64s("[[2]]"), 1), TENSOR_ERROR_INDEX, "axis 1 of size 2");
    ASSERT_EQ(t, tensor_put_(t, int64s("[1, 1, -2]"), int64s("[[10, 20, 30]]"), true));
    ASSERT_TENSOR("[[0, 33], [1, 4], [32, 5]]", TENSOR_INT64, t);
    PASS();
}

TEST out_forms(void) {
    tensor_t *t = floats("[1, 2, 3]"), *out = floats("[]");
    ASSERT_EQ(out, tensor_gather_out(out, t, 0, int64s("[2, 2, 0]")));
    ASSERT_TENSOR("[3, 3, 1]", TENSOR_FLOAT32, out);
    ASSERT_FAILS(tensor_take_out(doubles("[0]"), t, int64s("[0]")), TENSOR_ERROR_DTYPE, "float64");
    ASSERT_TENSOR("[3, 2, 1]", TENSOR_FLOAT32, tensor_index_select_out(t, t, 0, int64s("[2, 1, 0]")));
    ASSERT_TENSOR("[4, 5, 3]", TENSOR_FLOAT32, tensor_index_add_(t, 0, int64s("[1, 2, 0]"), t));
    PASS();
}

TEST errors_leave_the_target_unchanged(void) {
    tensor_t *t = table(TENSOR_FLOAT32), *source = floats("[[5, 5, 5], [6, 6, 6]]"), *bad = int64s("[0, 2]");
    ASSERT_FAILS(tensor_index_add_(t, 0, bad, source), TENSOR_ERROR_INDEX,
                 "tensor_index_add_: index 2 is out of range for axis 0 of size 2");
    ASSERT_FAILS(tensor_scatter_(t, 1, int64s("[[0, -1]]"), source), TENSOR_ERROR_INDEX, "index -1");
    ASSERT_FAILS(tensor_index_fill_(t, 0, int64s("[0, -9223372036854775807]"), tensor_scalar(4)),
                 TENSOR_ERROR_INDEX, "size 2");
    ASSERT_FAILS(tensor_index_reduce_(t, 0, bad, source, TENSOR_SCATTER_PROD, false), TENSOR_ERROR_INDEX,
                 "index 2");
    ASSERT_FAILS(tensor_index_copy_(t, 1, bad, source), TENSOR_ERROR_SHAPE, "have shape [2, 2]");
    ASSERT_FAILS(tensor_scatter_(t, 0, int64s("[[0]]"), tensor_double(source)), TENSOR_ERROR_DTYPE,
                 "float64");
    ASSERT_FAILS(tensor_scatter_(t, 0, int64s("[[0], [0], [0]]"), source), TENSOR_ERROR_SHAPE,
                 "longer than the source");
    ASSERT_FAILS(tensor_gather(t, 0, bad), TENSOR_ERROR_SHAPE, "as many dimensions");
    ASSERT_FAILS(tensor_index_select(t, 0, int64s("[[0]]")), TENSOR_ERROR_SHAPE, "must be a vector");
    ASSERT_FALSE(tensor_index_add_(tensor_expand(tensor_index(t, ":1"), TENSOR_DIMS(2, 3)), 0,
                                   int64s("[0, 1]"), source));
    ASSERT_MATCH(table(TENSOR_FLOAT32), t, 0);
    PASS();
}

TEST embedding_looks_up_rows(void) {
    tensor_t *weight = floats("[[3, 4], [0, 1], [6, 8]]");
    ASSERT_TENSOR("[[[6, 8], [3, 4]]]", TENSOR_FLOAT32, tensor_embedding(int64s("[[2, 0]]"), weight));
    ASSERT_TENSOR("[0, 1]", TENSOR_FLOAT32, tensor_embedding(int64s("1"), weight));
    ASSERT_FAILS(tensor_embedding(floats("[1]"), weight), TENSOR_ERROR_DTYPE,
                 "float32, but must be int64 or int32: convert them with tensor_long");
    ASSERT_FAILS(tensor_embedding(int64s("[3]"), weight), TENSOR_ERROR_INDEX,
                 "index 3 is out of range for axis 0 of size 3");
    ASSERT_FAILS(tensor_embedding(int64s("[0]"), floats("[1]")), TENSOR_ERROR_SHAPE, "matrix");
    tensor_embedding_options options = {.padding_idx = TENSOR_GIVEN(3)};
    ASSERT_FAILS(tensor_embedding_with(int64s("[0]"), weight, &options), TENSOR_ERROR_ARGUMENT,
                 "from -3 to 2");
    options = (tensor_embedding_options){.max_norm = TENSOR_GIVEN(2)};
    ASSERT_CLOSE("[[1.2, 1.6], [0, 1], [1.2, 1.6]]", TENSOR_FLOAT32,
                 tensor_embedding_with(int64s("[0, 1, 0]"), weight, &options), 1e-6);
    ASSERT_CLOSE("[[1.2, 1.6], [0, 1], [6, 8]]", TENSOR_FLOAT32, weight, 1e-6);
    PASS();
}

TEST padding_row_gets_no_gradient(void) {
    tensor_t *input = int64s("[[1, 2], [2, 1], [2, 0]]");
    for (int scaled = 0; scaled < 2; scaled++) {
        tensor_t *weight = random_variable(TENSOR_DIMS(3, 2));
        tensor_embedding_options options = {.padding_idx = TENSOR_GIVEN(scaled ? -2 : 1),
                                            .scale_grad_by_freq = scaled};
        ASSERT(tensor_backward(tensor_sum(tensor_embedding_with(input, weight, &options))));
        ASSERT_TENSOR(scaled ? "[[1, 1], [0, 0], [1, 1]]" : "[[1, 1], [0, 0], [3, 3]]", TENSOR_FLOAT64,
                      tensor_grad(weight));
    }
    PASS();
}

/* Each takes two matrices of shape [2, 3] and a number. */
static tensor_t *through_slices(tensor_t *const *x) {
    tensor_t *twice = int64s("[2, 0, 2]");
    tensor_t *added = tensor_index_add(tensor_index_select(x[0], 1, twice), 1, twice, x[1]);
    return tensor_index_fill(tensor_index_copy(added, 0, int64s("[1]"), tensor_index(x[1], ":1")), 1,
                             int64s("[1, 1]"), x[2]);
}

static tensor_t *through_elements(tensor_t *const *x) {
    tensor_t *added = tensor_scatter_add(tensor_gather(x[0], 0, int64s("[[1, 0, 1], [1, 1, 0]]")), 1,
                                         int64s("[[2, 2]]"), x[1]);
    tensor_t *replaced = tensor_scatter(added, 0, int64s("[[1, 0]]"), x[1]);
    return tensor_take(tensor_put(tensor_T(replaced), int64s("[3]"), x[2], false),
                       int64s("[0, 1, 2, 3, 4, 5, 5]"));
}

static tensor_t *through_embedding(tensor_t *const *x) {
    tensor_embedding_options defaults = {0};
    return tensor_mul(tensor_embedding(int64s("[[1], [1]]"), x[0]),
                      tensor_embedding_with(int64s("[0, 1, 0]"), x[1], &defaults));
}

static tensor_t *through_reductions(tensor_t *const *x) {
    tensor_t *results[10], *index = int64s("[[0, 0, 0], [1, 2, 1]]");
    for (int i = 0; i < COUNT_OF(results); i++)
        results[i] = tensor_scatter_reduce(x[0], 1, index, x[1], (tensor_scatter_reduction)(i / 2), i % 2);
    return tensor_stack((tensor_list){COUNT_OF(results), results}, 0);
}

static tensor_t *product_in_place(tensor_t *const *x) {
    return tensor_index_reduce_(tensor_clone(x[0]), 1, int64s("[0, 0, 0]"), x[1], TENSOR_SCATTER_PROD, true);
}

TEST derivatives(void) {
    tensor_t *a = random_variable(TENSOR_DIMS(2, 3)), *b = random_variable(TENSOR_DIMS(2, 3)),
             *c = variable("0.7");
    ASSERT_GRADIENTS(through_slices, a, b, c);
    ASSERT_GRADIENTS(through_elements, a, b, c);
    ASSERT_GRADIENTS(through_embedding, a, b);
    ASSERT_GRADIENTS(through_reductions, a, b);
    ASSERT_GRADIENTS(product_in_place, a, variable("[[2, 0, 3], [0, 4, 0]]"));
    ASSERT_GRADIENTS(product_in_place, variable("[[0, 1, 1], [2, 1, 1]]"),
                     variable("[[2, 0, 3], [0, 0, 0]]"));
    PASS();
}

TEST ties_share_the_gradient_only_with_what_is_included(void) {
    for (int included = 0; included < 2; included++) {
        tensor_t *t = variable("[1]"), *source = variable("[1]");
        ASSERT(tensor_backward(
            tensor_scatter_reduce(t, 0, int64s("[0]"), source, TENSOR_SCATTER_AMAX, included)));
        ASSERT_TENSOR(included ? "[0.5]" : "[0]", TENSOR_FLOAT64, tensor_grad(t));
        ASSERT_TENSOR(included ? "[0.5]" : "[1]", TENSOR_FLOAT64, tensor_grad(source));
    }
    PASS();
}

static tensor_t *add_rows(tensor_t *const *x) {
    return tensor_index_add(x[0], 0, x[1], x[2]);
}

static tensor_t *copy_rows(tensor_t *const *x) {
    return tensor_index_select(tensor_index_copy(x[0], 0, x[1], x[2]), 0, x[1]);
}

static tensor_t *add_columns(tensor_t *const *x) {
    return tensor_index_add(tensor_T(x[0]), 1, x[1], tensor_contiguous(tensor_T(x[2])));
}

TEST large_scatters_agree_with_a_product_and_across_threads(void) {
    static const int64_t widths[] = {1, 3, 37, 515};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        int64_t rows = 1 + 250000 / (widths[i] + 4);
        tensor_t *t = tensor_randn(TENSOR_DIMS(11, widths[i]), TENSOR_FLOAT64),
                 *index = tensor_randint(0, 11, TENSOR_DIMS(rows), TENSOR_INT64);
        tensor_t *source = tensor_randn(TENSOR_DIMS(rows, widths[i]), TENSOR_FLOAT64);
        tensor_t *chosen = tensor_double(tensor_eq(counting(TENSOR_DIMS(11, 1), TENSOR_INT64), index));
        ASSERT_MATCH(tensor_add(t, tensor_matmul(chosen, source)), tensor_index_add(t, 0, index, source),
                     1e-10);
        ASSERT_THREADS_AGREE(add_rows, t, index, source);
        ASSERT_THREADS_AGREE(copy_rows, t, index, source);
        ASSERT_THREADS_AGREE(add_columns, t, index, source);
    }
    PASS();
}

TEST long_runs_of_indices_against_plain_loops(void) {
    enum { SIDE = 21 };
    for (int i = 0; i < 4; i++) {
        int dim = i % 2;
        tensor_dtype dtype = i < 2 ? TENSOR_FLOAT32 : TENSOR_FLOAT64;
        tensor_t *t = counting(TENSOR_DIMS(SIDE, SIDE), dtype),
                 *index = tensor_randint(0, SIDE, tensor_shape(t), TENSOR_INT64);
        tensor_t *picked = tensor_zeros_like(t, TENSOR_FLOAT64), *sums = tensor_zeros_like(t, TENSOR_FLOAT64);
        int64_t *at = tensor_data_ptr(index);
        for (int n = 0; n < SIDE * SIDE; n++) {
            int64_t place = dim == 0 ? at[n] * SIDE + n % SIDE : n - n % SIDE + at[n];
            ((double *)tensor_data_ptr(picked))[n] = (double)place;
            ((double *)tensor_data_ptr(sums))[place] += n;
        }
        ASSERT_MATCH(tensor_to(picked, dtype), tensor_gather(t, dim, index), 0);
        ASSERT_MATCH(tensor_to(sums, dtype), tensor_scatter_add(tensor_zeros_like(t, dtype), dim, index, t),
                     0);
        at[SIDE + 11] -= SIDE;
        ASSERT_MATCH(tensor_to(picked, dtype), tensor_take_along_dim(t, index, dim), 0);
        ASSERT_FAILS(tensor_gather(t, dim, index), TENSOR_ERROR_INDEX, "out of range");
        ASSERT_FAILS(tensor_scatter_add(t, dim, index, t), TENSOR_ERROR_INDEX, "out of range");
    }
    PASS();
}

TEST the_first_bad_index_is_named_on_any_threads(void) {
    tensor_t *index = tensor_zeros(TENSOR_DIMS(100000), TENSOR_INT64);
    tensor_set_at_int_(tensor_set_at_int_(index, TENSOR_DIMS(49000), 8), TENSOR_DIMS(50001), 9);
    ASSERT(tensor_set_num_threads(4));
    ASSERT_FAILS(tensor_take(floats("[1]"), index), TENSOR_ERROR_INDEX, "index 8 ");
    PASS();
}

SUITE(indexing) {
    isolate_tests();
    RUN_TEST(every_dtype_moves);
    RUN_TEST(zero_dim_and_empty);
    RUN_TEST(reductions);
    RUN_TEST(narrow_sums_neither_stall_nor_saturate);
    RUN_TEST(take_and_put_count_in_row_major_order);
    RUN_TEST(out_forms);
    RUN_TEST(errors_leave_the_target_unchanged);
    RUN_TEST(embedding_looks_up_rows);
    RUN_TEST(padding_row_gets_no_gradient);
    RUN_TEST(derivatives);
    RUN_TEST(ties_share_the_gradient_only_with_what_is_included);
    RUN_TEST(large_scatters_agree_with_a_product_and_across_threads);
    RUN_TEST(long_runs_of_indices_against_plain_loops);
    RUN_TEST(the_first_bad_index_is_named_on_any_threads);
}

TEST_PROGRAM(indexing)
