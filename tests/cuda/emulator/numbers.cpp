/* The arithmetic behind the stand-in headers, written from the definitions and apart from the library's. */
#include "device_functions.h"
#include "narrow_float.h"

namespace emulator {

static int bias_of(int fraction_bits) {
    return (1 << (14 - fraction_bits)) - 1;
}

uint16_t narrow(double value, int fraction_bits) {
    if (isnan(value)) return 0x7fff;
    int bias = bias_of(fraction_bits);
    int sign = signbit(value) ? 0x8000 : 0;
    int exponent = max(ilogb(value), 1 - bias);
    if (exponent > bias) return (uint16_t)(sign | (2 * bias + 1) << fraction_bits);
    /* A significand that rounds up to 2 carries into the exponent, and at the top makes an infinity. */
    int significand = (int)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    return (uint16_t)(sign | (((exponent + bias - 1) << fraction_bits) + significand));
}

float widen(uint16_t bits, int fraction_bits) {
    int bias = bias_of(fraction_bits);
    int field = (bits & 0x7fff) >> fraction_bits;
    int fraction = bits & ((1 << fraction_bits) - 1);
    int significand = field ? fraction | 1 << fraction_bits : fraction;
    float magnitude = ldexpf((float)significand, max(field, 1) - bias - fraction_bits);
    if (field == 2 * bias + 1) magnitude = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -magnitude : magnitude;
}

} // namespace emulator
