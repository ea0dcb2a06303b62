/* The kernels for random numbers. Each thread has counters of its own, so the numbers depend on the generator
 * and the target's layout, and not on the card. */
#ifndef TENSOR_CUDA_KERNELS_DRAW_CUH
#define TENSOR_CUDA_KERNELS_DRAW_CUH

#include "cpu/formulas/distributions.h"
#include "cuda/kernels/cub.cuh"
#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/philox.cuh"
#include "cuda/kernels/walk.cuh"

#include <cmath>

template <typename Lane> struct tensor_cuda_drawing {
    tensor_distribution distribution;
    tensor_dtype dtype;
    Lane first, second; /* for integers, the lowest and the range */
    Lane ceiling;       /* a uniform number from here on would round to the excluded end */
    uint64_t odds;      /* of a Bernoulli draw, out of 2^32 */
    tensor_cuda_claim claim;
    tensor_cuda_strands<1> strands;
};

/* A draw has as many bits as the lane. */
template <typename Lane>
using tensor_cuda_draw_bits = std::conditional_t<sizeof(Lane) == 4, uint32_t, uint64_t>;
template <typename Lane>
constexpr int tensor_cuda_counters_in_strand = TENSOR_CUDA_STRAND * sizeof(Lane) / sizeof(uint4);

/* In [0, 1), on the even grid of as many digits as the type has. */
static TENSOR_CUDA_INLINE float tensor_cuda_unit(uint32_t bits) {
    return (float)(bits >> 8) * 0x1p-24f;
}

static TENSOR_CUDA_INLINE double tensor_cuda_unit(uint64_t bits) {
    return (double)(bits >> 11) * 0x1p-53;
}

/* Never 0, so it has a logarithm, and finer near 0, so the tails reach further. Only the float can round
 * to 1. */
static TENSOR_CUDA_INLINE float tensor_cuda_positive_unit(uint32_t bits) {
    return (float)(bits | 1) * 0x1p-32f;
}

static TENSOR_CUDA_INLINE double tensor_cuda_positive_unit(uint64_t bits) {
    return (double)(bits >> 11 | 1) * 0x1p-53;
}

/* Box and Muller's method. A turn in halves spares the sine its reduction. */
template <typename Lane, typename Bits>
static TENSOR_CUDA_INLINE void tensor_cuda_normal_pair(Lane *pair, const Bits *bits) {
    const Lane radius = std::sqrt(-2 * std::log(tensor_cuda_positive_unit(bits[0]))),
               halves = 2 * tensor_cuda_unit(bits[1]);
    if constexpr (std::is_same_v<Lane, float>)
        sincospif(halves, &pair[0], &pair[1]);
    else
        sincospi(halves, &pair[0], &pair[1]);
    pair[0] *= radius;
    pair[1] *= radius;
}

/* `normal` is a standard normal number, if the distribution needs one. */
template <typename Lane>
static TENSOR_CUDA_INLINE Lane tensor_cuda_shape_draw(const tensor_cuda_drawing<Lane> &job,
                                                      tensor_cuda_draw_bits<Lane> bits, Lane normal) {
    if constexpr (std::is_integral_v<Lane>) {
        return (Lane)((uint64_t)job.first + bits % (uint64_t)job.second);
    } else {
        if (job.distribution == TENSOR_DRAW_UNIFORM) {
            Lane value = std::fma(tensor_cuda_unit(bits), job.second - job.first, job.first);
            return value >= job.ceiling ? job.first : value;
        }
        if (job.distribution == TENSOR_DRAW_NORMAL) return normal * job.second + job.first;
        if constexpr (std::is_same_v<Lane, float>)
            return bits < job.odds;
        else if (job.distribution == TENSOR_DRAW_LOG_NORMAL)
            return std::exp(normal * job.second + job.first);
        else
            return tensor_shape_unit(job.distribution, job.first, job.second,
                                     tensor_cuda_positive_unit(bits));
    }
}

template <typename Lane> TENSOR_CUDA_KERNEL tensor_cuda_draw_strands(const tensor_cuda_drawing<Lane> job) {
    constexpr int counters = tensor_cuda_counters_in_strand<Lane>;
    char *start[1];
    int count = job.strands.find(start);
    if (count == 0) return;
    uint4 words[counters];
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < counters; i++)
        words[i] = tensor_cuda_philox(job.claim.get(), (uint64_t)tensor_cuda_thread() * counters + i);
    tensor_cuda_draw_bits<Lane> bits[TENSOR_CUDA_STRAND];
    memcpy(bits, words, sizeof bits);

    Lane values[TENSOR_CUDA_STRAND] = {};
    if constexpr (std::is_floating_point_v<Lane>) {
        if (job.distribution == TENSOR_DRAW_NORMAL || job.distribution == TENSOR_DRAW_LOG_NORMAL) {
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_STRAND; i += 2)
                tensor_cuda_normal_pair(values + i, bits + i);
        }
    }
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        values[i] = tensor_cuda_shape_draw(job, bits[i], values[i]);
    tensor_cuda_store_some(start[0], job.strands.steps[0], count, job.dtype, values);
}

