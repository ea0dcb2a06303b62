/* The scatter kernel. Values must meet in the plan's order, which atomics would not keep. So the picks are
 * sorted, stably, by their targets, and one thread takes all that share one. Where no order shows, nothing is
 * sorted.
 *
 * An axis along which the target moves and the index does not is free: it gives each pick a row, as in an
 * embedding, and only the other axes count the picks. */
#ifndef TENSOR_CUDA_KERNELS_SCATTER_CUH
#define TENSOR_CUDA_KERNELS_SCATTER_CUH

#include "cuda/kernels/cub.cuh"
#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/folds.cuh"
#include "cuda/kernels/indices.cuh"

/* The values that a thread fetches at once, when many meet. */
#define TENSOR_CUDA_VALUES_AHEAD 8

struct tensor_cuda_scattering {
    char *data[TENSOR_INDEXING_OPERANDS];
    tensor_dtype dtype;
    tensor_combine combine;
    tensor_cuda_walk<TENSOR_INDEXING_OPERANDS> walk;

    /* Gives the offsets in bytes of this thread's value and its target. False if it has none. */
    TENSOR_CUDA_INLINE bool pick(const tensor_cuda_axis &axis, int64_t &value, int64_t &target) const {
        int64_t offsets[TENSOR_INDEXING_OPERANDS];
        walk.find(tensor_cuda_thread(), offsets);
        int64_t index = *(const int64_t *)(data[TENSOR_OPERAND_INDEX] + offsets[TENSOR_OPERAND_INDEX]);
        if (!axis.check(index)) return false;
        value = offsets[TENSOR_OPERAND_VALUES];
        target = offsets[TENSOR_OPERAND_BASE] + index * axis.stride;
        return true;
    }
};

static tensor_cuda_scattering tensor_cuda_scattering_of(const tensor_scatter_task &task, tensor_axes axes) {
    const tensor_plan &plan = task.plan;
    return {{plan.data[0], plan.data[1], plan.data[2]},
            plan.dtypes[TENSOR_OPERAND_VALUES],
            task.combine,
            tensor_cuda_walk_of<TENSOR_INDEXING_OPERANDS>(plan, axes)};
}

template <typename Value>
static TENSOR_CUDA_INLINE Value tensor_cuda_combine(tensor_combine combine, Value old, Value value) {
    if (combine == TENSOR_COMBINE_SUM) return tensor_cuda_sum<Value>::join(old, value);
    if (combine == TENSOR_COMBINE_PRODUCT) return tensor_cuda_product<Value>::join(old, value);
    return tensor_cuda_is_nan(value) || (combine == TENSOR_COMBINE_MAXIMUM ? value > old : value < old)
               ? value
               : old;
}

/* ---- In any order */

TENSOR_CUDA_KERNEL tensor_cuda_scatter_directly(const tensor_cuda_scattering job,
                                                const tensor_cuda_axis axis) {
    int64_t value, target;
    if (tensor_cuda_thread() >= job.walk.count || !job.pick(axis, value, target)) return;
    char *to = job.data[TENSOR_OPERAND_BASE] + target;
    const char *from = job.data[TENSOR_OPERAND_VALUES] + value;
    if (job.combine == TENSOR_COMBINE_REPLACE) {
        tensor_cuda_move(to, from, tensor_cuda_bytes(job.dtype));
    } else if (job.combine == TENSOR_COMBINE_SUM && job.dtype == TENSOR_INT32) {
        atomicAdd((unsigned *)to, *(const unsigned *)from);
    } else if (job.combine == TENSOR_COMBINE_SUM && job.dtype == TENSOR_INT64) {
        atomicAdd((unsigned long long *)to, *(const unsigned long long *)from);
    } else {
        tensor_cuda_with_stored<TENSOR_COMBINE_DTYPES>(job.dtype, [&](auto zero) {
            using Value = decltype(zero);
            *(Value *)to = tensor_cuda_combine(job.combine, *(Value *)to, *(const Value *)from);
        });
    }
}

/* True if no values can meet, or they are all one that replaces, or they are integers that add up. */
static bool tensor_cuda_order_is_moot(const tensor_scatter_task &task) {
    const tensor_plan &plan = task.plan;
    bool may_meet = task.may_alias, differ = false;
    for (int axis = 0; axis < plan.axes; axis++) {
        may_meet |= plan.strides[axis][TENSOR_OPERAND_BASE] == 0;
        differ |= plan.strides[axis][TENSOR_OPERAND_VALUES] != 0;
    }
    return !may_meet || (task.combine == TENSOR_COMBINE_REPLACE && !differ) ||
           (task.combine == TENSOR_COMBINE_SUM && plan.dtypes[TENSOR_OPERAND_VALUES] & TENSOR_INTEGERS);
}

/* ---- In the plan's order. A key is a target's offset and a payload its value's, both in elements. */

template <typename Word> struct tensor_cuda_picks {
    Word *keys, *payloads;
    int64_t count;
    Word nowhere; /* the key of an index out of range, above all others */
    int element_shift;

    /* Where the picks end that share the key of `first`. Most are alone, so it looks nearby first. */
    TENSOR_CUDA_INLINE int64_t end_of_run(int64_t first) const {
        int64_t last = first, leap = 1;
        for (; last + leap < count && keys[last + leap] == keys[first]; leap *= 2)
            last += leap;
        for (leap /= 2; leap > 0; leap /= 2)
            if (last + leap < count && keys[last + leap] == keys[first]) last += leap;
        return last + 1;
    }
};

