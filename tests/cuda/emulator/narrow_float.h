/* The 16-bit floating types behind cuda_fp16.h and cuda_bf16.h. They convert, and do no arithmetic. */
#ifndef EMULATOR_NARROW_FLOAT_H
#define EMULATOR_NARROW_FLOAT_H

#include <stdint.h>

namespace emulator {

/* To the nearest, ties to even. As on a card, every NaN becomes 0x7fff. */
uint16_t narrow(double value, int fraction_bits);
float widen(uint16_t bits, int fraction_bits);

template <int FractionBits> struct narrow_float {
    uint16_t bits;

    narrow_float() = default;
    narrow_float(double value) : bits(narrow(value, FractionBits)) {
    }
    operator float() const {
        return widen(bits, FractionBits);
    }
};

} // namespace emulator

#endif
