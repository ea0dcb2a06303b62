/* The value of each elementwise function in every floating dtype, and its first and second derivatives.
 * The tables hold PyTorch's float64 results. */
#include "support.h"

/* Inputs that every floating dtype holds exactly, away from any kink. */
#define ANY "[-3.5, -0.375, 0.75, 2.25]"
#define POSITIVE "[0.125, 0.75, 1.5, 9.25]"
#define UNIT "[0.0625, 0.375, 0.75, 0.875]"
#define LARGE "[1.25, 2, 3.5, 9.25]"
#define FIRST "[0.375, 2.25, 3.5]"
#define SECOND "[1.5, 0.625, 2]"

#define NAMED(function) #function, function

static tensor_t *clamped_logit(const tensor_t *t) {
    return tensor_logit_with(t, &(tensor_logit_options){TENSOR_GIVEN(0.1875)});
}

static tensor_t *leaky_relu(const tensor_t *t) {
    return tensor_leaky_relu(t, 0.2);
}

static tensor_t *threshold(const tensor_t *t) {
    return tensor_threshold(t, 0.5, 9);
}

static tensor_t *elu(const tensor_t *t) {
    return tensor_elu(t, 2);
}

static tensor_t *celu(const tensor_t *t) {
    return tensor_celu(t, 2);
}

static tensor_t *gelu_tanh(const tensor_t *t) {
    return tensor_gelu_with(t, &(tensor_gelu_options){true});
}

static tensor_t *sharp_softplus(const tensor_t *t) {
    return tensor_softplus_with(t, &(tensor_softplus_options){2, TENSOR_GIVEN(3)});
}

static tensor_t *hardtanh(const tensor_t *t) {
    return tensor_hardtanh(t, -1, 1);
}

static tensor_t *hardshrink(const tensor_t *t) {
    return tensor_hardshrink(t, 0.5);
}

static tensor_t *softshrink(const tensor_t *t) {
    return tensor_softshrink(t, 0.5);
}

static tensor_t *glu(const tensor_t *t) {
    return tensor_glu(t, -1);
}

static tensor_t *cube(const tensor_t *t) {
    return tensor_pow(t, tensor_scalar(3));
}

static tensor_t *power_of_tenth(const tensor_t *t) {
    return tensor_pow(tensor_scalar(0.1), t);
}

static tensor_t *sub_thrice(const tensor_t *a, const tensor_t *b) {
    return tensor_sub_with(a, b, &(tensor_add_options){TENSOR_GIVEN(3)});
}

static tensor_t *clamp(const tensor_t *a, const tensor_t *b) {
    return tensor_clamp(a, b, tensor_add(b, tensor_scalar(1.5625)));
}

static tensor_t *where(const tensor_t *a, const tensor_t *b) {
    return tensor_where(tensor_gt(a, b), a, tensor_square(b));
}

static tensor_t *lerp(const tensor_t *a, const tensor_t *b) {
    return tensor_lerp(a, b, tensor_div(a, tensor_scalar(4)));
}

static tensor_t *addcmul(const tensor_t *a, const tensor_t *b) {
    return tensor_addcmul(a, a, b, 2);
}

static tensor_t *addcdiv(const tensor_t *a, const tensor_t *b) {
    return tensor_addcdiv(a, a, b, 2);
}

static tensor_t *prelu(const tensor_t *a, const tensor_t *b) {
    return tensor_ravel(tensor_prelu(tensor_view(tensor_sub(a, tensor_scalar(3)), TENSOR_DIMS(-1, 3)), b));
}

