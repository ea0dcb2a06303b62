/* The search kernel: a thread bisects for each value. */
#ifndef TENSOR_CUDA_KERNELS_SEARCH_CUH
#define TENSOR_CUDA_KERNELS_SEARCH_CUH

#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/walk.cuh"

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_bisect(const tensor_search_task task,
                                      const tensor_cuda_divisor values_length) {
    int64_t row = tensor_cuda_thread(), place = 0;
    values_length.split(row);
    if (row >= task.rows) return;
    const Lane *sorted = (const Lane *)task.sorted + row * task.sorted_length;
    const Lane value = ((const Lane *)task.values)[tensor_cuda_thread()];
    for (int64_t left = task.sorted_length; left > 0; left /= 2) {
        int64_t half = left - left / 2;
        Lane bound = sorted[place + half - 1];
        if (value > bound || (task.right && value == bound) || tensor_cuda_is_nan(value)) place += half;
    }
    task.places[tensor_cuda_thread()] = place;
}

static bool tensor_cuda_search(const tensor_search_task *task) {
    return tensor_cuda_with_lane(task->dtype, [&](auto lane) {
        return tensor_cuda_run_threads(tensor_cuda_bisect<decltype(lane)>, task->rows * task->values_length,
                                       *task, tensor_cuda_divisor_of(task->values_length));
    });
}

#endif
