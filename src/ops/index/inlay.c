/* Copies of a tensor, or of zeros, with something put in place of a view: diag_embed, slice_scatter and their
 * kin. */
#include "ops/api/copy.h"
#include "ops/api/rearrange.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"

/* As in PyTorch, the copy has the very strides of `t`, unless its positions could share an element. */
static tensor_t *tensor_clone_with_gaps(const tensor_t *t) {
    if (!tensor_valid(t)) return NULL;
    const tensor_array *array = tensor_array_of(t);
    if (tensor_array_may_overlap_itself(array)) return tensor_clone(t);
    return tensor_copy_(tensor_new_strided(&array->shape, &array->strides, tensor_options_of(t)), t);
}

/* Writes `source` to a view of `whole`, and gives that. */
static tensor_t *tensor_inlay(tensor_t *whole, tensor_t *view, const tensor_t *source) {
    if (!tensor_valid(view) || !tensor_valid(source)) return NULL;
    if (!tensor_dims_equal(&tensor_array_of(view)->shape, &tensor_array_of(source)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the source has shape %s, but its place has shape %s",
                           tensor_shape_text(source), tensor_shape_text(view));
    return tensor_copy_(view, source) ? whole : NULL;
}

static tensor_t *tensor_inlay_select(tensor_t *whole, const tensor_t *source, int dim, int64_t index) {
    return tensor_inlay(whole, tensor_select(whole, dim, index), source);
}

tensor_t *tensor_select_scatter(const tensor_t *t, const tensor_t *source, int dim, int64_t index) {
    return TENSOR_CALL(tensor_inlay_select(tensor_clone_with_gaps(t), source, dim, index));
}

static tensor_t *tensor_inlay_slice(tensor_t *whole, const tensor_t *source, int dim, int64_t start,
                                    int64_t stop, int64_t step) {
    return tensor_inlay(whole, tensor_slice(whole, dim, start, stop, step), source);
}

tensor_t *tensor_slice_scatter(const tensor_t *t, const tensor_t *source, int dim, int64_t start,
                               int64_t stop, int64_t step) {
    return TENSOR_CALL(tensor_inlay_slice(tensor_clone_with_gaps(t), source, dim, start, stop, step));
}

tensor_t *tensor_slice_scatter_out(tensor_t *out, const tensor_t *t, const tensor_t *source, int dim,
                                   int64_t start, int64_t stop, int64_t step) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_slice_scatter(t, source, dim, start, stop, step)));
}

static tensor_t *tensor_inlay_diagonal(tensor_t *whole, const tensor_t *source, int64_t offset, int dim1,
                                       int dim2) {
    return tensor_inlay(whole, tensor_diagonal(whole, offset, dim1, dim2), source);
}

tensor_t *tensor_diagonal_scatter(const tensor_t *t, const tensor_t *source, int64_t offset, int dim1,
                                  int dim2) {
    return TENSOR_CALL(tensor_inlay_diagonal(tensor_clone_with_gaps(t), source, offset, dim1, dim2));
}

static tensor_t *tensor_embed_diagonal(const tensor_t *t, int64_t offset, int dim1, int dim2) {
    if (!tensor_check_rank(t, 1)) return NULL;
    tensor_dims shape = tensor_shape(t);
    if (!tensor_wrap_dim(&dim1, shape.count + 1) || !tensor_wrap_dim(&dim2, shape.count + 1)) return NULL;
    if (dim1 == dim2)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT, "a diagonal needs two different axes, but both are %d",
                           dim1);
    int64_t side = shape.at[--shape.count];
    if (!tensor_lengthen(&side, offset < 0 ? -tensor_greater(offset, -INT64_MAX) : offset) ||
        !tensor_dims_insert(&shape, (int)tensor_lesser(dim1, dim2), side) ||
        !tensor_dims_insert(&shape, (int)tensor_greater(dim1, dim2), side))
        return NULL;
    return tensor_inlay_diagonal(tensor_new_zeroed(&shape, tensor_options_of(t)), t, offset, dim1, dim2);
}

tensor_t *tensor_diag_embed(const tensor_t *t, int64_t offset, int dim1, int dim2) {
    return TENSOR_CALL(tensor_embed_diagonal(t, offset, dim1, dim2));
}

tensor_t *tensor_diagflat(const tensor_t *t, int64_t offset) {
    return TENSOR_CALL(tensor_embed_diagonal(tensor_flatten(t, 0, -1), offset, 0, 1));
}

static tensor_t *tensor_to_or_from_diagonal(const tensor_t *t, int64_t diagonal) {
    if (!tensor_valid(t)) return NULL;
    if (tensor_dim(t) == 1) return tensor_embed_diagonal(t, diagonal, 0, 1);
    if (tensor_dim(t) == 2) return tensor_row_major_copy(tensor_diagonal(t, diagonal, 0, 1));
    return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the input has shape %s, but must be a vector or a matrix",
                       tensor_shape_text(t));
}

tensor_t *tensor_diag(const tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_to_or_from_diagonal(t, diagonal));
}

tensor_t *tensor_diag_out(tensor_t *out, const tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_diag(t, diagonal)));
}
