/* One instance of the floating-point loops, and its block sizes. */
#include "cpu/product/dots.inc"
#include "cpu/product/pack.inc"
#include "cpu/product/tiles.inc"

/* A block of `b` takes 512 KiB with AVX-512, whose machines have at least 1 MiB of L2 cache for a core, and
 * 192 KiB otherwise, which fits in 256 KiB. */
static const tensor_gemm_loops TENSOR_NAME(tensor_gemm_loops) = {
    TENSOR_LANE_DTYPE,
    (int)sizeof(tensor_lane),
    TENSOR_LANES,
    TENSOR_PANEL_COLUMNS,
    TENSOR_VECTOR_BITS == 512 ? 512 : 256,
    (TENSOR_VECTOR_BITS == 512 ? 1024 : 768) / (int)sizeof(tensor_lane),
    TENSOR_NAME(tensor_gemm_tiles),
    TENSOR_NAME(tensor_gemm_dots),
    TENSOR_NAME(tensor_gemm_copy),
    TENSOR_NAME(tensor_gemm_transpose_copy),
};
