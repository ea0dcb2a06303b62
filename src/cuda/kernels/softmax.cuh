/* Softmax and its gradient. The last batch that a thread reads stays in its registers, so a line of one
 * stretch is read once. A longer line is written from its end, which the cache is likeliest still to hold. */
#ifndef TENSOR_CUDA_KERNELS_SOFTMAX_CUH
#define TENSOR_CUDA_KERNELS_SOFTMAX_CUH

#include "cuda/kernels/batch.cuh"
#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/teams.cuh"

template <typename Lane, int size> struct tensor_cuda_softmax_thread {
    const tensor_cuda_teams &teams;
    const tensor_cuda_member me;

    TENSOR_CUDA_INLINE int stretch() const {
        return size << teams.size_shift;
    }
    TENSOR_CUDA_INLINE int64_t last_start() const {
        return me.begin + ((me.end - 1 - me.begin) & -(int64_t)stretch());
    }
    TENSOR_CUDA_INLINE tensor_cuda_batch<Lane, size> batch(int64_t start) const {
        return {start, me.has_line ? me.end - start : 0, me.rank, teams.size_shift, teams.run_shift};
    }
    TENSOR_CUDA_INLINE void load(Lane (&values)[size], int operand, int64_t start) const {
        batch(start).template load<tensor_cuda_floats_of<Lane>>(values, me.at[operand], teams.steps[operand],
                                                                teams.dtypes[0]);
    }
    TENSOR_CUDA_INLINE void store(int64_t start, const Lane (&values)[size]) const {
        batch(start).template store<tensor_cuda_floats_of<Lane>>(me.at[1], teams.steps[1], teams.dtypes[0],
                                                                 values);
    }
    template <typename Fold> TENSOR_CUDA_INLINE Lane pool(Lane own) const {
        return tensor_cuda_pool(teams.size_shift, teams.apart_shift).total<Fold>(own);
    }
    /* Calls visit(summary) for this thread's share of the line's segments. */
    template <typename Summary, typename Visit>
    TENSOR_CUDA_INLINE void read_summaries(const Summary *summaries, Visit visit) const {
        TENSOR_CUDA_ROLLED
        for (int64_t segment = me.rank; me.has_line && segment < teams.segments;
             segment += 1 << teams.size_shift)
            visit(summaries[teams.summary_of(me, segment)]);
    }
    template <typename Summary>
    TENSOR_CUDA_INLINE void write_summary(Summary *summaries, Summary summary) const {
        if (me.has_line && me.rank == 0) summaries[teams.summary_of(me, me.segment)] = summary;
    }
};

/* It skips NaN, which reaches every result through the sum. Its identity is finite, so that -inf less it is
 * -inf. */
template <typename Lane> struct tensor_cuda_greatest_number {
    static TENSOR_CUDA_INLINE Lane identity() {
        return sizeof(Lane) == 4 ? -FLT_MAX : -DBL_MAX;
    }
    static TENSOR_CUDA_INLINE Lane join(Lane a, Lane b) {
        return std::fmax(a, b);
    }
};

/* The sum of exp(x - greatest). */
template <typename Lane> struct tensor_cuda_mass {
    Lane greatest, sum;

    TENSOR_CUDA_INLINE void rebase(Lane higher) {
        sum *= std::exp(greatest - higher);
        greatest = higher;
    }
};

/* 16-bit floats take so little time to move that instructions would set the pace. So a thread takes twice as
 * many, and a cheaper exponential, whose error is still far below their precision. */
template <typename Lane, bool IsHalf>
constexpr int tensor_cuda_softmax_size = tensor_cuda_batch_size<Lane> << IsHalf;

template <bool IsHalf, typename Lane> static TENSOR_CUDA_INLINE Lane tensor_cuda_softmax_exp(Lane x) {
    return IsHalf ? std::exp2(x * (Lane)(1 / TENSOR_LOG_OF_2)) : std::exp(x);
}

/* Adds the first `count` of `x` to the mass. Unless `logarithmic`, their exponentials, on the mass's new
 * base, take their place. */
template <bool IsHalf, typename Lane, int Size>
static TENSOR_CUDA_INLINE void tensor_cuda_weigh_batch(tensor_cuda_mass<Lane> &mass, Lane (&x)[Size],
                                                       int count, bool logarithmic) {
    Lane greatest = mass.greatest, sum = 0;
    TENSOR_CUDA_UNROLL
    for (int slot = 0; slot < Size; slot++) {
        if (slot >= count) x[slot] = -INFINITY;
        greatest = tensor_cuda_greatest_number<Lane>::join(greatest, x[slot]);
    }
    TENSOR_CUDA_UNROLL
    for (Lane &value : x) {
        Lane power = tensor_cuda_softmax_exp<IsHalf>(value - greatest);
        sum += power;
        if (!logarithmic) value = power;
    }
    mass.rebase(greatest);
    mass.sum += sum;
}

