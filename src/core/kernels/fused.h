/* Fused kernels for layers, losses and optimizers. */
#ifndef TENSOR_CORE_KERNELS_FUSED_H
#define TENSOR_CORE_KERNELS_FUSED_H

#include "core/plan.h"

#define TENSOR_FUSED_KERNELS(X)

#endif
