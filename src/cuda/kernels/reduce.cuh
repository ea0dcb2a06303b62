/* The reduce kernel. The totals of a line's segments form a shorter line, which is reduced in turn. */
#ifndef TENSOR_CUDA_KERNELS_REDUCE_CUH
#define TENSOR_CUDA_KERNELS_REDUCE_CUH

#include "cuda/kernels/batch.cuh"
#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/teams.cuh"

/* No running total takes more additions than this, which bounds the rounding error. */
#define TENSOR_CUDA_MOST_STRETCHES 256

template <typename Lane> struct tensor_cuda_reduction {
    tensor_fold_kind fold;
    bool root;
    Lane divisor;
    Lane *totals;                  /* receives those of the segments, if there are several, */
    int64_t *indices;              /* and their indices, if any are wanted */
    const int64_t *source_indices; /* if the source is such totals */
    tensor_cuda_teams teams;
};

template <typename Lane> struct tensor_cuda_first_extreme {
    using Total = tensor_cuda_placed<Lane>;
    static TENSOR_CUDA_INLINE Total identity() {
        return {tensor_cuda_bottom<Lane>(), INT64_MAX};
    }
    static TENSOR_CUDA_INLINE Total join(Total a, Total b) {
        bool keeps = a.index < b.index ? !tensor_cuda_is_above(b.value, a.value)
                                       : tensor_cuda_is_above(a.value, b.value);
        return keeps ? a : b;
    }
};

/* Calls visit(batch, values) for each of this thread's batches of the source. */
template <typename Lane, typename Visit>
static TENSOR_CUDA_INLINE void tensor_cuda_read_segment(const tensor_cuda_teams &teams,
                                                        const tensor_cuda_member &me, Visit visit) {
    constexpr int size = tensor_cuda_batch_size<Lane>;
    for (int64_t start = me.begin; me.has_line && start < me.end; start += size << teams.size_shift) {
        const tensor_cuda_batch<Lane> batch(start, me.end - start, me.rank, teams.size_shift,
                                            teams.run_shift);
        if (batch.count == 0) break;
        Lane values[size];
        batch.template load<TENSOR_ALL_DTYPES>(values, me.at[0], teams.steps[0], teams.dtypes[0]);
        visit(batch, values);
    }
}

template <typename Lane>
static TENSOR_CUDA_INLINE void tensor_cuda_deliver(const tensor_cuda_reduction<Lane> &job,
                                                   const tensor_cuda_member &me, Lane total) {
    if (job.totals) {
        job.totals[job.teams.summary_of(me, me.segment)] = total;
        return;
    }
    if constexpr (std::is_floating_point_v<Lane>) {
        total /= job.divisor;
        if (job.root) total = std::sqrt(total);
    }
    tensor_cuda_store(me.at[1], job.teams.dtypes[1], total);
}

/* Sums, sums of squares and products. */
template <typename Fold, typename Lane = typename Fold::Total>
TENSOR_CUDA_KERNEL tensor_cuda_reduce_totals(const tensor_cuda_reduction<Lane> job) {
    const tensor_cuda_teams &teams = job.teams;
    const tensor_cuda_member me = teams.member();
    const bool squares = std::is_floating_point_v<Lane> && job.fold == TENSOR_FOLD_SQUARES;
    const Lane center = squares && me.at[2] ? tensor_cuda_load<Lane>(me.at[2], teams.dtypes[2]) : 0;
    Lane total = Fold::identity();
    tensor_cuda_read_segment<Lane>(teams, me, [&](const auto &batch, auto &values) {
        if (squares) {
            TENSOR_CUDA_UNROLL
            for (Lane &value : values)
                value = (value - center) * (value - center);
        }
        Lane part = values[0];
        TENSOR_CUDA_UNROLL
        for (int slot = 1; slot < tensor_cuda_batch_size<Lane>; slot++)
            if (slot < batch.count) part = Fold::join(part, values[slot]);
        total = Fold::join(total, part);
    });
    total = tensor_cuda_pool(teams.size_shift, teams.apart_shift).total<Fold>(total);
    if (me.has_line && me.rank == 0) tensor_cuda_deliver(job, me, total);
}

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_reduce_extremes(const tensor_cuda_reduction<Lane> job) {
    using Fold = tensor_cuda_first_extreme<Lane>;
    const tensor_cuda_teams &teams = job.teams;
    const tensor_cuda_member me = teams.member();
    const bool least = job.fold == TENSOR_FOLD_MIN;
    typename Fold::Total best = Fold::identity();
    tensor_cuda_read_segment<Lane>(teams, me, [&](const auto &batch, auto &values) {
        Lane top = tensor_cuda_reversed_if(least, values[0]);
        int top_slot = 0;
        TENSOR_CUDA_UNROLL
        for (int slot = 1; slot < tensor_cuda_batch_size<Lane>; slot++) {
            Lane value = tensor_cuda_reversed_if(least, values[slot]);
            if (slot >= batch.count || !tensor_cuda_is_above(value, top)) continue;
            top = value;
            top_slot = slot;
        }
        best = Fold::join(best, {top, batch.index(top_slot)});
    });
    best = tensor_cuda_pool(teams.size_shift, teams.apart_shift).total<Fold>(best);
    if (!me.has_line || me.rank != 0) return;
    tensor_cuda_deliver(job, me, tensor_cuda_reversed_if(least, best.value));
    if (!me.at[2]) return;
    if (job.source_indices) best.index = job.source_indices[teams.summary_of(me, best.index)];
    *(job.indices ? job.indices + teams.summary_of(me, me.segment) : (int64_t *)me.at[2]) = best.index;
}

