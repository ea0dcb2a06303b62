/* Casts between every two dtypes, against rounding that is done here in long double. */
#include "support.h"

#include <float.h>

typedef struct {
    tensor_dtype dtype;
    int bytes;
    int precision, least_exponent; /* of a float: significant bits, and the exponent of its least normal */
    long double lowest, highest;
} format;

static const format formats[10] = {
    {TENSOR_BOOL, 1, 0, 0, 0, 1},
    {TENSOR_UINT8, 1, 0, 0, 0, UINT8_MAX},
    {TENSOR_INT8, 1, 0, 0, INT8_MIN, INT8_MAX},
    {TENSOR_INT16, 2, 0, 0, INT16_MIN, INT16_MAX},
    {TENSOR_INT32, 4, 0, 0, INT32_MIN, INT32_MAX},
    {TENSOR_INT64, 8, 0, 0, INT64_MIN, INT64_MAX},
    {TENSOR_FLOAT16, 2, 11, -14, -65504, 65504},
    {TENSOR_BFLOAT16, 2, 8, -126, -0x1.fep127, 0x1.fep127},
    {TENSOR_FLOAT32, 4, 24, -126, -FLT_MAX, FLT_MAX},
    {TENSOR_FLOAT64, 8, 53, -1022, -DBL_MAX, DBL_MAX},
};

static const format *format_of(tensor_dtype dtype) {
    const format *found = formats;
    while (found->dtype != dtype)
        found++;
    return found;
}

/* What IEEE 754 says that the bits of a float mean. */
static long double decode_float(uint64_t bits, const format *type) {
    int fraction_bits = type->precision - 1, exponent_bits = 8 * type->bytes - type->precision;
    uint64_t unit = (uint64_t)1 << fraction_bits, fraction = bits % unit;
    int exponent = (int)(bits / unit % (1u << exponent_bits));
    long double size = fraction ? NAN : INFINITY;
    if (exponent == 0)
        size = ldexpl(fraction, type->least_exponent - fraction_bits);
    else if (exponent < (1 << exponent_bits) - 1)
        size = ldexpl(unit + fraction, type->least_exponent + exponent - 1 - fraction_bits);
    return bits >> (8 * type->bytes - 1) ? -size : size;
}

static long double value_at(const char *data, const format *type, int64_t index) {
    switch (type->dtype) {
    case TENSOR_BOOL:
    case TENSOR_UINT8: return ((const uint8_t *)data)[index];
    case TENSOR_INT8: return ((const int8_t *)data)[index];
    case TENSOR_INT16: return ((const int16_t *)data)[index];
    case TENSOR_INT32: return ((const int32_t *)data)[index];
    case TENSOR_INT64: return ((const int64_t *)data)[index];
    case TENSOR_FLOAT32: return ((const float *)data)[index];
    case TENSOR_FLOAT64: return ((const double *)data)[index];
    default: return decode_float(((const uint16_t *)data)[index], type);
    }
}

static long double round_to(long double value, const format *type) {
    if (value == 0 || !isfinite(value)) return value;
    int exponent = ilogbl(value) < type->least_exponent ? type->least_exponent : ilogbl(value);
    long double place = ldexpl(1, exponent - type->precision + 1), rounded = rintl(value / place) * place;
    return fabsl(rounded) > type->highest ? copysignl(INFINITY, value) : rounded;
}

static long double expected_cast(long double value, const format *from, const format *to) {
    if (to->dtype == TENSOR_BOOL) return value != 0;
    if (to->precision) return round_to(value, to);
    if (from->precision)
        return isnan(value) ? 0 : fminl(fmaxl(truncl(value), to->lowest), to->highest) + 0.0L;
    long double span = to->highest - to->lowest + 1, wrapped = value - floorl(value / span) * span;
    return wrapped > to->highest ? wrapped - span : wrapped;
}

/* Both have one dimension. */
static bool is_cast_of(const tensor_t *source, const tensor_t *result) {
    if (!source || !result || tensor_numel(result) != tensor_numel(source)) return false;
    const format *from = format_of(tensor_dtype_of(source)), *to = format_of(tensor_dtype_of(result));
    const char *inputs = tensor_data_ptr(source), *outputs = tensor_data_ptr(result);
    int64_t count = tensor_numel(source), input_step = tensor_stride(source, 0),
            output_step = tensor_stride(result, 0);
    for (int64_t i = 0; i < count; i++) {
        long double input = value_at(inputs, from, i * input_step),
                    got = value_at(outputs, to, i * output_step);
        long double expected = expected_cast(input, from, to);
        if (isnan(expected) ? isnan(got) : got == expected && !signbit(got) == !signbit(expected)) continue;
        printf("%s %La to %s: expected %La, got %La\n", tensor_dtype_name(from->dtype), input,
               tensor_dtype_name(to->dtype), expected, got);
        return false;
    }
    return true;
}

