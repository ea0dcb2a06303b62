/* Triangles of matrices. */
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/mask.h"
#include "ops/api/rearrange.h"
#include "ops/api/views.h"
#include "ops/index/operands.h"
#include "ops/output.h"

/* A diagonal beyond the matrix acts as the first one that is. Brought back that far, it cannot overflow. */
static int64_t tensor_nearest_diagonal(int64_t diagonal, int64_t rows, int64_t columns) {
    return tensor_greater(-rows, tensor_lesser(diagonal, columns));
}

/* True where column - row is at most `diagonal`, or for the upper triangle at least. */
static tensor_t *tensor_triangle_mask(int64_t rows, int64_t columns, int64_t diagonal, bool is_upper,
                                      tensor_device device) {
    if (rows == 0 || columns == 0) return tensor_empty(TENSOR_DIMS(rows, columns), TENSOR_BOOL | device);
    tensor_t *edge = tensor_add(tensor_arange_int(0, rows, 1, device),
                                tensor_scalar_int(tensor_nearest_diagonal(diagonal, rows, columns)));
    return (is_upper ? tensor_ge : tensor_le)(tensor_arange_int(0, columns, 1, device),
                                              tensor_unsqueeze(edge, 1));
}

static tensor_t *tensor_keep_triangle(const tensor_t *t, int64_t diagonal, bool is_upper) {
    if (!tensor_check_rank(t, 2)) return NULL;
    if (tensor_numel(t) == 0) return tensor_row_major_copy(t);
    tensor_t *mask =
        tensor_triangle_mask(tensor_size(t, -2), tensor_size(t, -1), diagonal, is_upper, tensor_device_of(t));
    return tensor_contiguous(tensor_where(mask, t, tensor_number_like(t, tensor_int_number(0))));
}

tensor_t *tensor_tril(const tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_keep_triangle(t, diagonal, false));
}

tensor_t *tensor_tril_(tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_assign(t, tensor_tril(t, diagonal)));
}

tensor_t *tensor_tril_out(tensor_t *out, const tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_tril(t, diagonal)));
}

tensor_t *tensor_triu(const tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_keep_triangle(t, diagonal, true));
}

tensor_t *tensor_triu_(tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_assign(t, tensor_triu(t, diagonal)));
}

tensor_t *tensor_triu_out(tensor_t *out, const tensor_t *t, int64_t diagonal) {
    return TENSOR_CALL(tensor_deliver_uncast(out, tensor_triu(t, diagonal)));
}

/* The mask covers only the box around the triangle, so its cost follows the result and not the matrix. */
static tensor_t *tensor_list_triangle(int64_t rows, int64_t columns, int64_t offset, bool is_upper,
                                      tensor_options options) {
    if (!tensor_resolve_options(&options, TENSOR_INT64) ||
        !tensor_check_dtype_in(options & TENSOR_DTYPE_BITS, TENSOR_INT64 | TENSOR_INT32, "the result"))
        return NULL;
    if (rows < 0 || columns < 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "the rows (%" PRId64 ") and columns (%" PRId64 ") must not be negative", rows,
                           columns);
    tensor_device device = options & TENSOR_DEVICE_BITS;
    /* The upper triangle is the lower one of the transposed matrix, so the same two cuts find either box. */
    int64_t sizes[2] = {rows, columns}, diagonal = tensor_nearest_diagonal(offset, rows, columns);
    int64_t reach = is_upper ? -diagonal : diagonal, skipped = tensor_greater(-reach, 0);
    int64_t *along = &sizes[is_upper], *across = &sizes[!is_upper];
    *along -= skipped;
    reach += skipped;
    *across -= tensor_greater(*across - reach - *along, 0);
    tensor_t *mask = tensor_triangle_mask(sizes[0], sizes[1], is_upper ? -reach : reach, is_upper, device);
    tensor_t *positions = tensor_row_major_copy(tensor_T(tensor_nonzero(mask)));
    return tensor_add_(tensor_select(positions, 0, is_upper), tensor_scalar_int(skipped))
               ? tensor_to(positions, options)
               : NULL;
}

tensor_t *tensor_tril_indices(int64_t rows, int64_t columns, int64_t offset, tensor_options options) {
    return TENSOR_CALL(tensor_list_triangle(rows, columns, offset, false, options));
}

tensor_t *tensor_triu_indices(int64_t rows, int64_t columns, int64_t offset, tensor_options options) {
    return TENSOR_CALL(tensor_list_triangle(rows, columns, offset, true, options));
}
