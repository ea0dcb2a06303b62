/* The elementary functions against libm in long double, in units of the last place, over the whole range. */
#include "support.h"

#include <float.h>

#define SAMPLES 40000
#define MOST_ULPS 2.0
/* Portable C takes erfc from libm, whose float64 version is known to reach this. */
#define MOST_ULPS_OF_LIBM_ERFC 5.0

static long double sigmoidl(long double x) {
    return 1 / (1 + expl(-x));
}

typedef struct {
    const char *name;
    tensor_t *(*op)(const tensor_t *t);
    long double (*exact)(long double x);
} function;

static const function functions[] = {
    {"exp", tensor_exp, expl},       {"exp2", tensor_exp2, exp2l}, {"expm1", tensor_expm1, expm1l},
    {"log", tensor_log, logl},       {"log2", tensor_log2, log2l}, {"log10", tensor_log10, log10l},
    {"log1p", tensor_log1p, log1pl}, {"sin", tensor_sin, sinl},    {"cos", tensor_cos, cosl},
    {"tan", tensor_tan, tanl},       {"tanh", tensor_tanh, tanhl}, {"sigmoid", tensor_sigmoid, sigmoidl},
    {"erf", tensor_erf, erfl},       {"erfc", tensor_erfc, erfcl},
};

/* Zeros, poles, the ends of each format, and where exp overflows and underflows. Each also goes negated. */
static const double specials[] = {0,       0.5,     0.625,  1,          2,         3,       INFINITY,
                                  NAN,     5e-324,  1e-310, DBL_MIN,    DBL_MAX,   1.4e-45, 1e-41,
                                  FLT_MIN, FLT_MAX, 88.72,  88.73,      103.9,     104,     709.78,
                                  709.79,  745.1,   745.2,  0x1p24 - 1, 0x1p53 - 1};
#define SPECIAL_COUNT (2 * COUNT_OF(specials))

static double special(int index) {
    return index % 2 ? -specials[index / 2] : specials[index / 2];
}

/* From -1 to 1. */
static double uniform(void) {
    static uint64_t state;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (double)(state >> 11) * 0x1p-52 - 1;
}

static double sample(int index, bool is_wide) {
    switch (index % 8) {
    case 0: return ldexp(uniform(), (int)(uniform() * (is_wide ? 1075 : 150)));
    case 1: return ldexp(uniform(), (int)(uniform() * 45));
    case 2: return uniform() * (is_wide ? 760 : 110);
    case 3: return uniform() * 28;
    case 4: return uniform() * 6;
    case 5: return 1 + uniform() * 0.45;
    case 6: return acos(0) * rint(ldexp(uniform(), (int)(21 + uniform() * 21)));
    default: return uniform();
    }
}

static tensor_t *from_doubles(const double *values, tensor_dtype dtype) {
    return tensor_to(tensor_from_data(values, TENSOR_DIMS(SAMPLES), TENSOR_FLOAT64), dtype);
}

static const double *as_doubles(const tensor_t *t) {
    return tensor_data_ptr(tensor_double(t));
}

