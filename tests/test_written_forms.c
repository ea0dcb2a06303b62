/* The name_ and name_out forms that no other suite calls. The values are PyTorch's. */
#include "support.h"

static tensor_t *target;

static tensor_t *empty(tensor_dtype dtype) {
    return target = tensor_empty(TENSOR_DIMS(0), dtype);
}

static tensor_t *copy(const tensor_t *t) {
    return target = tensor_clone(t);
}

/* NULL unless the call gave back the very tensor that it was to write to. */
static tensor_t *written(const tensor_t *result) {
    return result == target ? target : NULL;
}

static tensor_ranked empty_pair(void) {
    return (tensor_ranked){empty(TENSOR_FLOAT32), empty(TENSOR_INT64)};
}

TEST activations(void) {
    tensor_t *x = floats("[-4, -0.25, 0.75, 7]");
    ASSERT_NEAR("[-1.96337, -0.442398, 0.75, 7]", written(tensor_elu_(copy(x), 2)));
    ASSERT_NEAR("[-1.72933, -0.235006, 0.75, 7]", written(tensor_celu_(copy(x), 2)));
    ASSERT_NEAR("[-1.7259, -0.38889, 0.788026, 7.35491]", written(tensor_selu_(copy(x))));
    ASSERT_NEAR("[-0.0719448, -0.109456, 0.509384, 6.99362]", written(tensor_silu_(copy(x))));
    ASSERT_NEAR("[-0.0725918, -0.129927, 0.610018, 6.99999]", written(tensor_mish_(copy(x))));
    ASSERT_NEAR("[0, 0, 0.75, 6]", written(tensor_relu6_(copy(x))));
    ASSERT_NEAR("[-2, -0.125, 0.75, 7]", written(tensor_leaky_relu_(copy(x), 0.5)));
    ASSERT_NEAR("[9, 9, 9, 7]", written(tensor_threshold_(copy(x), 1, 9)));
    ASSERT_NEAR("[-1, -0.25, 0.75, 2]", written(tensor_hardtanh_(copy(x), -1, 2)));
    ASSERT_NEAR("[0, 0.458333, 0.625, 1]", written(tensor_hardsigmoid_(copy(x))));
    ASSERT_NEAR("[0, -0.114583, 0.46875, 7]", written(tensor_hardswish_(copy(x))));
    ASSERT_NEAR("[-7.02143e-05, -0.100325, 0.579961, 7]",
                written(tensor_gelu_with_(copy(x), &(tensor_gelu_options){true})));
    ASSERT_NEAR("[-0.000126481, -0.100323, 0.580029, 7]",
                written(tensor_gelu_with_out(empty(TENSOR_FLOAT32), x, NULL)));
    ASSERT_NEAR("[-4.01815, -0.825939, -0.386871, -0.000911466]",
                written(tensor_logsigmoid_out(empty(TENSOR_FLOAT32), x)));
    ASSERT_NEAR("[0.0181499, 0.575939, 1.13687, 7.00091]",
                written(tensor_softplus_out(empty(TENSOR_FLOAT32), x)));
    ASSERT_NEAR(
        "[0.000167703, 0.237038, 0.850707, 7]",
        written(tensor_softplus_with_out(empty(TENSOR_FLOAT32), x, &(tensor_softplus_options){.beta = 2})));
    ASSERT_NEAR("[-4, 0, 0.75, 7]", written(tensor_hardshrink_out(empty(TENSOR_FLOAT32), x, 0.5)));
    ASSERT_NEAR("[-3.5, 0, 0.25, 6.5]", written(tensor_softshrink_out(empty(TENSOR_FLOAT32), x, 0.5)));
    PASS();
}