static const struct unary_case {
    const char *name;
    tensor_t *(*function)(const tensor_t *t);
    const char *input, *expected;
} unary_cases[] = {
    {NAMED(tensor_neg), ANY, "[3.5, 0.375, -0.75, -2.25]"},
    {NAMED(tensor_abs), ANY, "[3.5, 0.375, 0.75, 2.25]"},
    {NAMED(tensor_sign), ANY, "[-1, -1, 1, 1]"},
    {NAMED(tensor_square), ANY, "[12.25, 0.140625, 0.5625, 5.0625]"},
    {NAMED(tensor_reciprocal), ANY, "[-0.285714286, -2.66666667, 1.33333333, 0.444444444]"},
    {NAMED(tensor_exp), ANY, "[0.0301973834, 0.687289279, 2.11700002, 9.48773584]"},
    {NAMED(tensor_exp2), ANY, "[0.0883883476, 0.771105413, 1.68179283, 4.75682846]"},
    {NAMED(tensor_expm1), ANY, "[-0.969802617, -0.312710721, 1.11700002, 8.48773584]"},
    {NAMED(tensor_sin), ANY, "[0.350783228, -0.366272529, 0.68163876, 0.778073197]"},
    {NAMED(tensor_cos), ANY, "[-0.936456687, 0.930507622, 0.731688869, -0.628173623]"},
    {NAMED(tensor_tan), ANY, "[-0.37458564, -0.393626576, 0.93159646, -1.23862762]"},
    {NAMED(tensor_atan), ANY, "[-1.29249667, -0.35877067, 0.643501109, 1.152572]"},
    {NAMED(tensor_sinc), ANY, "[-0.0909456818, 0.784213304, 0.300105439, 0.100035146]"},
    {NAMED(tensor_deg2rad), ANY, "[-0.0610865238, -0.00654498469, 0.0130899694, 0.0392699082]"},
    {NAMED(tensor_rad2deg), ANY, "[-200.535228, -21.4859173, 42.9718346, 128.915504]"},
    {NAMED(tensor_sinh), ANY, "[-16.5426273, -0.383851068, 0.822316732, 4.69116831]"},
    {NAMED(tensor_cosh), ANY, "[16.5728247, 1.07114035, 1.29468328, 4.79656753]"},
    {NAMED(tensor_tanh), ANY, "[-0.998177898, -0.358357398, 0.635148952, 0.978026115]"},
    {NAMED(tensor_asinh), ANY, "[-1.96572047, -0.366724604, 0.693147181, 1.55015796]"},
    {NAMED(tensor_erf), ANY, "[-0.999999257, -0.404116909, 0.711155634, 0.998537283]"},
    {NAMED(tensor_erfc), ANY, "[1.99999926, 1.40411691, 0.288844366, 0.00146271659]"},
    {NAMED(tensor_sigmoid), ANY, "[0.0293122308, 0.4073334, 0.679178699, 0.904650535]"},
    {NAMED(tensor_floor), ANY, "[-4, -1, 0, 2]"},
    {NAMED(tensor_ceil), ANY, "[-3, -0, 1, 3]"},
    {NAMED(tensor_trunc), ANY, "[-3, -0, 0, 2]"},
    {NAMED(tensor_frac), ANY, "[-0.5, -0.375, 0.75, 0.25]"},
    {NAMED(tensor_nan_to_num), ANY, "[-3.5, -0.375, 0.75, 2.25]"},
    {NAMED(tensor_relu), ANY, "[0, 0, 0.75, 2.25]"},
    {NAMED(tensor_relu6), ANY, "[0, 0, 0.75, 2.25]"},
    {NAMED(tensor_selu), ANY, "[-1.70500934, -0.549776513, 0.788025741, 2.36407722]"},
    {NAMED(tensor_silu), ANY, "[-0.102592808, -0.152750025, 0.509384024, 2.0354637]"},
    {NAMED(tensor_mish), ANY, "[-0.104095754, -0.180040109, 0.610018335, 2.20945676]"},
    {NAMED(tensor_gelu), ANY, "[-0.000814201777, -0.132686337, 0.580029486, 2.22249494]"},
    {NAMED(tensor_softplus), ANY, "[0.0297504183, 0.523123264, 1.13687101, 2.35020656]"},
    {NAMED(tensor_logsigmoid), ANY, "[-3.52975042, -0.898123264, -0.386871006, -0.100206559]"},
    {NAMED(tensor_softsign), ANY, "[-0.777777778, -0.272727273, 0.428571429, 0.692307692]"},
    {NAMED(tensor_hardsigmoid), ANY, "[0, 0.4375, 0.625, 0.875]"},
    {NAMED(tensor_hardswish), ANY, "[-0, -0.1640625, 0.46875, 1.96875]"},
    {NAMED(tensor_tanhshrink), ANY, "[-2.5018221, -0.0166426016, 0.114851048, 1.27197389]"},
    {NAMED(tensor_sqrt), POSITIVE, "[0.353553391, 0.866025404, 1.22474487, 3.04138127]"},
    {NAMED(tensor_rsqrt), POSITIVE, "[2.82842712, 1.15470054, 0.816496581, 0.328797975]"},
    {NAMED(tensor_log), POSITIVE, "[-2.07944154, -0.287682072, 0.405465108, 2.22462355]"},
    {NAMED(tensor_log2), POSITIVE, "[-3, -0.415037499, 0.584962501, 3.20945337]"},
    {NAMED(tensor_log10), POSITIVE, "[-0.903089987, -0.124938737, 0.176091259, 0.966141733]"},
    {NAMED(tensor_log1p), POSITIVE, "[0.117783036, 0.559615788, 0.916290732, 2.32727771]"},
    {NAMED(tensor_asin), UNIT, "[0.0625407618, 0.384396774, 0.848062079, 1.06543582]"},
    {NAMED(tensor_acos), UNIT, "[1.50825556, 1.18639955, 0.722734248, 0.50536051]"},
    {NAMED(tensor_atanh), UNIT, "[0.0625815715, 0.39422868, 0.972955075, 1.3540251]"},
    {NAMED(tensor_erfinv), UNIT, "[0.0554459488, 0.345617115, 0.813419848, 1.08478704]"},
    {NAMED(tensor_logit), UNIT, "[-2.7080502, -0.510825624, 1.09861229, 1.94591015]"},
    {NAMED(tensor_acosh), LARGE, "[0.693147181, 1.3169579, 1.9248473, 2.914836]"},
    {NAMED(clamped_logit), UNIT, "[-1.46633707, -0.510825624, 1.09861229, 1.46633707]"},
    {NAMED(leaky_relu), ANY, "[-0.7, -0.075, 0.75, 2.25]"},
    {NAMED(threshold), ANY, "[9, 9, 0.75, 2.25]"},
    {NAMED(elu), ANY, "[-1.93960523, -0.625421442, 0.75, 2.25]"},
    {NAMED(celu), ANY, "[-1.65245211, -0.341941764, 0.75, 2.25]"},
    {NAMED(gelu_tanh), ANY, "[-0.000616197655, -0.132692233, 0.579960555, 2.22279867]"},
    {NAMED(sharp_softplus), ANY, "[0.000455733227, 0.193435503, 0.850706639, 2.25]"},
    {NAMED(hardtanh), ANY, "[-1, -0.375, 0.75, 1]"},
    {NAMED(hardshrink), ANY, "[-3.5, 0, 0.75, 2.25]"},
    {NAMED(softshrink), ANY, "[-3, -0, 0.25, 1.75]"},
    {NAMED(glu), ANY, "[-2.37712545, -0.339243951]"},
    {NAMED(cube), ANY, "[-42.875, -0.052734375, 0.421875, 11.390625]"},
    {NAMED(power_of_tenth), UNIT, "[0.865964323, 0.421696503, 0.177827941, 0.133352143]"},
};

