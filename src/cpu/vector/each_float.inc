/* Instantiates TENSOR_TEMPLATE for float32 and float64 on each instruction set. See cpu/vector/vector.h. */
#define TENSOR_LANE_BITS 32
#include "cpu/vector/each_target.inc"
#undef TENSOR_LANE_BITS
#define TENSOR_LANE_BITS 64
#include "cpu/vector/each_target.inc"
#undef TENSOR_LANE_BITS
#undef TENSOR_TEMPLATE
