/* One instance of the floating-point loops, and the shape of its tile. */
#if TENSOR_LANES > 1 && TENSOR_LANE_BITS == 32
#define TENSOR_GEMM_WIDENS true
#else
#define TENSOR_GEMM_WIDENS false
#endif

#if TENSOR_LANES == 1 && defined(TENSOR_PORTABLE_VECTORS)
#undef TENSOR_TARGET
#undef TENSOR_VECTOR_BITS
#define TENSOR_TARGET portable
#define TENSOR_VECTOR_BITS 128
#include "cpu/product/portable.inc"
#endif

#include "cpu/product/operands.inc"

#include "cpu/product/dots.inc"
#include "cpu/product/pack.inc"
#include "cpu/product/rake.inc"
#include "cpu/product/stream.inc"
#include "cpu/product/tiles.inc"
#if TENSOR_VECTOR_BITS > 128
#include "cpu/product/full_tiles.inc"
#endif

static const tensor_gemm_loops TENSOR_NAME(tensor_gemm_loops) = {
    TENSOR_LANE_DTYPE,
    (int)sizeof(tensor_lane),
    TENSOR_LANES,
    (int)TENSOR_PANEL_COLUMNS,
    TENSOR_GEMM_WIDENS,
#if TENSOR_VECTOR_BITS > 128
    TENSOR_NAME(tensor_full_tile),
#else
    TENSOR_NAME(tensor_any_tile),
#endif
    TENSOR_NAME(tensor_gemm_deliver),
    TENSOR_NAME(tensor_gemm_dots),
    TENSOR_NAME(tensor_gemm_stream),
    TENSOR_NAME(tensor_gemm_rake),
    TENSOR_NAME(tensor_gemm_copy),
};

#undef TENSOR_GEMM_WIDENS
