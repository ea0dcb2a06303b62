/* Distinct elements and slices. Either is a row of a matrix, which is sorted so that equal rows meet. */
#include "autograd/api/mode.h"
#include "core/body.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/mask.h"
#include "ops/api/order.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"

typedef struct {
    bool consecutive, inverse, counts;
} tensor_unique_request;

/* The order that sorts rows as words: a stable sort by each column, from the last to the first. */
static tensor_t *tensor_order_of_rows(const tensor_t *rows) {
    tensor_t *order = tensor_argsort(tensor_select(rows, 1, -1), 0, false);
    for (int64_t column = tensor_size(rows, 1) - 2; column >= 0 && order; column--) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *keys = tensor_index_select(tensor_select(rows, 1, column), 0, order);
        tensor_t *next = tensor_index_select(order, 0, tensor_argsort(keys, 0, false));
        tensor_release(order);
        order = (tensor_t *)tensor_scope_return(scope, next);
    }
    return order;
}

/* True for each row that differs from the one before it. */
static tensor_t *tensor_starts_of_runs(const tensor_t *rows) {
    tensor_t *starts = tensor_ones(TENSOR_DIMS(tensor_size(rows, 0)), TENSOR_BOOL | tensor_device_of(rows));
    tensor_t *differs = tensor_ne(tensor_slice(rows, 0, 1, INT64_MAX, 1), tensor_slice(rows, 0, 0, -1, 1));
    differs = tensor_size(rows, 1) == 1 ? tensor_select(differs, 1, 0)
                                        : tensor_any_dim(differs, TENSOR_DIMS(1), false);
    return tensor_copy_(tensor_slice(starts, 0, 1, INT64_MAX, 1), differs) ? starts : NULL;
}

/* The distinct slices of `t` along `dim`, which is valid. */
static tensor_unique_result tensor_distinct_slices(const tensor_t *t, int dim,
                                                   tensor_unique_request request) {
    int64_t count = tensor_size(t, dim);
    tensor_t *rows = tensor_reshape(tensor_movedim(t, TENSOR_DIMS(dim), TENSOR_DIMS(0)),
                                    TENSOR_DIMS(count, count > 0 ? tensor_numel(t) / count : 1));
    tensor_t *order = request.consecutive ? TENSOR_NONE : tensor_order_of_rows(rows);
    tensor_t *starts =
        tensor_starts_of_runs(request.consecutive ? rows : tensor_index_select(rows, 0, order));
    tensor_t *firsts = tensor_select(tensor_nonzero(starts), 1, 0);

    tensor_unique_result result = {
        tensor_index_select(t, dim, request.consecutive ? firsts : tensor_index_select(order, 0, firsts)),
        TENSOR_NONE, TENSOR_NONE};
    if (request.inverse) {
        tensor_t *runs = tensor_sub_(tensor_cumsum(starts, 0), tensor_scalar_int(1));
        result.inverse_indices = request.consecutive ? runs : tensor_scatter(runs, 0, order, runs);
    }
    if (request.counts) {
        tensor_t *end = tensor_full_int(TENSOR_DIMS(1), count, TENSOR_INT64 | tensor_device_of(t));
        result.counts = tensor_diff(firsts, 1, 0, TENSOR_NONE, end);
    }
    return result;
}

static tensor_unique_result tensor_distinct_elements(const tensor_t *t, bool consecutive, bool inverse,
                                                     bool counts) {
    tensor_unique_request request = {consecutive, inverse, counts};
    tensor_unique_result result =
        tensor_distinct_slices(tensor_reshape(tensor_detach(t), TENSOR_DIMS(-1)), 0, request);
    if (inverse) result.inverse_indices = tensor_view_as(result.inverse_indices, t);
    return result;
}

static tensor_unique_result tensor_distinct_along(const tensor_t *t, int dim, bool consecutive, bool inverse,
                                                  bool counts) {
    tensor_unique_request request = {consecutive, inverse, counts};
    tensor_unique_result failure = TENSOR_ZEROED;
    if (tensor_size(t, dim) < 0) return failure;
    tensor_dims others = tensor_shape(t);
    others.at[dim < 0 ? dim + others.count : dim] = 1;
    if (!TENSOR_REQUIRE(tensor_dims_product(&others) > 0, TENSOR_ERROR_SHAPE,
                        "cannot compare the slices of %s along dimension %d, since they are empty",
                        tensor_shape_text(t), dim))
        return failure;
    return tensor_distinct_slices(tensor_detach(t), dim, request);
}

static tensor_unique_result tensor_leave_unique(tensor_unique_result result) {
    tensor_unique_result failure = TENSOR_ZEROED;
    if (!result.values || !result.inverse_indices || !result.counts) result = failure;
    tensor_t *all[] = {result.values, result.inverse_indices, result.counts};
    tensor_leave_with(all, TENSOR_COUNT_OF(all));
    return result;
}

#define TENSOR_CALL_UNIQUE(expression) (tensor_enter(__func__), tensor_leave_unique(expression))

tensor_unique_result tensor_unique(const tensor_t *t, bool return_inverse, bool return_counts) {
    return TENSOR_CALL_UNIQUE(tensor_distinct_elements(t, false, return_inverse, return_counts));
}

tensor_unique_result tensor_unique_dim(const tensor_t *t, bool return_inverse, bool return_counts, int dim) {
    return TENSOR_CALL_UNIQUE(tensor_distinct_along(t, dim, false, return_inverse, return_counts));
}

tensor_unique_result tensor_unique_consecutive(const tensor_t *t, bool return_inverse, bool return_counts) {
    return TENSOR_CALL_UNIQUE(tensor_distinct_elements(t, true, return_inverse, return_counts));
}

tensor_unique_result tensor_unique_consecutive_dim(const tensor_t *t, bool return_inverse, bool return_counts,
                                                   int dim) {
    return TENSOR_CALL_UNIQUE(tensor_distinct_along(t, dim, true, return_inverse, return_counts));
}
