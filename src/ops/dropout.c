/* Dropout: a product with random noise, as in PyTorch. */
#include "core/body.h"
#include "ops/api/arithmetic.h"
#include "ops/api/creation.h"
#include "ops/api/elements.h"
#include "ops/api/layers.h"
#include "ops/api/random.h"

/* What the input is multiplied by; TENSOR_NONE if it stays as it is. */
static tensor_t *tensor_dropout_noise(const tensor_t *input, double p, bool training) {
    if (!tensor_valid(input) || !TENSOR_REQUIRE(p >= 0 && p <= 1, TENSOR_ERROR_ARGUMENT,
                                                "the probability must be from 0 to 1, not %g", p))
        return NULL;
    if (!training || p == 0 || tensor_numel(input) == 0) return TENSOR_NONE;
    if (p == 1) return tensor_new_zeros(input, TENSOR_NO_DIMS);
    if (!tensor_check_dtype_in(tensor_dtype_of(input), TENSOR_FLOATS, "the input")) return NULL;
    tensor_t *kept = tensor_scalar(1 - p);
    return tensor_div_(tensor_bernoulli_(tensor_empty_like(input, TENSOR_DEFAULT), kept), kept);
}

static tensor_t *tensor_drop_out(const tensor_t *input, double p, bool training) {
    const tensor_t *noise = tensor_dropout_noise(input, p, training);
    return noise == TENSOR_NONE ? tensor_same(input) : tensor_mul(input, noise);
}

static tensor_t *tensor_drop_out_in_place(tensor_t *input, double p, bool training) {
    const tensor_t *noise = tensor_dropout_noise(input, p, training);
    return noise == TENSOR_NONE ? input : tensor_mul_(input, noise);
}

tensor_t *tensor_dropout(const tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out(input, p, training));
}

tensor_t *tensor_dropout_(tensor_t *input, double p, bool training) {
    return TENSOR_CALL(tensor_drop_out_in_place(input, p, training));
}
