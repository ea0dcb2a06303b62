#include "fingerprint.h"
#include "calls.h"

#define FNV_PRIME 1099511628211u

/* FNV-1a. */
static uint64_t mix(uint64_t hash, const void *data, size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * FNV_PRIME;
    return hash;
}

static uint64_t mix_tensor(uint64_t hash, const tensor_t *t) {
    if (t == TENSOR_NONE) return hash;
    tensor_dims shape = tensor_shape(t), strides = tensor_strides(t);
    uint64_t facts =
        (uint64_t)tensor_dtype_of(t) << 2 | (uint64_t)tensor_requires_grad(t) << 1 | tensor_is_leaf(t);
    hash = mix((hash ^ facts) * FNV_PRIME, shape.at, (size_t)shape.count * sizeof *shape.at);
    const char *data = tensor_data_ptr(t);
    int64_t element_bytes = tensor_element_size(t);
    for (int64_t i = tensor_numel(t) - 1; i >= 0; i--) {
        int64_t offset = 0, rest = i;
        for (int axis = shape.count - 1; axis >= 0; rest /= shape.at[axis--])
            offset += rest % shape.at[axis] * strides.at[axis];
        hash = mix(hash, data + offset * element_bytes, (size_t)element_bytes);
    }
    return hash;
}

static uint64_t mix_dict(uint64_t hash, const tensor_dict *dict) {
    for (int64_t position = 0; position < tensor_dict_count(dict); position++) {
        const char *name = tensor_dict_name(dict, position);
        hash = mix(hash, name, strlen(name));
        for (int64_t index = 0; index < tensor_dict_length(dict, name); index++) {
            const tensor_t *t = tensor_dict_get_at(dict, name, index);
            hash = mix_tensor(mix_tensor(hash, t), tensor_grad(t));
        }
    }
    return hash;
}

static uint64_t mix_object(uint64_t hash, const char *type, const void *object) {
    if (is_type(type, "tensor_t *")) return mix_tensor(hash, object);
    if (is_type(type, "tensor_dict *")) return mix_dict(hash, object);
    if (is_type(type, "tensor_module *"))
        return mix_dict(mix_dict(hash, tensor_module_parameters(object)), tensor_module_buffers(object));
    if (is_type(type, "tensor_optim *")) return mix_dict(hash, tensor_optim_state_dict(object));
    if (is_type(type, "tensor_scheduler *")) return mix_dict(hash, tensor_scheduler_state_dict(object));
    if (is_type(type, "tensor_grad_scaler *")) return mix_dict(hash, tensor_grad_scaler_state_dict(object));
    return is_type(type, "tensor_generator *") ? mix_tensor(hash, tensor_generator_get_state(object)) : hash;
}

uint64_t fingerprint(const char *type, const void *object) {
    tensor_scope scope = tensor_scope_begin();
    uint64_t hash = mix_object(1, type, object);
    tensor_scope_end(scope);
    return hash;
}