static const struct binary_case {
    const char *name;
    tensor_t *(*function)(const tensor_t *a, const tensor_t *b);
    const char *expected;
} binary_cases[] = {
    {NAMED(tensor_add), "[1.875, 2.875, 5.5]"},
    {NAMED(tensor_sub), "[-1.125, 1.625, 1.5]"},
    {NAMED(tensor_rsub), "[1.125, -1.625, -1.5]"},
    {NAMED(tensor_mul), "[0.5625, 1.40625, 7]"},
    {NAMED(tensor_div), "[0.25, 3.6, 1.75]"},
    {NAMED(tensor_floor_divide), "[0, 3, 1]"},
    {NAMED(tensor_remainder), "[0.375, 0.375, 1.5]"},
    {NAMED(tensor_fmod), "[0.375, 0.375, 1.5]"},
    {NAMED(tensor_pow), "[0.229639663, 1.66002288, 12.25]"},
    {NAMED(tensor_maximum), "[1.5, 2.25, 3.5]"},
    {NAMED(tensor_minimum), "[0.375, 0.625, 2]"},
    {NAMED(tensor_fmax), "[1.5, 2.25, 3.5]"},
    {NAMED(tensor_fmin), "[0.375, 0.625, 2]"},
    {NAMED(tensor_clamp_min), "[1.5, 2.25, 3.5]"},
    {NAMED(tensor_clamp_max), "[0.375, 0.625, 2]"},
    {NAMED(tensor_atan2), "[0.244978663, 1.29984948, 1.05165021]"},
    {NAMED(tensor_hypot), "[1.54616461, 2.33519271, 4.03112887]"},
    {NAMED(tensor_logaddexp), "[1.78115014, 2.42974464, 3.70141328]"},
    {NAMED(tensor_logaddexp2), "[2.04448739, 2.65513181, 3.9367518]"},
    {NAMED(tensor_xlogy), "[0.152049416, -1.05750817, 2.42601513]"},
    {NAMED(tensor_copysign), "[0.375, 2.25, 3.5]"},
    {NAMED(tensor_ldexp), "[1.06066017, 3.46997436, 14]"},
    {NAMED(sub_thrice), "[-4.125, 0.375, -2.5]"},
    {NAMED(clamp), "[1.5, 2.1875, 3.5]"},
    {NAMED(where), "[2.25, 2.25, 3.5]"},
    {NAMED(lerp), "[0.48046875, 1.3359375, 2.1875]"},
    {NAMED(addcmul), "[1.5, 5.0625, 17.5]"},
    {NAMED(addcdiv), "[0.875, 9.45, 7]"},
    {NAMED(prelu), "[-3.9375, -0.46875, 0.5]"},
};

