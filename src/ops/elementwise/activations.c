/* The smooth activations, with their derivatives. */
#include "ops/api/activations.h"

#include "autograd/api/mode.h"
#include "core/constants.h"
#include "ops/api/copy.h"
#include "ops/api/views.h"
#include "ops/arguments.h"
#include "ops/elementwise/map.h"

/* These derivatives take many steps, so 16-bit inputs go through them in float32 and round once. */
static tensor_t *tensor_saved_widened(const tensor_step *step, int index) {
    tensor_t *input = tensor_saved(step, index);
    return input && tensor_dtype_of(input) & TENSOR_HALVES ? tensor_float(input) : input;
}

/* One pass for a gradient that will not be differentiated again. */
static tensor_t *tensor_fused_gradient(const tensor_step *step, tensor_map op) {
    tensor_map_recipe recipe = {op, NULL, NULL, {0}};
    return tensor_map_apply(&recipe, tensor_anew(), TENSOR_LIST(step->grad, tensor_saved(step, 0)));
}

/* The slope of t * sigmoid(u), given the sigmoid and t times the slope of u. */
static tensor_t *tensor_gated_slope(const tensor_t *gate, const tensor_t *stretch) {
    return tensor_mul(gate, tensor_plus_number(tensor_mul(stretch, tensor_one_minus(gate)), 1));
}

/* ---- elu and its kin: slope * t above zero, and depth * expm1(rate * t) below */

#define TENSOR_SELU_ALPHA 1.6732632423543772848
#define TENSOR_SELU_SCALE 1.0507009873554804934

static tensor_t *tensor_elu_backward(const tensor_step *step, int input) {
    (void)input;
    double slope = tensor_saved_parameter(step, 0), depth = tensor_saved_parameter(step, 1),
           rate = tensor_saved_parameter(step, 2);
    tensor_t *t = tensor_saved_widened(step, 0), *zero = tensor_scalar(0);
    tensor_t *below = tensor_exp(tensor_times_number(tensor_clamp_max(t, zero), rate));
    return tensor_mul(step->grad, tensor_where(tensor_gt(t, zero), tensor_scalar(slope),
                                               tensor_times_number(below, depth * rate)));
}

TENSOR_RECIPE(elu) = {TENSOR_MAP_ELU, NULL, tensor_elu_backward, {TENSOR_SAVE_FIRST}};

static tensor_t *tensor_elu_to(tensor_place place, const tensor_t *t, double scale, double alpha,
                               double rate) {
    return tensor_map_apply_with(&tensor_elu_recipe, place, TENSOR_LIST(t),
                                 tensor_parameters_of(scale, scale * alpha, rate));
}

static tensor_t *tensor_celu_to(tensor_place place, const tensor_t *t, double alpha) {
    if (alpha == 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "alpha cannot be 0: for that limit, use tensor_relu");
    return tensor_elu_to(place, t, 1, alpha, 1 / alpha);
}

tensor_t *tensor_elu(const tensor_t *t, double alpha) {
    return TENSOR_CALL(tensor_elu_to(tensor_anew(), t, 1, alpha, 1));
}

tensor_t *tensor_elu_(tensor_t *t, double alpha) {
    return TENSOR_CALL(tensor_elu_to(tensor_in_place(t), t, 1, alpha, 1));
}

tensor_t *tensor_celu(const tensor_t *t, double alpha) {
    return TENSOR_CALL(tensor_celu_to(tensor_anew(), t, alpha));
}

tensor_t *tensor_celu_(tensor_t *t, double alpha) {
    return TENSOR_CALL(tensor_celu_to(tensor_in_place(t), t, alpha));
}

tensor_t *tensor_selu(const tensor_t *t) {
    return TENSOR_CALL(tensor_elu_to(tensor_anew(), t, TENSOR_SELU_SCALE, TENSOR_SELU_ALPHA, 1));
}

tensor_t *tensor_selu_(tensor_t *t) {
    return TENSOR_CALL(tensor_elu_to(tensor_in_place(t), t, TENSOR_SELU_SCALE, TENSOR_SELU_ALPHA, 1));
}

/* ---- Gates */

