/* Inputs for the comparisons. */
#include "compare.h"

#include <float.h>

static bool is_floating(tensor_dtype dtype) {
    return dtype & (TENSOR_FLOAT16 | TENSOR_BFLOAT16 | TENSOR_FLOAT32 | TENSOR_FLOAT64);
}

tensor_t *special_values(tensor_dtype dtype) {
    if (is_floating(dtype)) {
        double largest = dtype == TENSOR_FLOAT64 ? DBL_MAX : dtype == TENSOR_FLOAT16 ? 65504 : 0x1.fep127;
        double subnormal = dtype == TENSOR_FLOAT64 ? 0x1p-1070 : dtype == TENSOR_FLOAT16 ? 0x1p-24 : 0x1p-130;
        const double reals[] = {0,         -0.0,    1,        -1,       0.5,       -2.5, 3,
                                -7,        0.001,   0.99,     20.5,     -30,       100,  -1000,
                                subnormal, largest, -largest, HUGE_VAL, -HUGE_VAL, NAN};
        return tensor_to(tensor_from_data(reals, TENSOR_DIMS(COUNT_OF(reals)), TENSOR_FLOAT64), dtype);
    }
    int bits = 8 * (int)tensor_element_size(tensor_empty(TENSOR_DIMS(0), dtype));
    int64_t largest = INT64_MAX >> (64 - bits);
    const int64_t integers[] = {0,    1,  -1,  2,           -3,      6,           bits - 1,
                                bits, 64, 100, largest - 1, largest, -largest - 1};
    return tensor_to(tensor_from_data(integers, TENSOR_DIMS(COUNT_OF(integers)), TENSOR_INT64), dtype);
}

static tensor_t *drawn(tensor_dtype dtype, tensor_dims shape, values kind) {
    if (dtype == TENSOR_BOOL) return tensor_randint(kind == values::positive, 2, shape, dtype);
    if (kind == values::precise && is_floating(dtype))
        return tensor_uniform_(tensor_empty(shape, dtype), -2, 2);
    tensor_t *numbers = tensor_randint(kind == values::positive ? 1 : -16, 17, shape, TENSOR_INT64);
    if (kind == values::units) {
        tensor_t *signs =
            tensor_where(tensor_lt(numbers, tensor_scalar(0)), tensor_scalar(-1), tensor_scalar(1));
        tensor_t *is_rare = tensor_lt(tensor_rand(shape, TENSOR_FLOAT32),
                                      tensor_scalar(4 / (8.0 + (double)tensor_numel(signs))));
        return tensor_to(tensor_masked_fill(signs, is_rare, tensor_scalar(2)), dtype);
    }
    tensor_t *plain = tensor_to(is_floating(dtype) ? tensor_div(numbers, tensor_scalar(8)) : numbers, dtype);
    if (kind != values::special) return plain;
    tensor_t *specials = special_values(dtype);
    tensor_t *picks = tensor_take(specials, tensor_randint(0, tensor_numel(specials), shape, TENSOR_INT64));
    return tensor_where(tensor_gt(numbers, tensor_scalar(8)), picks, plain);
}

tensor_t *arranged(const tensor_t *t, layout arrangement) {
    tensor_dims shape = tensor_shape(t);
    tensor_dims strides = shape;
    if (arrangement == layout::broadcast && tensor_numel(t) > 1)
        return tensor_expand(tensor_clone(tensor_narrow(t, 0, 0, 1)), shape);
    int64_t stride = arrangement == layout::gapped ? 2 : 1;
    for (int step = 0; step < shape.count; step++) {
        int axis = arrangement == layout::transposed ? step : shape.count - 1 - step;
        strides.at[axis] = stride;
        stride = stride * shape.at[axis] + (arrangement == layout::padded && step == 0 ? 4 : 0);
    }
    int64_t offset = arrangement == layout::misaligned;
    tensor_t *storage = tensor_ones(TENSOR_DIMS(offset + stride), tensor_dtype_of(t));
    return tensor_copy_(tensor_as_strided(storage, shape, strides, offset), t);
}

tensor_t *sample(tensor_dtype dtype, tensor_dims shape, layout arrangement, values kind) {
    tensor_scope scope = tensor_scope_begin();
    return tensor_scope_return(scope, arranged(drawn(dtype, shape, kind), arrangement));
}

tensor_t *indices(int64_t low, int64_t high, tensor_dims shape, layout arrangement) {
    return arranged(tensor_randint(low, high, shape, TENSOR_INT64), arrangement);
}
