/* One instance of the floating-point loops, and the shape of its tile. */
#include "cpu/product/dots.inc"
#include "cpu/product/pack.inc"
#include "cpu/product/tiles.inc"

static const tensor_gemm_loops TENSOR_NAME(tensor_gemm_loops) = {
    TENSOR_LANE_DTYPE,
    (int)sizeof(tensor_lane),
    TENSOR_LANES,
    (int)TENSOR_PANEL_COLUMNS,
    TENSOR_NAME(tensor_gemm_tiles),
    TENSOR_NAME(tensor_gemm_dots),
    TENSOR_NAME(tensor_gemm_copy),
};
