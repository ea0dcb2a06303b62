/* Sizes and offsets past 32 bits. */
#include "support.h"

TEST three_billion_bytes_fill_slice_and_sum(void) {
    const int64_t count = INT64_C(3000000000), tail = count - 1000;
    tensor_t *t = tensor_empty(TENSOR_DIMS(count), TENSOR_UINT8);
    if (!t) {
        tensor_clear_error();
        SKIPm("3 GB cannot be allocated here");
    }
    tensor_fill_int_(t, 2);
    ASSERT_TENSOR("6000000000", TENSOR_INT64, tensor_sum(t));

    tensor_fill_int_(tensor_slice(t, 0, tail, count, 1), 7);
    ASSERT_TENSOR("[2, 7]", TENSOR_UINT8, tensor_slice(t, 0, tail - 1, tail + 1, 1));
    ASSERT_TENSOR("6000005000", TENSOR_INT64, tensor_sum(t));
    ASSERT_TENSOR("6000005", TENSOR_INT64, tensor_sum(tensor_slice(t, 0, 999, count, 1000)));
    ASSERT_TENSOR("[2000000000, 2000000000, 2000005000]", TENSOR_INT64,
                  tensor_sum_dim(tensor_view(t, TENSOR_DIMS(3, -1)), TENSOR_DIMS(1), false));
    ASSERT_TENSOR("2999999000", TENSOR_INT64, tensor_argmax(t));
    PASS();
}

SUITE(huge) {
    isolate_tests();
    RUN_TEST(three_billion_bytes_fill_slice_and_sum);
}

TEST_PROGRAM(huge)
