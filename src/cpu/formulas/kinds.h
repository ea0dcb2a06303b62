/* How a row of core/kernels/map.h leads to its formula, on the CPU and the GPU alike. */
#ifndef TENSOR_CPU_FORMULAS_KINDS_H
#define TENSOR_CPU_FORMULAS_KINDS_H

#include "core/dtype.h"

/* A formula's arguments, numbered as operands. */
#define TENSOR_FORMULA_MAX_INPUTS 5
#define TENSOR_EACH_INPUT_1(first, other) first(1)
#define TENSOR_EACH_INPUT_2(first, other) TENSOR_EACH_INPUT_1(first, other), other(2)
#define TENSOR_EACH_INPUT_3(first, other) TENSOR_EACH_INPUT_2(first, other), other(3)
#define TENSOR_EACH_INPUT_4(first, other) TENSOR_EACH_INPUT_3(first, other), other(4)
#define TENSOR_EACH_INPUT_5(first, other) TENSOR_EACH_INPUT_4(first, other), other(5)

typedef enum {
    TENSOR_FLOAT_FORMULA_VECTOR,
    TENSOR_FLOAT_FORMULA_MATHS,
    TENSOR_FLOAT_FORMULA_TEST,
    TENSOR_FLOAT_FORMULA_CHOICE,
    TENSOR_FLOAT_FORMULA_SCALAR,
    TENSOR_FLOAT_FORMULA_NONE
} tensor_float_formula;

/* The type in which an op's formula takes inputs that promote to `dtype`: float32, float64 or int64. */
TENSOR_HELPER tensor_dtype tensor_formula_dtype(tensor_float_formula kind, bool has_integer_formula,
                                                tensor_dtype dtype) {
    /* float32 holds every narrow integer, and compares them many lanes at a time. */
    const tensor_dtype narrow = TENSOR_BOOL | TENSOR_UINT8 | TENSOR_INT8 | TENSOR_INT16;
    bool as_floats = dtype & TENSOR_FLOATS || (kind == TENSOR_FLOAT_FORMULA_TEST && dtype & narrow);
    if (has_integer_formula && !as_floats) return TENSOR_INT64;
    return dtype == TENSOR_FLOAT64 || kind == TENSOR_FLOAT_FORMULA_SCALAR ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
}

#endif
