/* Elementary functions of vectors. Each is within 2 ulp over its whole range, treats special values as libm
 * does, and gives a lane the same result wherever it sits and whatever its neighbours hold. */
#ifndef TENSOR_CPU_VECTOR_MATHS_H
#define TENSOR_CPU_VECTOR_MATHS_H

#include "cpu/vector/vector.h"

#define tensor_v_exp TENSOR_NAME(tensor_v_exp)
#define tensor_v_exp2 TENSOR_NAME(tensor_v_exp2)
#define tensor_v_expm1 TENSOR_NAME(tensor_v_expm1)
#define tensor_v_log TENSOR_NAME(tensor_v_log)
#define tensor_v_log2 TENSOR_NAME(tensor_v_log2)
#define tensor_v_log10 TENSOR_NAME(tensor_v_log10)
#define tensor_v_log1p TENSOR_NAME(tensor_v_log1p)
#define tensor_v_sin TENSOR_NAME(tensor_v_sin)
#define tensor_v_cos TENSOR_NAME(tensor_v_cos)
#define tensor_v_tan TENSOR_NAME(tensor_v_tan)
#define tensor_v_tanh TENSOR_NAME(tensor_v_tanh)
#define tensor_v_sigmoid TENSOR_NAME(tensor_v_sigmoid)
#define tensor_v_erf TENSOR_NAME(tensor_v_erf)
#define tensor_v_erfc TENSOR_NAME(tensor_v_erfc)
#define tensor_v_pow TENSOR_NAME(tensor_v_pow)

#define TENSOR_TEMPLATE "cpu/vector/maths.inc"
#include "cpu/vector/each_float.inc"

#endif
