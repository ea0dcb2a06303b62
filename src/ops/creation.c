/* Tensors that are empty, constant, or made from the caller's memory. */
#include "ops/creation.h"

#include "autograd/api/mode.h"
#include "core/backend.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/views.h"
#include "ops/output.h"

tensor_t *tensor_blank(const tensor_dims *shape, tensor_options options, tensor_options inherited) {
    return tensor_resolve_options(&options, inherited) ? tensor_new(shape, options) : NULL;
}

tensor_t *tensor_blank_like(const tensor_t *t, tensor_options options) {
    if (!tensor_valid(t) || !tensor_resolve_options(&options, tensor_options_of(t))) return NULL;
    return tensor_new_like(t, options);
}

tensor_t *tensor_apply_flags(tensor_t *t, tensor_options options) {
    return t && (options & TENSOR_REQUIRES_GRAD) ? tensor_requires_grad_(t, true) : t;
}

/* ---- From memory ---- */

static bool tensor_check_data_given(const void *data, const tensor_dims *shape) {
    return TENSOR_REQUIRE(data || tensor_dims_product(shape) == 0, TENSOR_ERROR_ARGUMENT,
                          "the data for shape %s is NULL", tensor_dims_text(shape));
}

static tensor_t *tensor_copy_from_host(const void *data, const tensor_dims *shape, tensor_options options) {
    tensor_t *t = tensor_blank(shape, options, TENSOR_DEFAULT);
    if (!t || !tensor_check_data_given(data, shape)) return NULL;
    const tensor_array *array = tensor_array_of(t);
    size_t bytes = (size_t)tensor_body_of(t)->numel * (size_t)tensor_dtype_bytes(array->dtype);
    if (bytes &&
        !tensor_backend_of(array->device)->transfer(array->data, array->device, data, TENSOR_CPU, bytes))
        return NULL;
    return tensor_apply_flags(t, options);
}

tensor_t *tensor_from_data(const void *data, tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_copy_from_host(data, &shape, options));
}

/* On 32-bit x86, a double or an int64_t is aligned to only four bytes. */
typedef struct {
    char first;
    tensor_element element;
} tensor_alignment_probe;

tensor_t *tensor_wrap_memory(const tensor_array *array) {
    static tensor_element nothing; /* an array's data is never NULL, though an empty one's may come so */
    size_t bytes = 0;
    int alignment =
        (int)tensor_lesser(tensor_dtype_bytes(array->dtype), offsetof(tensor_alignment_probe, element));
    if (!tensor_check_layout(&array->shape, &array->strides, array->dtype, &bytes) ||
        !tensor_check_data_given(array->data, &array->shape))
        return NULL;
    if (bytes && (uintptr_t)array->data % (uintptr_t)alignment != 0)
        return TENSOR_FAIL(TENSOR_ERROR_ARGUMENT,
                           "%s data must be aligned to %d bytes to be shared; copy it with tensor_from_data",
                           tensor_traits(array->dtype)->name, alignment);

    tensor_array placed = *array;
    if (!placed.data) placed.data = (char *)&nothing;
    tensor_storage *storage = tensor_storage_wrap(placed.data, bytes, placed.device);
    if (!storage) return NULL;
    tensor_t *t = tensor_new_over(storage, &placed);
    tensor_counted_drop(&storage->counted);
    return t;
}

void tensor_set_owner(tensor_t *t, void *user, tensor_destroy_fn *destroy) {
    tensor_storage *storage = tensor_body_of(t)->storage;
    storage->user = user;
    storage->destroy = destroy;
}

static tensor_t *tensor_share_blob(void *data, const tensor_dims *shape, const tensor_dims *strides,
                                   tensor_options options, void *user, tensor_destroy_fn *destroy) {
    if (!tensor_resolve_options(&options, TENSOR_CPU) || !tensor_check_shape(shape)) return NULL;
    tensor_array array = {(char *)data, options & TENSOR_DTYPE_BITS, options & TENSOR_DEVICE_BITS, *shape,
                          *strides};
    if (strides->count == 0) tensor_contiguous_strides(shape, &array.strides);
    tensor_t *t = tensor_apply_flags(tensor_wrap_memory(&array), options);
    if (t) tensor_set_owner(t, user, destroy);
    return t;
}

tensor_t *tensor_from_blob(void *data, tensor_dims shape, tensor_dims strides, tensor_options options,
                           void *user, tensor_destroy_fn *destroy) {
    return TENSOR_CALL(tensor_share_blob(data, &shape, &strides, options, user, destroy));
}

/* ---- Uninitialised ---- */

tensor_t *tensor_empty(tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_apply_flags(tensor_blank(&shape, options, TENSOR_DEFAULT), options));
}

tensor_t *tensor_empty_out(tensor_t *out, tensor_dims shape) {
    return TENSOR_CALL(tensor_deliver(out, tensor_new_empty(out, shape)));
}

tensor_t *tensor_empty_like(const tensor_t *t, tensor_options options) {
    return TENSOR_CALL(tensor_apply_flags(tensor_blank_like(t, options), options));
}

tensor_t *tensor_new_empty(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_valid(t) ? tensor_new(&shape, tensor_options_of(t)) : NULL);
}

static tensor_t *tensor_blank_strided(const tensor_dims *shape, const tensor_dims *strides,
                                      tensor_options options) {
    if (!tensor_resolve_options(&options, TENSOR_DEFAULT)) return NULL;
    return tensor_apply_flags(tensor_new_strided(shape, strides, options), options);
}

