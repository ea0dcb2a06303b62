/* Finds the stable order of some keys, or a part of it. */
#ifndef TENSOR_CPU_ORDER_RADIX_H
#define TENSOR_CPU_ORDER_RADIX_H

#include "cpu/order/keys.h"

/* The most threads that share one line. */
#define TENSOR_ORDER_PARTS 16

typedef struct {
    uint64_t *keys; /* may be overwritten, if all ranks are wanted */
    int64_t count;
    tensor_key_range range;
    int64_t begin, end; /* the ranks that are wanted */
    int parts;          /* the threads to use */
    uint64_t *words;    /* room for `count` */
    uint64_t *memory;   /* room for tensor_ordering_room(count, parts) */
} tensor_ordering;

/* One word for each wanted rank, whose low bits are the place of its key. If `has_keys`, that key is
 * (word >> place_bits << shift) + least. */
typedef struct {
    const uint64_t *words;
    int place_bits, shift;
    uint64_t least;
    bool has_keys;
} tensor_key_order;

TENSOR_INLINE uint64_t tensor_low_bits(int count) {
    return ((uint64_t)1 << count) - 1;
}

TENSOR_PRIVATE int64_t tensor_ordering_room(int64_t count, int parts);
TENSOR_PRIVATE tensor_key_order tensor_order_keys(const tensor_ordering *ordering);

#endif
