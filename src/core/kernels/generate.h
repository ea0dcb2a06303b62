/* Kernels that fill with sequences and random numbers. */
#ifndef TENSOR_CORE_KERNELS_GENERATE_H
#define TENSOR_CORE_KERNELS_GENERATE_H

#include "core/plan.h"

#define TENSOR_GENERATE_KERNELS(X)

#endif
