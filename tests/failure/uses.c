#include "uses.h"
#include "calls.h"
#include "objects.h"

/* Results with more elements, such as an expanded view, are not read. */
#define MOST_ELEMENTS_USED 4096

static bool use_tensor(const tensor_t *t) {
    if (!t || t == TENSOR_NONE || tensor_numel(t) > MOST_ELEMENTS_USED) return true;
    tensor_t *gradient = tensor_clone(tensor_detach(t));
    uint64_t errors = tensor_error_count();
    return !tensor_requires_grad(t) ||
           tensor_backward_with(t, gradient, NULL) == (tensor_error_count() == errors);
}

tensor_t *forward_something(tensor_module *m) {
    tensor_t *output = NULL;
    for (tensor_dims shape = {4, {2, 2, 2, 2}}; !output && shape.count > 1; shape.count--)
        output = tensor_module_forward(m, tensor_requires_grad_(halves(shape), true));
    return output ? output : tensor_module_forward(m, tensor_zeros(TENSOR_DIMS(2), TENSOR_INT64));
}

static bool use_module(tensor_module *m) {
    char text[64];
    tensor_module_snprint(text, sizeof text, m);
    return use_tensor(forward_something(m));
}

static void use_scaler(tensor_grad_scaler *scaler) {
    tensor_grad_scaler_scale(scaler, halves(TENSOR_NO_DIMS));
    tensor_grad_scaler_step(scaler, shared_optim());
    tensor_grad_scaler_update(scaler);
}

bool put_to_use(const char *type, void *object) {
    if (is_type(type, "tensor_t *")) return use_tensor(object);
    if (is_type(type, "tensor_t **")) return use_tensor(*(tensor_t **)object);
    if (is_type(type, "tensor_module *")) return use_module(object);
    if (is_type(type, "tensor_grad_scaler *")) use_scaler(object);
    if (is_type(type, "tensor_generator *"))
        tensor_randn_with(TENSOR_DIMS(3), TENSOR_FLOAT32, &(tensor_random_options){object});
    for (int turn = 0; turn < 3; turn++) {
        tensor_dict *batch = NULL;
        if (is_type(type, "tensor_optim *")) tensor_optim_step(object);
        if (is_type(type, "tensor_scheduler *")) tensor_scheduler_step(object);
        if (is_type(type, "tensor_dataset *")) tensor_dataset_get(object, turn - 1);
        if (is_type(type, "tensor_sampler *")) tensor_sampler_indices(object, turn);
        if (is_type(type, "tensor_loader *")) tensor_loader_next(object, &batch);
    }
    return true;
}