static tensor_t *arguments(tensor_dtype dtype) {
    static double values[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        values[i] = i < SPECIAL_COUNT ? special(i) : sample(i, dtype == TENSOR_FLOAT64);
    return from_doubles(values, dtype);
}

/* Infinite for a wrong sign, NaN or infinity. */
static double ulps(double got, long double exact, tensor_dtype dtype) {
    bool is_wide = dtype == TENSOR_FLOAT64;
    double rounded = is_wide ? (double)exact : (float)exact;
    if (isnan(rounded) || isnan(got)) return isnan(rounded) && isnan(got) ? 0 : INFINITY;
    if (!signbit(got) != !signbit(rounded)) return INFINITY;
    if (isinf(rounded) || isinf(got)) return got == rounded ? 0 : INFINITY;
    int exponent = ilogbl(fmaxl(fabsl(exact), is_wide ? DBL_MIN : FLT_MIN));
    return (double)ldexpl(fabsl(got - exact), (is_wide ? DBL_MANT_DIG : FLT_MANT_DIG) - 1 - exponent);
}

static bool all_within(double limit, const char *name, const tensor_t *input, const tensor_t *result,
                       const long double *exact) {
    const double *got = as_doubles(result);
    tensor_dtype dtype = tensor_dtype_of(input);
    double worst = 0;
    int where = 0;
    if (!got) return false;
    for (int i = 0; i < SAMPLES; i++) {
        double error = ulps(got[i], exact[i], dtype);
        if (error > worst) where = i;
        worst = fmax(worst, error);
    }
    printf("%-7s %s: %.2f ulp at %.17g\n", name, tensor_dtype_name(dtype), worst, as_doubles(input)[where]);
    return worst <= limit;
}

TEST functions_are_within_two_ulps(tensor_dtype dtype) {
    static long double exact[SAMPLES];
    if (dtype == TENSOR_FLOAT64 && LDBL_MANT_DIG < 64) SKIPm("long double is no wider than double");
    tensor_t *input = arguments(dtype);
    const double *x = as_doubles(input);
    bool is_libm = dtype == TENSOR_FLOAT64 && strcmp(tensor_cpu_capability(), "generic") == 0;
    for (const function *f = functions; f < functions + COUNT_OF(functions); f++) {
        for (int i = 0; i < SAMPLES; i++)
            exact[i] = f->exact(x[i]);
        double limit = is_libm && f->op == tensor_erfc ? MOST_ULPS_OF_LIBM_ERFC : MOST_ULPS;
        ASSERTm(f->name, all_within(limit, f->name, input, f->op(input), exact));
    }
    PASS();
}

/* Every pair of special values; then whole exponents, and exponents that spread results over the whole range.
 */
TEST pow_is_within_two_ulps(tensor_dtype dtype) {
    static double bases[SAMPLES], exponents[SAMPLES];
    static long double exact[SAMPLES];
    bool is_wide = dtype == TENSOR_FLOAT64;
    if (is_wide && LDBL_MANT_DIG < 64) SKIPm("long double is no wider than double");
    for (int i = 0; i < SAMPLES; i++) {
        bool is_special = i < SPECIAL_COUNT * SPECIAL_COUNT, is_whole = i / 8 % 4 == 0;
        bases[i] = is_special ? special(i % SPECIAL_COUNT) : sample(i, is_wide);
        if (!is_special && !is_whole) bases[i] = fabs(bases[i]);
        exponents[i] =
            is_whole ? rint(uniform() * 20) : uniform() * (is_wide ? 750 : 105) / log(fabs(bases[i]));
        if (is_special) exponents[i] = special(i / SPECIAL_COUNT);
    }
    tensor_t *base = from_doubles(bases, dtype), *exponent = from_doubles(exponents, dtype);
    const double *x = as_doubles(base), *y = as_doubles(exponent);
    for (int i = 0; i < SAMPLES; i++)
        exact[i] = powl(x[i], y[i]);
    ASSERT(all_within(MOST_ULPS, "pow", base, tensor_pow(base, exponent), exact));
    PASS();
}

TEST results_that_fit_are_exact(tensor_dtype dtype) {
    tensor_t *steps = counting(TENSOR_DIMS(11), dtype);
    tensor_t *twos = tensor_literal("[1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024]", dtype);
    tensor_t *tens = tensor_literal("[1, 10, 100, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10]", dtype);
    ASSERT_MATCH(twos, tensor_exp2(steps), 0);
    ASSERT_MATCH(steps, tensor_log2(twos), 0);
    ASSERT_MATCH(steps, tensor_log10(tens), 0);
    ASSERT_MATCH(tens, tensor_pow(tensor_full_like(steps, 10, TENSOR_DEFAULT), steps), 0);
    tensor_t *whole = counting(TENSOR_DIMS(4000), dtype), *squares = tensor_mul(whole, whole);
    ASSERT_MATCH(squares, tensor_pow(whole, tensor_full_like(whole, 2, TENSOR_DEFAULT)), 0);
    ASSERT_MATCH(whole, tensor_pow(squares, tensor_full_like(whole, 0.5, TENSOR_DEFAULT)), 0);
    ASSERT_TENSOR("[0, 0.5, 1]", dtype, tensor_sigmoid(tensor_literal("[-1000, 0, 50]", dtype)));
    ASSERT_TENSOR("[-1, 0, 1]", dtype, tensor_tanh(tensor_literal("[-20, 0, 20]", dtype)));
    ASSERT_TENSOR("[-1, 0, 1]", dtype, tensor_erf(tensor_literal("[-6, 0, 6]", dtype)));
    ASSERT_TENSOR("[2, 1, 0]", dtype, tensor_erfc(tensor_literal("[-6, 0, 30]", dtype)));
    PASS();
}

/* A table gives the first digits of log, and a wrong entry would show only within its own piece. */
TEST log_is_accurate_at_both_ends_of_every_piece(tensor_dtype dtype) {
    static double values[SAMPLES];
    static long double exact[SAMPLES];
    if (dtype == TENSOR_FLOAT64 && LDBL_MANT_DIG < 64) SKIPm("long double is no wider than double");
    for (int i = 0; i < SAMPLES; i++)
        values[i] = ldexp(1 + i % 32 / 32.0 + ldexp(uniform(), -(i / 96 % 56) - 5), i / 32 % 3 - 1);
    tensor_t *input = from_doubles(values, dtype);
    const double *x = as_doubles(input);
    for (int i = 0; i < SAMPLES; i++)
        exact[i] = logl(x[i]);
    ASSERT(all_within(MOST_ULPS, "log", input, tensor_log(input), exact));
    PASS();
}

/* As in PyTorch, the factor beside x is good to the last places of 1, however small it is. */
TEST gelu_has_an_accurate_factor(tensor_dtype dtype) {
    tensor_t *input = arguments(dtype);
    const double *x = as_doubles(input), *got = as_doubles(tensor_gelu(input));
    double limit = MOST_ULPS * (dtype == TENSOR_FLOAT64 ? DBL_EPSILON : FLT_EPSILON);
    for (int i = 0; i < SAMPLES; i++)
        if (isfinite(x[i]) && fabs(x[i]) > 4 * FLT_MIN)
            ASSERT(fabsl(got[i] / x[i] - erfcl(-x[i] / sqrtl(2)) / 2) <= limit);
    ASSERT_TENSOR("[0, 0, 0, 9, 1024, nan]", dtype,
                  tensor_gelu(tensor_literal("[-1e30, -9, 0, 9, 1024, nan]", dtype)));
    PASS();
}

/* A stepped view puts each value in another lane, among other neighbours, and ends in a partial vector. */
TEST lanes_are_independent(tensor_dtype dtype) {
    tensor_t *input = arguments(dtype);
    for (const function *f = functions; f < functions + COUNT_OF(functions); f++) {
        tensor_t *together = tensor_slice(f->op(input), 0, 3, SAMPLES, 8);
        ASSERT_MATCH(together, f->op(tensor_slice(input, 0, 3, SAMPLES, 8)), 0);
        together = tensor_slice(f->op(input), 0, 1, SAMPLES, 7);
        ASSERT_MATCH(together, f->op(tensor_slice(input, 0, 1, SAMPLES, 7)), 0);
    }
    PASS();
}

SUITE(maths) {
    isolate_tests();
    for (int wide = 0; wide < 2; wide++) {
        tensor_dtype dtype = wide ? TENSOR_FLOAT64 : TENSOR_FLOAT32;
        RUN_TEST1(functions_are_within_two_ulps, dtype);
        RUN_TEST1(pow_is_within_two_ulps, dtype);
        RUN_TEST1(results_that_fit_are_exact, dtype);
        RUN_TEST1(log_is_accurate_at_both_ends_of_every_piece, dtype);
        RUN_TEST1(gelu_has_an_accurate_factor, dtype);
        RUN_TEST1(lanes_are_independent, dtype);
    }
}

TEST_PROGRAM(maths)
