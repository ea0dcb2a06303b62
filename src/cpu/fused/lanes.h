/* What the fused kernels add to the vector layer. */
#ifndef TENSOR_CPU_FUSED_LANES_H
#define TENSOR_CPU_FUSED_LANES_H

#include "cpu/vector/vector.h"

#define tensor_v_load_left TENSOR_NAME(tensor_v_load_left)
#define tensor_v_store_left TENSOR_NAME(tensor_v_store_left)

#define TENSOR_TEMPLATE "cpu/fused/lanes.inc"
#include "cpu/vector/each_float.inc"

#endif
