/* Keeps and runs hooks. */
#include "autograd/hooks.h"

static void tensor_hook_destroy(tensor_counted *self) {
    tensor_hook_body *hook = (tensor_hook_body *)self;
    tensor_drop(hook->next);
    if (hook->destroy) hook->destroy(hook->user);
}

const tensor_kind *tensor_hook_kind(void) {
    static const tensor_kind kind = {"hook", tensor_hook_destroy};
    return &kind;
}

static tensor_hook_body *tensor_hook_body_of(const void *handle) {
    return (tensor_hook_body *)((const tensor_handle *)handle)->object;
}

void tensor_append_hook(tensor_outlet *outlet, tensor_hook_body *hook) {
    void **link = &outlet->hooks;
    while (*link) {
        void *held = *link;
        tensor_hook_body *earlier = tensor_hook_body_of(held);
        if (earlier->function) {
            link = &earlier->next;
        } else {
            *link = tensor_hold(earlier->next);
            tensor_drop(held);
        }
    }
    *link = tensor_hold(tensor_first_handle(hook));
}

static tensor_t *tensor_run_hook(const tensor_hook_body *hook, tensor_t *grad) {
    tensor_callback callback = tensor_callback_begin();
    tensor_t *result = hook->function((const tensor_t *)&tensor_body_of(grad)->object.borrowed, hook->user);
    result = (tensor_t *)tensor_callback_end(callback, result, "a hook");
    if (result == TENSOR_NONE) return grad;
    if (!tensor_valid(result) || !tensor_check_same_dtype(result, "the hook's result", grad, "the gradient"))
        return NULL;
    if (!tensor_dims_equal(&tensor_array_of(result)->shape, &tensor_array_of(grad)->shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "a hook turned a gradient of shape %s into one of shape %s",
                           tensor_shape_text(grad), tensor_shape_text(result));
    return result;
}

tensor_t *tensor_run_hooks(const tensor_outlet *outlet, tensor_t *grad) {
    /* Each is held while it runs, since it may remove itself and register another. */
    void *held = tensor_hold(outlet->hooks);
    while (held) {
        const tensor_hook_body *hook = tensor_hook_body_of(held);
        if (hook->function) grad = tensor_run_hook(hook, grad);
        void *next = grad ? tensor_hold(hook->next) : NULL;
        tensor_drop(held);
        held = next;
    }
    return grad;
}
