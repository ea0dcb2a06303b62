/* Dropout: a product with random noise, as in PyTorch. */
#include "core/body.h"
#include "ops/api/arithmetic.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/layers.h"
#include "ops/api/random.h"
#include "ops/arguments.h"

typedef enum { TENSOR_DROP_ELEMENTS, TENSOR_DROP_SEQUENCES, TENSOR_DROP_PLANES } tensor_dropout_unit;

/* Room for one draw for each unit. */
static tensor_t *tensor_dropout_draws(const tensor_t *input, tensor_dropout_unit unit) {
    if (unit == TENSOR_DROP_ELEMENTS) return tensor_empty_like(input, TENSOR_DEFAULT);
    tensor_dims shape = tensor_array_of(input)->shape;
    if (shape.count < 2)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the input is %s, but must be [batch, channels, ...]",
                           tensor_shape_text(input));
    for (int axis = unit == TENSOR_DROP_SEQUENCES ? shape.count - 1 : 2; axis < shape.count; axis++)
        shape.at[axis] = 1;
    return tensor_new_empty(input, shape);
}

/* What the input is multiplied by; TENSOR_NONE if it stays as it is. */
static tensor_t *tensor_dropout_noise(const tensor_t *input, double p, bool training,
                                      tensor_dropout_unit unit) {
    if (!tensor_valid(input) || !tensor_check_fraction(p, "p")) return NULL;
    if (unit == TENSOR_DROP_SEQUENCES && tensor_dim(input) != 2 && tensor_dim(input) != 3)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the input is %s, but must be [batch, channels, length] or [channels, length]",
                           tensor_shape_text(input));
    if (!training || p == 0 || tensor_numel(input) == 0) return TENSOR_NONE;
    if (p == 1) return tensor_new_zeros(input, TENSOR_NO_DIMS);
    if (!tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS, "the input")) return NULL;
    tensor_t *kept = tensor_scalar(1 - p);
    return tensor_div_(tensor_bernoulli_(tensor_dropout_draws(input, unit), kept), kept);
}

static tensor_t *tensor_drop_out(const tensor_t *input, double p, bool training, tensor_dropout_unit unit) {
    const tensor_t *noise = tensor_dropout_noise(input, p, training, unit);
    return noise == TENSOR_NONE ? tensor_same(input) : tensor_mul(input, noise);
}

static tensor_t *tensor_drop_out_in_place(tensor_t *input, double p, bool training,
                                          tensor_dropout_unit unit) {
    const tensor_t *noise = tensor_dropout_noise(input, p, training, unit);
    return noise == TENSOR_NONE ? input : tensor_mul_(input, noise);
}

tensor_t *tensor_dropout(const tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out(input, p, training, TENSOR_DROP_ELEMENTS));
}

tensor_t *tensor_dropout_(tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out_in_place(input, p, training, TENSOR_DROP_ELEMENTS));
}

tensor_t *tensor_dropout1d(const tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out(input, p, training, TENSOR_DROP_SEQUENCES));
}

tensor_t *tensor_dropout1d_(tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out_in_place(input, p, training, TENSOR_DROP_SEQUENCES));
}

tensor_t *tensor_dropout2d(const tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out(input, p, training, TENSOR_DROP_PLANES));
}

tensor_t *tensor_dropout2d_(tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out_in_place(input, p, training, TENSOR_DROP_PLANES));
}