TEST elementwise(void) {
    tensor_t *a = floats("[0.125, 0.75]");
    tensor_t *b = floats("[2, -3]");
    tensor_t *odd = floats("[nan, inf, -inf]");
    ASSERT_NEAR("[0.0349066, -0.0523599]", written(tensor_deg2rad_(copy(b))));
    ASSERT_NEAR("[0.0349066, -0.0523599]", written(tensor_deg2rad_out(empty(TENSOR_FLOAT32), b)));
    ASSERT_NEAR("[114.592, -171.887]", written(tensor_rad2deg_(copy(b))));
    ASSERT_NEAR("[114.592, -171.887]", written(tensor_rad2deg_out(empty(TENSOR_FLOAT32), b)));
    ASSERT_NEAR("[-1.94591, 1.09861]", written(tensor_logit_(copy(a))));
    ASSERT_NEAR("[-1.94591, 1.09861]", written(tensor_logit_out(empty(TENSOR_FLOAT32), a)));
    ASSERT_NEAR("[-1.09861, 1.09861]",
                written(tensor_logit_with_(copy(a), &(tensor_logit_options){TENSOR_GIVEN(0.25)})));
    ASSERT_NEAR("[-1.09861, 1.09861]",
                written(tensor_logit_with_out(empty(TENSOR_FLOAT32), a,
                                              &(tensor_logit_options){TENSOR_GIVEN(0.25)})));
    ASSERT_NEAR("[-3.875, 6.75]",
                written(tensor_sub_with_(copy(a), b, &(tensor_add_options){TENSOR_GIVEN(2)})));
    ASSERT_NEAR("[0.359375, -2.0625]", written(tensor_lerp_(copy(a), b, a)));
    ASSERT_NEAR("[1.76562, -0.1875]", written(tensor_lerp_out(empty(TENSOR_FLOAT32), b, a, a)));
    ASSERT_NEAR("[0.3125, 0]", written(tensor_addcdiv_(copy(a), a, b, 3)));
    ASSERT_TENSOR("[4, 9]", TENSOR_FLOAT64,
                  written(tensor_float_power_out(empty(TENSOR_FLOAT64), b, tensor_scalar(2))));
    ASSERT_NEAR("[0.1, 0.8]", written(tensor_round_with_(copy(a), &(tensor_round_options){1})));
    ASSERT_NEAR("[0.12, 0.75]",
                written(tensor_round_with_out(empty(TENSOR_FLOAT32), a, &(tensor_round_options){2})));
    ASSERT_NEAR("[1, 0]", written(tensor_heaviside_(copy(b), a)));
    ASSERT_NEAR("[1, 0]", written(tensor_heaviside_out(empty(TENSOR_FLOAT32), b, a)));
    ASSERT_NEAR("[0, 3.40282e+38, -3.40282e+38]", written(tensor_nan_to_num_(copy(odd))));
    ASSERT_NEAR("[0, 3.40282e+38, -3.40282e+38]", written(tensor_nan_to_num_out(empty(TENSOR_FLOAT32), odd)));
    ASSERT_NEAR("[1, 2, 3]",
                written(tensor_nan_to_num_with_(
                    copy(odd), &(tensor_nan_to_num_options){1, TENSOR_GIVEN(2), TENSOR_GIVEN(3)})));
    ASSERT_NEAR("[2, 0.75]", written(tensor_clamp_min_out(empty(TENSOR_FLOAT32), b, a)));
    ASSERT_NEAR("[0.125, -3]", written(tensor_clamp_max_out(empty(TENSOR_FLOAT32), b, a)));
    ASSERT_NEAR("[0.125, 0]", written(tensor_clamp_out(empty(TENSOR_FLOAT32), b, tensor_scalar(0), a)));
    ASSERT_NEAR("[2, 0.75]", written(tensor_fmax_out(empty(TENSOR_FLOAT32), a, b)));
    ASSERT_NEAR("[0.125, -3]", written(tensor_fmin_out(empty(TENSOR_FLOAT32), a, b)));
    ASSERT_NEAR("[2.14268, 0.773245]", written(tensor_logaddexp_out(empty(TENSOR_FLOAT32), a, b)));
    ASSERT_NEAR("[2.34781, 0.853431]", written(tensor_logaddexp2_out(empty(TENSOR_FLOAT32), a, b)));
    ASSERT_TENSOR("[False, True]", TENSOR_BOOL, written(tensor_signbit_out(empty(TENSOR_BOOL), b)));
    ASSERT_TENSOR("[False, True, False]", TENSOR_BOOL, written(tensor_isposinf_out(empty(TENSOR_BOOL), odd)));
    ASSERT_TENSOR("[False, False, True]", TENSOR_BOOL, written(tensor_isneginf_out(empty(TENSOR_BOOL), odd)));
    PASS();
}