static tensor_t *tensor_gelu_backward(const tensor_step *step, int input) {
    (void)input;
    if (!tensor_is_grad_enabled()) return tensor_fused_gradient(step, TENSOR_MAP_GELU_GRADIENT);
    tensor_t *t = tensor_saved_widened(step, 0);
    tensor_t *cdf = tensor_times_number(tensor_erfc(tensor_times_number(t, -TENSOR_SQRT_HALF)), 0.5);
    tensor_t *bell = tensor_exp(tensor_times_number(tensor_square(t), -0.5));
    return tensor_mul(step->grad, tensor_addcmul(cdf, t, bell, TENSOR_NORMAL_PEAK));
}

TENSOR_RECIPE(gelu) = {TENSOR_MAP_GELU, NULL, tensor_gelu_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY_OP(gelu)

static tensor_t *tensor_gelu_tanh_backward(const tensor_step *step, int input) {
    (void)input;
    if (!tensor_is_grad_enabled()) return tensor_fused_gradient(step, TENSOR_MAP_GELU_TANH_GRADIENT);
    tensor_t *t = tensor_saved_widened(step, 0);
    tensor_t *linear = tensor_times_number(t, TENSOR_GELU_LINEAR), *square = tensor_square(t);
    tensor_t *gate = tensor_sigmoid(tensor_addcmul(linear, t, square, TENSOR_GELU_CUBIC));
    return tensor_mul(step->grad,
                      tensor_gated_slope(gate, tensor_addcmul(linear, t, square, 3 * TENSOR_GELU_CUBIC)));
}

TENSOR_RECIPE(gelu_tanh) = {TENSOR_MAP_GELU_TANH, NULL, tensor_gelu_tanh_backward, {TENSOR_SAVE_FIRST}};

static tensor_t *tensor_gelu_to(tensor_place place, const tensor_t *t, const tensor_gelu_options *options) {
    bool approximate = options && options->approximate_tanh;
    return tensor_map_apply(approximate ? &tensor_gelu_tanh_recipe : &tensor_gelu_recipe, place,
                            TENSOR_LIST(t));
}

tensor_t *tensor_gelu_with(const tensor_t *t, const tensor_gelu_options *options) {
    return TENSOR_CALL(tensor_gelu_to(tensor_anew(), t, options));
}

tensor_t *tensor_gelu_with_(tensor_t *t, const tensor_gelu_options *options) {
    return TENSOR_CALL(tensor_gelu_to(tensor_in_place(t), t, options));
}

tensor_t *tensor_gelu_with_out(tensor_t *out, const tensor_t *t, const tensor_gelu_options *options) {
    return TENSOR_CALL(tensor_gelu_to(tensor_into(out), t, options));
}

static tensor_t *tensor_silu_backward(const tensor_step *step, int input) {
    (void)input;
    if (!tensor_is_grad_enabled()) return tensor_fused_gradient(step, TENSOR_MAP_SILU_GRADIENT);
    tensor_t *t = tensor_saved_widened(step, 0);
    return tensor_mul(step->grad, tensor_gated_slope(tensor_sigmoid(t), t));
}

TENSOR_RECIPE(silu) = {TENSOR_MAP_SILU, NULL, tensor_silu_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY(silu)
TENSOR_UNARY_IN_PLACE(silu)

static tensor_t *tensor_mish_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *t = tensor_saved_widened(step, 0);
    tensor_t *gate = tensor_tanh(tensor_softplus(t));
    tensor_t *gate_slope = tensor_mul(tensor_sigmoid(t), tensor_one_minus(tensor_square(gate)));
    return tensor_mul(step->grad, tensor_addcmul(gate, t, gate_slope, 1));
}

TENSOR_RECIPE(mish) = {TENSOR_MAP_MISH, NULL, tensor_mish_backward, {TENSOR_SAVE_FIRST}};
TENSOR_UNARY(mish)
TENSOR_UNARY_IN_PLACE(mish)

static tensor_t *tensor_glu_backward(const tensor_step *step, int input) {
    tensor_t *gate = tensor_sigmoid(tensor_saved_widened(step, 1));
    tensor_t *passed = tensor_mul(step->grad, gate);
    return input == 0 ? passed
                      : tensor_mul(tensor_mul(passed, tensor_saved(step, 0)), tensor_one_minus(gate));
}

TENSOR_RECIPE(glu) = {TENSOR_MAP_GLU, NULL, tensor_glu_backward, {TENSOR_SAVE_SECOND, TENSOR_SAVE_BOTH}};

static tensor_t *tensor_gate_halves(const tensor_t *t, int dim) {
    if (!tensor_valid(t)) return NULL;
    if (tensor_dim(t) == 0) return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "cannot halve a 0-dim tensor");
    if (!tensor_wrap_dim(&dim, tensor_dim(t))) return NULL;
    int64_t size = tensor_size(t, dim), half = size / 2;
    if (size % 2)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "cannot halve dimension %d of %s: its size must be even", dim,
                           tensor_shape_text(t));
    return tensor_map_apply(&tensor_glu_recipe, tensor_anew(),
                            TENSOR_LIST(tensor_narrow(t, dim, 0, half), tensor_narrow(t, dim, half, half)));
}

