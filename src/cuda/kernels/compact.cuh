/* The compact kernel. It counts what each warp's piece of the mask selects, and so knows where each warp
 * writes. */
#ifndef TENSOR_CUDA_KERNELS_COMPACT_CUH
#define TENSOR_CUDA_KERNELS_COMPACT_CUH

#include "cuda/kernels/cub.cuh"
#include "cuda/kernels/elements.cuh"
#include "cuda/kernels/walk.cuh"

/* The elements of a piece for each thread, which reads them all at once. */
#define TENSOR_CUDA_MASK_TURNS 16
#define TENSOR_CUDA_MASK_PIECE ((int64_t)TENSOR_CUDA_MASK_TURNS * TENSOR_CUDA_WARP)

struct tensor_cuda_mask {
    const uint8_t *data;
    int64_t length;
    int64_t *starts; /* in the result: of each piece, and of the end. At first, the count of each */
    int64_t pieces;

    static TENSOR_CUDA_INLINE int64_t piece() {
        return tensor_cuda_thread() / TENSOR_CUDA_WARP;
    }
    static TENSOR_CUDA_INLINE int64_t position(int turn) {
        return (piece() * TENSOR_CUDA_MASK_TURNS + turn) * TENSOR_CUDA_WARP +
               tensor_cuda_seat() % TENSOR_CUDA_WARP;
    }
    /* A bit for each turn in which this thread's element is selected. */
    TENSOR_CUDA_INLINE unsigned read() const {
        unsigned turns = 0;
        TENSOR_CUDA_UNROLL
        for (int turn = 0; turn < TENSOR_CUDA_MASK_TURNS; turn++)
            turns |= (unsigned)((position(turn) < length ? data[position(turn)] : 0) != 0) << turn;
        return turns;
    }
};

TENSOR_CUDA_KERNEL tensor_cuda_count_pieces(const tensor_cuda_mask mask) {
    int count = __popc(mask.read());
    for (int distance = 1; distance < TENSOR_CUDA_WARP; distance *= 2)
        count += __shfl_xor_sync(TENSOR_CUDA_WHOLE_WARP, count, distance);
    if (tensor_cuda_seat() % TENSOR_CUDA_WARP == 0 && mask.piece() <= mask.pieces)
        mask.starts[mask.piece()] = count;
}

struct tensor_cuda_packing {
    char *result;
    const char *source; /* or else positions are packed, */
    int bytes, dimensions;
    int64_t columns_apart; /* each as an index along every dimension */
    tensor_cuda_divisor sizes[TENSOR_MAX_DIMS];

    TENSOR_CUDA_INLINE void pack(int64_t place, int64_t position) const {
        if (source) return tensor_cuda_move(result + place * bytes, source + position * bytes, bytes);
        TENSOR_CUDA_ROLLED
        for (int axis = dimensions - 1; axis >= 0; axis--)
            ((int64_t *)result)[axis * columns_apart + place] = sizes[axis].split(position);
    }
};

TENSOR_CUDA_KERNEL tensor_cuda_pack_pieces(const tensor_cuda_mask mask, const tensor_cuda_packing packing) {
    if (mask.piece() >= mask.pieces) return;
    const unsigned turns = mask.read(), earlier_lanes = (1u << tensor_cuda_seat() % TENSOR_CUDA_WARP) - 1;
    int64_t start = mask.starts[mask.piece()];
    TENSOR_CUDA_ROLLED
    for (int turn = 0; turn < TENSOR_CUDA_MASK_TURNS; turn++) {
        bool is_selected = turns >> turn & 1;
        unsigned lanes = __ballot_sync(TENSOR_CUDA_WHOLE_WARP, is_selected);
        if (is_selected) packing.pack(start + __popc(lanes & earlier_lanes), mask.position(turn));
        start += __popc(lanes);
    }
}

static tensor_cuda_packing tensor_cuda_packing_of(const tensor_compact_task &task) {
    const tensor_dims &shape = task.mask->shape;
    if (task.source)
        return {task.result->data, task.source->data, tensor_cuda_bytes(task.source->dtype), 0, 0, {}};
    tensor_cuda_packing packing = {task.result->data,          nullptr, 0, shape.count,
                                   task.result->strides.at[1], {}};
    for (int axis = 0; axis < shape.count; axis++)
        packing.sizes[axis] = tensor_cuda_divisor_of(shape.at[axis]);
    return packing;
}

/* Only counting waits for the device: a result already has the count for its length. */
static bool tensor_cuda_compact(const tensor_compact_task *task) {
    const int64_t length = tensor_dims_product(&task->mask->shape),
                  pieces = tensor_divide_up(length, TENSOR_CUDA_MASK_PIECE);
    *task->count = task->result ? task->result->shape.at[0] : 0;
    if (length == 0 || (task->result && tensor_dims_product(&task->result->shape) == 0)) return true;
    tensor_cuda_scratch starts(tensor_cuda_room(pieces + 1, sizeof(int64_t)));
    const tensor_cuda_mask mask = {(const uint8_t *)task->mask->data, length, starts.as<int64_t>(), pieces};
    if (!starts ||
        !tensor_cuda_run_threads(tensor_cuda_count_pieces, (pieces + 1) * TENSOR_CUDA_WARP, mask) ||
        !tensor_cuda_count_up(mask.starts, (int)pieces + 1))
        return false;
    if (!task->result) return tensor_cuda_read(task->count, mask.starts + pieces, sizeof(int64_t));
    return tensor_cuda_run_threads(tensor_cuda_pack_pieces, pieces * TENSOR_CUDA_WARP, mask,
                                   tensor_cuda_packing_of(*task));
}

#endif
