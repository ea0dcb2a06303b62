/* The greater or lesser of two, and clamping, with their derivatives. */
#include "ops/elementwise/map.h"

/* The winner takes the gradient, and a tie splits it. */
static tensor_t *tensor_share_gradient(const tensor_step *step, const tensor_t *tied, const tensor_t *lost) {
    return tensor_except_where(lost, tensor_where(tied, tensor_times_number(step->grad, 0.5), step->grad));
}

static tensor_t *tensor_maximum_backward(const tensor_step *step, int input) {
    tensor_t *own = tensor_saved_input(step, input), *other = tensor_saved_input(step, 1 - input);
    return tensor_share_gradient(step, tensor_eq(own, other), tensor_lt(own, other));
}

TENSOR_RECIPE(maximum) = {
    TENSOR_MAP_MAXIMUM, NULL, tensor_maximum_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(maximum)

static tensor_t *tensor_minimum_backward(const tensor_step *step, int input) {
    tensor_t *own = tensor_saved_input(step, input), *other = tensor_saved_input(step, 1 - input);
    return tensor_share_gradient(step, tensor_eq(own, other), tensor_gt(own, other));
}

TENSOR_RECIPE(minimum) = {
    TENSOR_MAP_MINIMUM, NULL, tensor_minimum_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY_OP(minimum)

/* All of the gradient goes to the first input where it wins or ties, or the second is NaN. */
static tensor_t *tensor_route_gradient(const tensor_step *step, int input, const tensor_t *first_wins) {
    tensor_t *to_first = tensor_logical_or(first_wins, tensor_isnan(tensor_saved(step, 1)));
    return input == 0 ? tensor_only_where(to_first, step->grad) : tensor_except_where(to_first, step->grad);
}

static tensor_t *tensor_fmax_backward(const tensor_step *step, int input) {
    return tensor_route_gradient(step, input,
                                 tensor_ge(tensor_saved_input(step, 0), tensor_saved_input(step, 1)));
}

TENSOR_RECIPE(fmax) = {TENSOR_MAP_FMAX, NULL, tensor_fmax_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY(fmax)
TENSOR_BINARY_OUT(fmax)

static tensor_t *tensor_fmin_backward(const tensor_step *step, int input) {
    return tensor_route_gradient(step, input,
                                 tensor_le(tensor_saved_input(step, 0), tensor_saved_input(step, 1)));
}

TENSOR_RECIPE(fmin) = {TENSOR_MAP_FMIN, NULL, tensor_fmin_backward, {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};
TENSOR_BINARY(fmin)
TENSOR_BINARY_OUT(fmin)

/* ---- Clamping. An input that meets a bound keeps the whole gradient. */

static tensor_t *tensor_clamp_min_backward(const tensor_step *step, int input) {
    tensor_t *t = tensor_saved_input(step, 0), *low = tensor_saved_input(step, 1);
    return tensor_only_where(input == 0 ? tensor_ge(t, low) : tensor_lt(t, low), step->grad);
}

TENSOR_RECIPE(clamp_min) = {TENSOR_MAP_MAXIMUM,
                            tensor_map_check_scalars,
                            tensor_clamp_min_backward,
                            {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};

tensor_t *tensor_clamp_min(const tensor_t *t, const tensor_t *min) {
    return TENSOR_CALL(tensor_map_apply(&tensor_clamp_min_recipe, tensor_anew(), TENSOR_LIST(t, min)));
}

tensor_t *tensor_clamp_min_(tensor_t *t, const tensor_t *min) {
    return TENSOR_CALL(tensor_map_apply(&tensor_clamp_min_recipe, tensor_in_place(t), TENSOR_LIST(t, min)));
}

tensor_t *tensor_clamp_min_out(tensor_t *out, const tensor_t *t, const tensor_t *min) {
    return TENSOR_CALL(tensor_map_apply(&tensor_clamp_min_recipe, tensor_into(out), TENSOR_LIST(t, min)));
}

static tensor_t *tensor_clamp_max_backward(const tensor_step *step, int input) {
    tensor_t *t = tensor_saved_input(step, 0), *high = tensor_saved_input(step, 1);
    return tensor_only_where(input == 0 ? tensor_le(t, high) : tensor_gt(t, high), step->grad);
}

TENSOR_RECIPE(clamp_max) = {TENSOR_MAP_MINIMUM,
                            tensor_map_check_scalars,
                            tensor_clamp_max_backward,
                            {TENSOR_SAVE_BOTH, TENSOR_SAVE_BOTH}};

tensor_t *tensor_clamp_max(const tensor_t *t, const tensor_t *max) {
    return TENSOR_CALL(tensor_map_apply(&tensor_clamp_max_recipe, tensor_anew(), TENSOR_LIST(t, max)));
}

tensor_t *tensor_clamp_max_(tensor_t *t, const tensor_t *max) {
    return TENSOR_CALL(tensor_map_apply(&tensor_clamp_max_recipe, tensor_in_place(t), TENSOR_LIST(t, max)));
}

tensor_t *tensor_clamp_max_out(tensor_t *out, const tensor_t *t, const tensor_t *max) {
    return TENSOR_CALL(tensor_map_apply(&tensor_clamp_max_recipe, tensor_into(out), TENSOR_LIST(t, max)));
}

static tensor_t *tensor_clamp_backward(const tensor_step *step, int input) {
    tensor_t *t = tensor_saved_input(step, 0), *low = tensor_saved_input(step, 1),
             *high = tensor_saved_input(step, 2);
    tensor_t *chosen = input == 0   ? tensor_logical_and(tensor_ge(t, low), tensor_le(t, high))
                       : input == 1 ? tensor_logical_and(tensor_lt(t, low), tensor_lt(low, high))
                                    : tensor_logical_or(tensor_gt(t, high), tensor_lt(high, low));
    return tensor_only_where(chosen, step->grad);
}

TENSOR_RECIPE(clamp) = {TENSOR_MAP_CLAMP,
                        tensor_map_check_scalars,
                        tensor_clamp_backward,
                        {TENSOR_SAVE_INPUTS, TENSOR_SAVE_INPUTS, TENSOR_SAVE_INPUTS}};

static tensor_t *tensor_clamp_to(tensor_place place, const tensor_t *t, const tensor_t *min,
                                 const tensor_t *max) {
    if (min == TENSOR_NONE && max == TENSOR_NONE)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "min and max cannot both be TENSOR_NONE: give at least one bound");
    if (max == TENSOR_NONE) return tensor_map_apply(&tensor_clamp_min_recipe, place, TENSOR_LIST(t, min));
    if (min == TENSOR_NONE) return tensor_map_apply(&tensor_clamp_max_recipe, place, TENSOR_LIST(t, max));
    return tensor_map_apply(&tensor_clamp_recipe, place, TENSOR_LIST(t, min, max));
}

tensor_t *tensor_clamp(const tensor_t *t, const tensor_t *min, const tensor_t *max) {
    return TENSOR_CALL(tensor_clamp_to(tensor_anew(), t, min, max));
}

tensor_t *tensor_clamp_(tensor_t *t, const tensor_t *min, const tensor_t *max) {
    return TENSOR_CALL(tensor_clamp_to(tensor_in_place(t), t, min, max));
}

tensor_t *tensor_clamp_out(tensor_t *out, const tensor_t *t, const tensor_t *min, const tensor_t *max) {
    return TENSOR_CALL(tensor_clamp_to(tensor_into(out), t, min, max));
}
