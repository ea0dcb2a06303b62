/* The inner loops of the matrix product: the floating ones for each instruction set, and one for integers. */
#include "cpu/product/loops.h"

#include "core/number.h"
#include "cpu/vector/vector.h"

#ifdef TENSOR_X86_KERNELS
#include <cpuid.h>
#endif

#define TENSOR_TEMPLATE "cpu/product/loops.inc"
#include "cpu/vector/each_float.inc"

/* Four sums keep the one integer multiplier of a core busy. */
#define TENSOR_INTEGER_PANEL 4

/* Unsigned arithmetic wraps, and a narrower dtype keeps the low bits of the same result. */
static void tensor_gemm_integer_tiles(const tensor_gemm *gemm, int64_t panel_stride) {
    const tensor_matrix out = gemm->at[TENSOR_GEMM_OUT], addend = gemm->at[TENSOR_GEMM_ADDEND];
    const tensor_matrix a = gemm->at[TENSOR_GEMM_A], b = gemm->at[TENSOR_GEMM_B];
    const uint64_t alpha = (uint64_t)tensor_saturate(gemm->alpha, INT64_MIN, INT64_MAX);
    const uint64_t beta = (uint64_t)tensor_saturate(gemm->beta, INT64_MIN, INT64_MAX);
    for (int64_t row = 0; row < gemm->rows; row++) {
        const uint64_t *down = (const uint64_t *)a.data + row * a.row_stride;
        for (int64_t left = 0; left < gemm->columns; left += TENSOR_INTEGER_PANEL) {
            const uint64_t *across = (const uint64_t *)b.data + left / TENSOR_INTEGER_PANEL * panel_stride;
            int64_t last = tensor_lesser(gemm->columns - left, TENSOR_INTEGER_PANEL) - 1;
            uint64_t sums[TENSOR_INTEGER_PANEL] = {0};
            for (int64_t step = 0; step < gemm->depth; step++) {
                TENSOR_UNROLL(4)
                for (int i = 0; i < TENSOR_INTEGER_PANEL; i++)
                    sums[i] +=
                        down[step * a.column_stride] * across[step * b.row_stride + tensor_lesser(i, last)];
            }
            for (int64_t column = left; column <= left + last; column++) {
                uint64_t value = alpha * sums[column - left];
                if (beta != 0)
                    value +=
                        beta * ((const uint64_t *)
                                    addend.data)[row * addend.row_stride + column * addend.column_stride];
                ((uint64_t *)out.data)[row * out.row_stride + column] = value;
            }
        }
    }
}

TENSOR_PRIVATE const tensor_gemm_loops *tensor_gemm_loops_for(tensor_dtype dtype) {
    static const tensor_gemm_loops *const floating[TENSOR_ISA_COUNT][2] =
        TENSOR_FLOAT_TABLE(&tensor_gemm_loops);
    static const tensor_gemm_loops integer = {
        TENSOR_INT64, 8, 1, TENSOR_INTEGER_PANEL, tensor_gemm_integer_tiles, NULL, NULL};
    return dtype & TENSOR_FLOATS ? TENSOR_PICK(floating, dtype) : &integer;
}

/* The smallest L2 cache of any recent core, which stands in where the CPU does not tell. */
#define TENSOR_LEAST_CACHE_BYTES ((int64_t)256 << 10)

TENSOR_PRIVATE int64_t tensor_gemm_cache_bytes(void) {
#ifdef TENSOR_X86_KERNELS
    /* Asking takes microseconds in a virtual machine. Threads that race store the same answer. */
    static int64_t known;
    int64_t bytes = TENSOR_ATOMIC_LOAD(&known);
    if (bytes == 0) {
        unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
        __get_cpuid(0x80000006u, &eax, &ebx, &ecx, &edx);
        bytes = tensor_greater((int64_t)(ecx >> 16) << 10, TENSOR_LEAST_CACHE_BYTES);
        TENSOR_ATOMIC_STORE(&known, bytes);
    }
    return bytes;
#else
    return TENSOR_LEAST_CACHE_BYTES;
#endif
}
