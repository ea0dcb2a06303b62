/* tensor_cuda.cuh: runs tensor.h's programs on NVIDIA GPUs. MIT licence.
 *
 * It needs CUDA Toolkit 12 or 13, a GPU of compute capability 7.5 or more, and the tensor.h of its own
 * release. Add one file, gpu.cu:
 *
 *     #define TENSOR_CUDA_IMPLEMENTATION
 *     #include "tensor_cuda.cuh"
 *
 * The rest of the program stays plain C. It calls tensor_cuda_init, and moves its data:
 *
 *     if (!tensor_cuda_init()) fprintf(stderr, "%s\n", tensor_error());
 *     tensor_device device = tensor_cuda_is_available() ? TENSOR_CUDA : TENSOR_CPU;
 *     tensor_module_to(net, device);
 *     tensor_t *y = tensor_module_forward(net, tensor_to(x, device));
 *
 *     cc -O2 -c app.c
 *     nvcc -O2 -std=c++17 -arch=native gpu.cu app.o -lcublas
 *
 * Or one .cu file defines both TENSOR_IMPLEMENTATION and TENSOR_CUDA_IMPLEMENTATION; TENSOR_STATIC needs
 * that.
 *
 * Every call is declared in tensor.h, whose section "CUDA" has streams, graphs and the cache. This file
 * defines tensor_cuda_init, and all else in it is private.
 *
 * This code has been compiled by nvcc and run under emulation. It has not yet run on a GPU. */

/* nvcc hands the pragmas of tensor.h's implementation on to the host's compiler, but warns of each. */
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1675
#endif
#include "tensor.h"
#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

#if defined(TENSOR_CUDA_IMPLEMENTATION) && !defined(TENSOR_CUDA_IMPLEMENTED)
#define TENSOR_CUDA_IMPLEMENTED

/* clang-format off */
#include "cuda/runtime.cuh"
#include "cuda/devices.cuh"
#include "cuda/memory.cuh"
#include "cuda/transfer.cuh"
#include "cuda/recording.cuh"
#include "cuda/kernels/kernels.cuh"
#include "cuda/product/gemm.cuh"
#include "cuda/backend.cuh"
/* clang-format on */

#endif
