/* The CPU's formulas as device functions: its templates, with vectors of one lane. Classes keep the instances
 * apart, where the CPU pastes a suffix to each name. */
#ifndef TENSOR_CUDA_KERNELS_FORMULAS_CUH
#define TENSOR_CUDA_KERNELS_FORMULAS_CUH

#include "core/constants.h"
#include "cuda/kernels/grid.cuh"

#include <cmath>

/* If tensor.h was implemented in this file, these are still the CPU's. */
#undef tensor_lane
#undef tensor_lane_bits
#undef TENSOR_NAME
#undef TENSOR_LIBM
#undef TENSOR_SIGN_BIT
#undef TENSOR_FORMULA_NAME
#undef TENSOR_FORMULA
#undef TENSOR_TEST_FORMULA
#undef TENSOR_SCALAR_FORMULA
#undef TENSOR_INTEGER_FORMULA

#pragma push_macro("TENSOR_INLINE")
#undef TENSOR_INLINE
#define TENSOR_INLINE static __host__ __device__ __forceinline__
#define TENSOR_TARGET_FUSES
#define TENSOR_NAME(name) name
#define TENSOR_LIBM(name) std::name
#define TENSOR_SIGN_BIT ((tensor_lane_bits)1 << (8 * sizeof(tensor_lane) - 1))
#define TENSOR_FORMULA_NAME(name) tensor_formula_##name
#define TENSOR_FORMULA(name) TENSOR_INLINE tensor_vector TENSOR_FORMULA_NAME(name)
#define TENSOR_TEST_FORMULA(name) TENSOR_INLINE tensor_vector_mask TENSOR_FORMULA_NAME(name)
#define TENSOR_SCALAR_FORMULA(name) TENSOR_INLINE double tensor_double_##name
#define TENSOR_INTEGER_FORMULA(name) TENSOR_INLINE int64_t tensor_integer_##name

template <typename tensor_lane> struct tensor_cuda_formulas {
    using tensor_lane_bits = std::conditional_t<sizeof(tensor_lane) == 4, uint32_t, uint64_t>;

#include "cpu/vector/generic.inc"
#include "cpu/vector/lanewise.inc"
#include "cpu/vector/libm.inc"
#include "cpu/vector/normal.inc"
#include "cpu/vector/sigmoid.inc"

    TENSOR_INLINE tensor_vector tensor_v_tanh(tensor_vector x) {
        return std::tanh(x);
    }
    TENSOR_INLINE tensor_vector tensor_v_erfc(tensor_vector x) {
        return std::erfc(x);
    }
    TENSOR_INLINE tensor_vector tensor_v_pow(tensor_vector a, tensor_vector b) {
        return std::pow(a, b);
    }

#include "cpu/formulas/activations.inc"
#include "cpu/formulas/arithmetic.inc"
#include "cpu/formulas/maths.inc"
#include "cpu/fused/lstm_formula.inc"
#include "cpu/fused/update_formula.inc"
};

struct tensor_cuda_scalar_formulas {
#include "cpu/formulas/integer.inc"
#include "cpu/formulas/scalar.inc"
};

#undef TENSOR_TARGET_FUSES
#pragma pop_macro("TENSOR_INLINE")

#endif
