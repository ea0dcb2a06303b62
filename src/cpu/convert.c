/* Conversion between dtypes. A few dozen pairs have a vectorised loop of their own; every other pair takes
 * two of those, through a type that changes nothing about the result. */
#include "cpu/convert.h"

#include "cpu/casts.h"
#include "cpu/fetch.h"
#include "cpu/move.h"

/* Elements that go through the buffers at once; three of them fill a quarter of a 48 KB level-1 cache. */
#define TENSOR_CAST_BLOCK 512

#define TENSOR_TEMPLATE "cpu/casts.inc"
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
    TENSOR_LINKS(2, half_bool, NONE, NONE, float16_float32, float32_float16, NONE, float64_float16),
    TENSOR_LINKS(2, half_bool, NONE, NONE, bfloat16_float32, float32_bfloat16, NONE, NONE),
    TENSOR_LINKS(4, float32_bool, NONE, NONE, NONE, NONE, NONE, float64_float32),
    TENSOR_LINKS(8, float64_bool, NONE, NONE, NONE, float32_float64, NONE, NONE),
};
/* clang-format on */

/* The second is TENSOR_CAST_NONE if one is enough. */
typedef struct {
    tensor_cast_id first, second;
} tensor_cast_route;

static tensor_cast_route tensor_cast_route_of(int first, int second) {
    tensor_cast_route route = {(tensor_cast_id)(first ? first : second),
                               first ? (tensor_cast_id)second : TENSOR_CAST_NONE};
    return route;
}

TENSOR_INLINE void tensor_cast_chunks(tensor_cast_id cast, void *to, const void *from, int64_t chunks) {
    static void (*const loops[TENSOR_ISA_COUNT])(void *, const void *, int64_t, tensor_cast_id) =
        TENSOR_ISA_TABLE(tensor_cast_chunks);
    loops[tensor_machine_isa()](to, from, chunks, cast);
}

static tensor_cast_route tensor_find_cast_route(tensor_dtype to, tensor_dtype from) {
    const tensor_cast_links *source = &tensor_cast_links_by_dtype[tensor_dtype_index(from)];
    const tensor_cast_links *target = &tensor_cast_links_by_dtype[tensor_dtype_index(to)];
    if (to == TENSOR_BOOL) return tensor_cast_route_of(source->to_bool, TENSOR_CAST_NONE);
    if (!((to | from) & TENSOR_FLOATS)) return tensor_cast_route_of(source->to_int64, target->from_int64);
    if (to == TENSOR_FLOAT64 && source->to_float64)
        return tensor_cast_route_of(source->to_float64, TENSOR_CAST_NONE);
    /* An integer that float32 would round is beyond float16, but not beyond bfloat16. */
    if (to == TENSOR_BFLOAT16 && from & (TENSOR_INT32 | TENSOR_INT64))
        return tensor_cast_route_of(from == TENSOR_INT32 ? TENSOR_CAST_int32_short : TENSOR_CAST_int64_short,
                                    target->from_float32);
    if (from != TENSOR_FLOAT64) return tensor_cast_route_of(source->to_float32, target->from_float32);
    if (target->from_float64) return tensor_cast_route_of(target->from_float64, TENSOR_CAST_NONE);
    return tensor_cast_route_of(TENSOR_CAST_float64_short, target->from_float32);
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
    TENSOR_ALIGNED(TENSOR_CACHE_LINE)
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
    void *converted = scatters ? result : target;
    tensor_cast_chunks(route.first, route.second ? middle : converted, source, chunks);
    if (route.second) tensor_cast_chunks(route.second, converted, middle, chunks);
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
    if (to_stride == target.bytes && tensor_is_channel_cast(to_dtype, from_dtype, from_stride)) {
        static void (*const loops[TENSOR_ISA_COUNT])(float *, const uint8_t *, int64_t, int64_t) =
            TENSOR_ISA_TABLE(tensor_cast_channel);
        loops[tensor_machine_isa()]((float *)to, (const uint8_t *)from, from_stride, count);
        return;
    }
    tensor_cast_route route = tensor_find_cast_route(to_dtype, from_dtype);
    if (!route.second && to_stride == target.bytes && from_stride == source.bytes &&
        count >= TENSOR_CAST_CHUNK) {
        int64_t last = count - TENSOR_CAST_CHUNK; /* of a chunk that overlaps the one before */
        tensor_cast_chunks(route.first, to, from, count / TENSOR_CAST_CHUNK);
        if (count % TENSOR_CAST_CHUNK)
            tensor_cast_chunks(route.first, target.data + last * to_stride, source.data + last * from_stride,
                               1);
        return;
    }
    for (int64_t done = 0; done < count; done += TENSOR_CAST_BLOCK)
        tensor_cast_block(route, &target, &source, done, tensor_lesser(count - done, TENSOR_CAST_BLOCK));
}
