/* Folds, and how a team pools them: by shuffles within a warp, and through shared memory between warps.
 * A fold has a Total, its identity(), and an associative join(earlier, later). */
#ifndef TENSOR_CUDA_KERNELS_FOLDS_CUH
#define TENSOR_CUDA_KERNELS_FOLDS_CUH

#include "cuda/kernels/formulas.cuh"

/* The type in which sums and products of `Value` are defined. */
template <typename Value>
using tensor_cuda_wrapping = std::conditional_t<std::is_integral_v<Value>, uint64_t, Value>;

template <typename Value> struct tensor_cuda_sum {
    using Total = Value;
    static TENSOR_CUDA_INLINE Total identity() {
        return 0;
    }
    static TENSOR_CUDA_INLINE Total join(Total a, Total b) {
        return (Total)((tensor_cuda_wrapping<Value>)a + (tensor_cuda_wrapping<Value>)b);
    }
};

template <typename Value> struct tensor_cuda_product {
    using Total = Value;
    static TENSOR_CUDA_INLINE Total identity() {
        return 1;
    }
    static TENSOR_CUDA_INLINE Total join(Total a, Total b) {
        return (Total)((tensor_cuda_wrapping<Value>)a * (tensor_cuda_wrapping<Value>)b);
    }
};

/* ---- Extremes. The least is the greatest of the reversed values. */

template <typename Value> static TENSOR_CUDA_INLINE Value tensor_cuda_bottom() {
    if constexpr (std::is_integral_v<Value>)
        return INT64_MIN;
    else
        return -INFINITY;
}

/* Inverting every bit reverses the order of integers, and unlike negation cannot overflow. */
template <typename Value>
static TENSOR_CUDA_INLINE Value tensor_cuda_reversed_if(bool reverses, Value value) {
    if constexpr (std::is_integral_v<Value>)
        return reverses ? ~value : value;
    else
        return reverses ? -value : value;
}

template <typename Value> static TENSOR_CUDA_INLINE bool tensor_cuda_is_nan(Value value) {
    if constexpr (std::is_integral_v<Value>)
        return false;
    else
        return isnan(value);
}

/* NaN is above every number. */
template <typename Value> static TENSOR_CUDA_INLINE bool tensor_cuda_is_above(Value a, Value b) {
    return !(a <= b) && !tensor_cuda_is_nan(b);
}

template <typename Value> struct tensor_cuda_placed {
    Value value;
    int64_t index;
};

/* ---- Pooling */

/* The value that another lane of the warp holds. All its lanes must call. */
template <typename Value> static TENSOR_CUDA_INLINE Value tensor_cuda_from_lane(Value value, int lane) {
    unsigned words[sizeof(Value) / sizeof(unsigned)];
    memcpy(words, &value, sizeof value);
    TENSOR_CUDA_UNROLL
    for (unsigned &word : words)
        word = __shfl_sync(TENSOR_CUDA_WHOLE_WARP, word, lane & (TENSOR_CUDA_WARP - 1));
    memcpy(&value, words, sizeof value);
    return value;
}

/* The threads of a team are `apart` in the block, and lie within an aligned `span` of it. */
struct tensor_cuda_pool {
    int apart, span;

    TENSOR_CUDA_INLINE tensor_cuda_pool(int size_shift, int apart_shift)
        : apart(1 << apart_shift), span(apart << size_shift) {
    }

    /* Joins the totals of a team's warps, in order. `before` receives that of the earlier warps. */
    template <typename Fold, typename Total>
    TENSOR_CUDA_INLINE Total join_warps(Total own, Total &before) const {
        __shared__ Total totals[TENSOR_CUDA_BLOCK];
        const int hop = apart > TENSOR_CUDA_WARP ? apart : TENSOR_CUDA_WARP, thread = tensor_cuda_seat();
        before = Fold::identity();
        if (span <= hop) return own;
        totals[thread] = own;
        __syncthreads();
        Total total = Fold::identity();
        TENSOR_CUDA_ROLLED
        for (int other = thread & ~(span - hop), left = span; left > 0; other += hop, left -= hop) {
            if (other == thread) before = total;
            total = Fold::join(total, totals[other]);
        }
        __syncthreads();
        return total;
    }

    /* Gives each thread its team's total. The fold is commutative. The whole block must call. */
    template <typename Fold, typename Total> TENSOR_CUDA_INLINE Total total(Total own) const {
        TENSOR_CUDA_ROLLED
        for (int distance = apart; distance < span && distance < TENSOR_CUDA_WARP; distance *= 2)
            own = Fold::join(own, tensor_cuda_from_lane(own, tensor_cuda_seat() ^ distance));
        Total before;
        return join_warps<Fold>(own, before);
    }

    /* The same for any fold. `before` receives the total of the threads of lower rank. */
    template <typename Fold, typename Total> TENSOR_CUDA_INLINE Total scan(Total own, Total &before) const {
        const int reach = span < TENSOR_CUDA_WARP ? span : TENSOR_CUDA_WARP, thread = tensor_cuda_seat();
        Total in_warp = Fold::identity();
        if (apart < reach) {
            TENSOR_CUDA_ROLLED
            for (int distance = apart; distance < reach; distance *= 2) {
                Total earlier = tensor_cuda_from_lane(own, thread - distance);
                if ((thread & (reach - 1)) >= distance) own = Fold::join(earlier, own);
            }
            Total previous = tensor_cuda_from_lane(own, thread - apart);
            if ((thread & (reach - 1)) >= apart) in_warp = previous;
            own = tensor_cuda_from_lane(own, thread | (reach - apart));
        }
        own = join_warps<Fold>(own, before);
        before = Fold::join(before, in_warp);
        return own;
    }
};

#endif
