/* The rows of core/kernels/map.h as device code. A kernel holds many ops and jumps to one, which costs a
 * thread a few instructions and spares the compiler a kernel for each. Truths travel as 0 and 1 in the lane
 * type. */
#ifndef TENSOR_CUDA_KERNELS_MAP_ROWS_CUH
#define TENSOR_CUDA_KERNELS_MAP_ROWS_CUH

#include "cpu/formulas/kinds.h"
#include "cuda/kernels/formulas.cuh"

/* Each calls a row's formula on read(1), read(2) and so on. */
#define TENSOR_CUDA_ON_VECTOR(name, inputs, read) \
    tensor_cuda_formulas<Lane>::tensor_formula_##name(TENSOR_EACH_INPUT_##inputs(read, read))
#define TENSOR_CUDA_ON_MATHS TENSOR_CUDA_ON_VECTOR
#define TENSOR_CUDA_ON_TEST TENSOR_CUDA_ON_VECTOR
#define TENSOR_CUDA_ON_CHOICE TENSOR_CUDA_ON_VECTOR
#define TENSOR_CUDA_ON_SCALAR(name, inputs, read) \
    tensor_cuda_scalar_formulas::tensor_double_##name(TENSOR_EACH_INPUT_##inputs(read, read))
#define TENSOR_CUDA_ON_NONE(name, inputs, read) 0

#define TENSOR_CUDA_EXACT_INTEGER(name, inputs, read) \
    tensor_cuda_scalar_formulas::tensor_integer_##name(TENSOR_EACH_INPUT_##inputs(read, read))
#define TENSOR_CUDA_EXACT_TEST TENSOR_CUDA_EXACT_INTEGER
#define TENSOR_CUDA_EXACT_WRAPPING TENSOR_CUDA_EXACT_INTEGER
#define TENSOR_CUDA_EXACT_SAME(name, inputs, read) read(1)
#define TENSOR_CUDA_EXACT_NONE(name, inputs, read) 0

struct tensor_cuda_map_row {
    tensor_float_formula kind;
    bool has_integer_formula;
};

static tensor_cuda_map_row tensor_cuda_map_row_of(tensor_map op) {
    enum { OF_NONE = 0, OF_INTEGER, OF_TEST, OF_WRAPPING, OF_SAME };
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers) \
    {TENSOR_FLOAT_FORMULA_##floats, OF_##integers != 0},
    static const tensor_cuda_map_row rows[] = {TENSOR_MAPS(TENSOR_CUDA_ROW)};
#undef TENSOR_CUDA_ROW
    return rows[op];
}

/* NOLINTBEGIN(bugprone-branch-clone, readability-function-size): a case for each row */

/* Any op on one element. It is a call, so that a kernel holds one copy of the formulas. */
template <typename Lane>
static __device__ TENSOR_NO_INLINE Lane tensor_cuda_evaluate(tensor_map op, Lane x1, Lane x2, Lane x3,
                                                             Lane x4, Lane x5) {
#define TENSOR_CUDA_READ(k) x##k
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers)                \
    case TENSOR_MAP_##id:                                                                \
        if constexpr (std::is_integral_v<Lane>)                                          \
            result = TENSOR_CUDA_EXACT_##integers(name, inputs, TENSOR_CUDA_READ);       \
        else if constexpr (sizeof(Lane) == 8 ||                                          \
                           TENSOR_FLOAT_FORMULA_##floats != TENSOR_FLOAT_FORMULA_SCALAR) \
            result = TENSOR_CUDA_ON_##floats(name, inputs, TENSOR_CUDA_READ);            \
        break;
    Lane result = 0;
    (void)x5;
    switch (op) {
        TENSOR_MAPS(TENSOR_CUDA_ROW)
    default: break;
    }
    return result;
#undef TENSOR_CUDA_READ
#undef TENSOR_CUDA_ROW
}

/* Ops on many floats at once are grouped by their number of inputs and by this, so that none pays for the
 * registers of a costlier one. Sines and their kin need a stack, to reduce huge angles. */
enum tensor_cuda_cost { TENSOR_CUDA_UNGROUPED, TENSOR_CUDA_CHEAP, TENSOR_CUDA_COSTLY, TENSOR_CUDA_PERIODIC };

constexpr TENSOR_ANYWHERE tensor_cuda_cost tensor_cuda_cost_of(tensor_map op, tensor_float_formula kind) {
    if (kind == TENSOR_FLOAT_FORMULA_SCALAR || kind == TENSOR_FLOAT_FORMULA_NONE)
        return TENSOR_CUDA_UNGROUPED;
    if (op == TENSOR_MAP_SIN || op == TENSOR_MAP_COS || op == TENSOR_MAP_TAN) return TENSOR_CUDA_PERIODIC;
    return kind == TENSOR_FLOAT_FORMULA_MATHS ? TENSOR_CUDA_COSTLY : TENSOR_CUDA_CHEAP;
}

/* An op of one group. Its results replace the first input. */
template <tensor_cuda_cost Cost, int Inputs, int Count>
static TENSOR_CUDA_INLINE void tensor_cuda_evaluate_all(tensor_map op, float (&x)[Inputs][Count]) {
    using Lane = float;
#define TENSOR_CUDA_READ(k) x[(k)-1][i]
#define TENSOR_CUDA_ROW(id, name, inputs, rule, dtypes, floats, integers)                            \
    case TENSOR_MAP_##id:                                                                            \
        if constexpr (Inputs == (inputs) &&                                                          \
                      Cost == tensor_cuda_cost_of(TENSOR_MAP_##id, TENSOR_FLOAT_FORMULA_##floats)) { \
            TENSOR_CUDA_UNROLL                                                                       \
            for (int i = 0; i < Count; i++)                                                          \
                x[0][i] = TENSOR_CUDA_ON_##floats(name, inputs, TENSOR_CUDA_READ);                   \
        }                                                                                            \
        break;
    switch (op) {
        TENSOR_MAPS(TENSOR_CUDA_ROW)
    default: break;
    }
#undef TENSOR_CUDA_READ
#undef TENSOR_CUDA_ROW
}

/* NOLINTEND(bugprone-branch-clone, readability-function-size) */

#endif
