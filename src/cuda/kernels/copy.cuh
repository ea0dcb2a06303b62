/* The copy kernel. Within one dtype it moves the widest words that the layout allows, or turns tiles in
 * shared memory. A cast is the elementwise identity. */
#ifndef TENSOR_CUDA_KERNELS_COPY_CUH
#define TENSOR_CUDA_KERNELS_COPY_CUH

#include "cuda/kernels/map.cuh"

template <typename Word> TENSOR_CUDA_KERNEL tensor_cuda_copy_words(const tensor_cuda_strands<2> strands) {
    char *starts[2];
    int count = strands.find(starts);
    Word words[TENSOR_CUDA_STRAND] = {};
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) words[i] = *(const Word *)(starts[1] + i * strands.steps[1]);
    TENSOR_CUDA_UNROLL
    for (int i = 0; i < TENSOR_CUDA_STRAND; i++)
        if (i < count) *(Word *)(starts[0] + i * strands.steps[0]) = words[i];
}

/* Fills each row, in the widest words, with its one element of the source. */
TENSOR_CUDA_KERNEL tensor_cuda_fill_words(const tensor_cuda_strands<2> strands, int bytes) {
    char *starts[2];
    int count = strands.find(starts);
    if (count == 0) return;
    uint64_t bits = tensor_cuda_load_bits(starts[1], bytes);
    for (int filled = 8 * bytes; filled < 64; filled *= 2)
        bits |= bits << filled;
    const uint4 word = {(uint32_t)bits, (uint32_t)(bits >> 32), (uint32_t)bits, (uint32_t)(bits >> 32)};
    for (int i = 0; i < count; i++)
        *(uint4 *)(starts[0] + i * strands.steps[0]) = word;
}

static bool tensor_cuda_copy_rows(tensor_plan plan) {
    int bytes = tensor_cuda_bytes(plan.dtypes[0]), word = bytes;
    if (plan.strides[0][0] == bytes) {
        int widest =
            tensor_cuda_common_power((uint64_t)(plan.sizes[0] * bytes) | tensor_cuda_alignment(plan, 0, 1));
        if (plan.strides[0][1] == bytes)
            word = tensor_cuda_common_power(widest | tensor_cuda_alignment(plan, 1, 1));
        if (plan.strides[0][1] == 0 && widest == TENSOR_CUDA_WIDEST) word = widest;
    }
    tensor_cuda_coarsen(plan, word / bytes);
    const tensor_cuda_strands<2> strands = tensor_cuda_strands_of<2>(plan);
    if (word > bytes && plan.strides[0][1] == 0)
        return tensor_cuda_run_threads(tensor_cuda_fill_words, strands.walk.count, strands, bytes);
    return tensor_cuda_with_word(word, [&](auto zero) {
        return tensor_cuda_run_threads(tensor_cuda_copy_words<decltype(zero)>, strands.walk.count, strands);
    });
}

/* ---- Transposes */

/* A tile's side. Its rows are whole cache lines even in 16 bits, and each thread has 16 loads under way. */
#define TENSOR_CUDA_TILE 64
/* With a shorter side than this, most of a tile's threads would idle. */
#define TENSOR_CUDA_LEAST_TILE 8

/* The target's rows run along `width`, and the source's along `height`. */
struct tensor_cuda_transpose {
    char *to;
    const char *from;
    int64_t width, height, to_stride, from_stride;
    tensor_cuda_divisor tiles_across, tiles_down;
    tensor_cuda_walk<2> others;
};

