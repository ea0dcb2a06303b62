/* Conversion between dtypes. A few dozen pairs have a vectorised loop of their own; every other pair takes
 * two of those, through a type that changes nothing about the result. */
#include "cpu/convert.h"

#include "core/number.h"
#include "cpu/vector/vector.h"

/* Elements in one pass of a loop: a full vector of the narrowest type. */
#define TENSOR_CAST_CHUNK 64
/* Elements that go through the buffers at once; three of them fill a quarter of a 48 KB level-1 cache. */
#define TENSOR_CAST_BLOCK 512

typedef void tensor_cast_fn(void *to, const void *from, int64_t chunks);

/* These follow core/number.h, in forms without branches that compilers vectorise. */

TENSOR_INLINE uint32_t tensor_cast_bfloat16_bits(uint32_t bits) {
    bool is_nan = (int32_t)(bits & 0x7fffffffu) > 0x7f800000;
    return (is_nan ? bits | 0x400000u : bits + 0x7fffu + (bits >> 16 & 1)) >> 16;
}

/* Cuts a double to 16 significant bits, and sets the last if anything was lost. The float32 of that rounds to
 * a 16-bit float, subnormals included, or truncates to a narrow integer, just as the double would. */
TENSOR_INLINE double tensor_cast_shorten(uint64_t bits) {
    const uint64_t lost = ((uint64_t)1 << (DBL_MANT_DIG - 16)) - 1;
    double value;
    bits = (bits | ((bits & lost) + lost)) & ~lost;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The bits of a float32, truncated and saturated. The comparisons are of integers, which cannot trap. */
TENSOR_INLINE int32_t tensor_cast_saturate32(uint32_t bits) {
    int32_t magnitude = (int32_t)(bits & 0x7fffffffu);
    uint32_t fits = 0 - (uint32_t)(magnitude < (127 + 31) << 23);
    uint32_t is_number = 0 - (uint32_t)(magnitude <= 0x7f800000);
    uint32_t limit = (uint32_t)INT32_MAX + (bits >> 31);
    return (int32_t)((uint32_t)(int32_t)tensor_bits_float(bits & fits) | (limit & ~fits & is_number));
}

TENSOR_INLINE int64_t tensor_cast_saturate64(uint64_t bits) {
    int64_t magnitude = (int64_t)(bits & INT64_MAX);
    uint64_t fits = 0 - (uint64_t)(magnitude < (int64_t)(1023 + 63) << 52);
    uint64_t is_number = 0 - (uint64_t)(magnitude <= (int64_t)0x7ff << 52);
    uint64_t limit = (uint64_t)INT64_MAX + (bits >> 63);
    double value;
    bits &= fits;
    memcpy(&value, &bits, sizeof value);
    return (int64_t)((uint64_t)(int64_t)value | (limit & ~fits & is_number));
}

TENSOR_INLINE uint64_t tensor_cast_double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

TENSOR_INLINE int32_t tensor_cast_clamp(float value, int32_t lowest, int32_t highest) {
    int32_t whole = tensor_cast_saturate32(tensor_float_bits(value));
    whole = whole < lowest ? lowest : whole;
    return whole > highest ? highest : whole;
}

TENSOR_INLINE int64_t tensor_cast_whole(double value) {
    return tensor_cast_saturate64(tensor_cast_double_bits(value));
}

/* X(name, source type, target type, the target in terms of the source x) */
#define TENSOR_PLAIN_CASTS(X)                                                             \
    X(byte_bool, uint8_t, uint8_t, x != 0)                                                \
    X(int16_bool, int16_t, uint8_t, x != 0)                                               \
    X(int32_bool, int32_t, uint8_t, x != 0)                                               \
    X(int64_bool, int64_t, uint8_t, x != 0)                                               \
    X(half_bool, uint16_t, uint8_t, (x & 0x7fff) != 0)                                    \
    X(float32_bool, float, uint8_t, x != 0)                                               \
    X(float64_bool, double, uint8_t, x != 0)                                              \
    X(bool_int64, uint8_t, int64_t, x != 0)                                               \
    X(uint8_int64, uint8_t, int64_t, x)                                                   \
    X(int8_int64, int8_t, int64_t, x)                                                     \
    X(int16_int64, int16_t, int64_t, x)                                                   \
    X(int32_int64, int32_t, int64_t, x)                                                   \
    X(int64_byte, int64_t, uint8_t, x)                                                    \
    X(int64_int16, int64_t, int16_t, x)                                                   \
    X(int64_int32, int64_t, int32_t, x)                                                   \
    X(bool_float32, uint8_t, float, (int32_t)(x < 1 ? x : 1))                             \
    X(uint8_float32, uint8_t, float, x)                                                   \
    X(int8_float32, int8_t, float, x)                                                     \
    X(int16_float32, int16_t, float, x)                                                   \
    X(int32_float32, int32_t, float, x)                                                   \
    X(int64_float32, int64_t, float, x)                                                   \
    X(bfloat16_float32, uint16_t, float, tensor_bits_float((uint32_t)x << 16))            \
    X(float64_float32, double, float, x)                                                  \
    X(float64_short, double, float, tensor_cast_shorten(tensor_cast_double_bits(x)))      \
    X(float32_uint8, float, uint8_t, tensor_cast_clamp(x, 0, UINT8_MAX))                  \
    X(float32_int8, float, int8_t, tensor_cast_clamp(x, INT8_MIN, INT8_MAX))              \
    X(float32_int16, float, int16_t, tensor_cast_clamp(x, INT16_MIN, INT16_MAX))          \
    X(float32_int32, float, int32_t, tensor_cast_saturate32(tensor_float_bits(x)))        \
    X(float32_bfloat16, float, uint16_t, tensor_cast_bfloat16_bits(tensor_float_bits(x))) \
    X(float32_float64, float, double, x)                                                  \
    X(int32_float64, int32_t, double, x)                                                  \
    X(int64_float64, int64_t, double, x)                                                  \
    X(float32_int64, float, int64_t, tensor_cast_whole((double)x))                        \
    X(float64_int32, double, int32_t,                                                     \
      tensor_greater(tensor_lesser(tensor_cast_whole(x), INT32_MAX), INT32_MIN))          \
    X(float64_int64, double, int64_t, tensor_cast_whole(x))

/* The last two have instructions of their own. */
#define TENSOR_CASTS(X)                    \
    TENSOR_PLAIN_CASTS(X)                  \
    X(float16_float32, uint16_t, float, x) \
    X(float32_float16, float, uint16_t, x)

#define TENSOR_CAST_ID(name, from_type, to_type, expression) TENSOR_CAST_##name,
typedef enum { TENSOR_CAST_NONE, TENSOR_CASTS(TENSOR_CAST_ID) TENSOR_CAST_COUNT } tensor_cast_id;

#define TENSOR_TEMPLATE "cpu/convert.inc"
#include "cpu/vector/each_isa.inc"

/* The direct loops between one dtype and the types that routes pass through. */
typedef struct {
    uint8_t bytes, to_bool, to_int64, from_int64, to_float32, from_float32, to_float64, from_float64;
} tensor_cast_links;

/* clang-format off */
#define TENSOR_LINKS(bytes, a, b, c, d, e, f, g) \
    {bytes, TENSOR_CAST_##a, TENSOR_CAST_##b, TENSOR_CAST_##c, TENSOR_CAST_##d, TENSOR_CAST_##e, TENSOR_CAST_##f, \
     TENSOR_CAST_##g}
static const tensor_cast_links tensor_cast_links_by_dtype[TENSOR_DTYPE_COUNT] = {
    TENSOR_LINKS(1, NONE, bool_int64, NONE, bool_float32, NONE, NONE, NONE),
    TENSOR_LINKS(1, byte_bool, uint8_int64, int64_byte, uint8_float32, float32_uint8, NONE, NONE),
    TENSOR_LINKS(1, byte_bool, int8_int64, int64_byte, int8_float32, float32_int8, NONE, NONE),
    TENSOR_LINKS(2, int16_bool, int16_int64, int64_int16, int16_float32, float32_int16, NONE, NONE),
    TENSOR_LINKS(4, int32_bool, int32_int64, int64_int32, int32_float32, float32_int32, int32_float64, float64_int32),
    TENSOR_LINKS(8, int64_bool, NONE, NONE, int64_float32, float32_int64, int64_float64, float64_int64),
    TENSOR_LINKS(2, half_bool, NONE, NONE, float16_float32, float32_float16, NONE, NONE),
    TENSOR_LINKS(2, half_bool, NONE, NONE, bfloat16_float32, float32_bfloat16, NONE, NONE),
    TENSOR_LINKS(4, float32_bool, NONE, NONE, NONE, NONE, NONE, float64_float32),
    TENSOR_LINKS(8, float64_bool, NONE, NONE, NONE, float32_float64, NONE, NONE),
};
/* clang-format on */

/* The second loop is NULL if one is enough. */
typedef struct {
    tensor_cast_fn *first, *second;
} tensor_cast_route;

static tensor_cast_route tensor_cast_route_of(int first, int second) {
    static tensor_cast_fn *const *const loops[TENSOR_ISA_COUNT] = TENSOR_ISA_TABLE(tensor_casts);
    tensor_cast_fn *const *available = loops[tensor_machine_isa()];
    tensor_cast_route route = {available[first ? first : second], first ? available[second] : NULL};
    return route;
}

static tensor_cast_route tensor_find_cast_route(tensor_dtype to, tensor_dtype from) {
    const tensor_cast_links *source = &tensor_cast_links_by_dtype[tensor_dtype_index(from)];
    const tensor_cast_links *target = &tensor_cast_links_by_dtype[tensor_dtype_index(to)];
    if (to == TENSOR_BOOL) return tensor_cast_route_of(source->to_bool, TENSOR_CAST_NONE);
    if (!((to | from) & TENSOR_FLOATS)) return tensor_cast_route_of(source->to_int64, target->from_int64);
    if (to == TENSOR_FLOAT64 && source->to_float64)
        return tensor_cast_route_of(source->to_float64, TENSOR_CAST_NONE);
    if (from != TENSOR_FLOAT64) return tensor_cast_route_of(source->to_float32, target->from_float32);
    if (target->from_float64) return tensor_cast_route_of(target->from_float64, TENSOR_CAST_NONE);
    return tensor_cast_route_of(TENSOR_CAST_float64_short, target->from_float32);
}

/* Inlined for each size, so that an element moves as one word. */
TENSOR_INLINE void tensor_move_sized(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                                     int64_t count, size_t bytes) {
    TENSOR_UNROLL(4)
    for (int64_t i = 0; i < count; i++)
        memcpy(to + i * to_stride, from + i * from_stride, bytes);
}

static void tensor_repeat_element(char *to, const char *element, int64_t count, int bytes) {
    uint64_t line[TENSOR_CACHE_LINE / sizeof(uint64_t)];
    size_t total = (size_t)(count * bytes), done = 0;
    for (int i = 0; i < 8; i++)
        ((char *)line)[i] = element[i & (bytes - 1)];
    if (line[0] == (line[0] & 0xff) * 0x0101010101010101u) {
        memset(to, element[0], total);
        return;
    }
    for (size_t i = 1; i < TENSOR_COUNT_OF(line); i++)
        line[i] = line[0];
    for (; done + sizeof line <= total; done += sizeof line)
        memcpy(to + done, line, sizeof line);
    memcpy(to + done, line, total - done);
}

/* Within one dtype. */
static void tensor_move_elements(void *to, int64_t to_stride, const void *from, int64_t from_stride,
                                 int64_t count, int bytes) {
    char *target = (char *)to;
    const char *source = (const char *)from;
    if (to_stride == bytes && from_stride == bytes)
        memmove(to, from, (size_t)(count * bytes));
    else if (to_stride == bytes && from_stride == 0 && count >= 16)
        tensor_repeat_element(target, source, count, bytes);
    else if (bytes == 4)
        tensor_move_sized(target, to_stride, source, from_stride, count, 4);
    else if (bytes == 8)
        tensor_move_sized(target, to_stride, source, from_stride, count, 8);
    else if (bytes == 2)
        tensor_move_sized(target, to_stride, source, from_stride, count, 2);
    else
        tensor_move_sized(target, to_stride, source, from_stride, count, 1);
}

/* One side of a conversion. */
typedef struct {
    char *data;
    int64_t stride;
    int bytes;
} tensor_cast_side;

/* At most a block. A side that is strided, or ends within a chunk, goes through a buffer. */
static void tensor_cast_block(tensor_cast_route route, const tensor_cast_side *to,
                              const tensor_cast_side *from, int64_t begin, int64_t count) {
    tensor_element gathered[TENSOR_CAST_BLOCK], middle[TENSOR_CAST_BLOCK], result[TENSOR_CAST_BLOCK];
    int64_t chunks = tensor_divide_up(count, TENSOR_CAST_CHUNK), padding = chunks * TENSOR_CAST_CHUNK - count;
    const void *source = from->data + begin * from->stride;
    void *target = to->data + begin * to->stride;
    bool scatters = padding || to->stride != to->bytes;
    if (padding || from->stride != from->bytes) {
        tensor_move_elements(gathered, from->bytes, source, from->stride, count, from->bytes);
        memset((char *)gathered + count * from->bytes, 0, (size_t)(padding * from->bytes));
        source = gathered;
    }
    if (route.second) route.first(middle, source, chunks);
    (route.second ? route.second : route.first)(scatters ? result : target, route.second ? middle : source,
                                                chunks);
    if (scatters) tensor_move_elements(target, to->stride, result, to->bytes, count, to->bytes);
}

void tensor_cpu_convert(void *to, tensor_dtype to_dtype, int64_t to_stride, const void *from,
                        tensor_dtype from_dtype, int64_t from_stride, int64_t count) {
    tensor_cast_side target = {(char *)to, to_stride,
                               tensor_cast_links_by_dtype[tensor_dtype_index(to_dtype)].bytes};
    tensor_cast_side source = {(char *)from, from_stride,
                               tensor_cast_links_by_dtype[tensor_dtype_index(from_dtype)].bytes};
    if (count <= 0) return;
    if (to_dtype == from_dtype) {
        tensor_move_elements(to, to_stride, from, from_stride, count, target.bytes);
        return;
    }
    if (from_stride == 0 || count == 1) {
        tensor_element element;
        tensor_store_number(&element, to_dtype, tensor_load_number(from, from_dtype));
        tensor_move_elements(to, to_stride, &element, 0, count, target.bytes);
        return;
    }
    tensor_cast_route route = tensor_find_cast_route(to_dtype, from_dtype);
    int64_t done = 0;
    if (!route.second && to_stride == target.bytes && from_stride == source.bytes) {
        route.first(to, from, count / TENSOR_CAST_CHUNK);
        done = count - count % TENSOR_CAST_CHUNK;
    }
    for (; done < count; done += TENSOR_CAST_BLOCK)
        tensor_cast_block(route, &target, &source, done, tensor_lesser(count - done, TENSOR_CAST_BLOCK));
}