static const struct unary_case *unary;
static const struct binary_case *binary;

static tensor_t *call_unary(tensor_t *const *inputs) {
    return unary->function(inputs[0]);
}

static tensor_t *call_binary(tensor_t *const *inputs) {
    return binary->function(inputs[0], inputs[1]);
}

/* About one rounding of the dtype; for float64, of the tables' nine digits. */
static bool matches_table(const char *expected, tensor_dtype dtype, const tensor_t *got) {
    double tolerance = dtype == TENSOR_FLOAT64   ? 5e-9
                       : dtype == TENSOR_FLOAT32 ? 3e-7
                       : dtype == TENSOR_FLOAT16 ? 1e-3
                                                 : 8e-3;
    return tensors_match(tensor_literal(expected, dtype), got, tolerance);
}

TEST unary_functions(void) {
    for (unary = unary_cases; unary < unary_cases + COUNT_OF(unary_cases); unary++) {
        for (int i = 0; i < COUNT_OF(floating_dtypes); i++) {
            tensor_t *t = tensor_literal(unary->input, floating_dtypes[i]);
            ASSERTm(unary->name, matches_table(unary->expected, floating_dtypes[i], unary->function(t)));
        }
        ASSERTm(unary->name, gradients_match(call_unary, TENSOR_LIST(variable(unary->input))));
    }
    PASS();
}

