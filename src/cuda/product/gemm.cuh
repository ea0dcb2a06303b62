/* The gemm slot. cuBLAS wants matrices with one unit stride, at even steps through the batch. An operand that
 * is not so is first packed, and so any product is one call. */
#ifndef TENSOR_CUDA_PRODUCT_GEMM_CUH
#define TENSOR_CUDA_PRODUCT_GEMM_CUH

#include "cuda/product/blas.cuh"
#include "cuda/product/integers.cuh"

#include <optional>

/* An operand as an array [batch..., columns, rows], which is column-major when it is contiguous. */
static tensor_array tensor_cuda_gemm_array(const tensor_gemm_task &task, int operand) {
    const tensor_gemm &gemm = task.first;
    const tensor_matrix &matrix = gemm.at[operand];
    int count = task.batch.count;
    tensor_array array = {matrix.data, matrix.dtype, TENSOR_CUDA, {count + 2, {}}, {count + 2, {}}};
    bool is_shared = operand == TENSOR_GEMM_A || operand == TENSOR_GEMM_B;
    for (int axis = 0; axis < count; axis++)
        is_shared = is_shared && task.batch_strides[axis][operand] == 0;
    for (int axis = 0; axis < count; axis++) {
        array.shape.at[count - 1 - axis] = is_shared ? 1 : task.batch.at[axis];
        array.strides.at[count - 1 - axis] = task.batch_strides[axis][operand];
    }
    array.shape.at[count] = operand == TENSOR_GEMM_A ? gemm.depth : gemm.columns;
    array.shape.at[count + 1] = operand == TENSOR_GEMM_B ? gemm.depth : gemm.rows;
    array.strides.at[count] = matrix.column_stride;
    array.strides.at[count + 1] = matrix.row_stride;
    return array;
}

/* The step from one line to the next, if the lines are contiguous and apart; or else 0. */
static int64_t tensor_cuda_leading_stride(const tensor_array &array, int along, int across) {
    int64_t length = array.shape.at[along];
    if (length > 1 && array.strides.at[along] != 1) return 0;
    if (array.shape.at[across] == 1) return length;
    return array.strides.at[across] >= length ? array.strides.at[across] : 0;
}

/* False if cuBLAS cannot take the array as it lies. */
static bool tensor_cuda_describe(const tensor_array &array, tensor_cuda_blas_operand *operand) {
    int rows = array.shape.count - 1, columns = rows - 1;
    *operand = {array.data, CUBLAS_OP_N, tensor_cuda_leading_stride(array, rows, columns), 0};
    if (operand->leading_stride == 0)
        *operand = {array.data, CUBLAS_OP_T, tensor_cuda_leading_stride(array, columns, rows), 0};
    int64_t matrices = 1;
    for (int axis = columns - 1; axis >= 0; axis--) {
        if (array.shape.at[axis] == 1) continue;
        if (matrices == 1) operand->batch_stride = array.strides.at[axis];
        if (array.strides.at[axis] != matrices * operand->batch_stride) return false;
        matrices *= array.shape.at[axis];
    }
    return operand->leading_stride > 0;
}

static bool tensor_cuda_copy_array(const tensor_array &target, const tensor_array &source) {
    const tensor_array *arrays[2] = {&target, &source};
    tensor_copy_task task;
    tensor_plan_build(&task.plan, &target.shape, arrays, 2, TENSOR_MEMORY_ORDER);
    return tensor_cuda_table->copy(&task);
}

/* An operand, and the array that cuBLAS gets for it: itself, or room for a packed copy. */
struct tensor_cuda_gemm_operand {
    tensor_array given, used;
    std::optional<tensor_cuda_scratch> room;

