/* What every kernel shares: the shape of its grid, and the marks of device code. */
#ifndef TENSOR_CUDA_KERNELS_GRID_CUH
#define TENSOR_CUDA_KERNELS_GRID_CUH

#include "cuda/runtime.cuh"

#include <limits>
#include <type_traits>

/* Threads in every block. It divides the limit of each architecture, so that any can be filled. */
#define TENSOR_CUDA_BLOCK_SHIFT 8
#define TENSOR_CUDA_BLOCK (1 << TENSOR_CUDA_BLOCK_SHIFT)
#define TENSOR_CUDA_WARP 32
#define TENSOR_CUDA_WHOLE_WARP 0xffffffffu

#define TENSOR_CUDA_KERNEL static __global__ void __launch_bounds__(TENSOR_CUDA_BLOCK)
#define TENSOR_CUDA_INLINE __device__ __forceinline__
/* Goes before a loop that indexes an array, which stays in registers only if every index is constant. */
#define TENSOR_CUDA_UNROLL _Pragma("unroll")
#define TENSOR_CUDA_ROLLED _Pragma("unroll 1")

/* This thread's number in its block. */
static TENSOR_CUDA_INLINE int tensor_cuda_seat() {
    return (int)threadIdx.x;
}

/* And in the grid. */
static TENSOR_CUDA_INLINE int64_t tensor_cuda_thread() {
    return (int64_t)blockIdx.x * TENSOR_CUDA_BLOCK + threadIdx.x;
}

template <typename... Parameters>
static bool tensor_cuda_run_blocks(void (*kernel)(Parameters...), int64_t blocks,
                                   const typename tensor_cuda_exactly<Parameters>::type &...arguments) {
    return TENSOR_REQUIRE(blocks <= INT32_MAX, TENSOR_ERROR_SHAPE,
                          "the work takes %" PRId64
                          " blocks of threads, more than a GPU can launch: split the tensor",
                          blocks) &&
           tensor_cuda_launch(kernel, dim3((unsigned)blocks), dim3(TENSOR_CUDA_BLOCK), arguments...);
}

/* The last block has threads to spare. */
template <typename... Parameters>
static bool tensor_cuda_run_threads(void (*kernel)(Parameters...), int64_t threads,
                                    const typename tensor_cuda_exactly<Parameters>::type &...arguments) {
    return tensor_cuda_run_blocks(kernel, tensor_divide_up(threads, TENSOR_CUDA_BLOCK), arguments...);
}

/* The bytes of a scratch array. If they overflow, it is a size that no device has. */
static inline size_t tensor_cuda_room(int64_t count, size_t bytes_each) {
    const int64_t too_many = INT64_MAX / 2;
    return (size_t)(count > too_many / (int64_t)bytes_each ? too_many : count * (int64_t)bytes_each);
}

/* The least power of 2 that reaches `count`, as an exponent. */
static inline int tensor_cuda_shift_for(int64_t count) {
    int shift = 0;
    while (((uint64_t)1 << shift) < (uint64_t)count)
        shift++;
    return shift;
}

#endif