TEST binary_functions(void) {
    for (binary = binary_cases; binary < binary_cases + COUNT_OF(binary_cases); binary++) {
        for (int i = 0; i < COUNT_OF(floating_dtypes); i++) {
            tensor_t *a = tensor_literal(FIRST, floating_dtypes[i]),
                     *b = tensor_literal(SECOND, floating_dtypes[i]);
            ASSERTm(binary->name,
                    matches_table(binary->expected, floating_dtypes[i], binary->function(a, b)));
        }
        tensor_t *rows = variable("[" FIRST ", [1.75, 0.25, 3.75]]");
        ASSERTm(binary->name, gradients_match(call_binary, TENSOR_LIST(rows, variable(SECOND))));
    }
    PASS();
}

static tensor_t *gradient_of_sum(const tensor_t *output, const tensor_t *input, bool create_graph) {
    tensor_t *gradient = NULL;
    tensor_autograd_grad(TENSOR_LIST(tensor_sum(output)), TENSOR_LIST(input), TENSOR_NO_TENSORS,
                         &(tensor_backward_options){.create_graph = create_graph}, &gradient);
    return gradient;
}

TEST fused_and_composed_gradients_agree(void) {
    for (unary = unary_cases; unary < unary_cases + COUNT_OF(unary_cases); unary++) {
        tensor_t *x = variable(unary->input);
        ASSERTm(unary->name, tensors_match(gradient_of_sum(unary->function(x), x, true),
                                           gradient_of_sum(unary->function(x), x, false), 1e-14));
    }
    PASS();
}

TEST gradients_at_kinks(void) {
    tensor_t *x = variable("[-1, 0, 1]"), *zero = tensor_scalar(0);
    ASSERT_TENSOR("[0, 0, 1]", TENSOR_FLOAT64, gradient_of_sum(tensor_relu(x), x, false));
    ASSERT_TENSOR("[-1, 0, 1]", TENSOR_FLOAT64, gradient_of_sum(tensor_abs(x), x, false));
    ASSERT_TENSOR("[0, 0.5, 1]", TENSOR_FLOAT64, gradient_of_sum(tensor_maximum(x, zero), x, false));
    ASSERT_TENSOR("[0, 1, 1]", TENSOR_FLOAT64, gradient_of_sum(tensor_clamp_min(x, zero), x, false));
    ASSERT_TENSOR("[0, 1, 0]", TENSOR_FLOAT64, gradient_of_sum(tensor_hardtanh(x, -1, 1), x, false));
    ASSERT_TENSOR("[0, 0, 0]", TENSOR_FLOAT64, gradient_of_sum(tensor_pow(x, zero), x, false));
    ASSERT_TENSOR("[-inf, 0, 0]", TENSOR_FLOAT64, gradient_of_sum(tensor_pow(zero, x), x, false));
    PASS();
}

TEST extreme_inputs(void) {
    tensor_t *far = floats("[-1000, 1000, nan]"), *infinities = floats("[-inf, inf]");
    ASSERT_TENSOR("[0, 1000, nan]", TENSOR_FLOAT32, tensor_relu(far));
    ASSERT_TENSOR("[0, 1000, nan]", TENSOR_FLOAT32, tensor_softplus(far));
    ASSERT_TENSOR("[0, 1000, nan]", TENSOR_FLOAT32, tensor_mish(far));
    ASSERT_TENSOR("[0, 1000, nan]", TENSOR_FLOAT32, tensor_silu(far));
    ASSERT_TENSOR("[0, 1000, nan]", TENSOR_FLOAT32, gelu_tanh(far));
    ASSERT_TENSOR("[-1000, 0, nan]", TENSOR_FLOAT32, tensor_logsigmoid(far));
    ASSERT_TENSOR("[-inf, inf]", TENSOR_FLOAT32, tensor_logaddexp(infinities, infinities));
    ASSERT_TENSOR("[-inf, inf]", TENSOR_FLOAT32, tensor_logaddexp2(infinities, infinities));
    ASSERT_TENSOR("[0, 0, nan]", TENSOR_FLOAT32, tensor_xlogy(tensor_scalar(0), floats("[0, -1, nan]")));
    ASSERT_TENSOR("[-inf, 0, inf, nan]", TENSOR_FLOAT32, tensor_erfinv(floats("[-1, 0, 1, 2]")));
    ASSERT(tensor_item(tensor_ldexp(doubles("[5e-324]"), int64s("[1075]"))) == 2);
    for (int power = -1000; power < 0; power += power < -60 ? 47 : 1) {
        double small = ldexp(1, power);
        ASSERT_IN_RANGE(1, erf(tensor_item(tensor_erfinv(tensor_double(tensor_scalar(small))))) / small,
                        1e-15);
        if (power >= -53)
            ASSERT_IN_RANGE(
                1,
                erfc(tensor_item(tensor_erfinv(tensor_full(TENSOR_DIMS(1), 1 - small, TENSOR_FLOAT64)))) /
                    small,
                3e-14);
    }
    PASS();
}