static bool casts_right(const tensor_t *source, tensor_dtype dtype) {
    tensor_t *result = tensor_to(source, dtype);
    return tensor_dtype_of(result) == dtype && is_cast_of(source, result);
}

static tensor_t *every_pattern(tensor_dtype dtype) {
    tensor_t *t = tensor_empty(TENSOR_DIMS(65536), dtype);
    uint16_t *bits = tensor_data_ptr(t);
    for (int i = 0; i < 65536; i++)
        bits[i] = (uint16_t)i;
    return t;
}

TEST every_half_casts_to_every_dtype(tensor_dtype half) {
    tensor_t *patterns = every_pattern(half);
    for (int to = 0; to < 10; to++)
        ASSERT(casts_right(patterns, formats[to].dtype));
    PASS();
}

/* Each value of the 16-bit type, the tie above it, and the two neighbours of that tie in the wide type. */
TEST ties_and_their_neighbours_round_once(tensor_dtype half, tensor_dtype wide) {
    const format *type = format_of(half);
    tensor_t *source = tensor_empty(TENSOR_DIMS(4 << 16), wide);
    void *data = tensor_data_ptr(source);
    for (int64_t bits = 0; bits < 65536; bits++) {
        double value = (double)decode_float((uint64_t)bits, type),
               next = (double)decode_float((uint16_t)(bits + 1), type);
        if (isinf(next)) next = copysign(ldexp(1, 2 - type->least_exponent), value);
        double tie = (value + next) / 2;
        double as_doubles[4] = {value, tie, nextafter(tie, 0), nextafter(tie, 2 * tie)};
        float as_floats[4] = {(float)value, (float)tie, nextafterf((float)tie, 0),
                              nextafterf((float)tie, (float)(2 * tie))};
        if (wide == TENSOR_FLOAT64)
            memcpy((double *)data + 4 * bits, as_doubles, sizeof as_doubles);
        else
            memcpy((float *)data + 4 * bits, as_floats, sizeof as_floats);
    }
    ASSERT(casts_right(source, half));
    PASS();
}

/* Powers of two, ties of each float format beside them, and the neighbours of both, with either sign. */
static int fill_edges(long double *edges, const format *type) {
    static const int tie_places[] = {0, 8, 11, 24, 53};
    static const long double others[] = {0,      0.5,  0.75,   1e-8,  1e-40,    1e-46,
                                         5e-324, 1e30, 3.4e38, 1e300, INFINITY, NAN};
    int count = 0;
    for (int power = 0; power <= 64; power++) {
        for (int tie = 0; tie < COUNT_OF(tie_places); tie++) {
            long double edge = ldexpl(1, power) + (tie ? ldexpl(1, power - tie_places[tie]) : 0);
            long double nudge = type->precision ? ldexpl(1, power - type->precision + 1) : 1;
            for (int side = -1; side <= 1; side++)
                edges[count++] = edge + side * nudge;
        }
    }
    for (int i = 0; i < COUNT_OF(others); i++)
        edges[count++] = others[i];
    for (int i = 0; i < count; i++)
        edges[count + i] = -edges[i];
    return 2 * count;
}

static tensor_t *edge_values(const format *type) {
    static long double edges[2048];
    int count = fill_edges(edges, type);
    tensor_t *wide = tensor_empty(TENSOR_DIMS(count), type->precision ? TENSOR_FLOAT64 : TENSOR_INT64);
    for (int i = 0; i < count; i++) {
        if (type->precision)
            ((double *)tensor_data_ptr(wide))[i] = (double)edges[i];
        else
            ((int64_t *)tensor_data_ptr(wide))[i] =
                (int64_t)expected_cast(edges[i], format_of(TENSOR_FLOAT64), format_of(TENSOR_INT64));
    }
    return tensor_to(wide, type->dtype);
}

TEST all_pairs_round_saturate_and_wrap(void) {
    if (LDBL_MANT_DIG < 64) SKIPm("long double cannot hold an int64");
    for (int from = 0; from < 10; from++) {
        tensor_t *source = edge_values(&formats[from]);
        for (int to = 0; to < 10; to++)
            ASSERT(casts_right(source, formats[to].dtype));
    }
    PASS();
}

TEST one_element_casts_as_many_do(void) {
    if (LDBL_MANT_DIG < 64) SKIPm("long double cannot hold an int64");
    for (int from = 0; from < 10; from++) {
        tensor_t *source = edge_values(&formats[from]);
        for (int64_t i = 0; i < tensor_numel(source); i++) {
            tensor_scope scope = tensor_scope_begin();
            tensor_t *one = tensor_narrow(source, 0, i, 1);
            for (int to = 0; to < 10; to++)
                ASSERT(casts_right(one, formats[to].dtype));
            tensor_scope_end(scope);
        }
    }
    PASS();
}

