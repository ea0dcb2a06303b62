/* Gathers, scatters and masks. Indices repeat throughout, and the last write must win as on the CPU. */
#include "compare.h"

TEST gathers_in_every_dtype_and_layout() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : all_layouts) {
            tensor_t *t = sample(dtype, TENSOR_DIMS(9, 40), arrangement, values::special);
            compare("gather", OF(tensor_gather(x[0], 0, x[1])),
                    {t, indices(0, 9, TENSOR_DIMS(13, 33), arrangement)});
            compare("rows", OF(tensor_index_select(x[0], 0, x[1])),
                    {t, indices(0, 9, TENSOR_DIMS(21), arrangement)});
            compare("columns", OF(tensor_index_select(x[0], 1, tensor_int(x[1]))),
                    {t, indices(0, 40, TENSOR_DIMS(7))});
            compare("take", OF(tensor_take(x[0], x[1])), {t, indices(-360, 360, TENSOR_DIMS(300))});
            compare("two indices", OF(tensor_index_by(x[0], "@, @", TENSOR_LIST(x[1], x[2]))),
                    {t, indices(-9, 9, TENSOR_DIMS(5, 1)), indices(-40, 40, TENSOR_DIMS(60), arrangement)});
        }
    tensor_t *t = sample(TENSOR_FLOAT32, TENSOR_DIMS(50, 64));
    for (tensor_dims shape : {TENSOR_NO_DIMS, TENSOR_DIMS(0), TENSOR_DIMS(30, 20)})
        compare_with_gradients("embedding", OF(tensor_embedding(x[1], x[0])), {t, indices(0, 50, shape)}, 1);
    return verdict();
}

TEST scatters_in_every_dtype_and_layout() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts) {
            tensors elements = {sample(dtype, TENSOR_DIMS(9, 12), arrangement),
                                indices(0, 9, TENSOR_DIMS(25, 11), arrangement),
                                sample(dtype, TENSOR_DIMS(25, 11))};
            tensors rows = {elements[0], indices(0, 9, TENSOR_DIMS(25)),
                            sample(dtype, TENSOR_DIMS(25, 12), arrangement)};
            compare("scatter_", OF(tensor_scatter_(x[0], 0, x[1], x[2])), elements);
            compare("scatter_ of a number", OF(tensor_scatter_(x[0], 0, x[1], tensor_scalar_int(1))),
                    elements);
            compare("scatter_add_", OF(tensor_scatter_add_(x[0], 0, x[1], x[2])), elements);
            compare("put_", OF(tensor_put_(x[0], tensor_neg(x[1]), x[2], true)), elements);
            compare("index_copy_", OF(tensor_index_copy_(x[0], 0, x[1], x[2])), rows);
            compare("index_add_", OF(tensor_index_add_(x[0], 0, x[1], x[2])), rows);
            compare("index_put_", OF(tensor_index_put_(x[0], "@", TENSOR_LIST(x[1]), x[2], false)), rows);
        }
    return verdict();
}

TEST scatters_combine_in_each_way() {
    for (tensor_dtype dtype : all_dtypes)
        for (auto way : {TENSOR_SCATTER_SUM, TENSOR_SCATTER_PROD, TENSOR_SCATTER_MEAN, TENSOR_SCATTER_AMAX,
                         TENSOR_SCATTER_AMIN})
            for (bool include_self : {false, true}) {
                values kind = way == TENSOR_SCATTER_PROD   ? values::units
                              : way >= TENSOR_SCATTER_AMAX ? values::special
                                                           : values::eighths;
                compare("scatter_reduce " + std::to_string(way),
                        OF(tensor_scatter_reduce(x[0], 1, x[1], x[2], way, include_self)),
                        {sample(dtype, TENSOR_DIMS(4, 30), layout::contiguous, kind),
                         indices(0, 30, TENSOR_DIMS(4, 80)),
                         sample(dtype, TENSOR_DIMS(4, 80), layout::contiguous, kind)},
                        1);
            }
    return verdict();
}

TEST scatters_from_many_blocks_meet_in_few_elements() {
    for (int64_t targets : {1, 7, 5000}) {
        tensors inputs = {sample(TENSOR_FLOAT32, TENSOR_DIMS(targets)),
                          indices(0, targets, TENSOR_DIMS(20001)),
                          sample(TENSOR_FLOAT32, TENSOR_DIMS(20001))};
        compare("scatter", OF(tensor_scatter(x[0], 0, x[1], x[2])), inputs);
        compare("scatter_add", OF(tensor_scatter_add(x[0], 0, x[1], x[2])), inputs);
    }
    return verdict();
}

TEST masks_select_in_row_major_order() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : all_layouts) {
            tensors inputs = {sample(dtype, TENSOR_DIMS(3, 5, 21), arrangement),
                              sample(TENSOR_BOOL, TENSOR_DIMS(5, 21), arrangement)};
            compare_with_gradients("masked_select", OF(tensor_masked_select(x[0], x[1])), inputs, 0);
            compare("masked_scatter", OF(tensor_masked_scatter(x[0], x[1], tensor_flipud(x[0]))), inputs);
            compare("nonzero", OF(tensor_nonzero(x[0])), inputs);
        }
    for (tensor_dims shape :
         {TENSOR_NO_DIMS, TENSOR_DIMS(0, 2), TENSOR_DIMS(32), TENSOR_DIMS(1025), TENSOR_DIMS(7, 10001)})
        for (tensor_t *mask :
             {sample(TENSOR_BOOL, shape), tensor_zeros(shape, TENSOR_BOOL), tensor_ones(shape, TENSOR_BOOL)})
            compare("nonzero", OF(tensor_nonzero(x[0])), {mask});
    return verdict();
}

TEST an_index_out_of_range_is_an_error() {
    for (const char *literal : {"[0, 3]", "[-4, 1]", "[1, 4611686018427387904]"}) {
        tensors inputs = {floats("[1, 2, 3]"), int64s(literal), floats("[4, 5]")};
        compare_failure("gather", OF(tensor_gather(x[0], 0, x[1])), inputs);
        compare_failure("take", OF(tensor_take(x[0], x[1])), inputs);
        compare_failure("scatter_", OF(tensor_scatter_(x[0], 0, x[1], x[2])), inputs);
        compare_failure("index_add_", OF(tensor_index_add_(x[0], 0, x[1], x[2])), inputs);
        compare_failure("two indices",
                        OF(tensor_index_by(tensor_diag(x[0], 0), "@, @", TENSOR_LIST(x[1], x[1]))), inputs);
        compare_failure("rows of nothing", OF(tensor_index_select(x[0], 0, x[1])),
                        {sample(TENSOR_FLOAT32, TENSOR_DIMS(3, 0)), inputs[1]});
        compare("afterwards", OF(tensor_flipud(x[0])), inputs);
    }
    return verdict();
}

void test_indexing() {
    RUN_TEST(gathers_in_every_dtype_and_layout);
    RUN_TEST(scatters_in_every_dtype_and_layout);
    RUN_TEST(scatters_combine_in_each_way);
    RUN_TEST(scatters_from_many_blocks_meet_in_few_elements);
    RUN_TEST(masks_select_in_row_major_order);
    RUN_TEST(an_index_out_of_range_is_an_error);
}