/* The task that finishes `task` from the totals of its segments. */
static tensor_reduce_task tensor_cuda_reduction_of_totals(tensor_reduce_task task, char *totals,
                                                          int64_t segments) {
    tensor_plan &plan = task.lines.plan;
    int64_t stride = tensor_cuda_bytes(task.compute);
    plan.data[0] = totals;
    plan.dtypes[0] = task.compute;
    for (int axis = 0; axis < plan.axes; axis++) {
        plan.strides[axis][0] = stride;
        stride *= plan.sizes[axis];
    }
    task.lines.steps[0] = stride;
    task.lines.length = segments;
    if (task.fold == TENSOR_FOLD_SQUARES) task.fold = TENSOR_FOLD_SUM;
    return task;
}

template <typename Lane>
static bool tensor_cuda_reduce_in(const tensor_reduce_task &task, const int64_t *source_indices) {
    constexpr int each = tensor_cuda_batch_size<Lane>;
    const bool is_extreme = task.fold == TENSOR_FOLD_MAX || task.fold == TENSOR_FOLD_MIN;
    auto kernel = is_extreme                         ? tensor_cuda_reduce_extremes<Lane>
                  : task.fold == TENSOR_FOLD_PRODUCT ? tensor_cuda_reduce_totals<tensor_cuda_product<Lane>>
                                                     : tensor_cuda_reduce_totals<tensor_cuda_sum<Lane>>;
    tensor_cuda_reduction<Lane> job = {task.fold,
                                       task.root,
                                       1,
                                       nullptr,
                                       nullptr,
                                       source_indices,
                                       tensor_cuda_form_teams(task.lines, each, TENSOR_CUDA_LEAST_STRETCHES)};
    tensor_cuda_teams &teams = job.teams;
    if (std::is_floating_point_v<Lane>) job.divisor = (Lane)task.divisor;
    if (std::is_same_v<Lane, float>) teams.run_shift = tensor_cuda_run_shift(task.lines, 1);
    int64_t least = tensor_divide_up(teams.length, (TENSOR_CUDA_MOST_STRETCHES * each) << teams.size_shift);
    tensor_cuda_cut_lines(teams, each, least, INT64_MAX);
    if (teams.segments == 1) return tensor_cuda_run_blocks(kernel, teams.blocks(), job);

    int64_t count = teams.segments * teams.walk.count;
    bool has_indices = is_extreme && teams.data[2];
    tensor_cuda_scratch partials(tensor_cuda_room(count, sizeof(Lane) + has_indices * sizeof(int64_t)));
    if (!partials) return false;
    job.indices = has_indices ? partials.as<int64_t>() : nullptr;
    job.totals = (Lane *)(partials.as<int64_t>() + has_indices * count);
    return tensor_cuda_run_blocks(kernel, teams.blocks(), job) &&
           tensor_cuda_reduce_in<Lane>(
               tensor_cuda_reduction_of_totals(task, (char *)job.totals, teams.segments), job.indices);
}

static bool tensor_cuda_reduce(const tensor_reduce_task *task) {
    return tensor_cuda_with_lane(
        task->compute, [&](auto lane) { return tensor_cuda_reduce_in<decltype(lane)>(*task, nullptr); });
}

#endif
