/* torch.nn.init. To give PyTorch's numbers, each scheme makes the same draws in the same order. */
#include "nn/api/init.h"

#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/api/product.h"
#include "ops/api/reductions.h"
#include "ops/api/views.h"
#include "ops/output.h"
#include "ops/random.h"

/* PyTorch's rule: with less of the normal than this inside the range, candidates are drawn uniformly. */
#define TENSOR_LEAST_MASS_FOR_NORMAL_DRAWS 0.3
#define TENSOR_MOST_DRAWS_FOR_AN_ELEMENT 1e4
/* An element that takes this many times the usual draws is no accident: rounding turns every one down. */
#define TENSOR_TRUNCATION_PATIENCE 100

/* The frame of a call, with gradients off. Returns whether they were on. */
static bool tensor_enter_init(const char *name) {
    tensor_enter(name);
    return tensor_set_grad_enabled(false);
}

static tensor_t *tensor_leave_init(bool grad_was_enabled, tensor_t *result) {
    tensor_set_grad_enabled(grad_was_enabled);
    return (tensor_t *)tensor_leave(result);
}

static bool tensor_check_weight_dims(const tensor_t *t, int fewest, int most, const char *expected) {
    return tensor_valid(t) &&
           TENSOR_REQUIRE(tensor_dim(t) >= fewest && tensor_dim(t) <= most, TENSOR_ERROR_SHAPE,
                          "the tensor must have %s dimensions, but its shape is %s", expected,
                          tensor_shape_text(t));
}

/* ---- Fixed values ---- */

tensor_t *tensor_nn_init_constant_(tensor_t *t, double value) {
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_fill_(t, value));
}

tensor_t *tensor_nn_init_zeros_(tensor_t *t) {
    return TENSOR_CALL(tensor_nn_init_constant_(t, 0));
}

tensor_t *tensor_nn_init_ones_(tensor_t *t) {
    return TENSOR_CALL(tensor_nn_init_constant_(t, 1));
}

static tensor_t *tensor_fill_eye(tensor_t *t) {
    if (!tensor_check_weight_dims(t, 2, 2, "2")) return NULL;
    return tensor_assign(t, tensor_eye(tensor_size(t, 0), tensor_size(t, 1), tensor_options_of(t)));
}

tensor_t *tensor_nn_init_eye_(tensor_t *t) {
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_fill_eye(t));
}

static tensor_t *tensor_fill_dirac(tensor_t *t, int64_t groups) {
    if (!tensor_check_weight_dims(t, 3, 5, "3 to 5")) return NULL;
    if (groups <= 0 || tensor_size(t, 0) % groups != 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "%" PRId64 " output channels do not split into %" PRId64 " groups",
                           tensor_size(t, 0), groups);
    if (tensor_numel(t) == 0) return t;
    tensor_t *weight = tensor_new_zeros(t, tensor_shape(t)), *centre = weight;
    for (int axis = tensor_dim(t) - 1; axis >= 2; axis--)
        centre = tensor_select(centre, axis, tensor_size(t, axis) / 2);
    centre = tensor_view(centre, TENSOR_DIMS(groups, -1, tensor_size(t, 1)));
    return tensor_fill_(tensor_diagonal(centre, 0, 1, 2), 1) ? tensor_assign(t, weight) : NULL;
}

tensor_t *tensor_nn_init_dirac_(tensor_t *t, int64_t groups) {
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_fill_dirac(t, groups));
}

/* ---- Uniform and normal ---- */

tensor_t *tensor_nn_init_uniform_with_(tensor_t *t, double a, double b, const tensor_random_options *random) {
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_uniform_with_(t, a, b, random));
}

tensor_t *tensor_nn_init_uniform_(tensor_t *t, double a, double b) {
    return TENSOR_CALL(tensor_nn_init_uniform_with_(t, a, b, NULL));
}

tensor_t *tensor_nn_init_normal_with_(tensor_t *t, double mean, double std,
                                      const tensor_random_options *random) {
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_normal_with_(t, mean, std, random));
}

