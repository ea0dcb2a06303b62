/* Formulas on one int64. Each belongs to a row of core/kernels/map.h. Arithmetic goes through uint64_t, so it
 * wraps, and narrowing the result wraps as the narrow type would have. Every input has a defined result. */

TENSOR_INTEGER_FORMULA(identity)(int64_t x) {
    return x;
}

TENSOR_INTEGER_FORMULA(add)(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

TENSOR_INTEGER_FORMULA(sub)(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

TENSOR_INTEGER_FORMULA(mul)(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

TENSOR_INTEGER_FORMULA(add_scaled)(int64_t a, int64_t b, int64_t alpha) {
    return tensor_integer_add(a, tensor_integer_mul(b, alpha));
}

TENSOR_INTEGER_FORMULA(addcmul)(int64_t x, int64_t a, int64_t b, int64_t value) {
    return tensor_integer_add_scaled(x, tensor_integer_mul(a, b), value);
}

TENSOR_INTEGER_FORMULA(square)(int64_t x) {
    return tensor_integer_mul(x, x);
}

TENSOR_INTEGER_FORMULA(neg)(int64_t x) {
    return tensor_integer_sub(0, x);
}

TENSOR_INTEGER_FORMULA(abs)(int64_t x) {
    return x < 0 ? tensor_integer_neg(x) : x;
}

TENSOR_INTEGER_FORMULA(sign)(int64_t x) {
    return (x > 0) - (x < 0);
}

/* Dividing by -1 traps for the lowest value, and so would the zeros that pad a short run. */
TENSOR_INTEGER_FORMULA(trunc_divide)(int64_t a, int64_t b) {
    return b == 0 || b == -1 ? tensor_integer_mul(a, b) : a / b;
}

TENSOR_INTEGER_FORMULA(fmod)(int64_t a, int64_t b) {
    return b == 0 || b == -1 ? 0 : a % b;
}

TENSOR_INTEGER_FORMULA(floor_divide)(int64_t a, int64_t b) {
    return tensor_integer_trunc_divide(a, b) - (tensor_integer_fmod(a, b) != 0 && (a < 0) != (b < 0));
}

TENSOR_INTEGER_FORMULA(remainder)(int64_t a, int64_t b) {
    int64_t rest = tensor_integer_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

TENSOR_INTEGER_FORMULA(gcd)(int64_t a, int64_t b) {
    while (b != 0) {
        int64_t rest = tensor_integer_fmod(a, b);
        a = b;
        b = rest;
    }
    return tensor_integer_abs(a);
}

TENSOR_INTEGER_FORMULA(lcm)(int64_t a, int64_t b) {
    return tensor_integer_abs(
        tensor_integer_mul(tensor_integer_trunc_divide(a, tensor_integer_gcd(a, b)), b));
}

/* A negative power truncates to 0, except that of 1 and -1. */
TENSOR_INTEGER_FORMULA(pow)(int64_t base, int64_t exponent) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
    int64_t result = 1;
    for (uint64_t bits = (uint64_t)exponent; bits != 0; bits >>= 1) {
        if (bits & 1) result = tensor_integer_mul(result, base);
        base = tensor_integer_square(base);
    }
    return result;
}

TENSOR_INTEGER_FORMULA(maximum)(int64_t a, int64_t b) {
    return tensor_greater(a, b);
}

TENSOR_INTEGER_FORMULA(minimum)(int64_t a, int64_t b) {
    return tensor_lesser(a, b);
}

TENSOR_INTEGER_FORMULA(fmax)(int64_t a, int64_t b) {
    return tensor_greater(a, b);
}

TENSOR_INTEGER_FORMULA(fmin)(int64_t a, int64_t b) {
    return tensor_lesser(a, b);
}

TENSOR_INTEGER_FORMULA(clamp)(int64_t x, int64_t low, int64_t high) {
    return tensor_lesser(tensor_greater(x, low), high);
}

TENSOR_INTEGER_FORMULA(eq)(int64_t a, int64_t b) {
    return a == b;
}

TENSOR_INTEGER_FORMULA(ne)(int64_t a, int64_t b) {
    return a != b;
}

TENSOR_INTEGER_FORMULA(lt)(int64_t a, int64_t b) {
    return a < b;
}

TENSOR_INTEGER_FORMULA(le)(int64_t a, int64_t b) {
    return a <= b;
}

TENSOR_INTEGER_FORMULA(gt)(int64_t a, int64_t b) {
    return a > b;
}

TENSOR_INTEGER_FORMULA(ge)(int64_t a, int64_t b) {
    return a >= b;
}

TENSOR_INTEGER_FORMULA(where)(int64_t condition, int64_t a, int64_t b) {
    return condition ? a : b;
}

TENSOR_INTEGER_FORMULA(bitwise_and)(int64_t a, int64_t b) {
    return a & b;
}

TENSOR_INTEGER_FORMULA(bitwise_or)(int64_t a, int64_t b) {
    return a | b;
}

TENSOR_INTEGER_FORMULA(bitwise_xor)(int64_t a, int64_t b) {
    return a ^ b;
}

TENSOR_INTEGER_FORMULA(left_shift)(int64_t x, int64_t count) {
    return (uint64_t)count < 64 ? (int64_t)((uint64_t)x << count) : 0;
}

TENSOR_INTEGER_FORMULA(right_shift)(int64_t x, int64_t count) {
    return x >> ((uint64_t)count < 64 ? count : 63);
}

TENSOR_INTEGER_FORMULA(heaviside)(int64_t x, int64_t at_zero) {
    return x == 0 ? at_zero : x > 0;
}

TENSOR_INTEGER_FORMULA(relu)(int64_t x) {
    return tensor_greater(x, 0);
}

TENSOR_INTEGER_FORMULA(threshold)(int64_t x, int64_t threshold, int64_t value) {
    return x <= threshold ? value : x;
}
