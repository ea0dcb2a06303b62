/* Softmax and its relatives. */
#include "autograd/api/mode.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/maths.h"
#include "ops/api/scans.h"
#include "ops/autocast.h"
#include "ops/reduce/axes.h"

typedef struct {
    int dim;
    bool logarithmic;
} tensor_softmax_state;

/* Forward if `grad` is NULL. */
static tensor_t *tensor_launch_softmax(const tensor_t *t, const tensor_t *grad, tensor_softmax_state state) {
    const tensor_array *source = tensor_array_of(t);
    tensor_t *result = tensor_new(&source->shape, source->dtype | source->device);
    if (!result || tensor_body_of(t)->numel == 0) return result;
    const tensor_array *operands[] = {source, tensor_array_of(result), grad ? tensor_array_of(grad) : NULL};
    tensor_softmax_task task;
    tensor_lines_build(&task.lines, operands, grad ? 3 : 2, state.dim);
    task.logarithmic = state.logarithmic;
    task.backward = grad != NULL;
    return TENSOR_LAUNCH(source->device, softmax, &task) ? result : NULL;
}

static tensor_t *tensor_softmax_backward(const tensor_step *step, int input) {
    (void)input;
    tensor_softmax_state state = *(const tensor_softmax_state *)step->state;
    const tensor_t *result = tensor_saved(step, 0), *grad = step->grad;
    if (!result) return NULL;
    if (!tensor_is_grad_enabled()) return tensor_launch_softmax(result, grad, state);
    if (state.logarithmic)
        return tensor_sub(grad,
                          tensor_mul(tensor_exp(result), tensor_sum_dim(grad, TENSOR_DIMS(state.dim), true)));
    return tensor_mul(
        result, tensor_sub(grad, tensor_sum_dim(tensor_mul(grad, result), TENSOR_DIMS(state.dim), true)));
}

static tensor_t *tensor_normalise_exponentials(const tensor_t *t, int dim,
                                               const tensor_reduce_options *options, bool logarithmic) {
    if (!options || !options->dtype) t = tensor_raised(t);
    if (!tensor_valid(t) || !tensor_wrap_dim(&dim, tensor_array_of(t)->shape.count)) return NULL;
    tensor_dtype own = tensor_array_of(t)->dtype, dtype = tensor_requested_dtype(options, own);
    if (!dtype || !tensor_check_dtype_in(dtype, TENSOR_FLOATS, dtype == own ? "the input" : "the result"))
        return NULL;
    if (dtype != own) t = tensor_to(t, dtype);
    if (!t) return NULL;
    tensor_softmax_state state = {dim, logarithmic};
    tensor_t *result = tensor_launch_softmax(t, NULL, state);
    return tensor_record(result, tensor_softmax_backward, TENSOR_LIST(t), TENSOR_LIST(result),
                         TENSOR_STATE(state));
}

tensor_t *tensor_softmax(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_normalise_exponentials(t, dim, NULL, false));
}

tensor_t *tensor_softmax_with(const tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_normalise_exponentials(t, dim, options, false));
}

tensor_t *tensor_softmax_out(tensor_t *out, const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_softmax(t, dim)));
}

tensor_t *tensor_softmax_with_out(tensor_t *out, const tensor_t *t, int dim,
                                  const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_softmax_with(t, dim, options)));
}

tensor_t *tensor_log_softmax(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_normalise_exponentials(t, dim, NULL, true));
}

tensor_t *tensor_log_softmax_with(const tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_normalise_exponentials(t, dim, options, true));
}

tensor_t *tensor_log_softmax_out(tensor_t *out, const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_log_softmax(t, dim)));
}

tensor_t *tensor_log_softmax_with_out(tensor_t *out, const tensor_t *t, int dim,
                                      const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_deliver_exactly(out, tensor_log_softmax_with(t, dim, options)));
}

tensor_t *tensor_softmin(const tensor_t *t, int dim) {
    return TENSOR_CALL(tensor_normalise_exponentials(tensor_neg(t), dim, NULL, false));
}

tensor_t *tensor_softmin_with(const tensor_t *t, int dim, const tensor_reduce_options *options) {
    return TENSOR_CALL(tensor_normalise_exponentials(tensor_neg(t), dim, options, false));
}
