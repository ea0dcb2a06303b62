/* Kernels that gather and scatter. */
#ifndef TENSOR_CORE_KERNELS_INDEX_H
#define TENSOR_CORE_KERNELS_INDEX_H

#include "core/plan.h"

#define TENSOR_INDEX_KERNELS(X)

#endif