tensor_t *tensor_empty_strided(tensor_dims shape, tensor_dims strides, tensor_options options) {
    return TENSOR_CALL(tensor_blank_strided(&shape, &strides, options));
}

tensor_t *tensor_new_empty_strided(const tensor_t *t, tensor_dims shape, tensor_dims strides) {
    return TENSOR_CALL(tensor_valid(t) ? tensor_blank_strided(&shape, &strides, tensor_options_of(t)) : NULL);
}

/* ---- Constant ---- */

static tensor_t *tensor_fill_blank(tensor_t *blank, tensor_number value, tensor_options options) {
    if (!blank || !tensor_check_number_fits(value, tensor_array_of(blank)->dtype)) return NULL;
    return tensor_apply_flags(tensor_fill_new(blank, value), options);
}

static tensor_t *tensor_constant(const tensor_dims *shape, tensor_number value, tensor_options options) {
    tensor_dtype usual = value.is_float ? TENSOR_DEFAULT : TENSOR_INT64;
    return tensor_fill_blank(tensor_blank(shape, options, usual), value, options);
}

static tensor_t *tensor_constant_like(const tensor_t *t, tensor_number value, tensor_options options) {
    return tensor_fill_blank(tensor_blank_like(t, options), value, options);
}

static tensor_t *tensor_constant_for(const tensor_t *t, const tensor_dims *shape, tensor_number value) {
    return tensor_valid(t) ? tensor_constant(shape, value, tensor_options_of(t)) : NULL;
}

tensor_t *tensor_zeros(tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_constant(&shape, tensor_float_number(0), options));
}

tensor_t *tensor_zeros_out(tensor_t *out, tensor_dims shape) {
    return TENSOR_CALL(tensor_deliver(out, tensor_constant_for(out, &shape, tensor_float_number(0))));
}

tensor_t *tensor_zeros_like(const tensor_t *t, tensor_options options) {
    return TENSOR_CALL(tensor_constant_like(t, tensor_float_number(0), options));
}

tensor_t *tensor_new_zeros(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_constant_for(t, &shape, tensor_float_number(0)));
}

tensor_t *tensor_ones(tensor_dims shape, tensor_options options) {
    return TENSOR_CALL(tensor_constant(&shape, tensor_float_number(1), options));
}

tensor_t *tensor_ones_out(tensor_t *out, tensor_dims shape) {
    return TENSOR_CALL(tensor_deliver(out, tensor_constant_for(out, &shape, tensor_float_number(1))));
}

tensor_t *tensor_ones_like(const tensor_t *t, tensor_options options) {
    return TENSOR_CALL(tensor_constant_like(t, tensor_float_number(1), options));
}

tensor_t *tensor_new_ones(const tensor_t *t, tensor_dims shape) {
    return TENSOR_CALL(tensor_constant_for(t, &shape, tensor_float_number(1)));
}

tensor_t *tensor_full(tensor_dims shape, double value, tensor_options options) {
    return TENSOR_CALL(tensor_constant(&shape, tensor_float_number(value), options));
}

tensor_t *tensor_full_out(tensor_t *out, tensor_dims shape, double value) {
    return TENSOR_CALL(tensor_deliver(out, tensor_constant_for(out, &shape, tensor_float_number(value))));
}

tensor_t *tensor_full_like(const tensor_t *t, double value, tensor_options options) {
    return TENSOR_CALL(tensor_constant_like(t, tensor_float_number(value), options));
}

tensor_t *tensor_new_full(const tensor_t *t, tensor_dims shape, double value) {
    return TENSOR_CALL(tensor_constant_for(t, &shape, tensor_float_number(value)));
}

tensor_t *tensor_full_int(tensor_dims shape, int64_t value, tensor_options options) {
    return TENSOR_CALL(tensor_constant(&shape, tensor_int_number(value), options));
}

tensor_t *tensor_full_int_out(tensor_t *out, tensor_dims shape, int64_t value) {
    return TENSOR_CALL(tensor_deliver(out, tensor_constant_for(out, &shape, tensor_int_number(value))));
}

tensor_t *tensor_full_like_int(const tensor_t *t, int64_t value, tensor_options options) {
    return TENSOR_CALL(tensor_constant_like(t, tensor_int_number(value), options));
}

tensor_t *tensor_new_full_int(const tensor_t *t, tensor_dims shape, int64_t value) {
    return TENSOR_CALL(tensor_constant_for(t, &shape, tensor_int_number(value)));
}

static tensor_t *tensor_identity_matrix(int64_t rows, int64_t columns, tensor_options options) {
    tensor_dims shape = {2, {rows, columns}};
    tensor_t *t = tensor_fill_new(tensor_blank(&shape, options, TENSOR_DEFAULT), tensor_int_number(0));
    if (!tensor_fill_new(tensor_diagonal(t, 0, 0, 1), tensor_int_number(1))) return NULL;
    return tensor_apply_flags(t, options);
}

tensor_t *tensor_eye(int64_t rows, int64_t columns, tensor_options options) {
    return TENSOR_CALL(tensor_identity_matrix(rows, columns, options));
}

tensor_t *tensor_eye_out(tensor_t *out, int64_t rows, int64_t columns) {
    return TENSOR_CALL(tensor_deliver(out, tensor_identity_matrix(rows, columns, tensor_options_of(out))));
}