template <typename Lane, bool IsHalf>
TENSOR_CUDA_KERNEL tensor_cuda_softmax_forward(const tensor_cuda_teams teams, bool logarithmic,
                                               tensor_cuda_phase phase, tensor_cuda_mass<Lane> *summaries) {
    using Greatest = tensor_cuda_greatest_number<Lane>;
    constexpr int size = tensor_cuda_softmax_size<Lane, IsHalf>;
    const tensor_cuda_softmax_thread<Lane, size> thread = {teams, teams.member()};
    tensor_cuda_mass<Lane> mass = {Greatest::identity(), 0};
    Lane x[size] = {};
    if (phase == TENSOR_CUDA_WRITING_PHASE) {
        thread.read_summaries(summaries, [&](tensor_cuda_mass<Lane> part) {
            mass.rebase(Greatest::join(mass.greatest, part.greatest));
            part.rebase(mass.greatest);
            mass.sum += part.sum;
        });
    } else {
        for (int64_t start = thread.me.begin; start < thread.me.end; start += thread.stretch()) {
            thread.load(x, 0, start);
            tensor_cuda_weigh_batch<IsHalf>(mass, x, thread.batch(start).count, logarithmic);
        }
    }
    const Lane own_greatest = mass.greatest;
    mass.rebase(thread.template pool<Greatest>(own_greatest));
    mass.sum = thread.template pool<tensor_cuda_sum<Lane>>(mass.sum);
    if (phase == TENSOR_CUDA_SUMMING_PHASE) return thread.write_summary(summaries, mass);

    const Lane norm = logarithmic ? std::log(mass.sum) : 1 / mass.sum;
    bool is_held = phase == TENSOR_CUDA_ONLY_PHASE;
    for (int64_t start = thread.last_start(); start >= thread.me.begin;
         start -= thread.stretch(), is_held = false) {
        if (!is_held) thread.load(x, 0, start);
        if (!is_held && !logarithmic) {
            TENSOR_CUDA_UNROLL
            for (Lane &value : x)
                value = tensor_cuda_softmax_exp<IsHalf>(value - mass.greatest);
        }
        const Lane scale = is_held ? std::exp(own_greatest - mass.greatest) * norm : norm;
        TENSOR_CUDA_UNROLL
        for (Lane &value : x)
            value = logarithmic ? value - mass.greatest - norm : value * scale;
        thread.store(start, x);
    }
}

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_softmax_backward(const tensor_cuda_teams teams, bool logarithmic,
                                                tensor_cuda_phase phase, Lane *summaries) {
    constexpr int size = tensor_cuda_batch_size<Lane>;
    const tensor_cuda_softmax_thread<Lane, size> thread = {teams, teams.member()};
    Lane result[size] = {}, grad[size] = {}, total = 0;
    if (phase == TENSOR_CUDA_WRITING_PHASE) {
        thread.read_summaries(summaries, [&](Lane part) { total += part; });
    } else {
        for (int64_t start = thread.me.begin; start < thread.me.end; start += thread.stretch()) {
            thread.load(grad, 2, start);
            if (!logarithmic || start == thread.last_start()) thread.load(result, 0, start);
            Lane sum = 0;
            TENSOR_CUDA_UNROLL
            for (int slot = 0, count = thread.batch(start).count; slot < size; slot++)
                if (slot < count) sum += logarithmic ? grad[slot] : grad[slot] * result[slot];
            total += sum;
        }
    }
    total = thread.template pool<tensor_cuda_sum<Lane>>(total);
    if (phase == TENSOR_CUDA_SUMMING_PHASE) return thread.write_summary(summaries, total);

    bool is_held = phase == TENSOR_CUDA_ONLY_PHASE;
    for (int64_t start = thread.last_start(); start >= thread.me.begin;
         start -= thread.stretch(), is_held = false) {
        if (!is_held) {
            thread.load(grad, 2, start);
            thread.load(result, 0, start);
        }
        TENSOR_CUDA_UNROLL
        for (int slot = 0; slot < size; slot++)
            grad[slot] = logarithmic ? grad[slot] - std::exp(result[slot]) * total
                                     : result[slot] * (grad[slot] - total);
        thread.store(start, grad);
    }
}

static bool tensor_cuda_softmax(const tensor_softmax_task *task) {
    const tensor_dtype dtype = task->lines.plan.dtypes[0];
    auto run = [&](auto kernel, int each) {
        tensor_cuda_teams teams = tensor_cuda_form_teams(task->lines, each, 1);
        teams.run_shift = tensor_cuda_run_shift(task->lines, task->lines.plan.operands);
        return tensor_cuda_run_phases(kernel, teams, each, task->logarithmic);
    };
    if (dtype == TENSOR_FLOAT64)
        return task->backward ? run(&tensor_cuda_softmax_backward<double>, tensor_cuda_batch_size<double>)
                              : run(&tensor_cuda_softmax_forward<double, false>,
                                    tensor_cuda_softmax_size<double, false>);
    if (task->backward) return run(&tensor_cuda_softmax_backward<float>, tensor_cuda_batch_size<float>);
    return dtype == TENSOR_FLOAT32
               ? run(&tensor_cuda_softmax_forward<float, false>, tensor_cuda_softmax_size<float, false>)
               : run(&tensor_cuda_softmax_forward<float, true>, tensor_cuda_softmax_size<float, true>);
}

#endif
