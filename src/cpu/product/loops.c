/* The inner loops of the matrix product: the floating ones for each instruction set, and one for integers. */
#include "cpu/product/loops.h"

#include "core/number.h"
#include "cpu/fetch.h"
#include "cpu/vector/vector.h"

/* A compiler that has the header of an instruction can also assemble it. */
#ifdef TENSOR_PAIR_KERNELS
#if __has_include(<amxbf16intrin.h>) || __has_include(<amxintrin.h>)
#define TENSOR_AMX_KERNELS
#endif
#endif

/* Compilers do not find the vectors in a tile of plain C by themselves. */
#if defined(__GNUC__) && !defined(TENSOR_NO_SIMD) && (defined(__SSE2__) || defined(__wasm_simd128__))
#define TENSOR_PORTABLE_VECTORS
#define tensor_gemm_loops_f32_generic tensor_gemm_loops_f32_portable
#define tensor_gemm_loops_f64_generic tensor_gemm_loops_f64_portable
#endif

/* Rows of `b` that a stream reads side by side. Fewer would visit the sums more often, for no gain. */
#define TENSOR_STREAM_ROWS 4
/* Those of a rake, which take as many registers as the sums of a tile. */
#define TENSOR_RAKE_STEPS TENSOR_TILE_ROWS

/* In a template: steps of the depth to a turn, which then has 48 multiply-adds. */
#define TENSOR_TURN_STEPS (8 / TENSOR_TILE_VECTORS)

#define TENSOR_TEMPLATE "cpu/product/loops.inc"
#include "cpu/vector/each_float.inc"

#ifdef TENSOR_PAIR_KERNELS
TENSOR_KERNELS_BEGIN
TENSOR_TARGET_BEGIN("avx2,fma,f16c,bmi,bmi2,avx512f,avx512dq,avx512bw,avx512vl")
#include "cpu/product/pairs.inc"
#ifdef TENSOR_AMX_KERNELS
#include "cpu/product/amx.inc"
#endif
TENSOR_TARGET_END
TENSOR_KERNELS_END
#endif

/* Four sums keep the one integer multiplier of a core busy. */
#define TENSOR_INTEGER_PANEL 4

/* Unsigned arithmetic wraps, and a narrower dtype keeps the low bits of the same result. */
static void tensor_gemm_integer_tile(const tensor_product_tile *tile) {
    const uint64_t *b = (const uint64_t *)tile->b, *from = (const uint64_t *)tile->from;
    for (int64_t row = 0; row < tile->rows; row++) {
        const uint64_t *a = (const uint64_t *)tile->a[row];
        uint64_t sums[TENSOR_INTEGER_PANEL] = {0};
        for (int64_t step = 0; step < tile->depth; step++) {
            TENSOR_UNROLL(4)
            for (int i = 0; i < TENSOR_INTEGER_PANEL; i++)
                sums[i] +=
                    a[step * tile->a_step] * b[step * tile->b_step + tensor_lesser(i, tile->columns - 1)];
        }
        for (int64_t i = 0; i < tile->columns; i++)
            ((uint64_t *)tile->to)[row * tile->to_stride + i] =
                sums[i] + (from ? from[row * tile->from_stride + i] : 0);
    }
}

static void tensor_gemm_integer_deliver(const tensor_gemm *gemm, tensor_gemm_box box, const void *sums,
                                        int64_t sums_stride) {
    const tensor_matrix out = tensor_matrix_from(gemm->at[TENSOR_GEMM_OUT], box.top, box.left);
    const tensor_matrix addend = tensor_matrix_from(gemm->at[TENSOR_GEMM_ADDEND], box.top, box.left);
    const uint64_t alpha = (uint64_t)tensor_saturate(gemm->alpha, INT64_MIN, INT64_MAX);
    const uint64_t beta = (uint64_t)tensor_saturate(gemm->beta, INT64_MIN, INT64_MAX);
    for (int64_t row = 0; row < box.rows; row++) {
        for (int64_t column = 0; column < box.columns; column++) {
            uint64_t value = alpha * ((const uint64_t *)sums)[row * sums_stride + column];
            if (beta != 0)
                value +=
                    beta *
                    ((const uint64_t *)addend.data)[row * addend.row_stride + column * addend.column_stride];
            ((uint64_t *)out.data)[row * out.row_stride + column] = value;
        }
    }
}

TENSOR_PRIVATE const tensor_gemm_loops *tensor_gemm_loops_for(tensor_dtype dtype) {
    static const tensor_gemm_loops *const floating[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(&tensor_gemm_loops);
    static const tensor_gemm_loops integer = {TENSOR_INT64,
                                              8,
                                              1,
                                              TENSOR_INTEGER_PANEL,
                                              false,
                                              tensor_gemm_integer_tile,
                                              tensor_gemm_integer_deliver,
                                              NULL,
                                              NULL,
                                              NULL,
                                              NULL};
    return dtype & TENSOR_FLOATS ? TENSOR_PICK(floating, dtype) : &integer;
}

/* Up to this many multiply-adds PyTorch computes in float32, which keeps denormals, and so do we. */
#define TENSOR_PAIRS_LEAST_WORK 4096
/* Less than this would not pay for setting up the tiles of AMX, or would leave most of them empty. */
#define TENSOR_AMX_LEAST_WORK 32768
#define TENSOR_AMX_LEAST_DEPTH 16

TENSOR_PRIVATE const tensor_pair_loops *tensor_pair_loops_for(const tensor_gemm *gemm) {
    double work = (double)gemm->rows * (double)gemm->columns * (double)gemm->depth;
    if (work <= TENSOR_PAIRS_LEAST_WORK) return NULL;
#ifdef TENSOR_AMX_KERNELS
    if (work >= TENSOR_AMX_LEAST_WORK && gemm->depth >= TENSOR_AMX_LEAST_DEPTH &&
        tensor_machine_has(TENSOR_FEATURE_AMX))
        return &tensor_amx_loops;
#endif
#ifdef TENSOR_PAIR_KERNELS
    if (tensor_machine_has(TENSOR_FEATURE_BF16)) return &tensor_avx512_pair_loops;
#endif
    return NULL;
}
