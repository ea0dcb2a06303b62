/* Kernels that reduce, scan and normalise along axes. */
#ifndef TENSOR_CORE_KERNELS_REDUCE_H
#define TENSOR_CORE_KERNELS_REDUCE_H

#include "core/plan.h"

#define TENSOR_REDUCE_KERNELS(X)

#endif
