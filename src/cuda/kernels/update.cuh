/* An optimizer's step. One launch serves as many dense parameters as its arguments have room to describe, and
 * each block looks up the one that it has a stretch of. A parameter that is laid out otherwise has a launch
 * to itself. */
#ifndef TENSOR_CUDA_KERNELS_UPDATE_CUH
#define TENSOR_CUDA_KERNELS_UPDATE_CUH

#include "cuda/kernels/batch.cuh"
#include "cuda/kernels/formulas.cuh"
#include "cuda/kernels/walk.cuh"

/* What every toolkit allows a kernel, less a little for counting. */
#define TENSOR_CUDA_ARGUMENT_BYTES 4064

/* The operands are the parameter, its gradient, and then every tensor_moment, with NULL for one that is not
 * kept. */
enum {
    TENSOR_CUDA_PARAMETER,
    TENSOR_CUDA_GRADIENT,
    TENSOR_CUDA_MOMENTS,
    TENSOR_CUDA_UPDATED = TENSOR_CUDA_MOMENTS + TENSOR_MOMENT_COUNT
};

template <typename Lane> struct tensor_cuda_parameter {
    typename tensor_cuda_formulas<Lane>::tensor_update_constants constants;
    tensor_dtype dtype, grad_dtype;

    /* Takes `Count` elements a step. load(values, operand, dtype) and store(operand, dtype, values) move
     * them. */
    template <int Count, typename Load, typename Store>
    TENSOR_CUDA_INLINE void update(Load load, Store store) const {
        Lane values[TENSOR_CUDA_UPDATED][Count] = {};
        TENSOR_CUDA_UNROLL
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            if (constants.keeps[moment])
                load(values[TENSOR_CUDA_MOMENTS + moment], TENSOR_CUDA_MOMENTS + moment,
                     tensor_cuda_dtype_of<Lane>);
        load(values[TENSOR_CUDA_PARAMETER], TENSOR_CUDA_PARAMETER, dtype);
        load(values[TENSOR_CUDA_GRADIENT], TENSOR_CUDA_GRADIENT, grad_dtype);
        TENSOR_CUDA_UNROLL
        for (int i = 0; i < Count; i++) {
            Lane moments[TENSOR_MOMENT_COUNT];
            TENSOR_CUDA_UNROLL
            for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
                moments[moment] = values[TENSOR_CUDA_MOMENTS + moment][i];
            values[TENSOR_CUDA_PARAMETER][i] = tensor_cuda_formulas<Lane>::tensor_update_formula(
                &constants, values[TENSOR_CUDA_PARAMETER][i], values[TENSOR_CUDA_GRADIENT][i], moments);
            TENSOR_CUDA_UNROLL
            for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
                values[TENSOR_CUDA_MOMENTS + moment][i] = moments[moment];
        }
        store(TENSOR_CUDA_PARAMETER, dtype, values[TENSOR_CUDA_PARAMETER]);
        TENSOR_CUDA_UNROLL
        for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++)
            if (constants.keeps[moment])
                store(TENSOR_CUDA_MOMENTS + moment, tensor_cuda_dtype_of<Lane>,
                      values[TENSOR_CUDA_MOMENTS + moment]);
    }
};

/* ---- Strided parameters */

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_update_strands(const tensor_cuda_parameter<Lane> parameter,
                                              const tensor_cuda_strands<TENSOR_CUDA_UPDATED> strands) {
    char *starts[TENSOR_CUDA_UPDATED];
    const int count = strands.find(starts);
    if (count == 0) return;
    parameter.template update<TENSOR_CUDA_STRAND>(
        [&](auto &values, int k, tensor_dtype dtype) {
            tensor_cuda_load_some<TENSOR_FLOATS>(values, starts[k], strands.steps[k], count, dtype);
        },
        [&](int k, tensor_dtype dtype, auto &values) {
            tensor_cuda_store_some<TENSOR_FLOATS>(starts[k], strands.steps[k], count, dtype, values);
        });
}

/* ---- Dense parameters */

/* Elements for each thread. With its several operands, that is plenty under way. */
template <typename Lane> constexpr int tensor_cuda_update_size = tensor_cuda_batch_size<Lane> / 2;

template <typename Lane> struct tensor_cuda_dense_parameters {
    struct Item {
        char *data[TENSOR_CUDA_UPDATED];
        int64_t length;
        tensor_cuda_parameter<Lane> parameter;
        uint32_t first_block;
        bool is_aligned; /* for quads */
    };
    static constexpr int capacity = TENSOR_CUDA_ARGUMENT_BYTES / sizeof(Item);
    int count;
    int64_t blocks;
    Item items[capacity];
};

