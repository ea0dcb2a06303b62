/* The path that every elementwise op takes, and what their derivatives share. To add an op, give it a row in
 * core/kernels/map.h, a formula in cpu/formulas/, its declarations, and then:
 *
 *     static tensor_t *tensor_exp_backward(const tensor_step *step, int input) {
 *         (void)input;
 *         return tensor_mul(step->grad, tensor_saved_result(step));
 *     }
 *     TENSOR_RECIPE(exp) = {TENSOR_MAP_EXP, NULL, tensor_exp_backward, {TENSOR_SAVE_RESULT}};
 *     TENSOR_UNARY_OP(exp)
 */
#ifndef TENSOR_OPS_ELEMENTWISE_MAP_H
#define TENSOR_OPS_ELEMENTWISE_MAP_H

#include "core/kernels/map.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/elements.h"
#include "ops/api/maths.h"
#include "ops/record.h"

/* Where a result goes: the three forms of an op. */
typedef enum { TENSOR_PLACE_NEW, TENSOR_PLACE_SELF, TENSOR_PLACE_OUT } tensor_place_kind;

typedef struct {
    tensor_place_kind kind;
    tensor_t *target;
} tensor_place;

TENSOR_INLINE tensor_place tensor_anew(void) {
    tensor_place place = {TENSOR_PLACE_NEW, NULL};
    return place;
}

TENSOR_INLINE tensor_place tensor_in_place(tensor_t *t) {
    tensor_place place = {TENSOR_PLACE_SELF, t};
    return place;
}

TENSOR_INLINE tensor_place tensor_into(tensor_t *out) {
    tensor_place place = {TENSOR_PLACE_OUT, out};
    return place;
}

/* Numbers that a formula takes after its tensors, and that a derivative finds as its state. */
typedef struct {
    double at[3];
} tensor_map_parameters;

TENSOR_INLINE tensor_map_parameters tensor_parameters_of(double first, double second, double third) {
    tensor_map_parameters parameters = {{first, second, third}};
    return parameters;
}

/* One call in progress. */
typedef struct {
    const struct tensor_map_recipe *recipe;
    tensor_list inputs;
    tensor_map_parameters parameters;
    const void *state; /* for the derivative */
    size_t state_bytes;
    tensor_map_custom custom; /* set for TENSOR_MAP_CUSTOM */

    /* tensor_map_execute fills in the rest. */
    tensor_map op;
    tensor_dtype dtype; /* what the inputs promote to */
} tensor_map_call;

enum {
    TENSOR_SAVE_FIRST = 1 << 0,
    TENSOR_SAVE_SECOND = 1 << 1,
    TENSOR_SAVE_THIRD = 1 << 2,
    TENSOR_SAVE_BOTH = TENSOR_SAVE_FIRST | TENSOR_SAVE_SECOND,
    TENSOR_SAVE_RESULT = 1 << TENSOR_MAP_MAX_INPUTS,
    TENSOR_SAVE_INPUTS = TENSOR_SAVE_RESULT - 1
};

typedef struct tensor_map_recipe {
    tensor_map op;
    /* May be NULL. Sees valid inputs once they are promoted, and may refuse them, set parameters or choose a
     * faster op, which can leave out 0-dim inputs at the end. */
    bool (*adapt)(tensor_map_call *call);
    tensor_derivative *derivative;              /* NULL where the gradient is zero */
    unsigned char saves[TENSOR_MAP_MAX_INPUTS]; /* what the gradient of each input needs */
} tensor_map_recipe;

#define TENSOR_RECIPE(name) static const tensor_map_recipe tensor_##name##_recipe

/* Checks, promotes, broadcasts, launches and records. */
TENSOR_PRIVATE tensor_t *tensor_map_execute(tensor_map_call *call, tensor_place place);
TENSOR_PRIVATE tensor_t *tensor_map_apply(const tensor_map_recipe *recipe, tensor_place place,
                                          tensor_list inputs);
TENSOR_PRIVATE tensor_t *tensor_map_apply_with(const tensor_map_recipe *recipe, tensor_place place,
                                               tensor_list inputs, tensor_map_parameters parameters);

