/* Kernels that sort, select and search. */
#ifndef TENSOR_CORE_KERNELS_ORDER_H
#define TENSOR_CORE_KERNELS_ORDER_H

#include "core/plan.h"

#define TENSOR_ORDER_KERNELS(X)

#endif
