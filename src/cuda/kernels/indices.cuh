/* Checks indices on the device, and folds those of several axes into offsets. One that is out of range is
 * never followed: it leaves a fault for the next call that waits. */
#ifndef TENSOR_CUDA_KERNELS_INDICES_CUH
#define TENSOR_CUDA_KERNELS_INDICES_CUH

#include "cuda/kernels/walk.cuh"

struct tensor_cuda_axis {
    int64_t size, stride;
    int number;
    bool wraps;
    tensor_cuda_faults faults;

    /* Makes the index count from the front. False if it is out of range. */
    TENSOR_CUDA_INLINE bool check(int64_t &index) const {
        int64_t given = index;
        if (wraps && index < 0) index += size;
        if ((uint64_t)index < (uint64_t)size) return true;
        faults.index_out_of_range(given, number, size);
        return false;
    }
};

static tensor_cuda_axis tensor_cuda_axis_of(const tensor_axis_index &index) {
    return {index.size, index.stride, index.axis, index.wraps, tensor_cuda_watch_faults()};
}

TENSOR_CUDA_KERNEL tensor_cuda_screen_indices(const char *indices, const tensor_cuda_walk<1> walk,
                                              const tensor_cuda_axis axis) {
    if (tensor_cuda_thread() >= walk.count) return;
    int64_t offset[1];
    walk.find(tensor_cuda_thread(), offset);
    int64_t index = *(const int64_t *)(indices + offset[0]);
    axis.check(index);
}

/* For a plan that is empty, and so would look at none. */
static bool tensor_cuda_check_indices(const tensor_axis_index &index) {
    tensor_plan plan;
    tensor_plan_build(&plan, &index.array->shape, &index.array, 1, TENSOR_MEMORY_ORDER);
    return plan.count == 0 ||
           tensor_cuda_run_threads(tensor_cuda_screen_indices, plan.count, plan.data[0],
                                   tensor_cuda_walk_of<1>(plan), tensor_cuda_axis_of(index));
}

/* An offset that a bad index has spoilt. No further axis brings it back into range. */
#define TENSOR_CUDA_NO_OFFSET INT64_MIN

TENSOR_CUDA_KERNEL tensor_cuda_add_offsets(char *totals, const char *indices, const tensor_cuda_walk<2> walk,
                                           const tensor_cuda_axis axis) {
    if (tensor_cuda_thread() >= walk.count) return;
    int64_t offsets[2];
    walk.find(tensor_cuda_thread(), offsets);
    int64_t *total = (int64_t *)(totals + offsets[0]), index = *(const int64_t *)(indices + offsets[1]);
    *total = axis.check(index) ? *total + index * axis.stride : TENSOR_CUDA_NO_OFFSET;
}

static bool tensor_cuda_locate(const tensor_locate_task *task) {
    const tensor_plan &plan = task->plan;
    if (plan.count == 0) return tensor_cuda_check_indices(task->index);
    return tensor_cuda_run_threads(tensor_cuda_add_offsets, plan.count, plan.data[0], plan.data[1],
                                   tensor_cuda_walk_of<2>(plan), tensor_cuda_axis_of(task->index));
}

#endif