TEST rounding_and_replacing(void) {
    tensor_t *odd = tensor_literal("[nan, inf, -inf, 2]", TENSOR_FLOAT16);
    const tensor_nan_to_num_options replacements = {.nan = 1, .posinf = TENSOR_GIVEN(0)};
    ASSERT_TENSOR("[-2, 0, 2, 2, 3]", TENSOR_FLOAT32, tensor_round(floats("[-1.5, 0.5, 1.5, 2.5, 2.6]")));
    ASSERT_TENSOR("[1234.57]", TENSOR_FLOAT64,
                  tensor_round_with(doubles("[1234.567]"), &(tensor_round_options){2}));
    ASSERT_TENSOR("[1200]", TENSOR_FLOAT64,
                  tensor_round_with(doubles("[1234.567]"), &(tensor_round_options){-2}));
    ASSERT(tensor_item_int(tensor_floor(int64s("[9007199254740993]"))) == 9007199254740993);
    ASSERT_TENSOR("[0, 65504, -65504, 2]", TENSOR_FLOAT16, tensor_nan_to_num(odd));
    ASSERT_TENSOR("[1, 0, -65504, 2]", TENSOR_FLOAT16, tensor_nan_to_num_with(odd, &replacements));
    ASSERT_TENSOR("[0, 5, 1]", TENSOR_INT64, tensor_heaviside(int64s("[-2, 0, 2]"), int64s("[5]")));
    PASS();
}

/* Among positive floats, the next one up has the next bit pattern. */
TEST nextafter_steps_through_every_16_bit_float(void) {
    const tensor_dtype dtypes[] = {TENSOR_FLOAT16, TENSOR_BFLOAT16};
    const int64_t infinity_bits[] = {0x7c00, 0x7f80};
    for (int i = 0; i < COUNT_OF(dtypes); i++) {
        tensor_t *lower =
            tensor_view_dtype(tensor_arange_int(0, infinity_bits[i], 1, TENSOR_INT16), dtypes[i]);
        tensor_t *upper =
            tensor_view_dtype(tensor_arange_int(1, infinity_bits[i] + 1, 1, TENSOR_INT16), dtypes[i]);
        ASSERT_MATCH(upper, tensor_nextafter(lower, tensor_scalar(INFINITY)), 0);
        ASSERT_MATCH(lower, tensor_nextafter(upper, tensor_scalar(0)), 0);
        ASSERT_MATCH(tensor_neg(upper), tensor_nextafter(tensor_neg(lower), tensor_scalar(-INFINITY)), 0);
    }
    ASSERT(tensor_item(tensor_nextafter(floats("1"), floats("0"))) == nextafterf(1, 0));
    ASSERT(tensor_item(tensor_nextafter(doubles("inf"), doubles("0"))) == nextafter(INFINITY, 0));
    PASS();
}

