/* The parts of derivatives that several reductions share. */
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/index.h"
#include "ops/api/views.h"
#include "ops/reduce/axes.h"

tensor_t *tensor_restore_axes(const tensor_step *step, const tensor_t *t) {
    const tensor_reduced_axes *reduction = (const tensor_reduced_axes *)step->state;
    if (reduction->keepdim || tensor_dim(t) == 0) return tensor_same(t);
    tensor_dims shape = step->inputs[0].shape;
    for (int axis = 0; axis < shape.count; axis++)
        if (reduction->axes >> axis & 1) shape.at[axis] = 1;
    return tensor_reshape(t, shape);
}

tensor_t *tensor_zero_where(const tensor_t *mask, const tensor_t *t) {
    return tensor_where(mask, tensor_scalar_bool(false), t);
}

static tensor_t *tensor_shared_backward(const tensor_step *step, int input) {
    (void)input;
    const tensor_t *t = tensor_saved(step, 0), *result = tensor_restore_axes(step, tensor_saved(step, 1));
    tensor_t *chosen =
        tensor_logical_or(tensor_eq(t, result), tensor_logical_and(tensor_isnan(t), tensor_isnan(result)));
    tensor_t *count =
        tensor_sum_dim(chosen, tensor_reduction_dims((const tensor_reduced_axes *)step->state), true);
    /* The count may overflow a half. */
    tensor_dtype dtype = tensor_dtype_of(step->grad);
    tensor_t *grad = tensor_to(tensor_restore_axes(step, step->grad), tensor_compute_dtype(dtype));
    return tensor_mul(chosen, tensor_to(tensor_div(grad, count), dtype));
}

tensor_t *tensor_record_shared(tensor_t *result, const tensor_t *t, const tensor_reduced_axes *reduction) {
    return tensor_record(result, tensor_shared_backward, TENSOR_LIST(t), TENSOR_LIST(t, result),
                         TENSOR_STATE(*reduction));
}

static tensor_t *tensor_ranked_backward(const tensor_step *step, int input) {
    const tensor_edge *source = &step->inputs[input];
    if (source->shape.count == 0) return tensor_same(step->grad);
    int dim = (int)tensor_reduction_dims((const tensor_reduced_axes *)step->state).at[0];
    tensor_t *indices = tensor_saved(step, 0), *grad = tensor_same(step->grad);
    if (tensor_dim(grad) < source->shape.count) {
        indices = tensor_unsqueeze(indices, dim);
        grad = tensor_unsqueeze(grad, dim);
    }
    return tensor_scatter_add_(tensor_zeros(source->shape, source->dtype | source->device), dim, indices,
                               grad);
}

tensor_ranked tensor_record_ranked(tensor_ranked result, const tensor_t *t,
                                   const tensor_reduced_axes *reduction) {
    if (!result.indices) return tensor_pair(NULL, NULL);
    result.values = tensor_record(result.values, tensor_ranked_backward, TENSOR_LIST(t),
                                  TENSOR_LIST(result.indices), TENSOR_STATE(*reduction));
    return result;
}
