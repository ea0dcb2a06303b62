/* Sorting, and the ops that pick elements by their rank. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/index.h"
#include "ops/api/order.h"
#include "ops/api/scans.h"
#include "ops/api/views.h"
#include "ops/reduce/axes.h"

/* Fills `result` from `t`. The arrays are its two tensors, with the axis left in. */
static tensor_ranked tensor_launch_rank(tensor_rank_task *task, const tensor_t *t, int dim,
                                        tensor_ranked result, const tensor_array *values,
                                        const tensor_array *indices) {
    if (tensor_body_of(result.values)->numel == 0) return result;
    const tensor_array *operands[] = {tensor_array_of(t), values, indices};
    tensor_lines_build(&task->lines, operands, 3, dim);
    return TENSOR_LAUNCH(values->device, rank, task) ? result : tensor_pair(NULL, NULL);
}

/* The first elements of each sorted line: as many as `values`, which is uninitialised, has room for. */
static tensor_ranked tensor_rank_first(const tensor_t *t, int dim, bool descending, tensor_t *values) {
    tensor_reduced_axes reduction;
    tensor_t *indices = values ? tensor_new_like(values, TENSOR_INT64 | tensor_array_of(t)->device) : NULL;
    if (!indices || !tensor_reduction_along(&reduction, t, &dim, true)) return tensor_pair(NULL, NULL);
    const tensor_array *target = tensor_array_of(values);
    tensor_rank_task task;
    task.descending = descending;
    task.rule = TENSOR_RANK_GIVEN;
    task.first = 0;
    task.count = target->shape.count > 0 ? target->shape.at[dim] : 1;
    return tensor_record_ranked(
        tensor_launch_rank(&task, t, dim, tensor_pair(values, indices), target, tensor_array_of(indices)), t,
        &reduction);
}

tensor_ranked tensor_sort(const tensor_t *t, int dim, bool descending) {
    return TENSOR_CALL_RANKED(tensor_rank_first(t, dim, descending, tensor_empty_like(t, TENSOR_DEFAULT)));
}

tensor_ranked tensor_sort_out(tensor_ranked out, const tensor_t *t, int dim, bool descending) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_sort(t, dim, descending)));
}

tensor_t *tensor_argsort(const tensor_t *t, int dim, bool descending) {
    return TENSOR_CALL(tensor_sort(t, dim, descending).indices);
}

tensor_t *tensor_msort(const tensor_t *t) {
    return TENSOR_CALL(tensor_sort(t, 0, false).values);
}

tensor_t *tensor_msort_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_msort(t)));
}

static bool tensor_check_k(int64_t k, int64_t least, const tensor_reduced_axes *reduction, const tensor_t *t,
                           int dim) {
    return TENSOR_REQUIRE(k >= least && k <= reduction->count, TENSOR_ERROR_INDEX,
                          "k is %" PRId64 ", but along dimension %d of %s it must be from %" PRId64
                          " to %" PRId64,
                          k, dim, tensor_shape_text(t), least, reduction->count);
}

static tensor_ranked tensor_take_best(const tensor_t *t, int64_t k, int dim, bool largest) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_along(&reduction, t, &dim, true) || !tensor_check_k(k, 0, &reduction, t, dim))
        return tensor_pair(NULL, NULL);
    tensor_dims shape = tensor_shape(t);
    shape.at[dim] = k;
    return tensor_rank_first(t, dim, largest, tensor_new(&shape, tensor_options_of(t)));
}

tensor_ranked tensor_topk(const tensor_t *t, int64_t k, int dim, bool largest) {
    return TENSOR_CALL_RANKED(tensor_take_best(t, k, dim, largest));
}

tensor_ranked tensor_topk_out(tensor_ranked out, const tensor_t *t, int64_t k, int dim, bool largest) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_topk(t, k, dim, largest)));
}

/* ---- One element of each line ---- */

