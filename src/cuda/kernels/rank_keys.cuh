/* What the kernels that sort and select share: elements as unsigned keys in the same order, and the results.
 */
#ifndef TENSOR_CUDA_KERNELS_RANK_KEYS_CUH
#define TENSOR_CUDA_KERNELS_RANK_KEYS_CUH

#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/walk.cuh"

struct tensor_cuda_ranked_line {
    char *source, *values, *indices;
};

struct tensor_cuda_ranking {
    tensor_cuda_ranked_line data;
    int64_t steps[TENSOR_LINE_OPERANDS];
    int64_t length, first, count;
    tensor_rank_rule rule;
    int bytes; /* of an element, and of its key */
    bool is_bool;
    uint64_t sign, infinity; /* the bits of each, or 0 if the dtype has none */
    uint64_t flip;           /* all the bits of a key, if the order is descending */
    tensor_cuda_walk<TENSOR_LINE_OPERANDS> walk;

    TENSOR_CUDA_INLINE tensor_cuda_ranked_line line_at(int64_t line) const {
        int64_t offsets[TENSOR_LINE_OPERANDS];
        walk.find(line, offsets);
        return {data.source + offsets[0], data.values + offsets[1], data.indices + offsets[2]};
    }
    TENSOR_CUDA_INLINE uint64_t bits_at(const tensor_cuda_ranked_line &line, int64_t index) const {
        return tensor_cuda_load_bits(line.source + index * steps[0], bytes);
    }
    TENSOR_CUDA_INLINE uint64_t key_of(uint64_t bits) const {
        return (infinity ? tensor_float_key(bits, sign, infinity) : is_bool ? bits != 0 : bits ^ sign) ^ flip;
    }

    /* Where the wanted ranks start. index_at(rank) gives the index of an element in the sorted line. */
    template <typename IndexAt>
    TENSOR_CUDA_INLINE int64_t first_rank(const tensor_cuda_ranked_line &line, IndexAt index_at) const {
        if (rule == TENSOR_RANK_GIVEN) return first;
        int64_t numbers = infinity ? 0 : length;
        for (int64_t end = length; numbers < end;) {
            int64_t middle = numbers + (end - numbers) / 2;
            if ((bits_at(line, index_at(middle)) & (sign - 1)) > infinity)
                end = middle;
            else
                numbers = middle + 1;
        }
        if (rule == TENSOR_RANK_MEDIAN && numbers < length) return numbers;
        return ((numbers > 0 ? numbers : length) - 1) / 2;
    }

    /* Writes result `place` of a line. The value comes from the source, since keys forget the sign of a zero.
     */
    template <typename IndexAt>
    TENSOR_CUDA_INLINE void write(const tensor_cuda_ranked_line &line, int64_t place,
                                  IndexAt index_at) const {
        int64_t index = index_at(first_rank(line, index_at) + place);
        tensor_cuda_move(line.values + place * steps[1], line.source + index * steps[0], bytes);
        *(int64_t *)(line.indices + place * steps[2]) = index;
    }
};

static uint64_t tensor_cuda_infinity_bits(tensor_dtype dtype) {
    uint64_t bits = 0;
    if (dtype & TENSOR_FLOATS) tensor_store_number(&bits, dtype, tensor_float_number(INFINITY));
    return bits;
}

static tensor_cuda_ranking tensor_cuda_ranking_of(const tensor_rank_task &task) {
    const tensor_lines &lines = task.lines;
    const tensor_dtype dtype = lines.plan.dtypes[0];
    const int bytes = tensor_cuda_bytes(dtype);
    const uint64_t top = (uint64_t)1 << (8 * bytes - 1);
    return {{lines.plan.data[0], lines.plan.data[1], lines.plan.data[2]},
            {lines.steps[0], lines.steps[1], lines.steps[2]},
            lines.length,
            task.first,
            task.count,
            task.rule,
            bytes,
            dtype == TENSOR_BOOL,
            dtype & (TENSOR_BOOL | TENSOR_UINT8) ? 0 : top,
            tensor_cuda_infinity_bits(dtype),
            task.descending ? top | (top - 1) : 0,
            tensor_cuda_walk_of<TENSOR_LINE_OPERANDS>(lines.plan)};
}

/* ---- Sorting within a block */

/* The entries that a block sorts in shared memory. With 64-bit keys they take half of what it may have. */
#define TENSOR_CUDA_SORT_SHIFT 11
#define TENSOR_CUDA_SORT_ROOM (1 << TENSOR_CUDA_SORT_SHIFT)

template <typename Key> struct tensor_cuda_entries {
    Key keys[TENSOR_CUDA_SORT_ROOM];
    uint32_t indices[TENSOR_CUDA_SORT_ROOM];

    /* Sorts after every element. */
    TENSOR_CUDA_INLINE void pad(int slot) {
        keys[slot] = (Key)UINT64_MAX;
        indices[slot] = UINT32_MAX;
    }
    TENSOR_CUDA_INLINE void order(int low, int high) {
        Key a = keys[low], b = keys[high];
        uint32_t of_a = indices[low], of_b = indices[high];
        if (a < b || (a == b && of_a <= of_b)) return;
        keys[low] = b;
        keys[high] = a;
        indices[low] = of_b;
        indices[high] = of_a;
    }
    /* Batcher's bitonic network, on each run of `length` among the first `count`. Both are powers of 2. Ties
     * go to the lower index, which makes it stable. The whole block must call, and it has barriers at both
     * ends. */
    TENSOR_CUDA_INLINE void sort(int count, int length) {
        __syncthreads();
        for (int merged = 2; merged <= length; merged *= 2) {
            for (int distance = merged / 2; distance > 0; distance /= 2) {
                for (int pair = tensor_cuda_seat(); pair < count / 2; pair += TENSOR_CUDA_BLOCK) {
                    int low = 2 * pair - (pair & (distance - 1));
                    order(low, 2 * distance == merged ? low ^ (merged - 1) : low + distance);
                }
                __syncthreads();
            }
        }
    }
};

#endif
