/* Matrix products of integers, which cuBLAS lacks. They wrap, so only the width of a dtype matters. */
#ifndef TENSOR_CUDA_PRODUCT_INTEGERS_CUH
#define TENSOR_CUDA_PRODUCT_INTEGERS_CUH

#include "cuda/runtime.cuh"

#include <type_traits>

/* A block makes a square tile of the result. A warp is one row of it, and takes several in turn. */
#define TENSOR_CUDA_INTEGER_TILE 32
#define TENSOR_CUDA_INTEGER_WARPS 8
/* For each multiprocessor. That is a few rounds of blocks, and each takes further tiles in turn. */
#define TENSOR_CUDA_INTEGER_BLOCKS 32

struct tensor_cuda_integer_product {
    tensor_gemm_task task;
    uint64_t alpha, beta;
    int64_t tile_rows, tile_columns, tiles;
};

template <typename Element>
static __device__ Element *tensor_cuda_matrix_element(const tensor_matrix &matrix, int64_t offset,
                                                      int64_t row, int64_t column) {
    return (Element *)matrix.data + offset + row * matrix.row_stride + column * matrix.column_stride;
}

static __device__ void tensor_cuda_batch_offsets(const tensor_gemm_task &task, int64_t position,
                                                 int64_t *offsets) {
    for (int axis = 0; axis < task.batch.count; axis++) {
        for (int operand = 0; operand < TENSOR_GEMM_OPERANDS; operand++)
            offsets[operand] += position % task.batch.at[axis] * task.batch_strides[axis][operand];
        position /= task.batch.at[axis];
    }
}

template <typename Element>
static __global__ void tensor_cuda_multiply_tiles(tensor_cuda_integer_product product) {
    using Sum = std::conditional_t<sizeof(Element) == 8, uint64_t, uint32_t>;
    constexpr int side = TENSOR_CUDA_INTEGER_TILE, turns = side / TENSOR_CUDA_INTEGER_WARPS;
    __shared__ Sum a[side][side], b[side][side];
    const tensor_gemm &gemm = product.task.first;
    const int x = (int)threadIdx.x, first_y = (int)threadIdx.y * turns;

    for (int64_t tile = blockIdx.x; tile < product.tiles; tile += gridDim.x) {
        int64_t column = tile % product.tile_columns * side + x;
        int64_t top = tile / product.tile_columns % product.tile_rows * side;
        int64_t offsets[TENSOR_GEMM_OPERANDS] = {};
        tensor_cuda_batch_offsets(product.task, tile / product.tile_columns / product.tile_rows, offsets);
        auto element = [&](int operand, int64_t i, int64_t j) {
            return tensor_cuda_matrix_element<Element>(gemm.at[operand], offsets[operand], i, j);
        };

        Sum sums[turns] = {};
        for (int64_t done = 0; done < gemm.depth; done += side) {
            for (int y = first_y; y < first_y + turns; y++) {
                a[y][x] = top + y < gemm.rows && done + x < gemm.depth
                              ? *element(TENSOR_GEMM_A, top + y, done + x)
                              : 0;
                b[y][x] = done + y < gemm.depth && column < gemm.columns
                              ? *element(TENSOR_GEMM_B, done + y, column)
                              : 0;
            }
            __syncthreads();
            for (int k = 0; k < side; k++)
                for (int turn = 0; turn < turns; turn++)
                    sums[turn] += a[first_y + turn][k] * b[k][x];
            __syncthreads();
        }

        for (int turn = 0; turn < turns; turn++) {
            int64_t row = top + first_y + turn;
            if (row >= gemm.rows || column >= gemm.columns) continue;
            Sum addend = product.beta ? *element(TENSOR_GEMM_ADDEND, row, column) : 0;
            *element(TENSOR_GEMM_OUT, row, column) =
                (Element)((Sum)product.alpha * sums[turn] + (Sum)product.beta * addend);
        }
    }
}

static bool tensor_cuda_multiply_integers(const tensor_gemm_task *task) {
    const tensor_gemm *gemm = &task->first;
    tensor_cuda_integer_product product = {*task,
                                           (uint64_t)tensor_saturate(gemm->alpha, INT64_MIN, INT64_MAX),
                                           (uint64_t)tensor_saturate(gemm->beta, INT64_MIN, INT64_MAX),
                                           tensor_divide_up(gemm->rows, TENSOR_CUDA_INTEGER_TILE),
                                           tensor_divide_up(gemm->columns, TENSOR_CUDA_INTEGER_TILE),
                                           0};
    product.tiles = product.tile_rows * product.tile_columns * tensor_dims_product(&task->batch);
    int bytes = tensor_dtype_bytes(gemm->at[TENSOR_GEMM_OUT].dtype);
    void (*kernel)(tensor_cuda_integer_product) = tensor_cuda_multiply_tiles<uint64_t>;
    if (bytes == 4) kernel = tensor_cuda_multiply_tiles<uint32_t>;
    if (bytes == 2) kernel = tensor_cuda_multiply_tiles<uint16_t>;
    if (bytes == 1) kernel = tensor_cuda_multiply_tiles<uint8_t>;
    int64_t blocks =
        tensor_lesser(product.tiles, (int64_t)TENSOR_CUDA_INTEGER_BLOCKS * tensor_cuda_multiprocessors());
    return tensor_cuda_launch(kernel, (unsigned)blocks,
                              dim3(TENSOR_CUDA_INTEGER_TILE, TENSOR_CUDA_INTEGER_WARPS), product);
}

#endif
