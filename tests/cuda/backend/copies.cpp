/* Copies, casts, fills and transposes. */
#include "compare.h"

TEST casts_between_each_pair_of_dtypes() {
    /* Just above a tie in float16 and in bfloat16, where rounding twice goes wrong, and past 2^53. */
    tensor_t *near_ties =
        doubles("[1.00048828125001, 1.00390625000001, 65519.99, 2.98023224e-8, 255.9, -128.9]");
    tensor_t *wide = int64s("[16777217, 9007199254740993, 2049, 257, 1157425104234217473, -4294967297]");
    for (tensor_dtype to : all_dtypes) {
        for (tensor_dtype from : all_dtypes)
            for (layout arrangement : {layout::contiguous, layout::misaligned, layout::gapped})
                compare(std::string("to ") + tensor_dtype_name(to), OF(tensor_to(x[0], to)),
                        {sample(from, TENSOR_DIMS(304), arrangement, values::special)});
        compare(std::string("to ") + tensor_dtype_name(to), OF({tensor_to(x[0], to), tensor_to(x[1], to)}),
                {near_ties, wide});
    }
    return verdict();
}

TEST copies_between_each_pair_of_layouts() {
    for (tensor_dtype dtype : {TENSOR_UINT8, TENSOR_BFLOAT16, TENSOR_FLOAT32, TENSOR_INT64})
        for (tensor_dims shape :
             {TENSOR_DIMS(33, 65), TENSOR_DIMS(3, 5, 40), TENSOR_DIMS(0, 3), TENSOR_NO_DIMS})
            for (layout to : writable_layouts)
                for (layout from : all_layouts)
                    compare("copy_", OF(tensor_copy_(x[0], x[1])),
                            {sample(dtype, shape, to), sample(dtype, shape, from)});
    return verdict();
}

TEST transposes_cross_the_edges_of_tiles() {
    for (tensor_dtype dtype : all_dtypes)
        for (tensor_dims shape : {TENSOR_DIMS(1, 64, 64), TENSOR_DIMS(3, 31, 97), TENSOR_DIMS(2, 130, 17),
                                  TENSOR_DIMS(40, 2, 40)}) {
            tensor_t *t = sample(dtype, shape);
            compare("mT", OF(tensor_contiguous(tensor_mT(x[0]))), {t});
            compare("T", OF(tensor_contiguous(tensor_T(x[0]))), {t});
            compare("mT with a cast",
                    OF(tensor_copy_(tensor_empty(tensor_shape(tensor_mT(x[0])), TENSOR_FLOAT32 | x.device),
                                    tensor_mT(x[0]))),
                    {t});
        }
    return verdict();
}

TEST a_copy_keeps_every_bit() {
    for (tensor_dtype dtype : floating_dtypes) {
        tensor_t *bytes = tensor_randint(0, 256, TENSOR_DIMS(40, 8 * 40), TENSOR_UINT8);
        tensor_bitwise_or_(tensor_index(bytes, "::2, 1::2"), tensor_scalar_int(0x7f)); /* many NaNs */
        compare(
            "clone",
            OF(tensor_view_dtype(tensor_contiguous(tensor_T(tensor_view_dtype(x[0], dtype))), TENSOR_UINT8)),
            {bytes});
    }
    return verdict();
}

TEST fills_write_only_their_target() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts)
            for (tensor_dims shape :
                 {TENSOR_DIMS(7, 151), TENSOR_DIMS(5, 48), TENSOR_DIMS(3), TENSOR_DIMS(0), TENSOR_NO_DIMS}) {
                compare("fill_", OF(tensor_fill_(x[0], 3)), {sample(dtype, shape, arrangement)});
                compare("copy_ of one element", OF(tensor_copy_(x[0], x[1])),
                        {sample(dtype, shape, arrangement), sample(dtype, TENSOR_NO_DIMS)});
                compare("zero_", OF(tensor_zero_(x[0])), {sample(dtype, shape, arrangement)});
            }
    compare("fill_ of a broadcast", OF(tensor_fill_(x[0], 3)),
            {sample(TENSOR_FLOAT32, TENSOR_DIMS(5, 48), layout::broadcast)});
    return verdict();
}

TEST transfers_follow_strides_and_cast() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts) {
            tensor_t *t = sample(dtype, TENSOR_DIMS(5, 9), arrangement);
            tensor_t *on_host = sample(TENSOR_INT16, TENSOR_DIMS(9), layout::gapped);
            compare("there and back",
                    OF(tensor_to(tensor_clone(tensor_to(x[0], TENSOR_CPU | TENSOR_FLOAT64)), x.device)), {t});
            compare("copy_ from the host", OF(tensor_copy_(x[0], on_host)), {t});
            compare("one element",
                    OF(tensor_set_at_(x[0], TENSOR_DIMS(1, 2), tensor_at(x[0], TENSOR_DIMS(4, 3)))), {t});
        }
    return verdict();
}

TEST rearrangements_and_their_gradients() {
    for (tensor_dtype dtype : all_dtypes) {
        tensors pair = {sample(dtype, TENSOR_DIMS(6, 7), layout::transposed),
                        sample(dtype, TENSOR_DIMS(6, 7))};
        compare_with_gradients("cat", OF(tensor_cat(TENSOR_LIST(x[0], x[1]), 1)), pair, 1);
        compare_with_gradients("flip", OF(tensor_flip(x[0], TENSOR_DIMS(0, 1))), pair, 1);
        compare_with_gradients("roll", OF(tensor_roll(x[0], TENSOR_DIMS(2), TENSOR_DIMS(1))), pair, 1);
        compare_with_gradients("repeat", OF(tensor_repeat(x[0], TENSOR_DIMS(2, 3))), pair, 1);
        compare_with_gradients("tril", OF(tensor_tril(x[0], 1)), pair, 1);
        compare_with_gradients("unfold", OF(tensor_clone(tensor_unfold(x[0], 1, 3, 2))), pair, 1);
        compare_with_gradients("pad", OF(tensor_pad(x[0], TENSOR_DIMS(2, 3), TENSOR_PAD_REFLECT, 0)), pair,
                               1);
    }
    return verdict();
}

void test_copies() {
    RUN_TEST(casts_between_each_pair_of_dtypes);
    RUN_TEST(copies_between_each_pair_of_layouts);
    RUN_TEST(transposes_cross_the_edges_of_tiles);
    RUN_TEST(a_copy_keeps_every_bit);
    RUN_TEST(fills_write_only_their_target);
    RUN_TEST(transfers_follow_strides_and_cast);
    RUN_TEST(rearrangements_and_their_gradients);
}
