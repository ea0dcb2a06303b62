/* The GPU's entries in the op table, but for the matrix product. */
#ifndef TENSOR_CUDA_KERNELS_KERNELS_CUH
#define TENSOR_CUDA_KERNELS_KERNELS_CUH

#include "cuda/kernels/copy.cuh"
#include "cuda/kernels/map.cuh"
#include "cuda/kernels/reduce.cuh"
#include "cuda/kernels/scan.cuh"
#include "cuda/kernels/softmax.cuh"

static void tensor_cuda_fill_kernels(tensor_backend *backend) {
    for (int op = 0; op < TENSOR_MAP_COUNT; op++)
        backend->map[op] = tensor_cuda_map;
#define TENSOR_CUDA_FILL_SLOT(name) backend->name = tensor_cuda_##name;
    TENSOR_COPY_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_REDUCE_KERNELS(TENSOR_CUDA_FILL_SLOT)
#undef TENSOR_CUDA_FILL_SLOT
}

#endif
