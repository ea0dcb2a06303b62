/* The GPU's entries in the op table, but for the matrix product. */
#ifndef TENSOR_CUDA_KERNELS_KERNELS_CUH
#define TENSOR_CUDA_KERNELS_KERNELS_CUH

#include "cuda/kernels/compact.cuh"
#include "cuda/kernels/copy.cuh"
#include "cuda/kernels/draw.cuh"
#include "cuda/kernels/gather.cuh"
#include "cuda/kernels/lstm.cuh"
#include "cuda/kernels/map.cuh"
#include "cuda/kernels/rank.cuh"
#include "cuda/kernels/reduce.cuh"
#include "cuda/kernels/scan.cuh"
#include "cuda/kernels/scatter.cuh"
#include "cuda/kernels/search.cuh"
#include "cuda/kernels/sequence.cuh"
#include "cuda/kernels/softmax.cuh"
#include "cuda/kernels/update.cuh"

static void tensor_cuda_fill_kernels(tensor_backend *backend) {
    for (int op = 0; op < TENSOR_MAP_COUNT; op++)
        backend->map[op] = tensor_cuda_map;
#define TENSOR_CUDA_FILL_SLOT(name) backend->name = tensor_cuda_##name;
    TENSOR_COPY_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_GENERATE_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_INDEX_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_REDUCE_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_ORDER_KERNELS(TENSOR_CUDA_FILL_SLOT)
    TENSOR_FUSED_KERNELS(TENSOR_CUDA_FILL_SLOT)
#undef TENSOR_CUDA_FILL_SLOT
}

#endif
