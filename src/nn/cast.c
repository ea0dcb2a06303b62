/* Casts a module in place. Every new tensor is made before any old one is touched, and nothing that follows
 * can fail. The tensors keep their identity, which is why handles, ties and optimizers follow. */
#include "autograd/api/mode.h"
#include "nn/module.h"
#include "ops/api/copy.h"
#include "ops/cast_in_place.h"

typedef struct {
    tensor_t *tensor;
    const tensor_t *data; /* NULL if it is cast in its own memory */
} tensor_swap;

typedef struct {
    tensor_dtype dtype; /* either may be TENSOR_DEFAULT, for no change */
    tensor_device device;
    tensor_swap *swaps;
    size_t count;
} tensor_module_cast;

static bool tensor_prepare_swap(tensor_module_cast *cast, tensor_t *t) {
    if (!t || t == TENSOR_NONE) return t != NULL;
    const tensor_array *array = tensor_array_of(t);
    tensor_dtype dtype = cast->dtype && (array->dtype & TENSOR_FLOATS) ? cast->dtype : array->dtype;
    tensor_device device = cast->device ? cast->device : array->device;
    if (dtype == array->dtype && device == array->device) return true;
    bool is_in_place = device == array->device && tensor_can_cast_in_place(t, dtype);
    tensor_swap swap = {t, is_in_place ? NULL : tensor_to(tensor_detach(t), dtype | device)};
    cast->swaps[cast->count++] = swap;
    return is_in_place || swap.data != NULL;
}

static bool tensor_check_module_options(tensor_options options) {
    if (options & (TENSOR_REQUIRES_GRAD | TENSOR_PINNED))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "a module takes a dtype and a device, but no flags; to "
                                                    "thaw parameters use tensor_module_requires_grad_");
    if (!tensor_resolve_options(&options, TENSOR_FLOAT32)) return false;
    return TENSOR_REQUIRE(options & TENSOR_FLOATS, TENSOR_ERROR_DTYPE,
                          "a module can only be cast to a floating dtype, not to %s",
                          tensor_dtype_name(options & TENSOR_DTYPE_BITS));
}

static tensor_module *tensor_cast_module(tensor_module *m, tensor_options options) {
    const tensor_table *tensors =
        tensor_dict_table(tensor_module_gather(m, TENSOR_TENSOR_ROLES, TENSOR_FIRST_PATH));
    if (!tensors || !tensor_check_module_options(options)) return NULL;
    tensor_module_cast cast = {options & TENSOR_DTYPE_BITS, options & TENSOR_DEVICE_BITS, NULL, 0};
    cast.swaps = (tensor_swap *)tensor_scratch(2 * (int64_t)tensors->count, sizeof(tensor_swap));
    if (!cast.swaps) return NULL;

    for (size_t i = 0; i < tensors->count; i++) {
        tensor_t *t = (tensor_t *)tensors->entries[i].value;
        if (!tensor_prepare_swap(&cast, t) || !tensor_prepare_swap(&cast, tensor_grad(t))) return NULL;
    }
    for (const tensor_swap *swap = cast.swaps; swap < cast.swaps + cast.count; swap++) {
        if (swap->data)
            tensor_replace_data(swap->tensor, swap->data);
        else
            tensor_cast_in_place(swap->tensor, cast.dtype);
    }
    return m;
}

tensor_module *tensor_module_to(tensor_module *m, tensor_options options) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, options));
}

tensor_module *tensor_module_half(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, TENSOR_FLOAT16));
}

tensor_module *tensor_module_bfloat16(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, TENSOR_BFLOAT16));
}

tensor_module *tensor_module_float(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, TENSOR_FLOAT32));
}

tensor_module *tensor_module_double(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, TENSOR_FLOAT64));
}

tensor_module *tensor_module_cpu(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, TENSOR_CPU));
}

tensor_module *tensor_module_cuda(tensor_module *m) {
    return TENSOR_CALL_AS(tensor_module, tensor_cast_module(m, TENSOR_CUDA));
}
