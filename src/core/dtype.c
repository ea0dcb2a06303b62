/* The table of dtypes, and promotion between two of them. */
#include "core/dtype.h"
#include "base/call.h"

const tensor_dtype_traits *tensor_traits(tensor_dtype dtype) {
    static const tensor_dtype_traits traits[TENSOR_DTYPE_COUNT] = {
        {"bool", "tensor_bool", 1, 0, 1, 1},
        {"uint8", "tensor_byte", 1, 0, UINT8_MAX, UINT8_MAX},
        {"int8", "tensor_char", 1, INT8_MIN, INT8_MAX, INT8_MAX},
        {"int16", "tensor_short", 2, INT16_MIN, INT16_MAX, INT16_MAX},
        {"int32", "tensor_int", 4, INT32_MIN, INT32_MAX, INT32_MAX},
        {"int64", "tensor_long", 8, INT64_MIN, INT64_MAX, (double)INT64_MAX},
        {"float16", "tensor_half", 2, 0, 0, 65504},
        {"bfloat16", "tensor_bfloat16", 2, 0, 0, 3.3895313892515355e38},
        {"float32", "tensor_float", 4, 0, 0, FLT_MAX},
        {"float64", "tensor_double", 8, 0, 0, DBL_MAX},
    };
    return &traits[tensor_dtype_index(dtype)];
}

tensor_dtype tensor_promote(tensor_dtype a, tensor_dtype b) {
    /* The dtypes are in order of rank, but for two pairs in which neither holds the other. */
    if ((a | b) == (TENSOR_UINT8 | TENSOR_INT8)) return TENSOR_INT16;
    if ((a | b) == TENSOR_HALVES) return TENSOR_FLOAT32;
    return a > b ? a : b;
}

bool tensor_dtype_fits(tensor_dtype from, tensor_dtype to) {
    if (to & TENSOR_FLOATS) return true;
    return to == TENSOR_BOOL ? from == TENSOR_BOOL : !(from & TENSOR_FLOATS);
}

bool tensor_check_dtype(tensor_dtype dtype) {
    if (dtype == TENSOR_DEFAULT || (dtype & ~(tensor_dtype)TENSOR_ALL_DTYPES))
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "0x%x is not a dtype: give one such as TENSOR_FLOAT32",
                             (unsigned)dtype);
    tensor_dtype others = dtype & (dtype - 1);
    return TENSOR_REQUIRE(!others, TENSOR_ERROR_DTYPE, "%s and %s are joined with |: give only one dtype",
                          tensor_traits(dtype)->name, tensor_traits(others)->name);
}

static const char *tensor_dtype_set_text(tensor_dtype set) {
    if (set == TENSOR_FLOATS) return "floating";
    if (set == TENSOR_INTEGERS) return "an integer dtype";
    if (set == TENSOR_NUMBERS) return "an integer or floating dtype";
    if (set == (TENSOR_INTEGERS | TENSOR_BOOL)) return "bool or an integer dtype";
    char *text = tensor_phrase_buffer();
    int length = 0;
    for (; set; set &= set - 1) {
        const char *separator = set & (set - 1) ? ", " : " or ";
        length += snprintf(text + length, (size_t)(TENSOR_PHRASE_BYTES - length), "%s%s",
                           length ? separator : "", tensor_traits(set)->name);
    }
    return text;
}

bool tensor_check_dtype_in(tensor_dtype dtype, tensor_dtype allowed, const char *what) {
    if (TENSOR_LIKELY(dtype & allowed)) return true;
    tensor_dtype usual = allowed & TENSOR_FLOAT32 ? (tensor_dtype)TENSOR_FLOAT32 : allowed & TENSOR_INT64;
    return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "%s must be %s, not %s: convert with %s", what,
                         tensor_dtype_set_text(allowed), tensor_traits(dtype)->name,
                         tensor_traits(usual ? usual : allowed)->cast);
}

const char *tensor_dtype_name(tensor_dtype dtype) {
    return TENSOR_CALL_BOOL(tensor_check_dtype(dtype)) ? tensor_traits(dtype)->name : NULL;
}

tensor_dtype tensor_promote_types(tensor_dtype a, tensor_dtype b) {
    if (!TENSOR_CALL_BOOL(tensor_check_dtype(a) && tensor_check_dtype(b))) return TENSOR_DEFAULT;
    return tensor_promote(a, b);
}

bool tensor_can_cast(tensor_dtype from, tensor_dtype to) {
    return TENSOR_CALL_BOOL(tensor_check_dtype(from) && tensor_check_dtype(to) &&
                            tensor_dtype_fits(from, to));
}