tensor_t *tensor_nn_init_normal_(tensor_t *t, double mean, double std) {
    return TENSOR_CALL(tensor_nn_init_normal_with_(t, mean, std, NULL));
}

/* ---- Truncated normal ---- */

typedef struct {
    double mean, std, a, b;
    double peak; /* how many deviations the likeliest point of the range is from the mean */
    bool draws_uniformly;
    double draws; /* about how many an element takes */
    const tensor_random_options *random;
} tensor_truncation;

/* Fills `candidates`, and gives which of them are turned down. */
static tensor_t *tensor_draw_candidates(tensor_t *candidates, const tensor_truncation *normal) {
    if (!normal->draws_uniformly) {
        if (!tensor_normal_with_(candidates, normal->mean, normal->std, normal->random)) return NULL;
        return tensor_logical_or(tensor_lt(candidates, tensor_scalar(normal->a)),
                                 tensor_gt(candidates, tensor_scalar(normal->b)));
    }
    tensor_t *z = tensor_sub(tensor_uniform_with_(candidates, normal->a, normal->b, normal->random),
                             tensor_scalar(normal->mean));
    if (!tensor_div_(z, tensor_scalar(normal->std))) return NULL;
    tensor_t *log_density = tensor_add_(tensor_mul_(tensor_square_(z), tensor_scalar(-0.5)),
                                        tensor_scalar(0.5 * normal->peak * normal->peak));
    tensor_t *chance =
        tensor_uniform_with_(tensor_empty_like(candidates, TENSOR_DEFAULT), 0, 1, normal->random);
    return tensor_gt(tensor_log_(chance), log_density);
}

static bool tensor_redraw_pending(tensor_t *values, tensor_t *pending, const tensor_truncation *normal) {
    tensor_t *candidates = tensor_empty_like(values, TENSOR_DEFAULT);
    const tensor_t *turned_down = tensor_draw_candidates(candidates, normal);
    return tensor_copy_(values, tensor_where(pending, candidates, values)) &&
           tensor_logical_and_(pending, turned_down);
}

static bool tensor_plan_truncation(tensor_truncation *normal) {
    if (!(isfinite(normal->mean) && isfinite(normal->std) && normal->std > 0 && normal->a <= normal->b))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT,
                             "expected a finite mean, a positive std and a <= b, but got %g, %g and [%g, %g]",
                             normal->mean, normal->std, normal->a, normal->b);
    double low = (normal->a - normal->mean) / normal->std, high = (normal->b - normal->mean) / normal->std;
    double mass = (erf(high / sqrt(2.0)) - erf(low / sqrt(2.0))) / 2;
    normal->peak = fmax(low, fmin(0, high));
    normal->draws_uniformly = mass <= TENSOR_LEAST_MASS_FOR_NORMAL_DRAWS;
    /* From its peak the density falls away within about 1 / (1 + |peak|) deviations. */
    normal->draws = normal->draws_uniformly
                        ? 1 + (normal->b - normal->a) / normal->std * (1 + fabs(normal->peak))
                        : 1 / mass;
    return TENSOR_REQUIRE(
        normal->draws <= TENSOR_MOST_DRAWS_FOR_AN_ELEMENT, TENSOR_ERROR_ARGUMENT,
        "[%g, %g] reaches too far into a tail of the normal with mean %g and std %g: narrow it", normal->a,
        normal->b, normal->mean, normal->std);
}

static tensor_t *tensor_fill_truncated(tensor_t *t, tensor_truncation *normal) {
    if (!tensor_valid(t) || !tensor_check_dtype_in(tensor_dtype_of(t), TENSOR_FLOATS, "the tensor") ||
        !tensor_check_distinct_elements(t) || !tensor_plan_truncation(normal))
        return NULL;
    tensor_t *values = tensor_blank_for_out(t, tensor_shape(t));
    tensor_t *pending = tensor_draw_candidates(values, normal);
    int64_t any_pending = tensor_item_int(tensor_any(pending));
    for (int64_t rounds = 0; any_pending > 0; rounds++) {
        if ((double)rounds > TENSOR_TRUNCATION_PATIENCE * normal->draws)
            return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                               "%s is too coarse to draw from [%g, %g] with mean %g and std %g",
                               tensor_dtype_text(t), normal->a, normal->b, normal->mean, normal->std);
        tensor_scope round = tensor_scope_begin();
        any_pending =
            tensor_redraw_pending(values, pending, normal) ? tensor_item_int(tensor_any(pending)) : -1;
        tensor_scope_end(round);
    }
    return any_pending == 0 ? tensor_assign(t, values) : NULL;
}

