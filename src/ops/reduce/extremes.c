/* The greatest and least elements, and where they are. */
#include "ops/api/views.h"
#include "ops/reduce/axes.h"

/* The narrowest type that holds every element exactly, so that most integers get the vector loops too. */
static tensor_dtype tensor_comparing_dtype(tensor_dtype dtype) {
    if (dtype == TENSOR_INT64) return TENSOR_INT64;
    return dtype & (TENSOR_INT32 | TENSOR_FLOAT64) ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
}

static tensor_t *tensor_extreme(const tensor_t *t, tensor_dims dims, bool keepdim, tensor_fold_kind fold) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_over(&reduction, t, &dims, keepdim) ||
        !tensor_check_reduction_has_elements(&reduction, t))
        return NULL;
    tensor_fold_recipe recipe = tensor_plain_fold(fold, tensor_array_of(t)->dtype);
    recipe.compute = tensor_comparing_dtype(recipe.result);
    return tensor_record_shared(tensor_fold_axes(t, &reduction, &recipe), t, &reduction);
}

tensor_t *tensor_amax(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_extreme(t, dims, keepdim, TENSOR_FOLD_MAX));
}

tensor_t *tensor_amax_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_amax(t, dims, keepdim)));
}

tensor_t *tensor_amin(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_extreme(t, dims, keepdim, TENSOR_FOLD_MIN));
}

tensor_t *tensor_amin_out(tensor_t *out, const tensor_t *t, tensor_dims dims, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_amin(t, dims, keepdim)));
}

tensor_t *tensor_max(const tensor_t *t) {
    return TENSOR_CALL(tensor_amax(t, TENSOR_NO_DIMS, false));
}

tensor_t *tensor_max_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_max(t)));
}

tensor_t *tensor_min(const tensor_t *t) {
    return TENSOR_CALL(tensor_amin(t, TENSOR_NO_DIMS, false));
}

tensor_t *tensor_min_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_min(t)));
}

/* ---- Both at once ---- */

static tensor_aminmax_result tensor_as_bounds(tensor_ranked pair) {
    tensor_aminmax_result bounds = {pair.values, pair.indices};
    return bounds;
}

static tensor_ranked tensor_both_extremes(const tensor_t *t, tensor_dims dims, bool keepdim) {
    return tensor_pair(tensor_amin(t, dims, keepdim), tensor_amax(t, dims, keepdim));
}

tensor_aminmax_result tensor_aminmax(const tensor_t *t) {
    return tensor_as_bounds(TENSOR_CALL_RANKED(tensor_both_extremes(t, TENSOR_NO_DIMS, false)));
}

tensor_aminmax_result tensor_aminmax_out(tensor_aminmax_result out, const tensor_t *t) {
    return tensor_as_bounds(TENSOR_CALL_RANKED(tensor_deliver_ranked(
        tensor_pair(out.min, out.max), tensor_both_extremes(t, TENSOR_NO_DIMS, false))));
}

tensor_aminmax_result tensor_aminmax_dim(const tensor_t *t, int dim, bool keepdim) {
    return tensor_as_bounds(TENSOR_CALL_RANKED(tensor_both_extremes(t, TENSOR_DIMS(dim), keepdim)));
}

tensor_aminmax_result tensor_aminmax_dim_out(tensor_aminmax_result out, const tensor_t *t, int dim,
                                             bool keepdim) {
    return tensor_as_bounds(TENSOR_CALL_RANKED(tensor_deliver_ranked(
        tensor_pair(out.min, out.max), tensor_both_extremes(t, TENSOR_DIMS(dim), keepdim))));
}

/* ---- With indices ---- */

static tensor_ranked tensor_locate_extreme(const tensor_t *t, int dim, bool keepdim, tensor_fold_kind fold) {
    tensor_reduced_axes reduction;
    if (!tensor_reduction_along(&reduction, t, &dim, keepdim) ||
        !tensor_check_reduction_has_elements(&reduction, t))
        return tensor_pair(NULL, NULL);
    const tensor_array *source = tensor_array_of(t);
    tensor_array values, indices;
    tensor_ranked result = tensor_pair(tensor_new_reduced(t, &reduction, source->dtype, &values),
                                       tensor_new_reduced(t, &reduction, TENSOR_INT64, &indices));
    if (!result.values || !result.indices) return tensor_pair(NULL, NULL);
    if (tensor_body_of(t)->numel > 0) {
        const tensor_array *operands[] = {source, &values, &indices};
        tensor_reduce_task task;
        tensor_lines_build(&task.lines, operands, 3, dim);
        task.fold = fold;
        task.compute = tensor_comparing_dtype(source->dtype);
        task.divisor = 1;
        task.root = false;
        if (!TENSOR_LAUNCH(source->device, reduce, &task)) return tensor_pair(NULL, NULL);
    }
    return tensor_record_ranked(result, t, &reduction);
}

tensor_ranked tensor_max_dim(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_locate_extreme(t, dim, keepdim, TENSOR_FOLD_MAX));
}

tensor_ranked tensor_max_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_max_dim(t, dim, keepdim)));
}

tensor_ranked tensor_min_dim(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_locate_extreme(t, dim, keepdim, TENSOR_FOLD_MIN));
}

tensor_ranked tensor_min_dim_out(tensor_ranked out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL_RANKED(tensor_deliver_ranked(out, tensor_min_dim(t, dim, keepdim)));
}

tensor_t *tensor_argmax(const tensor_t *t) {
    return TENSOR_CALL(tensor_argmax_dim(tensor_reshape(t, TENSOR_DIMS(-1)), 0, false));
}

tensor_t *tensor_argmax_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_argmax(t)));
}

tensor_t *tensor_argmax_dim(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL(tensor_max_dim(t, dim, keepdim).indices);
}

tensor_t *tensor_argmax_dim_out(tensor_t *out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_argmax_dim(t, dim, keepdim)));
}

tensor_t *tensor_argmin(const tensor_t *t) {
    return TENSOR_CALL(tensor_argmin_dim(tensor_reshape(t, TENSOR_DIMS(-1)), 0, false));
}

tensor_t *tensor_argmin_out(tensor_t *out, const tensor_t *t) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_argmin(t)));
}

tensor_t *tensor_argmin_dim(const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL(tensor_min_dim(t, dim, keepdim).indices);
}

tensor_t *tensor_argmin_dim_out(tensor_t *out, const tensor_t *t, int dim, bool keepdim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_argmin_dim(t, dim, keepdim)));
}
