/* Makes keys, and instantiates the loops over them. */
#include "cpu/order/keys.h"

#include "core/number.h"
#include "cpu/convert.h"
#include "cpu/vector/vector.h"

/* tensor_float_key in 32 bits, of which a vector holds twice as many. */
TENSOR_INLINE uint32_t tensor_float32_key(const void *element) {
    const uint32_t sign = 0x80000000u;
    const int32_t infinity = 0x7f800000;
    uint32_t bits;
    memcpy(&bits, element, sizeof bits);
    uint32_t magnitude = bits & (sign - 1), negative = 0 - (bits >> 31);
    return (int32_t)magnitude > infinity ? sign + infinity + 1 : sign + ((magnitude ^ negative) - negative);
}

#define TENSOR_TEMPLATE "cpu/order/keys.inc"
#include "cpu/vector/each_isa.inc"

const tensor_key_loops *tensor_pick_key_loops(void) {
    static const tensor_key_loops *const loops[TENSOR_ISA_COUNT] = TENSOR_ISA_TABLE(&tensor_key_loops_on);
    return loops[tensor_machine_isa()];
}

int64_t tensor_pad_keys(uint64_t *keys, int64_t count) {
    int64_t blocks = tensor_divide_up(count, TENSOR_KEY_BLOCK);
    const uint64_t last = keys[count - 1];
    for (int64_t i = count; i < blocks * TENSOR_KEY_BLOCK; i++)
        keys[i] = last;
    return blocks;
}

int64_t tensor_make_keys(uint64_t *keys, const tensor_tile_view *line, int64_t first, int64_t count,
                         bool descending) {
    tensor_element converted[TENSOR_KEY_BATCH];
    tensor_dtype compute = tensor_compute_dtype(line->dtype);
    int64_t bytes = tensor_dtype_bytes(compute), blocks = tensor_divide_up(count, TENSOR_KEY_BLOCK);
    const void *elements = line->data + first * line->step;
    if (line->dtype != compute || line->step != bytes || count % TENSOR_KEY_BLOCK != 0) {
        memset((char *)converted + (blocks - 1) * TENSOR_KEY_BLOCK * bytes, 0,
               TENSOR_KEY_BLOCK * (size_t)bytes);
        tensor_cpu_convert(converted, compute, bytes, elements, line->dtype, line->step, count);
        elements = converted;
    }
    tensor_pick_key_loops()->make(keys, elements, compute, blocks, descending ? UINT64_MAX : 0);
    return tensor_pad_keys(keys, count);
}