/* Copies into every `step`th element of a tensor of ones, and checks those and the rest. */
static bool copies_between_ones(const tensor_t *source, tensor_dtype dtype, int64_t step) {
    int64_t count = tensor_numel(source), end = 1 + count * step;
    tensor_t *whole = tensor_fill_(tensor_empty(TENSOR_DIMS(end + 64), dtype), 1);
    if (!is_cast_of(source, tensor_copy_(tensor_slice(whole, 0, 1, end, step), source))) return false;
    const char *data = tensor_data_ptr(whole);
    for (int64_t i = 0; i < end + 64; i++) {
        bool is_target = i >= 1 && i < end && (i - 1) % step == 0;
        if (!is_target && value_at(data, format_of(dtype), i) != 1) return false;
    }
    return true;
}

TEST strides_and_tails_touch_only_their_elements(void) {
    static const int64_t counts[] = {0, 2, 17, 64, 65, 513};
    if (LDBL_MANT_DIG < 64) SKIPm("long double cannot hold an int64");
    for (int from = 0; from < 10; from++) {
        tensor_t *values = edge_values(&formats[from]);
        for (int to = 0; to < 10; to++) {
            for (int i = 0; i < COUNT_OF(counts); i++) {
                for (int64_t stride = 0; stride <= 2; stride++) {
                    tensor_t *source =
                        tensor_as_strided(values, TENSOR_DIMS(counts[i]), TENSOR_DIMS(stride), 37);
                    ASSERT(copies_between_ones(source, formats[to].dtype, 1));
                    ASSERT(copies_between_ones(source, formats[to].dtype, 3));
                }
            }
        }
    }
    PASS();
}

TEST float64_to_float16_does_not_pass_through_float32(void) {
    double values[2] = {4 + 0x1p-9 + 0x1p-35, 4 + 0x1p-9};
    tensor_t *halves = tensor_half(tensor_from_data(values, TENSOR_DIMS(2), TENSOR_FLOAT64));
    ASSERT_EQ(4.00390625, tensor_at(halves, TENSOR_DIMS(0)));
    ASSERT_EQ(4, tensor_at(halves, TENSOR_DIMS(1)));
    PASS();
}

TEST bfloat16_rounds_and_keeps_nan(void) {
    uint32_t bits[5] = {0x4000c000, 0x40008000, 0x40018000, 0x7f7fffff, 0x7f800001};
    uint16_t expected[4] = {0x4001, 0x4000, 0x4002, 0x7f80};
    tensor_t *result = tensor_bfloat16(tensor_from_data(bits, TENSOR_DIMS(5), TENSOR_FLOAT32));
    ASSERT_MEM_EQ(expected, tensor_data_ptr(result), sizeof expected);
    ASSERT(isnan(tensor_at(result, TENSOR_DIMS(4))));
    PASS();
}

TEST a_nan_in_the_last_bit_stays_nan(void) {
    uint64_t bits[2] = {0x7ff0000000000001u, 0xfff0000000000001u};
    tensor_t *source = tensor_from_data(bits, TENSOR_DIMS(2), TENSOR_FLOAT64);
    for (int to = 0; to < 10; to++)
        ASSERT(casts_right(source, formats[to].dtype));
    PASS();
}

SUITE(casts) {
    isolate_tests();
    RUN_TESTp(every_half_casts_to_every_dtype, TENSOR_FLOAT16);
    RUN_TESTp(every_half_casts_to_every_dtype, TENSOR_BFLOAT16);
    RUN_TESTp(ties_and_their_neighbours_round_once, TENSOR_FLOAT16, TENSOR_FLOAT32);
    RUN_TESTp(ties_and_their_neighbours_round_once, TENSOR_FLOAT16, TENSOR_FLOAT64);
    RUN_TESTp(ties_and_their_neighbours_round_once, TENSOR_BFLOAT16, TENSOR_FLOAT32);
    RUN_TESTp(ties_and_their_neighbours_round_once, TENSOR_BFLOAT16, TENSOR_FLOAT64);
    RUN_TEST(all_pairs_round_saturate_and_wrap);
    RUN_TEST(one_element_casts_as_many_do);
    RUN_TEST(strides_and_tails_touch_only_their_elements);
    RUN_TEST(float64_to_float16_does_not_pass_through_float32);
    RUN_TEST(bfloat16_rounds_and_keeps_nan);
    RUN_TEST(a_nan_in_the_last_bit_stays_nan);
}

TEST_PROGRAM(casts)