tensor_t *tensor_nn_init_trunc_normal_with_(tensor_t *t, double mean, double std, double a, double b,
                                            const tensor_random_options *random) {
    tensor_truncation normal = {mean, std, a, b, 0, false, 0, random};
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_fill_truncated(t, &normal));
}

tensor_t *tensor_nn_init_trunc_normal_(tensor_t *t, double mean, double std, double a, double b) {
    return TENSOR_CALL(tensor_nn_init_trunc_normal_with_(t, mean, std, a, b, NULL));
}

/* ---- Xavier and Kaiming ---- */

static double tensor_gain_for(tensor_gain_nonlinearity nonlinearity, double negative_slope) {
    switch (nonlinearity) {
    case TENSOR_GAIN_LEAKY_RELU: return sqrt(2 / (1 + negative_slope * negative_slope));
    case TENSOR_GAIN_RELU: return sqrt(2.0);
    case TENSOR_GAIN_LINEAR:
    case TENSOR_GAIN_SIGMOID: return 1;
    case TENSOR_GAIN_TANH: return 5.0 / 3;
    case TENSOR_GAIN_SELU: return 3.0 / 4;
    }
    tensor_raise(TENSOR_ERROR_ARGUMENT, "%d is no tensor_gain_nonlinearity", (int)nonlinearity);
    return (double)NAN;
}

double tensor_nn_init_calculate_gain(tensor_gain_nonlinearity nonlinearity, double negative_slope) {
    return TENSOR_CALL_DOUBLE(tensor_gain_for(nonlinearity, negative_slope));
}

/* Draws with the deviation gain / sqrt(fan), where the fan is a mean of the two that gives the outputs'
 * `out_share` of the say. */
static tensor_t *tensor_fill_by_fan(tensor_t *t, double gain, double out_share, bool is_uniform,
                                    const tensor_random_options *random) {
    if (!tensor_check_weight_dims(t, 2, TENSOR_MAX_DIMS, "2 or more") ||
        !TENSOR_REQUIRE(gain >= 0, TENSOR_ERROR_ARGUMENT, "the gain must be 0 or more, but is %g", gain))
        return NULL;
    int64_t count = tensor_numel(t);
    if (count == 0) return t;
    int64_t fan_in = count / tensor_size(t, 0), fan_out = count / tensor_size(t, 1);
    double std = gain / sqrt((1 - out_share) * (double)fan_in + out_share * (double)fan_out);
    return is_uniform ? tensor_nn_init_uniform_with_(t, -sqrt(3.0) * std, sqrt(3.0) * std, random)
                      : tensor_nn_init_normal_with_(t, 0, std, random);
}

tensor_t *tensor_nn_init_xavier_uniform_with_(tensor_t *t, double gain, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_fill_by_fan(t, gain, 0.5, true, random));
}

tensor_t *tensor_nn_init_xavier_uniform_(tensor_t *t, double gain) {
    return TENSOR_CALL(tensor_nn_init_xavier_uniform_with_(t, gain, NULL));
}

tensor_t *tensor_nn_init_xavier_normal_with_(tensor_t *t, double gain, const tensor_random_options *random) {
    return TENSOR_CALL(tensor_fill_by_fan(t, gain, 0.5, false, random));
}

tensor_t *tensor_nn_init_xavier_normal_(tensor_t *t, double gain) {
    return TENSOR_CALL(tensor_nn_init_xavier_normal_with_(t, gain, NULL));
}