/* The least float that rounds to the same 16 bits as `end`, or to more. */
static float tensor_cuda_uniform_ceiling(float start, float end, tensor_dtype dtype) {
    auto rounded = [&](float value) {
        tensor_element element;
        tensor_store_number(&element, dtype, tensor_float_number(value));
        return tensor_load_number(&element, dtype).real;
    };
    const double excluded = rounded(end);
    for (float middle; (middle = start / 2 + end / 2) > start && middle < end;)
        (rounded(middle) < excluded ? start : end) = middle;
    return end;
}

template <typename Lane> static bool tensor_cuda_draw_in(const tensor_draw_task &task) {
    tensor_plan plan;
    tensor_plan_build(&plan, &task.target->shape, &task.target, 1, TENSOR_MEMORY_ORDER);
    tensor_cuda_drawing<Lane> job = {
        task.distribution, task.target->dtype, 0, 0, 0, 0, {}, tensor_cuda_strands_of<1>(plan)};
    if constexpr (std::is_integral_v<Lane>) {
        job.first = task.low;
        job.second = (Lane)task.range;
    } else {
        job.first = (Lane)task.first;
        job.ceiling = job.second = (Lane)task.second;
        if (task.distribution == TENSOR_DRAW_UNIFORM && job.dtype & TENSOR_HALVES)
            job.ceiling = tensor_cuda_uniform_ceiling((float)task.first, (float)task.second, job.dtype);
        if (task.distribution == TENSOR_DRAW_BERNOULLI) job.odds = (uint64_t)std::rint(task.first * 0x1p32);
    }
    const int64_t threads = job.strands.walk.count;
    return tensor_cuda_claim_counters(task.state, (uint64_t)threads * tensor_cuda_counters_in_strand<Lane>,
                                      &job.claim) &&
           tensor_cuda_run_threads(tensor_cuda_draw_strands<Lane>, threads, job);
}

/* The distributions that training meets have a kernel without doubles, which most cards are slow at. */
static bool tensor_cuda_draw(const tensor_draw_task *task) {
    const tensor_distribution kind = task->distribution;
    if (kind == TENSOR_DRAW_INTEGER) return tensor_cuda_draw_in<int64_t>(*task);
    bool is_narrow =
        kind == TENSOR_DRAW_BERNOULLI || ((kind == TENSOR_DRAW_UNIFORM || kind == TENSOR_DRAW_NORMAL) &&
                                          task->target->dtype != TENSOR_FLOAT64);
    return is_narrow ? tensor_cuda_draw_in<float>(*task) : tensor_cuda_draw_in<double>(*task);
}

/* ---- Shuffles: a sort by keys of 64 random bits, too many for ties to bias it. */

TENSOR_CUDA_KERNEL tensor_cuda_key_at_random(const tensor_cuda_claim claim, int64_t count,
                                             const uint64_t *values, uint64_t *keys, uint64_t *payloads) {
    const int64_t i = tensor_cuda_thread();
    if (i >= count) return;
    uint4 words = tensor_cuda_philox(claim.get(), (uint64_t)i);
    keys[i] = (uint64_t)words.y << 32 | words.x;
    payloads[i] = values[i];
}

static bool tensor_cuda_shuffle(const tensor_shuffle_task *task) {
    const int64_t count = task->target->shape.at[0];
    uint64_t *values = (uint64_t *)task->target->data;
    if (count < 2) return true;
    tensor_cuda_pairs<uint64_t> pairs(count);
    tensor_cuda_claim claim;
    return pairs && tensor_cuda_claim_counters(task->state, (uint64_t)count, &claim) &&
           tensor_cuda_run_threads(tensor_cuda_key_at_random, count, claim, count, values, pairs.keys(),
                                   pairs.payloads()) &&
           pairs.sort(64) &&
           tensor_cuda_check(cudaMemcpyAsync(values, pairs.payloads(), (size_t)count * sizeof *values,
                                             cudaMemcpyDeviceToDevice, tensor_cuda_launch_stream()));
}

#endif
