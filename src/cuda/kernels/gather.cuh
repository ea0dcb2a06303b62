/* The gather kernel. Where one index serves a whole row, that moves in the widest words that it allows. */
#ifndef TENSOR_CUDA_KERNELS_GATHER_CUH
#define TENSOR_CUDA_KERNELS_GATHER_CUH

#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/indices.cuh"

/* An index out of range reads as zeros. */
template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_gather_words(const tensor_cuda_strands<TENSOR_INDEXING_OPERANDS> strands,
                                            const tensor_cuda_axis axis) {
    char *starts[TENSOR_INDEXING_OPERANDS];
    int count = strands.find(starts);
    auto at = [&](int operand, int i) { return starts[operand] + i * strands.steps[operand]; };
    int64_t indices[TENSOR_CUDA_STRAND] = {};
    Word words[TENSOR_CUDA_STRAND] = {};
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) indices[i] = *(const int64_t *)at(TENSOR_OPERAND_INDEX, i);
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count && axis.check(indices[i]))
            words[i] = *(const Word *)(at(TENSOR_OPERAND_BASE, i) + indices[i] * axis.stride);
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) *(Word *)at(TENSOR_OPERAND_VALUES, i) = words[i];
}

static bool tensor_cuda_gather(const tensor_gather_task *task) {
    if (task->plan.count == 0) return tensor_cuda_check_indices(task->index);
    tensor_plan plan = task->plan;
    const int64_t *strides = plan.strides[0];
    int bytes = tensor_cuda_bytes(plan.dtypes[TENSOR_OPERAND_VALUES]), word = bytes;
    if (strides[TENSOR_OPERAND_INDEX] == 0 && strides[TENSOR_OPERAND_VALUES] == bytes &&
        strides[TENSOR_OPERAND_BASE] == bytes)
        word = tensor_cuda_common_power((uint64_t)(plan.sizes[0] * bytes | task->index.stride |
                                                   tensor_cuda_alignment(plan, TENSOR_OPERAND_VALUES, 1) |
                                                   tensor_cuda_alignment(plan, TENSOR_OPERAND_BASE, 1)));
    tensor_cuda_coarsen(plan, word / bytes);
    const auto strands = tensor_cuda_strands_of<TENSOR_INDEXING_OPERANDS>(plan);
    return tensor_cuda_with_word(word, [&](auto zero) {
        return tensor_cuda_run_threads(tensor_cuda_gather_words<decltype(zero)>, strands.walk.count, strands,
                                       tensor_cuda_axis_of(task->index));
    });
}

#endif
