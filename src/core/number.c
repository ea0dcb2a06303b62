/* Loads and stores one element of any dtype. */
#include "core/number.h"

typedef union {
    uint8_t uint8;
    int8_t int8;
    uint16_t uint16;
    int16_t int16;
    uint32_t uint32;
    int32_t int32;
    int64_t int64;
    float float32;
    double float64;
} tensor_any_element;

tensor_number tensor_load_number(const void *element, tensor_dtype dtype) {
    tensor_any_element value = TENSOR_ZEROED;
    memcpy(&value, element, (size_t)tensor_dtype_bytes(dtype));
    switch (dtype) {
    case TENSOR_BOOL: return tensor_int_number(value.uint8 != 0);
    case TENSOR_UINT8: return tensor_int_number(value.uint8);
    case TENSOR_INT8: return tensor_int_number(value.int8);
    case TENSOR_INT16: return tensor_int_number(value.int16);
    case TENSOR_INT32: return tensor_int_number(value.int32);
    case TENSOR_INT64: return tensor_int_number(value.int64);
    case TENSOR_FLOAT16: return tensor_float_number(tensor_widen_float16(value.uint16));
    case TENSOR_BFLOAT16: return tensor_float_number(tensor_widen_bfloat16(value.uint16));
    case TENSOR_FLOAT32: return tensor_float_number(value.float32);
    default: return tensor_float_number(value.float64);
    }
}

static double tensor_faithful_real(tensor_number number) {
    return number.is_float ? number.real : tensor_faithful_double(number.integer);
}

static int64_t tensor_integer_for(tensor_number number, tensor_dtype dtype) {
    const tensor_dtype_traits *traits = tensor_traits(dtype);
    return number.is_float ? tensor_saturate(number.real, traits->lowest, traits->highest) : number.integer;
}

void tensor_store_number(void *element, tensor_dtype dtype, tensor_number number) {
    tensor_any_element value;
    switch (dtype) {
    case TENSOR_BOOL: value.uint8 = number.real != 0; break;
    case TENSOR_UINT8:
    case TENSOR_INT8: value.uint8 = (uint8_t)tensor_integer_for(number, dtype); break;
    case TENSOR_INT16: value.uint16 = (uint16_t)tensor_integer_for(number, dtype); break;
    case TENSOR_INT32: value.uint32 = (uint32_t)tensor_integer_for(number, dtype); break;
    case TENSOR_INT64: value.int64 = tensor_integer_for(number, dtype); break;
    case TENSOR_FLOAT16: value.uint16 = tensor_narrow_float16(tensor_round_to_odd(number.real)); break;
    case TENSOR_BFLOAT16:
        value.uint16 = tensor_narrow_bfloat16(tensor_round_to_odd(tensor_faithful_real(number)));
        break;
    case TENSOR_FLOAT32: value.float32 = (float)tensor_faithful_real(number); break;
    default: value.float64 = number.real; break;
    }
    memcpy(element, &value, (size_t)tensor_dtype_bytes(dtype));
}

static bool tensor_number_fits(tensor_number number, tensor_dtype dtype) {
    const tensor_dtype_traits *traits = tensor_traits(dtype);
    if (dtype == TENSOR_BOOL) return true;
    if (dtype & TENSOR_FLOATS) return !isfinite(number.real) || fabs(number.real) <= traits->largest;
    if (number.is_float) return number.real >= (double)traits->lowest && number.real <= traits->largest;
    /* PyTorch lets a negative integer wrap into uint8. */
    int64_t lowest = dtype == TENSOR_UINT8 ? -traits->highest : traits->lowest;
    return number.integer >= lowest && number.integer <= traits->highest;
}

bool tensor_check_number_fits(tensor_number number, tensor_dtype dtype) {
    return TENSOR_REQUIRE(tensor_number_fits(number, dtype), TENSOR_ERROR_DTYPE,
                          isfinite(number.real) ? "the value %.10g overflows %s: use a wider dtype"
                                                : "the value %g has no place in %s: use a floating dtype",
                          number.real, tensor_traits(dtype)->name);
}
