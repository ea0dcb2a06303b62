/* Turns a checked product into one kernel task. Nothing is copied: vectors, broadcasting and transposition
 * are all a matter of strides. */
#include "core/backend.h"
#include "ops/output.h"
#include "ops/product/multiply.h"

/* The stride of an axis that is counted from the last, which is 0, as broadcasting sees it. */
static int64_t tensor_stride_from_end(const tensor_array *array, int position) {
    int axis = array->shape.count - 1 - position;
    return axis < 0 || array->shape.at[axis] == 1 ? 0 : array->strides.at[axis];
}

/* The last axes of an array as a matrix. A vector lacks rows or columns, and a dot product's result both. */
static tensor_matrix tensor_matrix_of(const tensor_array *array, bool has_rows, bool has_columns) {
    tensor_matrix matrix = {array->data, 0, 0, array->dtype};
    if (has_rows) matrix.row_stride = tensor_stride_from_end(array, has_columns);
    if (has_columns) matrix.column_stride = tensor_stride_from_end(array, 0);
    return matrix;
}

/* Takes a batch axis into the rows, if `b` is the same all along it and the other operands line up. One tall
 * product is much faster than many short ones. */
static bool tensor_fold_into_rows(tensor_gemm *gemm, int64_t size, const int64_t *strides) {
    if (strides[TENSOR_GEMM_B] != 0) return false;
    for (int operand = 0; operand < TENSOR_GEMM_OPERANDS && gemm->rows > 1; operand++)
        if (operand != TENSOR_GEMM_B && strides[operand] != gemm->rows * gemm->at[operand].row_stride)
            return false;
    for (int operand = 0; operand < TENSOR_GEMM_OPERANDS && gemm->rows == 1; operand++)
        if (operand != TENSOR_GEMM_B) gemm->at[operand].row_stride = strides[operand];
    gemm->rows *= size;
    return true;
}

static void tensor_fold_batch(tensor_gemm_task *task) {
    int kept = 0;
    for (int axis = 0; axis < task->batch.count; axis++) {
        int64_t size = task->batch.at[axis];
        if (size == 1 || tensor_fold_into_rows(&task->first, size, task->batch_strides[axis])) continue;
        memmove(task->batch_strides[kept], task->batch_strides[axis], sizeof task->batch_strides[axis]);
        task->batch.at[kept++] = size;
    }
    task->batch.count = kept;
}

/* `matrix_axes` is how many of the result's axes are rows or columns. */
static void tensor_describe_batch(tensor_gemm_task *task, const tensor_array *const *arrays,
                                  int matrix_axes) {
    const tensor_dims *shape = &arrays[TENSOR_GEMM_OUT]->shape;
    for (int axis = 0; axis < task->batch.count; axis++) {
        task->batch.at[axis] = shape->at[task->batch.count - 1 - axis];
        for (int operand = 0; operand < TENSOR_GEMM_OPERANDS; operand++) {
            bool is_factor = operand == TENSOR_GEMM_A || operand == TENSOR_GEMM_B;
            task->batch_strides[axis][operand] =
                tensor_stride_from_end(arrays[operand], axis + (is_factor ? 2 : matrix_axes));
        }
    }
    /* Into the columns, and then into the rows. */
    for (int turn = 0; turn < 2; turn++) {
        tensor_gemm_transpose(task);
        tensor_fold_batch(task);
    }
}

TENSOR_INLINE void tensor_describe_matrix(tensor_matrix *matrix, const tensor_array *array) {
    matrix->data = array->data;
    matrix->row_stride = array->strides.at[0];
    matrix->column_stride = array->strides.at[1];
    matrix->dtype = array->dtype;
}

TENSOR_PRIVATE bool tensor_plain_product_launch(const tensor_array *out, const tensor_array *a,
                                                const tensor_array *b) {
    tensor_gemm_task task;
    tensor_gemm *gemm = &task.first;
    gemm->rows = a->shape.at[0];
    gemm->columns = b->shape.at[1];
    gemm->depth = a->shape.at[1];
    gemm->alpha = 1;
    gemm->beta = 0;
    tensor_describe_matrix(&gemm->at[TENSOR_GEMM_A], a);
    tensor_describe_matrix(&gemm->at[TENSOR_GEMM_B], b);
    /* Reading the strides back so soon after they were written would stall. */
    const tensor_matrix result = {out->data, gemm->columns, 1, a->dtype};
    gemm->at[TENSOR_GEMM_OUT] = gemm->at[TENSOR_GEMM_ADDEND] = result;
    task.batch.count = 0;
    return TENSOR_LAUNCH(out->device, gemm, &task);
}

/* The strides of a factor without elements may be of any size, so no kernel should compute with them. */
static const tensor_array *tensor_without_strides(tensor_array *copy, const tensor_array *factor) {
    *copy = *factor;
    memset(copy->strides.at, 0, sizeof copy->strides.at);
    return copy;
}

TENSOR_PRIVATE bool tensor_product_launch(const tensor_t *out, const tensor_matrix_product *product) {
    if (tensor_body_of(out)->numel == 0) return true;
    const tensor_array *result = tensor_array_of(out);
    const tensor_array *a = tensor_array_of(product->a);
    const tensor_array *b = tensor_array_of(product->b);
    const tensor_array *addend = product->addend ? tensor_array_of(product->addend) : result;
    if (addend->device != result->device) { /* a number on the CPU */
        const tensor_t *moved = tensor_new(&addend->shape, addend->dtype | result->device);
        if (!moved || !tensor_copy_elements(moved, product->addend)) return false;
        addend = tensor_array_of(moved);
    }
    bool has_rows = a->shape.count > 1;
    bool has_columns = b->shape.count > 1;
    bool is_floating = result->dtype & TENSOR_FLOATS;

    tensor_gemm_task task;
    tensor_gemm *gemm = &task.first;
    gemm->alpha = is_floating ? product->alpha : trunc(product->alpha);
    gemm->beta = is_floating ? product->beta : trunc(product->beta);
    gemm->rows = has_rows ? a->shape.at[a->shape.count - 2] : 1;
    gemm->columns = has_columns ? result->shape.at[result->shape.count - 1] : 1;
    gemm->depth = gemm->alpha == 0 ? 0 : a->shape.at[a->shape.count - 1];
    tensor_array unread[2];
    if (gemm->depth == 0) {
        gemm->alpha = 1;
        a = tensor_without_strides(&unread[0], a);
        b = tensor_without_strides(&unread[1], b);
    }
    gemm->at[TENSOR_GEMM_OUT] = tensor_matrix_of(result, has_rows, has_columns);
    gemm->at[TENSOR_GEMM_ADDEND] = tensor_matrix_of(addend, has_rows, has_columns);
    gemm->at[TENSOR_GEMM_A] = tensor_matrix_of(a, has_rows, true);
    gemm->at[TENSOR_GEMM_B] = product->b_is_weight
                                  ? tensor_matrix_transposed(tensor_matrix_of(b, has_columns, true))
                                  : tensor_matrix_of(b, true, has_columns);
    task.batch.count = result->shape.count - has_rows - has_columns;
    if (task.batch.count > 0) {
        const tensor_array *arrays[TENSOR_GEMM_OPERANDS] = {result, a, b, addend};
        tensor_describe_batch(&task, arrays, has_rows + has_columns);
    }
    return TENSOR_LAUNCH(result->device, gemm, &task);
}