/* Whole public calls, frame included, so that each of the hundreds of functions is one jump. */
TENSOR_PRIVATE tensor_t *tensor_map_unary(const char *name, const tensor_map_recipe *recipe,
                                          tensor_place place, const tensor_t *t);
TENSOR_PRIVATE tensor_t *tensor_map_binary(const char *name, const tensor_map_recipe *recipe,
                                           tensor_place place, const tensor_t *a, const tensor_t *b);

/* Each defines one public function from tensor_<name>_recipe. */
#define TENSOR_UNARY(name)                                                            \
    tensor_t *tensor_##name(const tensor_t *t) {                                      \
        return tensor_map_unary(__func__, &tensor_##name##_recipe, tensor_anew(), t); \
    }
#define TENSOR_UNARY_IN_PLACE(name)                                                        \
    tensor_t *tensor_##name##_(tensor_t *t) {                                              \
        return tensor_map_unary(__func__, &tensor_##name##_recipe, tensor_in_place(t), t); \
    }
#define TENSOR_UNARY_OUT(name)                                                           \
    tensor_t *tensor_##name##_out(tensor_t *out, const tensor_t *t) {                    \
        return tensor_map_unary(__func__, &tensor_##name##_recipe, tensor_into(out), t); \
    }
#define TENSOR_BINARY(name)                                                               \
    tensor_t *tensor_##name(const tensor_t *a, const tensor_t *b) {                       \
        return tensor_map_binary(__func__, &tensor_##name##_recipe, tensor_anew(), a, b); \
    }
#define TENSOR_BINARY_IN_PLACE(name)                                                           \
    tensor_t *tensor_##name##_(tensor_t *a, const tensor_t *b) {                               \
        return tensor_map_binary(__func__, &tensor_##name##_recipe, tensor_in_place(a), a, b); \
    }
#define TENSOR_BINARY_OUT(name)                                                              \
    tensor_t *tensor_##name##_out(tensor_t *out, const tensor_t *a, const tensor_t *b) {     \
        return tensor_map_binary(__func__, &tensor_##name##_recipe, tensor_into(out), a, b); \
    }

/* name, name_ and name_out. */
#define TENSOR_UNARY_OP(name) TENSOR_UNARY(name) TENSOR_UNARY_IN_PLACE(name) TENSOR_UNARY_OUT(name)
#define TENSOR_BINARY_OP(name) TENSOR_BINARY(name) TENSOR_BINARY_IN_PLACE(name) TENSOR_BINARY_OUT(name)

/* Adapters that several ops use. The first two refuse a tensor_scalar, or a parameter, that an integer dtype
 * cannot hold. */
TENSOR_PRIVATE bool tensor_map_check_scalars(tensor_map_call *call);
TENSOR_PRIVATE bool tensor_map_check_parameters(tensor_map_call *call);
TENSOR_PRIVATE bool tensor_map_check_same_dtypes(tensor_map_call *call);

/* ---- For derivatives */

/* A saved input, in the dtype of the gradient, so that arithmetic among inputs is done in that. */
TENSOR_PRIVATE tensor_t *tensor_saved_input(const tensor_step *step, int index);
TENSOR_PRIVATE tensor_t *tensor_saved_result(const tensor_step *step);

TENSOR_INLINE double tensor_saved_parameter(const tensor_step *step, int index) {
    return ((const tensor_map_parameters *)step->state)->at[index];
}

/* Shorthands. */
TENSOR_PRIVATE tensor_t *tensor_plus_number(const tensor_t *t, double addend);
TENSOR_PRIVATE tensor_t *tensor_times_number(const tensor_t *t, double factor);
TENSOR_PRIVATE tensor_t *tensor_one_minus(const tensor_t *t);
/* `t` where the condition holds and 0 elsewhere, and the reverse. */
TENSOR_PRIVATE tensor_t *tensor_only_where(const tensor_t *condition, const tensor_t *t);
TENSOR_PRIVATE tensor_t *tensor_except_where(const tensor_t *condition, const tensor_t *t);

/* The derivative of an op that is flat almost everywhere: zeros. */
TENSOR_PRIVATE tensor_t *tensor_flat_backward(const tensor_step *step, int input);

#endif