tensor_t *tensor_glu(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_gate_halves(t, dim));
}

/* ---- Soft steps and ramps */

static tensor_t *tensor_softplus_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_t *scaled = tensor_times_number(tensor_saved_widened(step, 0), tensor_saved_parameter(step, 0));
    tensor_t *is_linear = tensor_gt(scaled, tensor_scalar(tensor_saved_parameter(step, 1)));
    return tensor_mul(step->grad, tensor_where(is_linear, tensor_scalar(1), tensor_sigmoid(scaled)));
}

TENSOR_RECIPE(softplus) = {TENSOR_MAP_SOFTPLUS, NULL, tensor_softplus_backward, {TENSOR_SAVE_FIRST}};

static tensor_t *tensor_softplus_to(tensor_place place, const tensor_t *t,
                                    const tensor_softplus_options *options) {
    double beta = options && options->beta != 0 ? options->beta : 1;
    double threshold = TENSOR_OPTION_OR(options, threshold, 20);
    return tensor_map_apply_with(&tensor_softplus_recipe, place, TENSOR_LIST(t),
                                 tensor_parameters_of(beta, threshold, 0));
}

tensor_t *tensor_softplus(const tensor_t *t) {
    return TENSOR_CALL(tensor_softplus_to(tensor_anew(), t, NULL));
}

tensor_t *tensor_softplus_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_softplus_to(tensor_into(out), t, NULL));
}

tensor_t *tensor_softplus_with(const tensor_t *t, const tensor_softplus_options *options) {
    return TENSOR_CALL(tensor_softplus_to(tensor_anew(), t, options));
}

tensor_t *tensor_softplus_with_out(tensor_t *out, const tensor_t *t, const tensor_softplus_options *options) {
    return TENSOR_CALL(tensor_softplus_to(tensor_into(out), t, options));
}

static tensor_t *tensor_logsigmoid_backward(const tensor_step *step, int input) {
    (void)input;
    return tensor_mul(step->grad, tensor_sigmoid(tensor_neg(tensor_saved_widened(step, 0))));
}

TENSOR_RECIPE(logsigmoid) = {TENSOR_MAP_LOGSIGMOID, NULL, tensor_logsigmoid_backward, {TENSOR_SAVE_FIRST}};

/* Unlike the other elementwise ops of PyTorch, it does not keep the order of its input in memory. */
tensor_t *tensor_logsigmoid(const tensor_t *t) {
    return TENSOR_CALL(
        tensor_contiguous(tensor_map_apply(&tensor_logsigmoid_recipe, tensor_anew(), TENSOR_LIST(t))));
}

TENSOR_UNARY_OUT(logsigmoid)

tensor_t *tensor_softsign(const tensor_t *t) {
    return TENSOR_CALL(tensor_div(t, tensor_add(tensor_abs(t), tensor_scalar_int(1))));
}

tensor_t *tensor_tanhshrink(const tensor_t *t) {
    return TENSOR_CALL(tensor_sub(t, tensor_tanh(t)));
}