TEST reductions(void) {
    tensor_t *t = floats("[[3, 0, 2], [1, 5, 4]]");
    tensor_t *gaps = floats("[[nan, 1, 2], [3, nan, nan]]");
    ASSERT_NEAR("[2, 2.5, 3]", written(tensor_mean_dim_out(empty(TENSOR_FLOAT32), t, TENSOR_DIMS(0), false)));
    ASSERT_NEAR("[[0], [20]]", written(tensor_prod_dim_out(empty(TENSOR_FLOAT32), t, TENSOR_DIMS(1), true)));
    ASSERT_NEAR("[3, 3]", written(tensor_nansum_dim_out(empty(TENSOR_FLOAT32), gaps, TENSOR_DIMS(1), false)));
    ASSERT_NEAR("[1.5, 3]",
                written(tensor_nanmean_dim_out(empty(TENSOR_FLOAT32), gaps, TENSOR_DIMS(1), false)));
    ASSERT_TENSOR("[False, True]", TENSOR_BOOL,
                  written(tensor_all_dim_out(empty(TENSOR_BOOL), t, TENSOR_DIMS(1), false)));
    ASSERT_TENSOR("[True, True]", TENSOR_BOOL,
                  written(tensor_any_dim_out(empty(TENSOR_BOOL), t, TENSOR_DIMS(1), false)));
    ASSERT_NEAR("[3, 5, 4]", written(tensor_amax_out(empty(TENSOR_FLOAT32), t, TENSOR_DIMS(0), false)));
    ASSERT_NEAR("[1, 0, 2]", written(tensor_amin_out(empty(TENSOR_FLOAT32), t, TENSOR_DIMS(0), false)));
    ASSERT_NEAR("5", written(tensor_max_out(empty(TENSOR_FLOAT32), t)));
    ASSERT_NEAR("0", written(tensor_min_out(empty(TENSOR_FLOAT32), t)));
    ASSERT_TENSOR("4", TENSOR_INT64, written(tensor_argmax_out(empty(TENSOR_INT64), t)));
    ASSERT_TENSOR("1", TENSOR_INT64, written(tensor_argmin_out(empty(TENSOR_INT64), t)));
    ASSERT_TENSOR("[0, 1]", TENSOR_INT64, written(tensor_argmax_dim_out(empty(TENSOR_INT64), t, 1, false)));
    ASSERT_TENSOR("[1, 0]", TENSOR_INT64, written(tensor_argmin_dim_out(empty(TENSOR_INT64), t, 1, false)));
    ASSERT_NEAR("[3.27107, 5.7489]",
                written(tensor_norm_dim_out(empty(TENSOR_FLOAT32), t, 3, TENSOR_DIMS(1), false)));
    ASSERT_NEAR("[[0.6, 0, 0.4], [0.1, 0.5, 0.4]]",
                written(tensor_normalize_out(empty(TENSOR_FLOAT32), t, 1, TENSOR_DIMS(1), 1e-12)));
    ASSERT_NEAR("[3.34901, 5.32656]",
                written(tensor_logsumexp_out(empty(TENSOR_FLOAT32), t, TENSOR_DIMS(1), false)));
    ASSERT_NEAR("[[0.880797, 0.00669285, 0.119203], [0.119203, 0.993307, 0.880797]]",
                written(tensor_softmax_out(empty(TENSOR_FLOAT32), t, 0)));
    ASSERT_NEAR("[[-0.126928, -5.00672, -2.12693], [-2.12693, -0.00671535, -0.126928]]",
                written(tensor_log_softmax_out(empty(TENSOR_FLOAT32), t, 0)));
    ASSERT_NEAR("[[3, 3, 5], [1, 6, 10]]", written(tensor_cumsum_out(empty(TENSOR_FLOAT32), t, 1)));
    ASSERT_NEAR("[[3, 0, 2], [3, 0, 8]]", written(tensor_cumprod_out(empty(TENSOR_FLOAT32), t, 0)));
    ASSERT_NEAR("[[3, 0, 0], [1, 5, 20]]", written(tensor_cumprod_with_(copy(t), 1, NULL)));
    ASSERT_NEAR("[[3, 0, 2], [3.12693, 5.00672, 4.12693]]",
                written(tensor_logcumsumexp_out(empty(TENSOR_FLOAT32), t, 0)));
    ASSERT_NEAR("[[1, 0, 2], [3, 5, 4]]", written(tensor_msort_out(empty(TENSOR_FLOAT32), t)));
    ASSERT_NEAR("[4, 2]", written(tensor_histc_out(empty(TENSOR_FLOAT32), t, 2, 0, 8)));
    tensor_t *steps = floats("[1, 3]");
    ASSERT_TENSOR("[[1, 0, 1], [0, 2, 2]]", TENSOR_INT64,
                  written(tensor_searchsorted_out(empty(TENSOR_INT64), steps, t, false)));
    ASSERT_TENSOR("[[2, 0, 1], [1, 2, 2]]", TENSOR_INT64,
                  written(tensor_bucketize_out(empty(TENSOR_INT64), t, steps, true)));
    PASS();
}

