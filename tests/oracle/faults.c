/* Faults for the judge to catch. Linked in front of the library, each function here replaces the real one. */
#include <signal.h>

#include "tensor.h"

/* A value that is off by one part in ten thousand. */
tensor_t *tensor_rad2deg(const tensor_t *t) {
    return tensor_mul(t, tensor_scalar(57.3));
}

/* The right value with half the gradient. */
tensor_t *tensor_square(const tensor_t *t) {
    return tensor_mul(t, tensor_detach(t));
}

/* The right value and gradient, with no second gradient. */
tensor_t *tensor_sinh(const tensor_t *t) {
    tensor_t *fixed = tensor_detach(t);
    tensor_t *value = tensor_mul(tensor_tanh(fixed), tensor_cosh(fixed));
    if (!tensor_requires_grad(t)) return value;
    return tensor_add(value, tensor_mul(tensor_sub(t, fixed), tensor_cosh(fixed)));
}

/* A copy that should be a view. */
tensor_t *tensor_mT(const tensor_t *t) {
    return tensor_clone(tensor_dim(t) < 2 ? t : tensor_transpose(t, -2, -1));
}

/* The wrong dtype. */
tensor_t *tensor_signbit(const tensor_t *t) {
    return tensor_byte(tensor_lt(t, tensor_scalar_int(0)));
}

/* The right result, and an argument spoilt. */
tensor_t *tensor_isnan(const tensor_t *t) {
    tensor_t *result = tensor_ne(t, t);
    tensor_zero_(tensor_detach(t));
    return result;
}

/* A leak. */
tensor_t *tensor_fliplr(const tensor_t *t) {
    return tensor_ref(tensor_keep(tensor_flip(t, TENSOR_DIMS(1))));
}

/* No error for a vector. */
tensor_t *tensor_trace(const tensor_t *t) {
    return tensor_sum(tensor_dim(t) == 2 ? tensor_diagonal(t, 0, 0, 1) : t);
}

/* A crash. */
tensor_t *tensor_flipud(const tensor_t *t) {
    raise(SIGSEGV);
    return tensor_clone(t);
}