    bool place(tensor_dtype dtype, bool may_transpose, tensor_cuda_blas_operand *described) {
        used = given;
        if (dtype == given.dtype && tensor_cuda_describe(given, described) &&
            (may_transpose || described->operation == CUBLAS_OP_N))
            return true;
        int64_t count = 1, bytes = 0;
        bool fits = true;
        for (int axis = used.shape.count - 1; axis >= 0; axis--) {
            used.strides.at[axis] = count;
            fits = fits && tensor_multiply_sizes(count, used.shape.at[axis], &count);
        }
        fits = fits && tensor_multiply_sizes(count, tensor_dtype_bytes(dtype), &bytes);
        used.data = room.emplace(fits ? (size_t)bytes : SIZE_MAX).as<char>();
        used.dtype = dtype;
        return used.data && tensor_cuda_describe(used, described);
    }

    bool pack() const {
        return !room || tensor_cuda_copy_array(used, given);
    }
};

/* Of depth 0:  out = beta * addend. */
static bool tensor_cuda_scale_addend(const tensor_gemm_task &task) {
    tensor_array out = tensor_cuda_gemm_array(task, TENSOR_GEMM_OUT);
    tensor_array addend = tensor_cuda_gemm_array(task, TENSOR_GEMM_ADDEND);
    double beta = task.first.beta;
    tensor_array number = {(char *)&beta, TENSOR_FLOAT64, TENSOR_CPU, {}, {}};
    const tensor_array *arrays[3] = {&out, &number, &addend};
    tensor_map_task map = {};
    map.op = beta == 0 ? TENSOR_MAP_IDENTITY : TENSOR_MAP_MUL;
    map.dtype = out.dtype;
    map.numbers = 1u << 1;
    tensor_plan_build(&map.plan, &out.shape, arrays, beta == 0 ? 2 : 3, TENSOR_MEMORY_ORDER);
    return tensor_cuda_table->map[map.op](&map);
}

/* All that can run out of memory comes before the first write to the result. */
static bool tensor_cuda_multiply_floats(const tensor_gemm_task &task) {
    const tensor_gemm &gemm = task.first;
    tensor_dtype dtype = gemm.at[TENSOR_GEMM_OUT].dtype;
    /* Turing has no bfloat16 arithmetic. float32 holds the factors exactly, and the result rounds once. */
    if (dtype == TENSOR_BFLOAT16 && tensor_cuda_this_gpu()->major_version < 8) dtype = TENSOR_FLOAT32;
    tensor_cuda_blas_product product = {
        gemm.rows, gemm.columns, gemm.depth, tensor_dims_product(&task.batch), gemm.alpha, gemm.beta, dtype,
        {},        {},           {}};
    tensor_cuda_gemm_operand out, a, b;
    out.given = tensor_cuda_gemm_array(task, TENSOR_GEMM_OUT);
    a.given = tensor_cuda_gemm_array(task, TENSOR_GEMM_A);
    b.given = tensor_cuda_gemm_array(task, TENSOR_GEMM_B);
    tensor_cuda_scratch workspace(tensor_cuda_blas_workspace_bytes());
    if (!workspace || !tensor_cuda_open_blas() || !out.place(dtype, false, &product.out) ||
        !a.place(dtype, true, &product.a) || !b.place(dtype, true, &product.b) || !a.pack() || !b.pack())
        return false;

    tensor_array addend = tensor_cuda_gemm_array(task, TENSOR_GEMM_ADDEND);
    if (gemm.beta != 0 && addend.data != out.used.data && !tensor_cuda_copy_array(out.used, addend))
        return false;
    return tensor_cuda_check_blas(tensor_cuda_call_blas(product, workspace.as<void>())) &&
           (!out.room || tensor_cuda_copy_array(out.given, out.used));
}

static bool tensor_cuda_gemm(const tensor_gemm_task *given) {
    tensor_gemm_task task = *given;
    if (!(task.first.at[TENSOR_GEMM_OUT].dtype & TENSOR_FLOATS)) return tensor_cuda_multiply_integers(&task);
    if (task.first.depth == 0) return tensor_cuda_scale_addend(task);
    /* cuBLAS writes only column-major results, and a row-major one is that of the transposed product. */
    int last = task.batch.count + 1;
    if (tensor_cuda_leading_stride(tensor_cuda_gemm_array(task, TENSOR_GEMM_OUT), last, last - 1) == 0)
        tensor_gemm_transpose(&task);
    return tensor_cuda_multiply_floats(task);
}

#endif