/* `k` counts from 1, and matters only to TENSOR_RANK_GIVEN. */
static tensor_ranked tensor_rank_one(const tensor_t *t, int dim, bool keepdim, tensor_rank_rule rule,
                                     int64_t k) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_along(&reduction, t, &dim, keepdim) ||
        !tensor_check_reduction_has_elements(&reduction, t) || !tensor_check_k(k, 1, &reduction, t, dim))
        return tensor_pair(NULL, NULL);
    tensor_array values, indices;
    tensor_ranked result = tensor_pair(tensor_new_reduced(t, &reduction, tensor_array_of(t)->dtype, &values),
                                       tensor_new_reduced(t, &reduction, TENSOR_INT64, &indices));
    if (!result.values || !result.indices) return tensor_pair(NULL, NULL);
    tensor_rank_task task;
    task.descending = false;
    task.rule = rule;
    task.first = k - 1;
    task.count = 1;
    return tensor_record_ranked(tensor_launch_rank(&task, t, dim, result, &values, &indices), t, &reduction);
}

tensor_ranked tensor_kthvalue(const tensor_t *t, int64_t k, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_rank_one(t, dim, keepdim, TENSOR_RANK_GIVEN, k));
}

tensor_ranked tensor_kthvalue_out(tensor_ranked out, const tensor_t *t, int64_t k, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_kthvalue(t, k, dim, keepdim)));
}

static tensor_t *tensor_whole_median(const tensor_t *t, tensor_rank_rule rule) {
    tensor_reduced_axes reduction;
    tensor_dims all = TENSOR_ZEROED;
    if (!tensor_reduction_over(&reduction, t, &all, false)) return NULL;
    tensor_t *values = tensor_reshape(tensor_detach(t), TENSOR_DIMS(-1));
    bool is_nan = reduction.count == 0 && tensor_is_floating_point(t);
    return tensor_record_shared(
        is_nan ? tensor_mean(values) : tensor_rank_one(values, 0, false, rule, 1).values, t, &reduction);
}

tensor_t *tensor_median(const tensor_t *t) {
    return TENSOR_CALL(tensor_whole_median(t, TENSOR_RANK_MEDIAN));
}

tensor_ranked tensor_median_dim(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_rank_one(t, dim, keepdim, TENSOR_RANK_MEDIAN, 1));
}

tensor_ranked tensor_median_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_median_dim(t, dim, keepdim)));
}

tensor_t *tensor_nanmedian(const tensor_t *t) {
    return TENSOR_CALL(tensor_whole_median(t, TENSOR_RANK_NANMEDIAN));
}

tensor_ranked tensor_nanmedian_dim(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_rank_one(t, dim, keepdim, TENSOR_RANK_NANMEDIAN, 1));
}

tensor_ranked tensor_nanmedian_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_nanmedian_dim(t, dim, keepdim)));
}

/* Where each sorted line ends its first longest run of equal elements. The axis stays in. */
static tensor_t *tensor_end_of_longest_run(const tensor_t *sorted, int dim) {
    tensor_t *repeats = tensor_zeros_like(sorted, TENSOR_BOOL);
    tensor_t *later = tensor_slice(repeats, dim, 1, INT64_MAX, 1);
    if (!tensor_eq_out(later, tensor_slice(sorted, dim, 1, INT64_MAX, 1),
                       tensor_slice(sorted, dim, 0, -1, 1)))
        return NULL;
    tensor_t *so_far = tensor_cumsum(repeats, dim);
    tensor_t *before_run = tensor_cummax(tensor_zero_where(repeats, so_far), dim).values;
    return tensor_argmax_dim(tensor_sub(so_far, before_run), dim, true);
}

static tensor_ranked tensor_commonest(const tensor_t *t, int dim, bool keepdim) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_along(&reduction, t, &dim, keepdim)) return tensor_pair(NULL, NULL);
    if (reduction.count <= 1) return tensor_rank_one(t, dim, keepdim, TENSOR_RANK_GIVEN, 1);
    tensor_ranked sorted = tensor_sort(tensor_detach(t), dim, false);
    tensor_t *place = tensor_end_of_longest_run(sorted.values, dim);
    tensor_ranked result =
        tensor_pair(tensor_gather(sorted.values, dim, place), tensor_gather(sorted.indices, dim, place));
    if (!keepdim)
        result = tensor_pair(tensor_clone(tensor_squeeze_dim(result.values, dim)),
                             tensor_clone(tensor_squeeze_dim(result.indices, dim)));
    return tensor_record_ranked(result, t, &reduction);
}

tensor_ranked tensor_mode(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_commonest(t, dim, keepdim));
}

tensor_ranked tensor_mode_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_mode(t, dim, keepdim)));
}
