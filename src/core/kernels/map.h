/* The elementwise ops, and the kernel that each of them has. */
#ifndef TENSOR_CORE_KERNELS_MAP_H
#define TENSOR_CORE_KERNELS_MAP_H

#include "core/plan.h"

/* How an op's dtypes follow from the one that its inputs promote to. */
enum {
    TENSOR_RULE_PLAIN = 0,
    TENSOR_RULE_FLOATING = 1 << 0, /* integers and bool become the default dtype */
    TENSOR_RULE_SCALING = 1 << 1,  /* a number beside a 16-bit float keeps the precision of float32 */
    TENSOR_RULE_TESTING = 1 << 2,  /* the result is bool, and an integer keeps its true value */
    TENSOR_RULE_CHOOSING = 1 << 3, /* the first input is a bool, and takes no part in promotion */
    TENSOR_RULE_DIVIDING = TENSOR_RULE_FLOATING | TENSOR_RULE_SCALING
};

#define TENSOR_EXACT_DTYPES (TENSOR_BOOL | TENSOR_INTEGERS)

/* X(ID, name, inputs, rule, dtypes, floats, integers). `inputs` counts tensors and then parameters, such as a
 * slope. `dtypes` are those allowed after promotion. The last two say which formulas of that name exist:
 *
 *     floats     VECTOR   on vectors               integers   INTEGER   on one int64
 *                MATHS    the same, but costly                TEST      the same, giving a bool
 *                TEST     giving a mask                       WRAPPING  the same, and right in fewer bits
 *                CHOICE   taking a mask first                 SAME      the first input, unchanged
 *                SCALAR   on one double                       NONE      any that are allowed go as floats */