template <typename Lane>
TENSOR_CUDA_KERNEL tensor_cuda_update_stretches(const tensor_cuda_dense_parameters<Lane> job) {
    constexpr int size = tensor_cuda_update_size<Lane>, stretch = size * TENSOR_CUDA_BLOCK;
    int found = 0;
    for (int left = job.count - 1; left > 0; left /= 2)
        if (job.items[found + left - left / 2].first_block <= blockIdx.x) found += left - left / 2;
    const auto &item = job.items[found];
    const int64_t start = (int64_t)(blockIdx.x - item.first_block) * stretch, left = item.length - start;
    const bool has_quads = item.is_aligned && (left >= stretch || left % TENSOR_CUDA_QUAD == 0);
    const tensor_cuda_batch<Lane, size> batch(start, left, tensor_cuda_seat(), TENSOR_CUDA_BLOCK_SHIFT,
                                              has_quads ? 2 : 0);
    if (batch.count == 0) return;
    item.parameter.template update<size>(
        [&](auto &values, int k, tensor_dtype dtype) {
            batch.template load<TENSOR_FLOATS>(values, item.data[k], tensor_cuda_bytes(dtype), dtype);
        },
        [&](int k, tensor_dtype dtype, auto &values) {
            batch.template store<tensor_cuda_floats_of<Lane>>(item.data[k], tensor_cuda_bytes(dtype), dtype,
                                                              values);
        });
}

template <typename Lane> static bool tensor_cuda_flush_updates(tensor_cuda_dense_parameters<Lane> &dense) {
    bool launched = tensor_cuda_run_blocks(tensor_cuda_update_stretches<Lane>, dense.blocks, dense);
    dense.blocks = dense.count = 0;
    return launched;
}

/* ---- The launcher */

/* The item's plan, with each moment at its own operand. */
static tensor_plan tensor_cuda_update_plan(const tensor_update_task &task, const tensor_plan &given) {
    tensor_plan plan = given;
    plan.operands = TENSOR_CUDA_UPDATED;
    for (int moment = 0; moment < TENSOR_MOMENT_COUNT; moment++) {
        const int from = task.operand_of[moment], to = TENSOR_CUDA_MOMENTS + moment;
        plan.data[to] = from ? given.data[from] : nullptr;
        for (int axis = 0; axis < plan.axes; axis++)
            plan.strides[axis][to] = from ? given.strides[axis][from] : 0;
    }
    return plan;
}

template <typename Lane>
static bool tensor_cuda_add_update(tensor_cuda_dense_parameters<Lane> &dense, const tensor_update_task &task,
                                   const tensor_update_item &given) {
    const tensor_plan plan = tensor_cuda_update_plan(task, given.plan);
    tensor_cuda_parameter<Lane> parameter = {
        {}, plan.dtypes[TENSOR_CUDA_PARAMETER], plan.dtypes[TENSOR_CUDA_GRADIENT]};
    tensor_cuda_formulas<Lane>::tensor_update_prepare(&parameter.constants, &task, &given);
    bool is_dense = plan.axes == 1,
         is_aligned = ((parameter.dtype | parameter.grad_dtype) & TENSOR_FLOAT64) == 0;
    for (int k = 0; k < given.plan.operands; k++) {
        int bytes = tensor_cuda_bytes(given.plan.dtypes[k]);
        is_dense &= given.plan.strides[0][k] == bytes;
        is_aligned &= tensor_cuda_alignment(given.plan, k, 1) >= TENSOR_CUDA_QUAD * bytes;
    }
    if (!is_dense) {
        const auto strands = tensor_cuda_strands_of<TENSOR_CUDA_UPDATED>(plan);
        return tensor_cuda_run_threads(tensor_cuda_update_strands<Lane>, strands.walk.count, parameter,
                                       strands);
    }
    auto &item = dense.items[dense.count++];
    item = {{}, plan.count, parameter, (uint32_t)dense.blocks, is_aligned};
    memcpy(item.data, plan.data, sizeof item.data);
    dense.blocks += tensor_divide_up(plan.count, tensor_cuda_update_size<Lane> * TENSOR_CUDA_BLOCK);
    return dense.count < dense.capacity || tensor_cuda_flush_updates(dense);
}

template <typename Lane> static bool tensor_cuda_update_in(const tensor_update_task &task) {
    tensor_cuda_dense_parameters<Lane> dense = {};
    for (size_t i = 0; i < task.count; i++) {
        const tensor_update_item &item = task.items[i];
        if (item.plan.count == 0 || tensor_compute_dtype(item.plan.dtypes[0]) != tensor_cuda_dtype_of<Lane>)
            continue;
        if (!tensor_cuda_add_update(dense, task, item)) return false;
    }
    return tensor_cuda_flush_updates(dense);
}

static bool tensor_cuda_update(const tensor_update_task *task) {
    return tensor_cuda_update_in<float>(*task) && tensor_cuda_update_in<double>(*task);
}

#endif
