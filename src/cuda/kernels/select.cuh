/* Selects a few ranks from long lines without sorting them, as topk wants. A block finds the key of the last
 * wanted rank a digit at a time, gathers the elements up to it, and sorts only those. If lines are few, each
 * block takes a segment, and the winners of all segments then compete in the same way. */
#ifndef TENSOR_CUDA_KERNELS_SELECT_CUH
#define TENSOR_CUDA_KERNELS_SELECT_CUH

#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/rank_keys.cuh"
#include "cuda/kernels/teams.cuh"

/* A digit has as many values as a block has threads. */
#define TENSOR_CUDA_DIGIT_BITS TENSOR_CUDA_BLOCK_SHIFT
/* A segment stays in the cache from one pass to the next, and is far longer than the most that it passes on.
 */
#define TENSOR_CUDA_SELECT_SEGMENT (TENSOR_CUDA_SORT_ROOM << 4)

/* One round. Candidates and winners are indices in a line, and so many lie together for each line. */
struct tensor_cuda_round {
    const uint32_t *candidates; /* NULL for all the elements */
    uint32_t *winners;          /* NULL in the last round */
    uint32_t length, segment_length, segments, wanted;
};

/* Elements compete by their keys and then by their indices, so no two tie. This is the leading digits of
 * both. */
template <typename Key> struct tensor_cuda_bar {
    Key key, key_mask;
    uint32_t index, index_mask;

    TENSOR_CUDA_INLINE bool matches(Key its_key, uint32_t its_index) const {
        return (its_key & key_mask) == key && (its_index & index_mask) == index;
    }
    TENSOR_CUDA_INLINE bool admits(Key its_key, uint32_t its_index) const {
        return (its_key & key_mask) < key ||
               ((its_key & key_mask) == key && (its_index & index_mask) <= index);
    }
    /* A digit's place is in bits, and those of the index are the lowest 32. */
    static TENSOR_CUDA_INLINE unsigned digit_of(Key its_key, uint32_t its_index, int place) {
        return (unsigned)(place >= 32 ? its_key >> (place - 32) : its_index >> place) % TENSOR_CUDA_BLOCK;
    }
    TENSOR_CUDA_INLINE void append(unsigned digit, int place) {
        if (place >= 32) {
            key |= (Key)digit << (place - 32);
            key_mask |= (Key)(TENSOR_CUDA_BLOCK - 1) << (place - 32);
        } else {
            index |= digit << place;
            index_mask |= (TENSOR_CUDA_BLOCK - 1u) << place;
        }
    }
};

/* A bar that admits at least `wanted` of the `count` candidates and at most `room`. each(visit) calls
 * visit(key, index) on this thread's share of them. */
template <typename Key, typename Each>
static TENSOR_CUDA_INLINE tensor_cuda_bar<Key>
tensor_cuda_find_bar(int key_bits, unsigned count, unsigned wanted, unsigned room, Each each) {
    __shared__ unsigned tallies[TENSOR_CUDA_BLOCK];
    __shared__ struct { unsigned digit, below, matching; } chosen;
    tensor_cuda_bar<Key> bar = {};
    unsigned below = 0, matching = count;
    for (int place = 32 + key_bits - TENSOR_CUDA_DIGIT_BITS; below + matching > room;
         place -= TENSOR_CUDA_DIGIT_BITS) {
        tallies[tensor_cuda_seat()] = 0;
        __syncthreads();
        each([&](Key key, uint32_t index) {
            if (bar.matches(key, index)) atomicAdd(&tallies[bar.digit_of(key, index, place)], 1u);
        });
        __syncthreads();
        unsigned tally = tallies[tensor_cuda_seat()], before;
        tensor_cuda_pool(TENSOR_CUDA_BLOCK_SHIFT, 0).scan<tensor_cuda_sum<unsigned>>(tally, before);
        before += below;
        if (before < wanted && wanted <= before + tally) chosen = {threadIdx.x, before, tally};
        __syncthreads();
        bar.append(chosen.digit, place);
        below = chosen.below;
        matching = chosen.matching;
    }
    return bar;
}

