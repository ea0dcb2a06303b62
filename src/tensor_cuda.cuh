/* tensor_cuda.cuh: runs tensor.h's programs on NVIDIA GPUs. MIT licence. */
#if defined(TENSOR_CUDA_IMPLEMENTATION) && !defined(TENSOR_CUDA_IMPLEMENTED)
#define TENSOR_CUDA_IMPLEMENTED

/* clang-format off */
#include "tensor.h"

#include "cuda/runtime.cuh"
#include "cuda/kernels/kernels.cuh"
/* clang-format on */

#endif
