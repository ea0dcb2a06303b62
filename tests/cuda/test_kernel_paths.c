/* The GPU's launchers choose by size and layout. These shapes reach each choice, from both sides of its
 * threshold, and hold the result to the CPU's. */
#include "on_gpu.h"

static tensor_device here;

/* A CPU tensor on the device whose turn it is. Views are taken afterward, so that they keep their layout. */
static tensor_t *on(const tensor_t *t) {
    return tensor_to(t, here);
}

#define ASSERT_AGREE(expression, tolerance)                                                          \
    do {                                                                                             \
        tensor_scope agreement = tensor_scope_begin();                                               \
        here = TENSOR_CPU;                                                                           \
        tensor_t *expected = (expression);                                                           \
        here = TENSOR_CUDA;                                                                          \
        ASSERTm(#expression, expected &&tensors_match(expected, tensor_cpu(expression), tolerance)); \
        tensor_scope_end(agreement);                                                                 \
    } while (0)

/* Small whole numbers: they tie often, and their sums are exact in any order. */
static tensor_t *whole(tensor_dims shape, tensor_dtype dtype) {
    return tensor_to(tensor_randint(dtype & (TENSOR_BOOL | TENSOR_UINT8) ? 0 : -2,
                                    dtype == TENSOR_BOOL ? 2 : 3, shape, TENSOR_INT64),
                     dtype);
}

static tensor_t *normal(tensor_dims shape, tensor_dtype dtype) {
    return tensor_to(tensor_randn(shape, TENSOR_FLOAT64), dtype);
}

/* About `share` of the elements become `value`. */
static tensor_t *sprinkled(const tensor_t *t, double share, double value) {
    tensor_t *mask = tensor_lt(tensor_rand(tensor_shape(t), TENSOR_FLOAT32), tensor_scalar(share));
    return tensor_masked_fill(t, mask, tensor_scalar(value));
}

static tensor_t *both(tensor_ranked ranked) {
    return tensor_stack(TENSOR_LIST(tensor_double(ranked.values), tensor_double(ranked.indices)), 0);
}

static const tensor_dtype hot_dtypes[] = {TENSOR_FLOAT32, TENSOR_FLOAT16, TENSOR_BFLOAT16};
static const tensor_dtype each_size[] = {TENSOR_INT8, TENSOR_BFLOAT16, TENSOR_FLOAT32, TENSOR_INT64};

/* ---- Elementwise ops and copies ---- */

TEST octets_broadcast_along_each_axis(void) {
    static const int64_t widths[] = {4, 8, 12, 344};
    for (int i = 0; i < COUNT_OF(hot_dtypes) * COUNT_OF(widths); i++) {
        tensor_dtype dtype = hot_dtypes[i / COUNT_OF(widths)];
        int64_t width = widths[i % COUNT_OF(widths)];
        tensor_t *x = normal(TENSOR_DIMS(3, 5, width), dtype), *row = normal(TENSOR_DIMS(width), dtype);
        tensor_t *channel = normal(TENSOR_DIMS(5, 1), dtype),
                 *wide = normal(TENSOR_DIMS(5, 1), TENSOR_FLOAT32);
        tensor_t *mask = whole(TENSOR_DIMS(5, width), TENSOR_BOOL);
        ASSERT_AGREE(tensor_add(on(x), on(row)), 0);
        ASSERT_AGREE(tensor_sub(on(channel), on(x)), 0);
        ASSERT_AGREE(tensor_mul(on(x), on(wide)), 0);
        ASSERT_AGREE(tensor_mul_(tensor_clone(on(x)), tensor_scalar(0.3)), 0);
        ASSERT_AGREE(tensor_lt(on(x), on(channel)), 0);
        ASSERT_AGREE(tensor_where(on(mask), on(x), on(row)), 0);
        ASSERT_AGREE(tensor_where(tensor_narrow(on(mask), 1, 1, 1), on(x), on(channel)), 0);
        ASSERT_AGREE(tensor_neg(tensor_narrow(tensor_flatten(on(x), 0, -1), 0, 4, 8 * width)), 0);
        ASSERT_AGREE(tensor_neg(tensor_narrow(tensor_flatten(on(x), 0, -1), 0, 1, 8 * width)), 0);
    }
    PASS();
}

TEST a_long_run_of_odd_length_keeps_its_tail(void) {
    tensor_t *x = normal(TENSOR_DIMS((1 << 20) + 13), TENSOR_BFLOAT16);
    ASSERT_AGREE(tensor_clone(tensor_mul(on(x), tensor_scalar(3))), 0);
    PASS();
}

TEST copies_turn_tiles_and_widen_words(void) {
    for (int i = 0; i < COUNT_OF(each_size); i++) {
        tensor_t *x =
            tensor_to(tensor_randint(-100, 100, TENSOR_DIMS(65, 2, 80), TENSOR_INT64), each_size[i]);
        ASSERT_AGREE(tensor_contiguous(tensor_transpose(on(x), 0, 2)), 0);
        ASSERT_AGREE(tensor_contiguous(tensor_mT(on(x))), 0);
        for (int64_t start = 1; start <= 16; start *= 2)
            ASSERT_AGREE(tensor_contiguous(tensor_narrow(on(x), 2, start, 48)), 0);
        ASSERT_AGREE(tensor_contiguous(tensor_expand(tensor_narrow(on(x), 2, 3, 1), TENSOR_DIMS(65, 2, 48))),
                     0);
    }
    PASS();
}

/* ---- Lines ---- */

/* Along axis 1: a thread, part of a warp, a block, several stretches and segments; then the same across
 * lines. */
static const tensor_dims line_shapes[] = {
    {3, {300, 3, 1}},    {3, {9, 100, 1}}, {3, {3, 1000, 1}}, {3, {2, 4100, 1}}, {3, {2, 9001, 1}},
    {3, {1, 140000, 1}}, {3, {2, 5, 150}}, {3, {2, 300, 3}},  {3, {1, 130, 40}}, {3, {1, 4200, 17}},
};

TEST reductions_pool_teams_and_segments(void) {
    for (int i = 0; i < COUNT_OF(line_shapes); i++) {
        tensor_t *x = whole(line_shapes[i], hot_dtypes[i % COUNT_OF(hot_dtypes)]);
        tensor_t *spread = normal(line_shapes[i], TENSOR_FLOAT32),
                 *integers = tensor_int(tensor_mul(spread, tensor_scalar(9)));
        ASSERT_AGREE(tensor_sum_dim(on(x), TENSOR_DIMS(1), false), 0);
        ASSERT_AGREE(tensor_std_dim(on(spread), TENSOR_DIMS(1), 1, false), 1e-6);
        ASSERT_AGREE(both(tensor_min_dim(on(integers), 1, false)), 0);
        x = sprinkled(spread, 1.0 / (double)line_shapes[i].at[1], NAN);
        ASSERT_AGREE(both(tensor_max_dim(on(x), 1, false)), 0);
    }
    PASS();
}

TEST many_lines_have_smaller_teams(void) {
    tensor_t *x = whole(TENSOR_DIMS(1, 260), TENSOR_FLOAT32);
    ASSERT_AGREE(tensor_sum_dim(tensor_expand(on(x), TENSOR_DIMS(16400, 260)), TENSOR_DIMS(1), false), 0);
    PASS();
}

TEST the_first_of_equal_extremes_wins_in_any_segment(void) {
    tensor_t *x = tensor_full(TENSOR_DIMS(70000), -INFINITY, TENSOR_CUDA);
    ASSERT_TENSOR("0", TENSOR_INT64, tensor_cpu(tensor_argmax(x)));
    tensor_fill_(tensor_narrow(x, 0, 40000, 30000), 1);
    ASSERT_TENSOR("40000", TENSOR_INT64, tensor_cpu(tensor_argmax(x)));
    PASS();
}

TEST scans_carry_through_stretches_and_segments(void) {
    for (int i = 0; i < COUNT_OF(line_shapes); i++) {
        tensor_dims shape = line_shapes[i];
        if (shape.at[1] > 50000) shape.at[1] = 50000;
        tensor_t *x = whole(shape, TENSOR_FLOAT32), *lows = sprinkled(x, 0.999, -INFINITY);
        ASSERT_AGREE(tensor_cumsum(on(x), 1), 0);
        ASSERT_AGREE(both(tensor_cummax(on(lows), 1)), 0);
        if (i % 2) ASSERT_AGREE(tensor_logcumsumexp(on(lows), 1), 1e-6);
    }
    PASS();
}

static tensor_t *softmax_and_gradient(const tensor_t *x, const tensor_t *weights, bool logarithmic) {
    tensor_t *leaf = tensor_requires_grad_(tensor_clone(on(x)), true);
    tensor_t *y = logarithmic ? tensor_log_softmax(leaf, 1) : tensor_softmax(leaf, 1);
    if (!tensor_backward(tensor_sum(tensor_mul(y, on(weights))))) return NULL;
    tensor_t *results = tensor_double(tensor_stack(TENSOR_LIST(tensor_detach(y), tensor_grad(leaf)), 0));
    /* Scaled, so that the tolerance is not lost on the small shares of a long line. */
    return tensor_mul(results, tensor_scalar(logarithmic ? 1 : (double)tensor_size(x, 1)));
}

TEST softmax_holds_rereads_and_splits_lines(void) {
    for (int i = 0; i < COUNT_OF(line_shapes); i++) {
        tensor_t *x = normal(line_shapes[i], TENSOR_FLOAT32),
                 *weights = normal(line_shapes[i], TENSOR_FLOAT32);
        tensor_t *masked = tensor_bfloat16(x);
        tensor_fill_(tensor_narrow(masked, 1, 0, line_shapes[i].at[1] * 2 / 3), -INFINITY);
        ASSERT_AGREE(softmax_and_gradient(x, weights, i % 2), 2e-5);
        ASSERT_AGREE(tensor_mul(tensor_softmax(on(masked), 1), tensor_scalar((double)line_shapes[i].at[1])),
                     1.0 / 64);
    }
    PASS();
}

/* ---- Order ---- */

TEST sorts_are_stable_in_a_block_and_beyond(void) {
    static const tensor_dims shapes[] = {
        {2, {200, 3}}, {2, {3, 600}}, {2, {1, 2048}}, {2, {1, 2049}}, {2, {3, 2100}}};
    for (int i = 0; i < COUNT_OF(shapes) * 2; i++) {
        tensor_dims shape = shapes[i / 2];
        tensor_t *x =
            sprinkled(tensor_round(normal(shape, i % 2 ? TENSOR_FLOAT64 : TENSOR_FLOAT16)), 0.001, NAN);
        ASSERT_AGREE(both(tensor_sort(on(x), 1, i % 3 == 0)), 0);
        ASSERT_AGREE(both((i % 2 ? tensor_median_dim : tensor_nanmedian_dim)(on(x), 1, false)), 0);
    }
    PASS();
}

TEST selection_breaks_ties_by_index(void) {
    for (int i = 0; i < COUNT_OF(each_size); i++) {
        tensor_t *ties = whole(TENSOR_DIMS(2, 5000), each_size[i]);
        ASSERT_AGREE(both(tensor_topk(on(ties), 7, 1, i % 2)), 0);
        ASSERT_AGREE(both(tensor_kthvalue(on(ties), 2046 + i, 1, false)), 0);
    }
    tensor_t *x = sprinkled(normal(TENSOR_DIMS(2, 70000), TENSOR_FLOAT32), 1e-4, NAN);
    ASSERT_AGREE(both(tensor_topk(on(x), 600, 1, true)), 0);
    PASS();
}

/* ---- Indexing ---- */

TEST values_meet_in_the_order_of_the_cpu(void) {
    tensor_t *table = normal(TENSOR_DIMS(7, 12), TENSOR_FLOAT32),
             *rows = normal(TENSOR_DIMS(300, 12), TENSOR_FLOAT32);
    tensor_t *index = tensor_randint(0, 6, TENSOR_DIMS(300), TENSOR_INT64);
    tensor_t *each = tensor_randint(0, 7, TENSOR_DIMS(300, 12), TENSOR_INT64);
    tensor_t *columns = tensor_contiguous(tensor_T(rows));
    ASSERT_AGREE(tensor_index_add(on(table), 0, on(index), on(rows)), 0);
    ASSERT_AGREE(tensor_index_add(tensor_contiguous(tensor_T(on(table))), 1, on(index), on(columns)), 0);
    ASSERT_AGREE(tensor_index_copy(on(table), 0, on(index), on(rows)), 0);
    ASSERT_AGREE(tensor_scatter_add(on(table), 0, on(each), on(rows)), 0);
    ASSERT_AGREE(tensor_scatter_add(tensor_long(on(table)), 0, on(each), tensor_long(on(rows))), 0);
    ASSERT_AGREE(tensor_index_select(on(table), 0, on(index)), 0);
    PASS();
}

static bool faults_late(const tensor_t *result) {
    return result && !tensor_cuda_synchronize(TENSOR_CUDA) &&
           error_matches(TENSOR_ERROR_INDEX, "index 1000000 ");
}

TEST an_index_out_of_range_is_never_followed(void) {
    here = TENSOR_CUDA;
    tensor_t *index = on(int64s("[1, 1000000, 1]")), *x = tensor_zeros(TENSOR_DIMS(2, 4), here);
    tensor_t *ones = tensor_ones(TENSOR_DIMS(3, 4), here);
    ASSERT(faults_late(tensor_index_select(x, 0, index)));
    ASSERT(faults_late(tensor_index_select(tensor_narrow(x, 1, 0, 0), 0, index)));
    ASSERT(faults_late(tensor_index_add(tensor_long(x), 0, index, tensor_long(ones))));
    ASSERT(faults_late(tensor_index_add_(x, 0, index, ones)));
    ASSERT_TENSOR("[[0, 0, 0, 0], [2, 2, 2, 2]]", TENSOR_FLOAT32, tensor_cpu(x));
    PASS();
}

TEST masks_pack_across_pieces(void) {
    static const int64_t lengths[] = {1, 512, 513, 4097};
    for (int i = 0; i < COUNT_OF(lengths); i++) {
        tensor_t *x = whole(TENSOR_DIMS(2, lengths[i]), each_size[i]),
                 *mask = whole(tensor_shape(x), TENSOR_BOOL);
        ASSERT_AGREE(tensor_masked_select(on(x), on(mask)), 0);
        ASSERT_AGREE(tensor_nonzero(on(mask)), 0);
    }
    PASS();
}

/* ---- Random numbers ---- */

/* The known answer that its authors publish for a key and a counter of 0, cut to a float's 24 bits. */
TEST draws_are_philox(void) {
    const int32_t words[] = {0x6627e8, 0xe169c5, 0xbc57ac, 0x9b00db};
    tensor_manual_seed(0);
    tensor_t *units = tensor_cpu(tensor_rand(TENSOR_DIMS(4), TENSOR_FLOAT32 | TENSOR_CUDA));
    ASSERT_MATCH(tensor_from_data(words, TENSOR_DIMS(4), TENSOR_INT32),
                 tensor_int(tensor_mul(units, tensor_scalar(1 << 24))), 0);
    PASS();
}

TEST a_narrow_uniform_never_rounds_to_its_end(void) {
    tensor_t *x =
        tensor_cpu(tensor_uniform_(tensor_empty(TENSOR_DIMS(2000), TENSOR_BFLOAT16 | TENSOR_CUDA), 255, 260));
    ASSERT_TENSOR("[255, 256, 258]", TENSOR_BFLOAT16, tensor_unique(x, false, false).values);
    PASS();
}

/* ---- Updates ---- */

/* More parameters than one launch describes, of every dtype, and some of them strided or unaligned. */
static tensor_t *after_two_steps(void) {
    enum { COUNT = 130 };
    tensor_t *parameters[COUNT];
    tensor_dict *dict = tensor_dict_new();
    tensor_manual_seed(1);
    for (int i = 0; i < COUNT; i++) {
        char name[16];
        int64_t length = i % 50 == 0 ? 4100 + i / 50 : 1 + i % 9;
        tensor_t *room = tensor_clone(on(normal(TENSOR_DIMS(2 * length + 1), floating_dtypes[i % 4])));
        room =
            i % 7 == 3 ? tensor_slice(room, 0, 1, 2 * length, 2) : tensor_narrow(room, 0, i % 3 == 1, length);
        parameters[i] = tensor_requires_grad_(tensor_detach(room), true);
        (void)snprintf(name, sizeof name, "%d", i);
        tensor_dict_set(dict, name, parameters[i]);
        tensor_set_grad(parameters[i], on(normal(TENSOR_DIMS(length), floating_dtypes[i % 4])));
    }
    tensor_optim *adam = tensor_optim_adamw(dict, 0.25);
    if (!tensor_optim_set(adam, TENSOR_AMSGRAD, true) || !tensor_optim_step(adam) || !tensor_optim_step(adam))
        return NULL;
    for (int i = 0; i < COUNT; i++)
        parameters[i] = tensor_double(tensor_detach(parameters[i]));
    return tensor_cat((tensor_list){COUNT, parameters}, 0);
}

TEST one_step_serves_many_parameters(void) {
    ASSERT_AGREE(after_two_steps(), 1.0 / 128);
    PASS();
}

SUITE(kernel_paths) {
    isolate_tests();
    RUN_TEST(octets_broadcast_along_each_axis);
    RUN_TEST(a_long_run_of_odd_length_keeps_its_tail);
    RUN_TEST(copies_turn_tiles_and_widen_words);
    RUN_TEST(reductions_pool_teams_and_segments);
    RUN_TEST(many_lines_have_smaller_teams);
    RUN_TEST(the_first_of_equal_extremes_wins_in_any_segment);
    RUN_TEST(scans_carry_through_stretches_and_segments);
    RUN_TEST(softmax_holds_rereads_and_splits_lines);
    RUN_TEST(sorts_are_stable_in_a_block_and_beyond);
    RUN_TEST(selection_breaks_ties_by_index);
    RUN_TEST(values_meet_in_the_order_of_the_cpu);
    RUN_TEST(an_index_out_of_range_is_never_followed);
    RUN_TEST(masks_pack_across_pieces);
    RUN_TEST(draws_are_philox);
    RUN_TEST(a_narrow_uniform_never_rounds_to_its_end);
    RUN_TEST(one_step_serves_many_parameters);
}

GPU_TEST_PROGRAM(kernel_paths)