template <typename Word> TENSOR_CUDA_KERNEL tensor_cuda_turn_tiles(const tensor_cuda_transpose job) {
    constexpr int rows_at_once = TENSOR_CUDA_BLOCK / TENSOR_CUDA_TILE,
                  turns = TENSOR_CUDA_TILE / rows_at_once;
    /* The padding starts each row in the next bank. */
    __shared__ Word tile[TENSOR_CUDA_TILE][TENSOR_CUDA_TILE + (sizeof(Word) < 4 ? 4 / sizeof(Word) : 1)];
    int64_t position = blockIdx.x, offsets[2];
    int64_t left = job.tiles_across.split(position) * TENSOR_CUDA_TILE;
    int64_t top = job.tiles_down.split(position) * TENSOR_CUDA_TILE;
    job.others.find(position, offsets);
    int width = (int)tensor_lesser(job.width - left, TENSOR_CUDA_TILE);
    int height = (int)tensor_lesser(job.height - top, TENSOR_CUDA_TILE);
    int column = tensor_cuda_seat() % TENSOR_CUDA_TILE, row = tensor_cuda_seat() / TENSOR_CUDA_TILE;

    int64_t from = offsets[1] + (left + row) * job.from_stride + (top + column) * (int64_t)sizeof(Word);
    Word words[turns];
    TENSOR_CUDA_UNROLL
    for (int turn = 0; turn < turns; turn++, from += rows_at_once * job.from_stride)
        words[turn] =
            column < height && row + turn * rows_at_once < width ? *(const Word *)(job.from + from) : 0;
    TENSOR_CUDA_UNROLL
    for (int turn = 0; turn < turns; turn++)
        tile[row + turn * rows_at_once][column] = words[turn];
    __syncthreads();

    int64_t to = offsets[0] + (top + row) * job.to_stride + (left + column) * (int64_t)sizeof(Word);
    TENSOR_CUDA_UNROLL
    for (int turn = 0; turn < turns; turn++, to += rows_at_once * job.to_stride)
        if (column < width && row + turn * rows_at_once < height)
            *(Word *)(job.to + to) = tile[column][row + turn * rows_at_once];
}

/* The axis along which the source is contiguous, if tiles pay. Otherwise 0. */
static int tensor_cuda_turned_axis(const tensor_plan &plan) {
    int bytes = tensor_cuda_bytes(plan.dtypes[0]);
    if (plan.strides[0][0] != bytes || plan.strides[0][1] <= bytes || plan.sizes[0] < TENSOR_CUDA_LEAST_TILE)
        return 0;
    for (int axis = 1; axis < plan.axes; axis++)
        if (plan.strides[axis][1] == bytes && plan.sizes[axis] >= TENSOR_CUDA_LEAST_TILE) return axis;
    return 0;
}

static bool tensor_cuda_copy_turned(const tensor_plan &plan, int axis) {
    const tensor_cuda_transpose job = {
        plan.data[0],
        plan.data[1],
        plan.sizes[0],
        plan.sizes[axis],
        plan.strides[axis][0],
        plan.strides[0][1],
        tensor_cuda_divisor_of(tensor_divide_up(plan.sizes[0], TENSOR_CUDA_TILE)),
        tensor_cuda_divisor_of(tensor_divide_up(plan.sizes[axis], TENSOR_CUDA_TILE)),
        tensor_cuda_walk_of<2>(plan, ~(1u | 1u << axis))};
    int bytes = tensor_cuda_bytes(plan.dtypes[0]);
    auto kernel = bytes == 1   ? tensor_cuda_turn_tiles<uint8_t>
                  : bytes == 2 ? tensor_cuda_turn_tiles<uint16_t>
                  : bytes == 4 ? tensor_cuda_turn_tiles<uint32_t>
                               : tensor_cuda_turn_tiles<uint64_t>;
    return tensor_cuda_run_blocks(kernel, job.tiles_across.value * job.tiles_down.value * job.others.count,
                                  job);
}

static bool tensor_cuda_copy(const tensor_copy_task *task) {
    const tensor_plan &plan = task->plan;
    if (plan.count == 0) return true;
    if (plan.dtypes[0] != plan.dtypes[1]) {
        /* float32 holds a bool, and has the faster kernel. */
        tensor_dtype dtype = plan.dtypes[1] == TENSOR_BOOL ? (tensor_dtype)TENSOR_FLOAT32 : plan.dtypes[1];
        return tensor_cuda_apply(TENSOR_MAP_IDENTITY, dtype, 0, plan);
    }
    int axis = tensor_cuda_turned_axis(plan);
    return axis ? tensor_cuda_copy_turned(plan, axis)
                : tensor_cuda_body_and_tail(plan, tensor_cuda_copy_rows);
}

#endif
