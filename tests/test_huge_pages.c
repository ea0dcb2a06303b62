/* Blocks that share huge pages keep their contents while their neighbours come and go. */
#include "support.h"

#define BLOCKS 48
#define TURNS 200

static bool holds_only(const tensor_t *t, int value) {
    return tensor_item(tensor_min(t)) == value && tensor_item(tensor_max(t)) == value;
}

/* Without a cache, each release reaches the slabs. Together the blocks need more than one. */
TEST neighbours_come_and_go(void) {
    size_t limit = tensor_set_cache_limit(0);
    tensor_t *blocks[BLOCKS] = {NULL};
    int values[BLOCKS] = {0};
    for (int turn = 1; turn <= TURNS; turn++) {
        int slot = turn <= BLOCKS ? turn - 1 : turn * turn % 47;
        ASSERT(!blocks[slot] || holds_only(blocks[slot], values[slot]));
        tensor_release(blocks[slot]);
        blocks[slot] = tensor_full(TENSOR_DIMS(100000 + turn * 7919 % 401 * 5000), turn, TENSOR_UINT8);
        values[slot] = turn;
    }
    for (int slot = 0; slot < BLOCKS; slot++)
        ASSERT(holds_only(blocks[slot], values[slot]));
    tensor_set_cache_limit(limit);
    PASS();
}

SUITE(huge_pages) {
    isolate_tests();
    tensor_set_allocator((tensor_allocator){0}); /* slabs lie under malloc alone */
    RUN_TEST(neighbours_come_and_go);
}

TEST_PROGRAM(huge_pages)
