/* The default dtype and device, and how options and operands settle on theirs. */
#include "core/backend.h"
#include "core/body.h"

static tensor_dtype tensor_default_dtype = TENSOR_FLOAT32;
static tensor_device tensor_default_device = TENSOR_CPU;

bool tensor_set_default_dtype(tensor_dtype dtype) {
    if (!TENSOR_CALL_BOOL(tensor_check_dtype(dtype) &&
                          TENSOR_REQUIRE(dtype & TENSOR_FLOATS, TENSOR_ERROR_DTYPE,
                                         "the default dtype must be floating, not %s",
                                         tensor_traits(dtype)->name)))
        return false;
    TENSOR_ATOMIC_STORE(&tensor_default_dtype, dtype);
    return true;
}

tensor_dtype tensor_get_default_dtype(void) {
    return TENSOR_ATOMIC_LOAD(&tensor_default_dtype);
}

bool tensor_set_default_device(tensor_device device) {
    if (!TENSOR_CALL_BOOL(tensor_check_device(device))) return false;
    TENSOR_ATOMIC_STORE(&tensor_default_device, device);
    return true;
}

tensor_device tensor_get_default_device(void) {
    return TENSOR_ATOMIC_LOAD(&tensor_default_device);
}

static tensor_options tensor_first_given(tensor_options field, tensor_options first, tensor_options second,
                                         tensor_options fallback) {
    if (first & field) return first & field;
    return second & field ? second & field : fallback;
}

bool tensor_resolve_options(tensor_options *options, tensor_options inherited) {
    tensor_options flags = *options & ~(TENSOR_DTYPE_BITS | TENSOR_DEVICE_BITS);
    if (flags & ~(tensor_options)(TENSOR_REQUIRES_GRAD | TENSOR_PINNED))
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the options 0x%x have bits that mean nothing",
                             (unsigned)*options);
    tensor_dtype dtype =
        tensor_first_given(TENSOR_DTYPE_BITS, *options, inherited, tensor_get_default_dtype());
    tensor_device device =
        tensor_first_given(TENSOR_DEVICE_BITS, *options, inherited, tensor_get_default_device());
    if (!tensor_check_dtype(dtype) || !tensor_check_device(device)) return false;
    if ((flags & TENSOR_PINNED) && device != TENSOR_CPU)
        return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                             "memory on %s cannot be pinned: add TENSOR_CPU to the options",
                             tensor_device_text(device));
    if ((flags & TENSOR_REQUIRES_GRAD) &&
        !tensor_check_dtype_in(dtype, TENSOR_FLOATS, "a tensor that requires gradients"))
        return false;
    *options = dtype | device | flags;
    return true;
}

bool tensor_all_valid(tensor_list tensors) {
    if (tensors.count > 0 && !tensors.at)
        return TENSOR_REFUSE(TENSOR_ERROR_ARGUMENT, "the list of tensors is NULL");
    tensor_device device = TENSOR_DEFAULT;
    for (size_t index = 0; index < tensors.count; index++) {
        if (!tensor_valid(tensors.at[index])) return false;
        const tensor_array *array = tensor_array_of(tensors.at[index]);
        if (array->device == device || (array->device == TENSOR_CPU && array->shape.count == 0)) continue;
        if (device != TENSOR_DEFAULT)
            return TENSOR_REFUSE(TENSOR_ERROR_DEVICE,
                                 "the operands are on %s and on %s: move one with tensor_to",
                                 tensor_device_text(device), tensor_device_text(array->device));
        device = array->device;
    }
    return true;
}

/* An operand of lower rank counts only if it is of a higher category: bool, then integer, then floating. */
static tensor_dtype tensor_combine_ranks(tensor_dtype higher, tensor_dtype lower) {
    if (!higher || !lower) return higher | lower;
    return tensor_dtype_fits(lower, higher) ? higher : lower;
}

tensor_dtype tensor_common_dtype(tensor_list tensors) {
    enum { TENSOR_RANK_DIMENSIONED, TENSOR_RANK_ZERO_DIM, TENSOR_RANK_SCALAR };
    tensor_dtype ranks[3] = {TENSOR_DEFAULT, TENSOR_DEFAULT, TENSOR_DEFAULT};
    for (size_t index = 0; index < tensors.count; index++) {
        const tensor_body *body = tensor_body_of(tensors.at[index]);
        if (!body) continue;
        tensor_dtype dtype = body->array.dtype;
        int rank = body->array.shape.count > 0 ? TENSOR_RANK_DIMENSIONED : TENSOR_RANK_ZERO_DIM;
        if (body->is_scalar) rank = TENSOR_RANK_SCALAR;
        if (body->is_scalar && (dtype & TENSOR_FLOATS)) dtype = tensor_get_default_dtype();
        ranks[rank] = tensor_promote(ranks[rank], dtype);
    }
    return tensor_combine_ranks(ranks[TENSOR_RANK_DIMENSIONED],
                                tensor_combine_ranks(ranks[TENSOR_RANK_ZERO_DIM], ranks[TENSOR_RANK_SCALAR]));
}

tensor_dtype tensor_result_type(const tensor_t *a, const tensor_t *b) {
    if (!TENSOR_CALL_BOOL(tensor_valid(a) && tensor_valid(b))) return TENSOR_DEFAULT;
    return tensor_common_dtype(TENSOR_LIST(a, b));
}

bool tensor_check_same_dtype(const tensor_t *t, const char *name, const tensor_t *reference,
                             const char *reference_name) {
    tensor_dtype wanted = tensor_array_of(reference)->dtype;
    return TENSOR_REQUIRE(tensor_array_of(t)->dtype == wanted, TENSOR_ERROR_DTYPE,
                          "%s is %s but %s is %s: convert %s with %s", name, tensor_dtype_text(t),
                          reference_name, tensor_dtype_text(reference), name, tensor_traits(wanted)->cast);
}

bool tensor_check_peer_dtypes(const tensor_t *a, const char *a_name, const tensor_t *b, const char *b_name) {
    tensor_dtype of_a = tensor_array_of(a)->dtype, of_b = tensor_array_of(b)->dtype;
    if (of_a == of_b) return true;
    tensor_dtype wanted = tensor_promote(of_a, of_b);
    const char *narrower = wanted == of_a ? b_name : wanted == of_b ? a_name : "both";
    return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "%s is %s but %s is %s: convert %s with %s", a_name,
                         tensor_dtype_text(a), b_name, tensor_dtype_text(b), narrower,
                         tensor_traits(wanted)->cast);
}
