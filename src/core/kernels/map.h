/* The elementwise ops, and the kernel that each of them has. */
#ifndef TENSOR_CORE_KERNELS_MAP_H
#define TENSOR_CORE_KERNELS_MAP_H

#include "core/plan.h"

typedef enum { TENSOR_MAP_ADD, TENSOR_MAP_COUNT } tensor_map;

typedef struct {
    tensor_map op;
    tensor_plan plan;
} tensor_map_task;

#endif
