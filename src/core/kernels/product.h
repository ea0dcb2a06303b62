/* Kernels for matrix products. */
#ifndef TENSOR_CORE_KERNELS_PRODUCT_H
#define TENSOR_CORE_KERNELS_PRODUCT_H

#include "core/plan.h"

#define TENSOR_PRODUCT_KERNELS(X)

#endif
