/* Which tensors and threads take part in autograd, and each tensor's own gradient. */
#include "autograd/api/mode.h"
#include "autograd/graph.h"
#include "core/backend.h"

bool tensor_set_grad_enabled(bool enabled) {
    bool before = !tensor_this_thread.grad_disabled;
    tensor_this_thread.grad_disabled = !enabled;
    return before;
}

bool tensor_is_grad_enabled(void) {
    return !tensor_this_thread.grad_disabled;
}

static bool tensor_was_computed(const tensor_body *body) {
    return tensor_needs_gradient(body) && !tensor_is_variable(body);
}

static tensor_t *tensor_set_requires_grad(tensor_t *t, bool requires_grad) {
    if (!tensor_valid(t)) return NULL;
    tensor_body *body = tensor_body_of(t);
    if (tensor_was_computed(body))
        return requires_grad ? t
                             : TENSOR_FAIL(TENSOR_ERROR_AUTOGRAD,
                                           "only a leaf can stop requiring gradients, and %s made this "
                                           "tensor: use tensor_detach",
                                           tensor_grad_fn_name(t));
    if (requires_grad &&
        !tensor_check_dtype_in(body->array.dtype, TENSOR_FLOATS, "a tensor that requires gradients"))
        return NULL;
    if (requires_grad && !body->history.node) {
        tensor_node *node = tensor_node_new(NULL, 0, 1, 0, NULL, 0);
        if (!node) return NULL;
        body->history.node = &node->counted;
        tensor_keep_gradient(body);
    }
    body->history.requires_grad = requires_grad;
    return t;
}

tensor_t *tensor_requires_grad_(tensor_t *t, bool requires_grad) {
    return TENSOR_CALL(tensor_set_requires_grad(t, requires_grad));
}

bool tensor_requires_grad(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body && tensor_needs_gradient(body);
}

bool tensor_is_leaf(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    return body && !tensor_was_computed(body);
}

const char *tensor_grad_fn_name(const tensor_t *t) {
    const tensor_body *body = tensor_inspect(t, __func__);
    if (!body || !tensor_was_computed(body)) return NULL;
    return tensor_is_stale(body) ? "tensor_as_strided" : ((const tensor_node *)body->history.node)->name;
}

static tensor_t *tensor_detached(const tensor_t *t) {
    if (!tensor_valid(t)) return NULL;
    const tensor_body *body = tensor_body_of(t);
    tensor_t *result = tensor_new_over(body->storage, &body->array);
    if (result) tensor_body_of(result)->is_scalar = body->is_scalar;
    return result;
}

tensor_t *tensor_detach(const tensor_t *t) {
    return TENSOR_CALL(tensor_detached(t));
}

static tensor_t *tensor_own_gradient(const tensor_t *t) {
    if (!tensor_valid(t)) return NULL;
    const tensor_t *grad = tensor_body_of(t)->history.grad;
    return grad ? tensor_same(grad) : TENSOR_NONE;
}

tensor_t *tensor_grad(const tensor_t *t) {
    return TENSOR_CALL(tensor_own_gradient(t));
}

static bool tensor_check_gradient_fits(const tensor_t *t, const tensor_t *grad) {
    if (!tensor_valid(grad) || !tensor_check_same_dtype(grad, "the gradient", t, "the tensor")) return false;
    const tensor_array *own = tensor_array_of(t);
    const tensor_array *given = tensor_array_of(grad);
    return TENSOR_REQUIRE(!tensor_is_same(t, grad), TENSOR_ERROR_ARGUMENT,
                          "a tensor cannot be its own gradient") &&
           TENSOR_REQUIRE(tensor_dims_equal(&own->shape, &given->shape), TENSOR_ERROR_SHAPE,
                          "the gradient has shape %s but the tensor %s", tensor_shape_text(grad),
                          tensor_shape_text(t)) &&
           TENSOR_REQUIRE(own->device == given->device, TENSOR_ERROR_DEVICE,
                          "the gradient is on %s but the tensor on %s", tensor_device_text(given->device),
                          tensor_device_text(own->device));
}

static bool tensor_replace_gradient(tensor_t *t, const tensor_t *grad) {
    if (!tensor_valid(t) || (grad != TENSOR_NONE && !tensor_check_gradient_fits(t, grad))) return false;
    tensor_history *history = &tensor_body_of(t)->history;
    tensor_t *before = history->grad;
    history->grad = grad == TENSOR_NONE ? NULL : (tensor_t *)tensor_hold(grad);
    tensor_drop(before);
    return true;
}

bool tensor_set_grad(tensor_t *t, const tensor_t *grad) {
    return TENSOR_CALL_BOOL(tensor_replace_gradient(t, grad));
}