template <typename Key>
TENSOR_CUDA_KERNEL tensor_cuda_select_round(const tensor_cuda_ranking job, const tensor_cuda_round round,
                                            int room) {
    __shared__ tensor_cuda_entries<Key> entries;
    __shared__ unsigned admitted;
    const int64_t number = blockIdx.x / round.segments;
    const uint32_t segment = blockIdx.x % round.segments, begin = segment * round.segment_length;
    const uint32_t end = segment + 1 < round.segments ? begin + round.segment_length : round.length;
    const tensor_cuda_ranked_line line = job.line_at(number);
    auto each = [&](auto visit) {
        for (uint32_t start = begin + tensor_cuda_seat(); start < end;
             start += TENSOR_CUDA_STRAND * TENSOR_CUDA_BLOCK) {
            uint32_t indices[TENSOR_CUDA_STRAND];
            uint64_t bits[TENSOR_CUDA_STRAND];
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_STRAND; i++) {
                uint32_t at = start + i * TENSOR_CUDA_BLOCK < end ? start + i * TENSOR_CUDA_BLOCK : start;
                indices[i] = round.candidates ? round.candidates[number * round.length + at] : at;
                bits[i] = job.bits_at(line, indices[i]);
            }
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
                if (start + i * TENSOR_CUDA_BLOCK < end) visit((Key)job.key_of(bits[i]), indices[i]);
        }
    };

    const tensor_cuda_bar<Key> bar =
        tensor_cuda_find_bar<Key>(8 * job.bytes, end - begin, round.wanted, room, each);
    for (int slot = tensor_cuda_seat(); slot < room; slot += TENSOR_CUDA_BLOCK)
        entries.pad(slot);
    if (tensor_cuda_seat() == 0) admitted = 0;
    __syncthreads();
    each([&](Key key, uint32_t index) {
        if (!bar.admits(key, index)) return;
        unsigned slot = atomicAdd(&admitted, 1u);
        entries.keys[slot] = key;
        entries.indices[slot] = index;
    });
    entries.sort(room, room);
    for (int64_t place = tensor_cuda_seat(); place < (round.winners ? round.wanted : job.count);
         place += TENSOR_CUDA_BLOCK) {
        if (round.winners)
            round.winners[(int64_t)blockIdx.x * round.wanted + place] = entries.indices[place];
        else
            job.write(line, place, [&](int64_t rank) { return entries.indices[rank]; });
    }
}

static bool tensor_cuda_can_select(const tensor_cuda_ranking &job) {
    return job.rule == TENSOR_RANK_GIVEN && job.first + job.count <= TENSOR_CUDA_SORT_ROOM &&
           job.length <= INT32_MAX;
}

/* The last segment also takes what is left over, so each has enough candidates. */
static bool tensor_cuda_select_ranks(const tensor_cuda_ranking &job, const uint32_t *candidates,
                                     int64_t length) {
    const int64_t wanted = job.first + job.count, lines = job.walk.count;
    const int64_t segments =
        lines < TENSOR_CUDA_ENOUGH_BLOCKS ? tensor_greater(length / TENSOR_CUDA_SELECT_SEGMENT, 1) : 1;
    /* Room to spare saves passes, and each thread has a pair to order anyway. */
    const int room = 1 << tensor_greater(tensor_cuda_shift_for(wanted), TENSOR_CUDA_BLOCK_SHIFT + 1);
    auto kernel = job.bytes == 8 ? tensor_cuda_select_round<uint64_t> : tensor_cuda_select_round<uint32_t>;
    tensor_cuda_round round = {candidates,         nullptr,
                               (uint32_t)length,   TENSOR_CUDA_SELECT_SEGMENT,
                               (uint32_t)segments, (uint32_t)wanted};
    if (segments == 1) return tensor_cuda_run_blocks(kernel, lines, job, round, room);
    tensor_cuda_scratch winners(tensor_cuda_room(lines * segments * wanted, sizeof(uint32_t)));
    round.winners = winners.as<uint32_t>();
    return winners && tensor_cuda_run_blocks(kernel, lines * segments, job, round, room) &&
           tensor_cuda_select_ranks(job, round.winners, segments * wanted);
}

#endif
