/* The scan kernel. A thread scans an octet of neighbours, and its team scans their totals. CUB's scan would
 * read one long line only once, but the order of its additions depends on timing, and so would its results.
 */
#ifndef TENSOR_CUDA_KERNELS_SCAN_CUH
#define TENSOR_CUDA_KERNELS_SCAN_CUH

#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/teams.cuh"

struct tensor_cuda_log_sum {
    using Total = double;
    static TENSOR_CUDA_INLINE Total identity() {
        return tensor_cuda_bottom<double>();
    }
    static __device__ TENSOR_NO_INLINE Total join(Total a, Total b) {
        return tensor_cuda_formulas<double>::tensor_formula_logaddexp(a, b);
    }
};

/* The identity wins a tie with an earlier total, but then so does whatever element follows. */
template <typename Lane> struct tensor_cuda_last_extreme {
    using Total = tensor_cuda_placed<Lane>;
    static TENSOR_CUDA_INLINE Total identity() {
        return {tensor_cuda_bottom<Lane>(), 0};
    }
    static TENSOR_CUDA_INLINE Total join(Total earlier, Total later) {
        return tensor_cuda_is_above(earlier.value, later.value) ? earlier : later;
    }
};

/* `count` neighbours in a line, from `first` on. They come in runs only if they are float32. */
template <typename Lane> struct tensor_cuda_neighbours {
    int64_t first;
    int count;
    Lane values[TENSOR_CUDA_OCTET];

    TENSOR_CUDA_INLINE tensor_cuda_octet_place place(char *line) const {
        char *at = line + first * (int64_t)sizeof(float);
        return {at, count > TENSOR_CUDA_QUAD ? at + sizeof(uint4) : at, TENSOR_FLOAT32, false};
    }
    TENSOR_CUDA_INLINE void load(const tensor_cuda_teams &teams, char *line) {
        if (!teams.run_shift)
            return tensor_cuda_load_some(values, line + first * teams.steps[0], teams.steps[0], count,
                                         teams.dtypes[0]);
        float floats[TENSOR_CUDA_OCTET];
        tensor_cuda_decode_octet(floats, tensor_cuda_fetch_octet(place(line)), TENSOR_FLOAT32);
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            values[i] = (Lane)floats[i];
    }
    TENSOR_CUDA_INLINE void store(const tensor_cuda_teams &teams, char *line) const {
        constexpr tensor_dtype dtypes = std::is_integral_v<Lane> ? TENSOR_EXACT_DTYPES : TENSOR_FLOATS;
        if (!teams.run_shift)
            return tensor_cuda_store_some<dtypes>(line + first * teams.steps[1], teams.steps[1], count,
                                                  teams.dtypes[1], values);
        float floats[TENSOR_CUDA_OCTET];
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            floats[i] = (float)values[i];
        tensor_cuda_store_octet(place(line), floats);
    }

    /* Joins element `i` to `total`. `least` reverses the values of an extreme. */
    template <typename Fold, typename Total>
    TENSOR_CUDA_INLINE Total join(Total total, int i, bool least) const {
        if constexpr (std::is_same_v<Total, Lane>)
            return Fold::join(total, values[i]);
        else
            return Fold::join(total, {tensor_cuda_reversed_if(least, values[i]), first + i});
    }
};

/* The total of the segments before this one. Each thread first joins some that follow each other. */
template <typename Fold, typename Total>
static TENSOR_CUDA_INLINE Total tensor_cuda_earlier_segments(const tensor_cuda_teams &teams,
                                                             const tensor_cuda_member &me,
                                                             const Total *summaries) {
    int64_t share = (me.segment >> teams.size_shift) + 1,
            end = tensor_lesser((me.rank + 1) * share, me.segment);
    Total total = Fold::identity(), before;
    TENSOR_CUDA_ROLLED
    for (int64_t segment = me.rank * share; me.has_line && segment < end; segment++)
        total = Fold::join(total, summaries[teams.summary_of(me, segment)]);
    return tensor_cuda_pool(teams.size_shift, teams.apart_shift).scan<Fold>(total, before);
}

template <typename Lane, typename Fold, typename Total = typename Fold::Total>
TENSOR_CUDA_KERNEL tensor_cuda_scan_lines(const tensor_cuda_teams teams, bool least, tensor_cuda_phase phase,
                                          Total *summaries) {
    const tensor_cuda_member me = teams.member();
    Total carried = Fold::identity();
    if (phase == TENSOR_CUDA_WRITING_PHASE)
        carried = tensor_cuda_earlier_segments<Fold>(teams, me, summaries);

    for (int64_t start = me.begin; start < me.end; start += TENSOR_CUDA_OCTET << teams.size_shift) {
        tensor_cuda_neighbours<Lane> own = {start + (int64_t)me.rank * TENSOR_CUDA_OCTET, 0, {}};
        if (me.has_line && own.first < me.end)
            own.count = (int)tensor_lesser(me.end - own.first, TENSOR_CUDA_OCTET);
        if (own.count) own.load(teams, me.at[0]);
        Total total = Fold::identity(), running;
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++)
            if (i < own.count) total = own.template join<Fold>(total, i, least);
        total = tensor_cuda_pool(teams.size_shift, teams.apart_shift).scan<Fold>(total, running);
        running = Fold::join(carried, running);
        carried = Fold::join(carried, total);
        if (phase == TENSOR_CUDA_SUMMING_PHASE || own.count == 0) continue;

        TENSOR_CUDA_UNROLL
        for (int i = 0; i < TENSOR_CUDA_OCTET; i++) {
            running = own.template join<Fold>(running, i, least);
            if constexpr (std::is_same_v<Total, Lane>) {
                own.values[i] = running;
            } else {
                own.values[i] = tensor_cuda_reversed_if(least, running.value);
                if (i < own.count) *(int64_t *)(me.at[2] + (own.first + i) * teams.steps[2]) = running.index;
            }
        }
        own.store(teams, me.at[1]);
    }
    if (phase == TENSOR_CUDA_SUMMING_PHASE && me.has_line && me.rank == 0)
        summaries[teams.summary_of(me, me.segment)] = carried;
}

template <typename Lane> static bool tensor_cuda_scan_in(const tensor_scan_task &task) {
    tensor_cuda_teams teams =
        tensor_cuda_form_teams(task.lines, TENSOR_CUDA_OCTET, TENSOR_CUDA_LEAST_STRETCHES);
    if ((teams.dtypes[0] | teams.dtypes[1]) == TENSOR_FLOAT32)
        teams.run_shift = tensor_cuda_run_shift(task.lines, 2);
    auto run = [&](auto kernel) {
        return tensor_cuda_run_phases(kernel, teams, TENSOR_CUDA_OCTET, task.scan == TENSOR_SCAN_MIN);
    };
    switch (task.scan) {
    case TENSOR_SCAN_SUM: return run(&tensor_cuda_scan_lines<Lane, tensor_cuda_sum<Lane>>);
    case TENSOR_SCAN_PRODUCT: return run(&tensor_cuda_scan_lines<Lane, tensor_cuda_product<Lane>>);
    case TENSOR_SCAN_LOGSUMEXP: return run(&tensor_cuda_scan_lines<double, tensor_cuda_log_sum>);
    default: return run(&tensor_cuda_scan_lines<Lane, tensor_cuda_last_extreme<Lane>>);
    }
}

static bool tensor_cuda_scan(const tensor_scan_task *task) {
    return task->lines.plan.dtypes[1] & TENSOR_FLOATS ? tensor_cuda_scan_in<double>(*task)
                                                      : tensor_cuda_scan_in<int64_t>(*task);
}

#endif