template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_key_picks(const tensor_cuda_scattering job, const tensor_cuda_axis axis,
                                         const tensor_cuda_picks<Word> picks) {
    if (tensor_cuda_thread() >= picks.count) return;
    int64_t value = 0, target = 0;
    picks.keys[tensor_cuda_thread()] =
        job.pick(axis, value, target) ? (Word)(target >> picks.element_shift) : picks.nowhere;
    picks.payloads[tensor_cuda_thread()] = (Word)(value >> picks.element_shift);
}

/* Threads are numbered by their place in a row and by their pick. `inner` counts whichever is to vary first.
 */
template <typename Word>
TENSOR_CUDA_KERNEL tensor_cuda_scatter_runs(const tensor_cuda_scattering rows,
                                            const tensor_cuda_picks<Word> picks,
                                            const tensor_cuda_divisor inner, bool rows_are_inner) {
    int64_t outer = tensor_cuda_thread(), within = inner.split(outer), offsets[TENSOR_INDEXING_OPERANDS];
    int64_t first = rows_are_inner ? outer : within, place = rows_are_inner ? within : outer;
    if (first >= picks.count || place >= rows.walk.count) return;
    const Word key = picks.keys[first];
    if (key == picks.nowhere || (first > 0 && picks.keys[first - 1] == key)) return;
    const int64_t end = picks.end_of_run(first);
    rows.walk.find(place, offsets);
    char *to =
        rows.data[TENSOR_OPERAND_BASE] + offsets[TENSOR_OPERAND_BASE] + ((int64_t)key << picks.element_shift);
    const char *values = rows.data[TENSOR_OPERAND_VALUES] + offsets[TENSOR_OPERAND_VALUES];
    if (rows.combine == TENSOR_COMBINE_REPLACE)
        return tensor_cuda_move(to, values + ((int64_t)picks.payloads[end - 1] << picks.element_shift),
                                1 << picks.element_shift);

    tensor_cuda_with_stored<TENSOR_COMBINE_DTYPES>(rows.dtype, [&](auto zero) {
        using Value = decltype(zero);
        Value total = *(Value *)to;
        for (int64_t next = first; next < end; next += TENSOR_CUDA_VALUES_AHEAD) {
            const int count = (int)tensor_lesser(end - next, TENSOR_CUDA_VALUES_AHEAD);
            Value ahead[TENSOR_CUDA_VALUES_AHEAD];
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_VALUES_AHEAD; i++)
                ahead[i] = i < count ? ((const Value *)values)[picks.payloads[next + i]] : zero;
            TENSOR_CUDA_UNROLL
            for (int i = 0; i < TENSOR_CUDA_VALUES_AHEAD; i++)
                if (i < count) total = tensor_cuda_combine(rows.combine, total, ahead[i]);
        }
        *(Value *)to = total;
    });
}

/* `targets` exceeds every offset of one. */
template <typename Word>
static bool tensor_cuda_scatter_sorted(const tensor_scatter_task &task, tensor_axes free_axes,
                                       int64_t targets) {
    const tensor_cuda_scattering job = tensor_cuda_scattering_of(task, ~free_axes),
                                 rows = tensor_cuda_scattering_of(task, free_axes);
    tensor_cuda_pairs<Word> pairs(job.walk.count);
    auto picks = [&] {
        return tensor_cuda_picks<Word>{pairs.keys(), pairs.payloads(), job.walk.count, (Word)targets,
                                       tensor_cuda_shift_for(tensor_cuda_bytes(job.dtype))};
    };
    const bool rows_are_inner = free_axes & 1;
    return pairs &&
           tensor_cuda_run_threads(tensor_cuda_key_picks<Word>, job.walk.count, job,
                                   tensor_cuda_axis_of(task.index), picks()) &&
           pairs.sort(tensor_cuda_shift_for(targets + 1)) &&
           tensor_cuda_run_threads(tensor_cuda_scatter_runs<Word>, task.plan.count, rows, picks(),
                                   tensor_cuda_divisor_of((rows_are_inner ? rows : job).walk.count),
                                   rows_are_inner);
}

static bool tensor_cuda_scatter(const tensor_scatter_task *task) {
    const tensor_plan &plan = task->plan;
    const int bytes = tensor_cuda_bytes(plan.dtypes[TENSOR_OPERAND_VALUES]);
    int64_t last_target = 0, last_value = 0; /* in bytes */
    /* An axis that is empty, or endless because its tensor is, has no index in range. */
    if (plan.count == 0 || task->index.size == 0 || task->index.size == INT64_MAX)
        return tensor_cuda_check_indices(task->index);
    if (tensor_cuda_order_is_moot(*task))
        return tensor_cuda_run_threads(tensor_cuda_scatter_directly, plan.count,
                                       tensor_cuda_scattering_of(*task, ~0u),
                                       tensor_cuda_axis_of(task->index));
    tensor_axes free_axes = 0;
    for (int axis = 0; axis < plan.axes; axis++) {
        const int64_t *strides = plan.strides[axis];
        if (!task->may_alias && strides[TENSOR_OPERAND_INDEX] == 0 && strides[TENSOR_OPERAND_BASE] != 0) {
            free_axes |= 1u << axis;
            continue;
        }
        last_target += (plan.sizes[axis] - 1) * strides[TENSOR_OPERAND_BASE];
        last_value += (plan.sizes[axis] - 1) * strides[TENSOR_OPERAND_VALUES];
    }
    const int64_t targets = (last_target + (task->index.size - 1) * task->index.stride) / bytes + 1;
    return (targets | last_value / bytes | plan.count) > INT32_MAX
               ? tensor_cuda_scatter_sorted<uint64_t>(*task, free_axes, targets)
               : tensor_cuda_scatter_sorted<uint32_t>(*task, free_axes, targets);
}

#endif