TEST pairs(void) {
    tensor_t *t = floats("[3, 7, 1, 3, 0]");
    tensor_ranked out = empty_pair();
    ASSERT(tensor_sort_out(out, t, 0, false).values == out.values);
    ASSERT_NEAR("[0, 1, 3, 3, 7]", out.values);
    ASSERT_TENSOR("[4, 2, 0, 3, 1]", TENSOR_INT64, out.indices);
    out = empty_pair();
    ASSERT(tensor_topk_out(out, t, 2, 0, false).values == out.values);
    ASSERT_NEAR("[0, 1]", out.values);
    ASSERT_TENSOR("[4, 2]", TENSOR_INT64, out.indices);
    out = empty_pair();
    ASSERT(tensor_kthvalue_out(out, t, 2, 0, false).values == out.values);
    ASSERT_NEAR("1", out.values);
    ASSERT_TENSOR("2", TENSOR_INT64, out.indices);
    out = empty_pair();
    ASSERT(tensor_mode_out(out, t, 0, false).values == out.values);
    ASSERT_NEAR("3", out.values);
    ASSERT_TENSOR("3", TENSOR_INT64, out.indices);
    out = empty_pair();
    ASSERT(tensor_min_dim_out(out, t, 0, true).values == out.values);
    ASSERT_NEAR("[0]", out.values);
    ASSERT_TENSOR("[4]", TENSOR_INT64, out.indices);
    out = empty_pair();
    ASSERT(tensor_cummax_out(out, t, 0).values == out.values);
    ASSERT_NEAR("[3, 7, 7, 7, 7]", out.values);
    ASSERT_TENSOR("[0, 1, 1, 1, 1]", TENSOR_INT64, out.indices);
    out = empty_pair();
    ASSERT(tensor_cummin_out(out, t, 0).values == out.values);
    ASSERT_NEAR("[3, 3, 1, 1, 0]", out.values);
    ASSERT_TENSOR("[0, 0, 2, 2, 4]", TENSOR_INT64, out.indices);
    PASS();
}

TEST products(void) {
    tensor_t *u = floats("[1, 2, 3]");
    tensor_t *v = floats("[4, -1, 0]");
    tensor_t *m = floats("[[1, 2], [3, 4]]");
    tensor_t *batch = floats("[[[1, 2], [0, 1]]]");
    ASSERT_NEAR("[[[1, 4], [3, 10]]]", written(tensor_matmul_out(empty(TENSOR_FLOAT32), m, batch)));
    ASSERT_NEAR("[[[1, 4], [0, 1]]]", written(tensor_bmm_out(empty(TENSOR_FLOAT32), batch, batch)));
    ASSERT_NEAR("[[5, 16], [6, 11]]", written(tensor_addbmm_(copy(m), batch, batch, 2, 3)));
    ASSERT_NEAR("2", written(tensor_dot_out(empty(TENSOR_FLOAT32), u, v)));
    ASSERT_NEAR("2", written(tensor_vdot_out(empty(TENSOR_FLOAT32), u, v)));
    ASSERT_NEAR("[[5, 11], [11, 25]]", written(tensor_inner_out(empty(TENSOR_FLOAT32), m, m)));
    ASSERT_NEAR("[[7, 10], [15, 22]]", written(tensor_tensordot_out(empty(TENSOR_FLOAT32), m, m, 1)));
    ASSERT_NEAR("[[4, -1, 0], [8, -2, 0], [12, -3, 0]]",
                written(tensor_outer_out(empty(TENSOR_FLOAT32), u, v)));
    ASSERT_NEAR("[4, -1, 0, 8, -2, 0, 12, -3, 0]", written(tensor_kron_out(empty(TENSOR_FLOAT32), u, v)));
    ASSERT_NEAR("[3, 12, -9]", written(tensor_cross_out(empty(TENSOR_FLOAT32), u, v)));
    ASSERT_NEAR("[-3, -12, 9]", written(tensor_cross_dim_out(empty(TENSOR_FLOAT32), v, u, 0)));
    PASS();
}

