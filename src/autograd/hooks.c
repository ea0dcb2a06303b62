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

void *tensor_append_hook(void **list, tensor_any_hook_fn *function, void *user, tensor_destroy_fn *destroy) {
    if (!TENSOR_REQUIRE(function, TENSOR_ERROR_ARGUMENT, "the hook is NULL")) return NULL;
    tensor_hook_body *hook = (tensor_hook_body *)tensor_object_new(tensor_hook_kind(), sizeof *hook);
    if (!hook) return NULL;
    hook->function = function;
    hook->user = user;
    hook->destroy = destroy;

    void **link = list;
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
    return tensor_first_handle(hook);
}

const tensor_t *tensor_pass_through_hooks(const void *list, const tensor_t *value, tensor_hook_caller *call,
                                          void *context) {
    /* Each is held while it runs, since it may remove itself and register another. */
    void *held = value ? tensor_hold(list) : NULL;
    while (held) {
        const tensor_hook_body *hook = tensor_hook_body_of(held);
        if (hook->function) value = call(hook, value, context);
        void *next = value ? tensor_hold(hook->next) : NULL;
        tensor_drop(held);
        held = next;
    }
    return value;
}

static const tensor_t *tensor_call_gradient_hook(const tensor_hook_body *hook, const tensor_t *grad,
                                                 void *unused) {
    (void)unused;
    tensor_t *(*function)(const tensor_t *, void *) =
        (tensor_t * (*)(const tensor_t *, void *)) hook->function;
    tensor_callback callback = tensor_callback_begin();
    tensor_t *result = function((const tensor_t *)&tensor_body_of(grad)->object.borrowed, hook->user);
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
    return (tensor_t *)tensor_pass_through_hooks(outlet->hooks, grad, tensor_call_gradient_hook, NULL);
}
