/* The user's hooks around a module's forward. */
#include "autograd/hooks.h"
#include "nn/module.h"

typedef struct {
    const tensor_module *module;
    const tensor_t *input; /* NULL before the forward */
} tensor_hooked_forward;

static const tensor_t *tensor_call_forward_hook(const tensor_hook_body *hook, const tensor_t *value,
                                                void *context) {
    const tensor_hooked_forward *forward = (const tensor_hooked_forward *)context;
    if (!tensor_valid(value)) return NULL;
    tensor_module *m = (tensor_module *)tensor_lent(forward->module);
    const tensor_t *lent = (const tensor_t *)tensor_lent(value);
    tensor_callback callback = tensor_callback_begin();
    const tensor_t *result = forward->input
                                 ? ((tensor_forward_hook_fn *)hook->function)(
                                       m, (const tensor_t *)tensor_lent(forward->input), lent, hook->user)
                                 : ((tensor_forward_pre_hook_fn *)hook->function)(m, lent, hook->user);
    result = (const tensor_t *)tensor_callback_end(callback, result, "a hook");
    if (result == TENSOR_NONE) return value;
    return tensor_valid(result) ? result : NULL;
}

const tensor_t *tensor_hooked_input(const tensor_module *m, const tensor_t *input) {
    tensor_hooked_forward forward = {m, NULL};
    return tensor_pass_through_hooks(tensor_module_open(m)->pre_hooks, input, tensor_call_forward_hook,
                                     &forward);
}

tensor_t *tensor_hooked_output(const tensor_module *m, const tensor_t *input, tensor_t *output) {
    tensor_hooked_forward forward = {m, input};
    return (tensor_t *)tensor_pass_through_hooks(tensor_module_open(m)->hooks, output,
                                                 tensor_call_forward_hook, &forward);
}

tensor_hook *tensor_module_register_forward_pre_hook(tensor_module *m, tensor_forward_pre_hook_fn *hook,
                                                     void *user, tensor_destroy_fn *destroy) {
    tensor_enter(__func__);
    tensor_module_body *module = tensor_module_open(m);
    return (tensor_hook *)tensor_leave(
        module ? tensor_append_hook(&module->pre_hooks, (tensor_any_hook_fn *)hook, user, destroy) : NULL);
}

tensor_hook *tensor_module_register_forward_hook(tensor_module *m, tensor_forward_hook_fn *hook, void *user,
                                                 tensor_destroy_fn *destroy) {
    tensor_enter(__func__);
    tensor_module_body *module = tensor_module_open(m);
    return (tensor_hook *)tensor_leave(
        module ? tensor_append_hook(&module->hooks, (tensor_any_hook_fn *)hook, user, destroy) : NULL);
}
