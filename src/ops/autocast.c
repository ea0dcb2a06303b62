/* Autocast: the setting, and the casts that ops make under it. */
#include "ops/autocast.h"
#include "ops/api/copy.h"

static bool tensor_switch_autocast(tensor_dtype dtype) {
    if (dtype != TENSOR_DEFAULT && !tensor_check_dtype(dtype)) return false;
    if (dtype & ~(tensor_dtype)TENSOR_HALVES)
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                             "autocast is to bfloat16 or float16, not %s; TENSOR_DEFAULT turns it off",
                             tensor_traits(dtype)->name);
    tensor_this_thread.autocast = dtype;
    return true;
}

tensor_dtype tensor_set_autocast(tensor_dtype dtype) {
    tensor_dtype before = tensor_this_thread.autocast;
    (void)TENSOR_CALL_BOOL(tensor_switch_autocast(dtype));
    return before;
}

tensor_dtype tensor_get_autocast(void) {
    return tensor_this_thread.autocast;
}

/* The dtype of a tensor that autocast may cast, and TENSOR_DEFAULT for all else. The op reports bad ones. */
static tensor_dtype tensor_castable_dtype(const tensor_t *t) {
    const tensor_object *object = t ? ((const tensor_handle *)t)->object : NULL;
    if (!object || object->counted.kind != tensor_body_kind()) return TENSOR_DEFAULT;
    return tensor_array_of(t)->dtype & TENSOR_AUTOCAST_DTYPES;
}

const tensor_t *tensor_autocast_to(const tensor_t *t, tensor_dtype dtype) {
    tensor_dtype own = tensor_castable_dtype(t);
    return own && own != dtype ? tensor_to(t, dtype) : t;
}

bool tensor_autocast_all(tensor_list *tensors, tensor_dtype dtype) {
    if (!dtype) return true;
    const tensor_t **cast = (const tensor_t **)tensor_scratch((int64_t)tensors->count, sizeof *cast);
    if (!cast) return false;
    for (size_t i = 0; i < tensors->count; i++) {
        cast[i] = tensor_autocast_to(tensors->at[i], dtype);
        if (!cast[i] && tensors->at[i]) return false;
    }
    tensors->at = (tensor_t *const *)cast;
    return true;
}

const tensor_t *tensor_matched(const tensor_t *t, const tensor_t *other) {
    if (!tensor_autocast_here()) return t;
    bool is_wide = (tensor_castable_dtype(t) | tensor_castable_dtype(other)) & TENSOR_FLOAT32;
    return is_wide ? tensor_raised(t) : tensor_lowered(t);
}
