/* The CPU's kernels: tensor_cpu_<name> for each entry of the op list. */
#ifndef TENSOR_CPU_KERNELS_H
#define TENSOR_CPU_KERNELS_H

#include "core/backend.h"

#define TENSOR_CPU_KERNEL(name) TENSOR_PRIVATE bool tensor_cpu_##name(const tensor_##name##_task *task);
TENSOR_KERNELS(TENSOR_CPU_KERNEL)
TENSOR_OPTIONAL_KERNELS(TENSOR_CPU_KERNEL)

/* Serves every elementwise op. */
TENSOR_PRIVATE bool tensor_cpu_map(const tensor_map_task *task);

#endif
