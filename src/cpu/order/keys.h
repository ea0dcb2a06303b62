/* Elements of any dtype become unsigned keys that have the same order. */
#ifndef TENSOR_CPU_ORDER_KEYS_H
#define TENSOR_CPU_ORDER_KEYS_H

#include "cpu/reduce/tile.h"

/* The loops take whole blocks of this many keys, so an array of them needs room to the end of its last. */
#define TENSOR_KEY_BLOCK 32
/* Keys that are made at a time, and that stay in the first-level cache. Whole blocks. */
#define TENSOR_KEY_BATCH 512
/* The most words for `sort_few`. */
#define TENSOR_FEW_WORDS 48

/* What some keys have in common. Their bits are alike wherever `differing` is 0. */
typedef struct {
    uint64_t least, greatest, differing;
} tensor_key_range;

TENSOR_INLINE void tensor_join_ranges(tensor_key_range *range, const tensor_key_range *other) {
    range->differing |= other->differing | (other->least ^ range->least);
    range->least = other->least < range->least ? other->least : range->least;
    range->greatest = other->greatest > range->greatest ? other->greatest : range->greatest;
}

typedef struct {
    /* From float32, float64 or int64. `flip` is all ones to reverse the order, and otherwise 0. */
    void (*make)(uint64_t *keys, const void *elements, tensor_dtype dtype, int64_t blocks, uint64_t flip);
    void (*find_minima)(uint64_t *minima, const uint64_t *keys, int64_t blocks);
    /* Widens a range that already holds some key. */
    void (*widen)(tensor_key_range *range, const uint64_t *keys, int64_t blocks);
    /* The words are distinct, and below 2^63. They need no room after them. */
    void (*sort_few)(uint64_t *words, int64_t count);
} tensor_key_loops;

TENSOR_PRIVATE const tensor_key_loops *tensor_pick_key_loops(void);

/* Fills the rest of the last block with copies of the last key. Returns the number of blocks. */
TENSOR_PRIVATE int64_t tensor_pad_keys(uint64_t *keys, int64_t count);

/* The padded keys of at most a batch of the elements of a line. Returns the number of blocks. */
TENSOR_PRIVATE int64_t tensor_make_keys(uint64_t *keys, const tensor_tile_view *line, int64_t first,
                                        int64_t count, bool descending);

#endif
