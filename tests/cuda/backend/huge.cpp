/* Sizes that fill a real card, and sizes past 32 bits. */
#include "compare.h"

static bool holds(const char *literal, const tensor_t *t) {
    return tensors_match(tensor_literal(literal, tensor_dtype_of(t)), tensor_cpu(t), 0);
}

#define SKIP_IF_SLOW() \
    if (getenv("SMALL_TENSORS_ONLY")) SKIPm("too slow in emulation and under compute-sanitizer")

TEST large_tensors_fill_the_device() {
    SKIP_IF_SLOW();
    for (tensor_dims shape : {TENSOR_DIMS(4100, 1000), TENSOR_DIMS(2, 2000003), TENSOR_DIMS(70001, 60)}) {
        tensors t = {sample(TENSOR_FLOAT32, shape)};
        compare("add", OF(tensor_add(x[0], tensor_select(x[0], 0, 1))), t);
        compare("transpose", OF(tensor_contiguous(tensor_T(x[0]))), t);
        compare("nonzero", OF(tensor_nonzero(x[0])), t);
        for (int dim : {0, 1}) {
            compare("sum", OF(tensor_sum_dim(x[0], TENSOR_DIMS(dim), false)), t, 1);
            compare("max", OF(tensor_max_dim(x[0], dim, false)), t, 1);
            compare("cumsum", OF(tensor_cumsum(x[0], dim)), t, 1);
            compare("log_softmax", OF(tensor_log_softmax(x[0], dim)), t, 32);
        }
        compare("sort", OF(tensor_sort(x[0], 1, true)), t);
        compare("topk", OF(tensor_topk(x[0], 20, 1, false)), t);
    }
    /* More than fit in a grid's second or third axis. */
    for (tensor_dtype dtype : {TENSOR_INT32, TENSOR_FLOAT32})
        compare("bmm", OF(tensor_bmm(x[0], x[0])), {sample(dtype, TENSOR_DIMS(66000, 2, 2))}, 1);
    for (tensor_dtype dtype : floating_dtypes)
        compare("mm", OF(tensor_mm(x[0], tensor_T(x[0]))), {sample(dtype, TENSOR_DIMS(264, 4096))}, 1);
    return verdict();
}

TEST huge_tensors_are_indexed_in_64_bits() {
    SKIP_IF_SLOW();
    const int64_t count = INT64_C(5000000000), tail = count - 1000;
    tensor_t *t = tensor_empty(TENSOR_DIMS(count), TENSOR_UINT8 | TENSOR_CUDA);
    tensor_t *other = tensor_empty_like(t, TENSOR_DEFAULT);
    /* The running sum makes a third, and the other ops need a little more. */
    tensor_t *room = tensor_empty(TENSOR_DIMS(count + count / 20), TENSOR_UINT8 | TENSOR_CUDA);
    if (!other || !room) SKIPm("this device cannot hold 15 GB");
    tensor_release(room);
    tensor_fill_int_(tensor_slice(tensor_fill_int_(t, 2), 0, tail, count, 1), 7);
    ASSERT(holds("10000005000", tensor_sum(t)));
    ASSERT(holds("4999999000", tensor_argmax(t)));
    ASSERT(holds("10000005", tensor_sum(tensor_slice(t, 0, 999, count, 1000))));
    ASSERT(holds("[5000000000, 5000005000]",
                 tensor_sum_dim(tensor_view(t, TENSOR_DIMS(2, -1)), TENSOR_DIMS(1), false)));
    ASSERT(holds("[5000002500, 5000002500]",
                 tensor_sum_dim(tensor_view(t, TENSOR_DIMS(-1, 2)), TENSOR_DIMS(0), false)));

    tensor_t *places = tensor_cuda(int64s("[4999998999, 4999999000]"));
    ASSERT(holds("[4, 49]", tensor_take(tensor_mul_out(other, t, t), places)));
    tensor_t *rows = tensor_view(t, TENSOR_DIMS(50000, -1));
    tensor_t *columns = tensor_copy_(tensor_view(other, TENSOR_DIMS(-1, 50000)), tensor_T(rows));
    ASSERT(holds("[2, 7]", tensor_index(columns, "-1, -2:")));
    ASSERT(holds("[4, 14]", tensor_index(tensor_add_(columns, tensor_T(rows)), "-1, -2:")));

    tensor_put_(tensor_zero_(other), places, tensor_ones(TENSOR_DIMS(2), TENSOR_UINT8 | TENSOR_CUDA), false);
    ASSERT(holds("[[4999998999], [4999999000]]", tensor_nonzero(tensor_view_dtype(other, TENSOR_BOOL))));
    ASSERT(holds("[1, 2]", tensor_take(tensor_cumsum_(other, 0), places)));
    ASSERT(holds("[3, 3]", tensor_take(tensor_random_(other, 3, 4), places)));
    PASS();
}

void test_huge() {
    RUN_TEST(large_tensors_fill_the_device);
    RUN_TEST(huge_tensors_are_indexed_in_64_bits);
}