/* clang-format off */
#define TENSOR_MAPS(X)                                                                              \
    /* arithmetic */                                                                                \
    X(IDENTITY,           identity,           1, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(ADD,                add,                2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, WRAPPING)   \
    X(ADD_SCALED,         add_scaled,         3, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(SUB,                sub,                2, PLAIN,    TENSOR_NUMBERS,      VECTOR, WRAPPING)   \
    X(MUL,                mul,                2, SCALING,  TENSOR_ALL_DTYPES,   VECTOR, WRAPPING)   \
    X(DIV,                div,                2, DIVIDING, TENSOR_FLOATS,       VECTOR, NONE)       \
    X(TRUNC_DIVIDE,       trunc_divide,       2, SCALING,  TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(FLOOR_DIVIDE,       floor_divide,       2, SCALING,  TENSOR_NUMBERS,      SCALAR, INTEGER)    \
    X(REMAINDER,          remainder,          2, PLAIN,    TENSOR_NUMBERS,      SCALAR, INTEGER)    \
    X(FMOD,               fmod,               2, PLAIN,    TENSOR_NUMBERS,      SCALAR, INTEGER)    \
    X(GCD,                gcd,                2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    X(LCM,                lcm,                2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    X(POW,                pow,                2, PLAIN,    TENSOR_NUMBERS,      MATHS,  INTEGER)    \
    X(SQUARE,             square,             1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(CUBE,               cube,               1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(RECIPROCAL,         reciprocal,         1, FLOATING, TENSOR_FLOATS,       VECTOR, NONE)       \
    X(NEG,                neg,                1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(ABS,                abs,                1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(SIGN,               sign,               1, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(MAXIMUM,            maximum,            2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(MINIMUM,            minimum,            2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(FMAX,               fmax,               2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(FMIN,               fmin,               2, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, INTEGER)    \
    X(CLAMP,              clamp,              3, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(LERP,               lerp,               3, SCALING,  TENSOR_FLOATS,       VECTOR, NONE)       \
    X(ADDCMUL,            addcmul,            4, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(ADDCDIV,            addcdiv,            4, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    /* comparison, logic and bits */                                                                \
    X(EQ,                 eq,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(NE,                 ne,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(LT,                 lt,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(LE,                 le,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(GT,                 gt,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(GE,                 ge,                 2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   TEST)       \
    X(ISCLOSE,            isclose,            5, TESTING,  TENSOR_FLOATS,       TEST,   NONE)       \
    X(ISNAN,              isnan,              1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(ISINF,              isinf,              1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(ISFINITE,           isfinite,           1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(SIGNBIT,            signbit,            1, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(LOGICAL_AND,        logical_and,        2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(LOGICAL_OR,         logical_or,         2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(LOGICAL_XOR,        logical_xor,        2, TESTING,  TENSOR_ALL_DTYPES,   TEST,   NONE)       \
    X(WHERE,              where,              3, CHOOSING, TENSOR_ALL_DTYPES,   CHOICE, INTEGER)    \
    X(BITWISE_AND,        bitwise_and,        2, PLAIN,    TENSOR_EXACT_DTYPES, NONE,   WRAPPING)   \
    X(BITWISE_OR,         bitwise_or,         2, PLAIN,    TENSOR_EXACT_DTYPES, NONE,   WRAPPING)   \
    X(BITWISE_XOR,        bitwise_xor,        2, PLAIN,    TENSOR_EXACT_DTYPES, NONE,   WRAPPING)   \
    X(LEFT_SHIFT,         left_shift,         2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    X(RIGHT_SHIFT,        right_shift,        2, PLAIN,    TENSOR_INTEGERS,     NONE,   INTEGER)    \
    /* mathematical functions */                                                                    \
    X(SQRT,               sqrt,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(RSQRT,              rsqrt,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(EXP,                exp,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(EXP2,               exp2,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(EXPM1,              expm1,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG,                log,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG2,               log2,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG10,              log10,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOG1P,              log1p,              1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SIN,                sin,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(COS,                cos,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(TAN,                tan,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(TANH,               tanh,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SIGMOID,            sigmoid,            1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(ERF,                erf,                1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(ERFC,               erfc,               1, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(ASIN,               asin,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ACOS,               acos,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ATAN,               atan,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(SINH,               sinh,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(COSH,               cosh,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ASINH,              asinh,              1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ACOSH,              acosh,              1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ATANH,              atanh,              1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(SINC,               sinc,               1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ERFINV,             erfinv,             1, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(LOGIT,              logit,              3, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(XLOGY,              xlogy,              2, FLOATING, TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOGADDEXP,          logaddexp,          2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOGADDEXP2,         logaddexp2,         2, PLAIN,    TENSOR_FLOATS,       SCALAR, NONE)       \
    X(ATAN2,              atan2,              2, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(HYPOT,              hypot,              2, PLAIN,    TENSOR_FLOATS,       SCALAR, NONE)       \
    /* rounding, and the parts of a float */                                                        \
    X(FLOOR,              floor,              1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(CEIL,               ceil,               1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(TRUNC,              trunc,              1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(ROUND,              round,              1, PLAIN,    TENSOR_NUMBERS,      VECTOR, SAME)       \
    X(ROUND_SCALED,       round_scaled,       3, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(FRAC,               frac,               1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(COPYSIGN,           copysign,           2, FLOATING, TENSOR_FLOATS,       VECTOR, NONE)       \
    X(NEXTAFTER,          nextafter,          4, PLAIN,    TENSOR_FLOATS,       SCALAR, NONE)       \
    X(LDEXP,              ldexp,              2, FLOATING, TENSOR_FLOATS,       SCALAR, NONE)       \
    X(HEAVISIDE,          heaviside,          2, PLAIN,    TENSOR_ALL_DTYPES,   SCALAR, INTEGER)    \
    X(NAN_TO_NUM,         nan_to_num,         4, PLAIN,    TENSOR_ALL_DTYPES,   VECTOR, SAME)       \
    /* activations, and the gradients that training meets most */                                   \
    X(RELU,               relu,               1, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(LEAKY_RELU,         leaky_relu,         2, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(THRESHOLD,          threshold,          3, PLAIN,    TENSOR_NUMBERS,      VECTOR, INTEGER)    \
    X(ELU,                elu,                4, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GELU,               gelu,               1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GELU_TANH,          gelu_tanh,          1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SILU,               silu,               1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GLU,                glu,                2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(MISH,               mish,               1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SOFTPLUS,           softplus,           3, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(LOGSIGMOID,         logsigmoid,         1, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(HARDSIGMOID,        hardsigmoid,        1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(HARDSWISH,          hardswish,          1, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(SHRINK,             shrink,             3, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(PASS_BETWEEN,       pass_between,       4, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(SIGMOID_GRADIENT,   sigmoid_gradient,   2, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(TANH_GRADIENT,      tanh_gradient,      2, PLAIN,    TENSOR_FLOATS,       VECTOR, NONE)       \
    X(GELU_GRADIENT,      gelu_gradient,      2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(GELU_TANH_GRADIENT, gelu_tanh_gradient, 2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    X(SILU_GRADIENT,      silu_gradient,      2, PLAIN,    TENSOR_FLOATS,       MATHS,  NONE)       \
    /* the user's loop, which the task holds */                                                     \
    X(CUSTOM,             custom,             0, PLAIN,    TENSOR_ALL_DTYPES,   NONE,   NONE)
/* clang-format on */

#define TENSOR_MAP_ID(id, name, inputs, rule, dtypes, floats, integers) TENSOR_MAP_##id,
typedef enum { TENSOR_MAPS(TENSOR_MAP_ID) TENSOR_MAP_COUNT } tensor_map;

typedef struct {
    const char *name;
    int inputs, rule;
    tensor_dtype dtypes;
} tensor_map_traits;

#define TENSOR_MAP_TRAITS(id, name, inputs, rule, dtypes, floats, integers) \
    {#name, inputs, TENSOR_RULE_##rule, dtypes},

TENSOR_HELPER const tensor_map_traits *tensor_map_traits_of(tensor_map op) {
    static const tensor_map_traits table[TENSOR_MAP_COUNT] = {TENSOR_MAPS(TENSOR_MAP_TRAITS)};
    return &table[op];
}

#define TENSOR_MAP_MAX_INPUTS (TENSOR_MAX_OPERANDS - 1)

/* A loop from the user. data[0] is the result, and each of `data` is `count` elements of `dtype`. */
typedef struct {
    void (*run)(const void *context, char *const *data, int operands, int64_t count);
    const void *context;
    tensor_dtype dtype;
} tensor_map_custom;

/* Operand 0 receives the result and the others are the inputs, each in any dtype. An input is either the very
 * elements of operand 0 or apart from them. A number is one float64 or int64 in the host's memory, whatever
 * the device. */
typedef struct {
    tensor_map op;
    tensor_dtype dtype; /* what the inputs promote to */
    unsigned numbers;   /* a bit for each operand that is a number */
    const tensor_map_custom *custom;
    tensor_plan plan;
} tensor_map_task;

#endif
