/* Formulas on one double, for rare ops that libm serves. Each belongs to a row of core/kernels/map.h. */

/* libm divides bit by bit. While the quotient fits in an integer, one fma finds the rest exactly. */
TENSOR_SCALAR_FORMULA(fmod)(double a, double b) {
#if defined(__MINGW32__) || defined(_NEWLIB_VERSION) /* whose fma rounds twice */
    return fmod(a, b);
#else
    double quotient = fabs(a / b);
    if (!(quotient < 1 / DBL_EPSILON) || isinf(b)) return fmod(a, b);
    double rest = fma(-(double)(int64_t)quotient, fabs(b), fabs(a));
    return copysign(rest < 0 ? rest + fabs(b) : rest, a);
#endif
}

TENSOR_SCALAR_FORMULA(remainder)(double a, double b) {
    double rest = tensor_double_fmod(a, b);
    return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}

/* floor(a / b) would be one too many where the quotient rounds up to a whole number, as 1 / 0.1 does. */
TENSOR_SCALAR_FORMULA(floor_divide)(double a, double b) {
    if (b == 0) return a / b;
    double rest = tensor_double_fmod(a, b);
    double quotient = rint((a - rest) / b) - (rest != 0 && (rest < 0) != (b < 0));
    return quotient == 0 ? copysign(0.0, a / b) : quotient;
}

TENSOR_SCALAR_FORMULA(asin)(double x) {
    return asin(x);
}

TENSOR_SCALAR_FORMULA(acos)(double x) {
    return acos(x);
}

TENSOR_SCALAR_FORMULA(atan)(double x) {
    return atan(x);
}

TENSOR_SCALAR_FORMULA(sinh)(double x) {
    return sinh(x);
}

TENSOR_SCALAR_FORMULA(cosh)(double x) {
    return cosh(x);
}

TENSOR_SCALAR_FORMULA(asinh)(double x) {
    return asinh(x);
}

TENSOR_SCALAR_FORMULA(acosh)(double x) {
    return acosh(x);
}

TENSOR_SCALAR_FORMULA(atanh)(double x) {
    return atanh(x);
}

TENSOR_SCALAR_FORMULA(atan2)(double a, double b) {
    return atan2(a, b);
}

TENSOR_SCALAR_FORMULA(hypot)(double a, double b) {
    return hypot(a, b);
}

TENSOR_SCALAR_FORMULA(sinc)(double x) {
    return x == 0 ? 1 : sin(TENSOR_PI * x) / (TENSOR_PI * x);
}

/* Winitzki's closed form is within 0.2%, and each of Halley's steps triples the digits. */
TENSOR_SCALAR_FORMULA(erfinv)(double y) {
    const double shape = 0.147;
    double target = fabs(y);
    if (!(target < 1)) return target == 1 ? copysign(INFINITY, y) : NAN;
    double logarithm = log1p(-target * target);
    double middle = 2 / (TENSOR_PI * shape) + logarithm / 2;
    double x = sqrt(sqrt(middle * middle - logarithm / shape) - middle);
    for (int step = 0; step < 3; step++) {
        double excess = target < 0.5 ? erf(x) - target : (1 - target) - erfc(x);
        x -= excess / (TENSOR_ERF_SLOPE * exp(-x * x) + x * excess);
    }
    return copysign(x, y);
}

TENSOR_SCALAR_FORMULA(logaddexp2)(double a, double b) {
    return a == b ? a + 1 : (a > b ? a : b) + log1p(exp2(-fabs(a - b))) / TENSOR_LOG_OF_2;
}

/* In a format whose numbers are `epsilon` apart above 1, and `least` apart around 0. */
TENSOR_SCALAR_FORMULA(nextafter)(double from, double toward, double epsilon, double least) {
    double nudged = nextafter(from, toward);
    if (from == toward || !isfinite(nudged)) return nudged;
    double spacing = nudged == 0 ? least : fmax(ldexp(epsilon, ilogb(nudged)), least);
    /* The exponents of a format reach as far up as those of its normal numbers reach down, and one more. */
    if (isinf(from)) return copysign((2 - epsilon) * (2 * epsilon / least), from);
    return (toward > from ? ceil(nudged / spacing) : floor(nudged / spacing)) * spacing;
}

/* The whole part of the exponent goes to ldexp, so that 2^b need not be finite. */
TENSOR_SCALAR_FORMULA(ldexp)(double a, double b) {
    const double beyond_range = 4 * DBL_MAX_EXP;
    if (!isfinite(b)) return a * exp2(b);
    double whole = trunc(b);
    return ldexp(a, (int)fmax(-beyond_range, fmin(whole, beyond_range))) * exp2(b - whole);
}

TENSOR_SCALAR_FORMULA(heaviside)(double x, double at_zero) {
    return x == 0 ? at_zero : x > 0;
}