TEST arrangements(void) {
    tensor_t *m = floats("[[1, 2], [3, 4]]");
    tensor_t *u = floats("[1, 2]");
    tensor_t *v = floats("[3, 4]");
    ASSERT_NEAR("[[1, 0], [3, 4]]", written(tensor_tril_(copy(m), 0)));
    ASSERT_NEAR("[[0, 0], [3, 0]]", written(tensor_tril_out(empty(TENSOR_FLOAT32), m, -1)));
    ASSERT_NEAR("[[1, 2], [0, 4]]", written(tensor_triu_out(empty(TENSOR_FLOAT32), m, 0)));
    ASSERT_NEAR("[[1, 0], [0, 2]]", written(tensor_diag_out(empty(TENSOR_FLOAT32), u, 0)));
    ASSERT_NEAR("[[1, 3], [2, 4]]", written(tensor_stack_out(empty(TENSOR_FLOAT32), TENSOR_LIST(u, v), 1)));
    ASSERT_NEAR("[1, 2, 3, 4]", written(tensor_hstack_out(empty(TENSOR_FLOAT32), TENSOR_LIST(u, v))));
    ASSERT_NEAR("[[1, 2], [3, 4]]", written(tensor_vstack_out(empty(TENSOR_FLOAT32), TENSOR_LIST(u, v))));
    ASSERT_NEAR("[[[1, 3], [2, 4]]]", written(tensor_dstack_out(empty(TENSOR_FLOAT32), TENSOR_LIST(u, v))));
    ASSERT_NEAR("[[1, 3], [2, 4]]",
                written(tensor_column_stack_out(empty(TENSOR_FLOAT32), TENSOR_LIST(u, v))));
    ASSERT_NEAR("[2, 4]",
                written(tensor_masked_select_out(empty(TENSOR_FLOAT32), m, bools("[False, True]"))));
    ASSERT_NEAR("[[2], [3]]",
                written(tensor_take_along_dim_out(empty(TENSOR_FLOAT32), m, int64s("[[1], [0]]"), 1)));
    ASSERT_NEAR("[[[2, 3]]]", written(tensor_avg_pool2d_out(empty(TENSOR_FLOAT32), tensor_unsqueeze(m, 0),
                                                            TENSOR_DIMS(2, 1))));
    PASS();
}

TEST draws_after_a_seed(void) {
    tensor_t *p = floats("[0.2, 0.5, 0.9]");
    ASSERT_NEAR("[1.541, -0.293429, -2.17879]",
                written(tensor_randn_out(empty(TENSOR_FLOAT32), TENSOR_DIMS(3))));
    ASSERT_TENSOR("[6, 7, 4]", TENSOR_INT64,
                  written(tensor_randint_out(empty(TENSOR_INT64), 2, 9, TENSOR_DIMS(3))));
    ASSERT_TENSOR("[1, 0, 2, 3, 4]", TENSOR_INT64, written(tensor_randperm_out(empty(TENSOR_INT64), 5)));
    ASSERT_NEAR("[0, 0, 1]", written(tensor_bernoulli_out(empty(TENSOR_FLOAT32), p)));
    ASSERT_NEAR("[0.313686, 0.369343, 1.86003]", written(tensor_normal_out(empty(TENSOR_FLOAT32), p, p)));
    ASSERT_NEAR("[1.7942, 2.74831, 1.83882]", written(tensor_nn_init_uniform_(copy(p), 1, 3)));
    ASSERT_NEAR("[-1.19672, 2.14976, 4.29991]", written(tensor_nn_init_normal_(copy(p), 1, 3)));
    PASS();
}

SUITE(written_forms) {
    isolate_tests();
    RUN_TEST(activations);
    RUN_TEST(elementwise);
    RUN_TEST(reductions);
    RUN_TEST(pairs);
    RUN_TEST(products);
    RUN_TEST(arrangements);
    RUN_TEST(draws_after_a_seed);
}

TEST_PROGRAM(written_forms)
