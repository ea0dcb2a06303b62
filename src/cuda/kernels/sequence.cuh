/* The kernel for evenly spaced values. */
#ifndef TENSOR_CUDA_KERNELS_SEQUENCE_CUH
#define TENSOR_CUDA_KERNELS_SEQUENCE_CUH

#include "cuda/kernels/elements.cuh"

#include <cmath>

/* Each rounds as on the CPU: twice for a floating target, and once where an integer is cut from it. */
static TENSOR_CUDA_INLINE double tensor_cuda_real_term(const tensor_sequence_task &task, tensor_dtype dtype,
                                                       int64_t length, int64_t i) {
    const bool counts_back = task.kind != TENSOR_SEQUENCE_STEPS && i >= length / 2;
    const double origin = counts_back ? task.stop : task.start.real,
                 steps = (double)(counts_back ? i - (length - 1) : i);
    double term = dtype & TENSOR_FLOATS ? origin + __dmul_rn(task.step.real, steps)
                                        : std::fma(task.step.real, steps, origin);
    return task.kind == TENSOR_SEQUENCE_POWERS ? std::pow(task.base, term) : term;
}

TENSOR_CUDA_KERNEL tensor_cuda_write_terms(const tensor_sequence_task task, char *data, tensor_dtype dtype,
                                           int64_t length) {
    const int64_t i = tensor_cuda_thread();
    if (i >= length) return;
    char *to = data + i * tensor_cuda_bytes(dtype);
    if (task.start.is_float)
        tensor_cuda_store(to, dtype, tensor_cuda_real_term(task, dtype, length, i));
    else
        tensor_cuda_store(
            to, dtype, (int64_t)((uint64_t)task.start.integer + (uint64_t)task.step.integer * (uint64_t)i));
}

static bool tensor_cuda_sequence(const tensor_sequence_task *task) {
    const tensor_array *target = task->target;
    return tensor_cuda_run_threads(tensor_cuda_write_terms, target->shape.at[0], *task, target->data,
                                   target->dtype, target->shape.at[0]);
}

#endif