TEST activations_refuse_bad_arguments(void) {
    tensor_t *t = floats("[[1, 2, 3]]");
    ASSERT_FAILS(tensor_gelu(int64s("[1]")), TENSOR_ERROR_DTYPE, "int64");
    ASSERT_FAILS(tensor_glu(t, 1), TENSOR_ERROR_SHAPE, "must be even");
    ASSERT_FAILS(tensor_prelu(t, floats("[1, 2]")), TENSOR_ERROR_SHAPE, "one slope a channel, [3]");
    ASSERT_FAILS(tensor_celu(t, 0), TENSOR_ERROR_ARGUMENT, "alpha cannot be 0");
    ASSERT_FAILS(tensor_hardtanh(t, 1, 0), TENSOR_ERROR_ARGUMENT, "min_val");
    ASSERT_FAILS(tensor_softshrink(t, -1), TENSOR_ERROR_ARGUMENT, "lambd");
    PASS();
}

static bool give_back(tensor_context *context, tensor_t *const *arguments, tensor_t **results, void *user) {
    (void)context, (void)user;
    results[0] = arguments[0];
    return true;
}

static bool whole_and_part(tensor_context *context, tensor_t *const *arguments, tensor_t **results,
                           void *user) {
    (void)context, (void)user;
    results[0] = tensor_neg(arguments[0]);
    results[1] = tensor_narrow(results[0], 0, 0, 1);
    return true;
}

/* Either write would send the gradient past the function's backward. PyTorch refuses both too. */
TEST outputs_that_share_memory_cannot_be_changed(void) {
    const tensor_function identity = {"identity", give_back, give_back, 1};
    const tensor_function pair = {"pair", whole_and_part, give_back, 2};
    tensor_t *input = tensor_clone(variable("[1, 2]")), *outputs[2];
    ASSERT(tensor_function_apply(&identity, TENSOR_LIST(input), outputs, NULL, NULL));
    ASSERT(tensor_mul_(input, tensor_scalar(2)));
    ASSERT_FAILS(tensor_sum(outputs[0]), TENSOR_ERROR_AUTOGRAD, "has since changed in place");
    ASSERT(tensor_function_apply(&pair, TENSOR_LIST(input), outputs, NULL, NULL));
    ASSERT_FAILS(tensor_neg_(outputs[0]), TENSOR_ERROR_AUTOGRAD, "another output");
    ASSERT_FAILS(tensor_neg_(outputs[1]), TENSOR_ERROR_AUTOGRAD, "another output");
    ASSERT(tensor_backward(tensor_sum(outputs[0])));
    PASS();
}

static bool fail_and_forget(tensor_context *context, tensor_t *const *arguments, tensor_t **results,
                            void *user) {
    (void)context, (void)user;
    results[0] = tensor_select(arguments[0], 0, 5);
    tensor_clear_error();
    return false;
}

TEST a_callback_that_clears_its_error_still_leaves_one(void) {
    const tensor_function forgetful = {"forgetful", fail_and_forget, NULL, 1};
    tensor_t *output = NULL;
    ASSERT_FAILS(tensor_function_apply(&forgetful, TENSOR_LIST(floats("[1]")), &output, NULL, NULL),
                 TENSOR_ERROR_USER, "without saying why");
    PASS();
}

SUITE(functions) {
    isolate_tests();
    RUN_TEST(unary_functions);
    RUN_TEST(binary_functions);
    RUN_TEST(fused_and_composed_gradients_agree);
    RUN_TEST(gradients_at_kinks);
    RUN_TEST(extreme_inputs);
    RUN_TEST(rounding_and_replacing);
    RUN_TEST(nextafter_steps_through_every_16_bit_float);
    RUN_TEST(activations_refuse_bad_arguments);
    RUN_TEST(outputs_that_share_memory_cannot_be_changed);
    RUN_TEST(a_callback_that_clears_its_error_still_leaves_one);
}

TEST_PROGRAM(functions)
