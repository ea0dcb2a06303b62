/* The kernel that sorts and selects. Short lines are sorted in shared memory. Long ones go to CUB's radix
 * sort all together, and a second stable sort, by line, parts them again. */
#ifndef TENSOR_CUDA_KERNELS_RANK_CUH
#define TENSOR_CUDA_KERNELS_RANK_CUH

#include "cuda/kernels/cub.cuh"
#include "cuda/kernels/select.cuh"

/* ---- Short lines */

/* Each line is padded to 1 << length_shift entries, and a block has 1 << room_shift. */
template <typename Key>
TENSOR_CUDA_KERNEL tensor_cuda_sort_short_lines(const tensor_cuda_ranking job, int length_shift,
                                                int room_shift) {
    __shared__ tensor_cuda_entries<Key> entries;
    const int64_t first_line = (int64_t)blockIdx.x << (room_shift - length_shift);
    const int room = 1 << room_shift, padded = 1 << length_shift;
    for (int slot = tensor_cuda_seat(); slot < room; slot += TENSOR_CUDA_BLOCK) {
        int64_t line = first_line + (slot >> length_shift);
        int index = slot & (padded - 1);
        entries.pad(slot);
        if (line >= job.walk.count || index >= job.length) continue;
        entries.keys[slot] = (Key)job.key_of(job.bits_at(job.line_at(line), index));
        entries.indices[slot] = index;
    }
    entries.sort(room, padded);
    for (int slot = tensor_cuda_seat(); slot < room; slot += TENSOR_CUDA_BLOCK) {
        int64_t line = first_line + (slot >> length_shift);
        int place = slot & (padded - 1);
        if (line < job.walk.count && place < job.count)
            job.write(job.line_at(line), place,
                      [&](int64_t rank) { return entries.indices[slot - place + rank]; });
    }
}

static bool tensor_cuda_rank_short_lines(const tensor_cuda_ranking &job) {
    int length_shift = tensor_cuda_shift_for(job.length);
    /* Each thread has at least a pair. */
    int room_shift = (int)tensor_greater(length_shift, TENSOR_CUDA_BLOCK_SHIFT + 1);
    auto kernel =
        job.bytes == 8 ? tensor_cuda_sort_short_lines<uint64_t> : tensor_cuda_sort_short_lines<uint32_t>;
    return tensor_cuda_run_blocks(kernel, tensor_divide_up(job.walk.count, 1 << (room_shift - length_shift)),
                                  job, length_shift, room_shift);
}

/* ---- Long lines. A payload is an element's position among all the lines. */

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_key_elements(const tensor_cuda_ranking job, const tensor_cuda_divisor length,
                                            Word *keys, Word *payloads) {
    int64_t position = tensor_cuda_thread(), line = position, index = length.split(line);
    if (line >= job.walk.count) return;
    keys[position] = (Word)job.key_of(job.bits_at(job.line_at(line), index));
    payloads[position] = (Word)position;
}

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_key_lines(int64_t count, const tensor_cuda_divisor length, Word *keys,
                                         const Word *payloads) {
    if (tensor_cuda_thread() >= count) return;
    int64_t line = (int64_t)payloads[tensor_cuda_thread()];
    length.split(line);
    keys[tensor_cuda_thread()] = (Word)line;
}

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_write_ranks(const tensor_cuda_ranking job, const tensor_cuda_divisor count,
                                           const Word *payloads) {
    int64_t line = tensor_cuda_thread(), place = count.split(line), start = line * job.length;
    if (line < job.walk.count)
        job.write(job.line_at(line), place,
                  [&](int64_t rank) { return (int64_t)payloads[start + rank] - start; });
}

template <typename Word> static bool tensor_cuda_rank_long_lines(const tensor_cuda_ranking &job) {
    const int64_t lines = job.walk.count, count = lines * job.length;
    const tensor_cuda_divisor length = tensor_cuda_divisor_of(job.length);
    tensor_cuda_pairs<Word> pairs(count);
    if (!pairs ||
        !tensor_cuda_run_threads(tensor_cuda_key_elements<Word>, count, job, length, pairs.keys(),
                                 pairs.payloads()) ||
        !pairs.sort(8 * job.bytes))
        return false;
    if (lines > 1 && !tensor_cuda_run_threads(tensor_cuda_key_lines<Word>, count, count, length, pairs.keys(),
                                              pairs.payloads()))
        return false;
    return pairs.sort(tensor_cuda_shift_for(lines)) &&
           tensor_cuda_run_threads(tensor_cuda_write_ranks<Word>, lines * job.count, job,
                                   tensor_cuda_divisor_of(job.count), pairs.payloads());
}

static bool tensor_cuda_rank(const tensor_rank_task *task) {
    const tensor_cuda_ranking job = tensor_cuda_ranking_of(*task);
    if (job.length <= TENSOR_CUDA_SORT_ROOM) return tensor_cuda_rank_short_lines(job);
    if (tensor_cuda_can_select(job)) return tensor_cuda_select_ranks(job, nullptr, job.length);
    return job.bytes == 8 || job.walk.count * job.length > INT32_MAX
               ? tensor_cuda_rank_long_lines<uint64_t>(job)
               : tensor_cuda_rank_long_lines<uint32_t>(job);
}

#endif
