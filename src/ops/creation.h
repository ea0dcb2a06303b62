/* What the calls that make tensors share. */
#ifndef TENSOR_OPS_CREATION_H
#define TENSOR_OPS_CREATION_H

#include "core/body.h"

/* An uninitialised tensor from the user's options; see tensor_resolve_options for `inherited`. */
TENSOR_PRIVATE tensor_t *tensor_blank(const tensor_dims *shape, tensor_options options,
                                      tensor_options inherited);
/* The same, with the shape and memory order of `t`, from which it inherits. Checks `t`. */
TENSOR_PRIVATE tensor_t *tensor_blank_like(const tensor_t *t, tensor_options options);
/* The last step, once `t` is filled: honours TENSOR_REQUIRES_GRAD. Passes NULL through. */
TENSOR_PRIVATE tensor_t *tensor_apply_flags(tensor_t *t, tensor_options options);

/* Wraps memory that the caller describes in `array`, whose dtype and device are valid. */
TENSOR_PRIVATE tensor_t *tensor_wrap_memory(const tensor_array *array);
/* Tells `destroy` when the memory that `t` wraps is no longer used. For when nothing more can fail. */
TENSOR_PRIVATE void tensor_set_owner(tensor_t *t, void *user, tensor_destroy_fn *destroy);

/* The number as an element of `dtype` holds it. */
TENSOR_HELPER tensor_number tensor_number_as(tensor_number number, tensor_dtype dtype) {
    tensor_element element;
    tensor_store_number(&element, dtype, number);
    return tensor_load_number(&element, dtype);
}

#endif