static tensor_t *tensor_fill_kaiming(tensor_t *t, double gain, tensor_fan_mode mode, bool is_uniform,
                                     const tensor_random_options *random) {
    if (mode != TENSOR_FAN_IN && mode != TENSOR_FAN_OUT)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "%d is no tensor_fan_mode", (int)mode);
    return tensor_fill_by_fan(t, gain, mode == TENSOR_FAN_OUT, is_uniform, random);
}

tensor_t *tensor_nn_init_kaiming_uniform_with_(tensor_t *t, double a, tensor_fan_mode mode,
                                               tensor_gain_nonlinearity nonlinearity,
                                               const tensor_random_options *random) {
    return TENSOR_CALL(tensor_fill_kaiming(t, tensor_gain_for(nonlinearity, a), mode, true, random));
}

tensor_t *tensor_nn_init_kaiming_uniform_(tensor_t *t, double a, tensor_fan_mode mode,
                                          tensor_gain_nonlinearity nonlinearity) {
    return TENSOR_CALL(tensor_nn_init_kaiming_uniform_with_(t, a, mode, nonlinearity, NULL));
}

tensor_t *tensor_nn_init_kaiming_normal_with_(tensor_t *t, double a, tensor_fan_mode mode,
                                              tensor_gain_nonlinearity nonlinearity,
                                              const tensor_random_options *random) {
    return TENSOR_CALL(tensor_fill_kaiming(t, tensor_gain_for(nonlinearity, a), mode, false, random));
}

tensor_t *tensor_nn_init_kaiming_normal_(tensor_t *t, double a, tensor_fan_mode mode,
                                         tensor_gain_nonlinearity nonlinearity) {
    return TENSOR_CALL(tensor_nn_init_kaiming_normal_with_(t, a, mode, nonlinearity, NULL));
}

/* ---- Orthogonal ---- */

/* Gram-Schmidt on the rows, in place. Taking half of them at a time puts the work in matrix products. */
static bool tensor_orthonormalise(tensor_t *rows) {
    int64_t count = tensor_size(rows, 0);
    if (count <= 1) return tensor_div_(rows, tensor_norm(rows, 2)) != NULL;
    tensor_scope scope = tensor_scope_begin();
    tensor_t *first = tensor_slice(rows, 0, 0, count / 2, 1),
             *rest = tensor_slice(rows, 0, count / 2, count, 1);
    bool is_done = tensor_orthonormalise(first) &&
                   tensor_sub_(rest, tensor_mm(tensor_mm(rest, tensor_T(first)), first)) &&
                   tensor_orthonormalise(rest);
    tensor_scope_end(scope);
    return is_done;
}

/* PyTorch takes the Q of a QR factorisation whose R has a positive diagonal, which is what Gram-Schmidt
 * gives. A second pass takes out the rounding of the first. */
static tensor_t *tensor_fill_orthogonal(tensor_t *t, double gain, const tensor_random_options *random) {
    if (!tensor_check_weight_dims(t, 2, TENSOR_MAX_DIMS, "2 or more")) return NULL;
    if (tensor_numel(t) == 0) return t;
    int64_t rows = tensor_size(t, 0), columns = tensor_numel(t) / rows;
    tensor_t *drawn = tensor_normal_with_(tensor_new_empty(t, TENSOR_DIMS(rows, columns)), 0, 1, random);
    tensor_t *vectors = tensor_contiguous(tensor_double(rows < columns ? drawn : tensor_T(drawn)));
    for (int pass = 0; pass < 2; pass++)
        if (!tensor_orthonormalise(vectors)) return NULL;
    vectors = tensor_mul_(vectors, tensor_scalar(gain));
    return tensor_assign(t, tensor_reshape(rows < columns ? vectors : tensor_T(vectors), tensor_shape(t)));
}

tensor_t *tensor_nn_init_orthogonal_with_(tensor_t *t, double gain, const tensor_random_options *random) {
    bool was_enabled = tensor_enter_init(__func__);
    return tensor_leave_init(was_enabled, tensor_fill_orthogonal(t, gain, random));
}

tensor_t *tensor_nn_init_orthogonal_(tensor_t *t, double gain) {
    return TENSOR_CALL(tensor_nn_init_orthogonal_with_(t, gain, NULL));
}
