/* Matrix products. Their terms are sixty-fourths, so each sum is exact until it is rounded to the result. */
#include "compare.h"

constexpr double rounded = 1;

TEST products_of_each_pair_of_layouts() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout left : all_layouts)
            for (layout right : all_layouts)
                compare("mm", OF(tensor_mm(x[0], x[1])),
                        {sample(dtype, TENSOR_DIMS(5, 9), left), sample(dtype, TENSOR_DIMS(9, 7), right)},
                        rounded);
    return verdict();
}

TEST products_of_each_shape() {
    const int64_t shapes[][3] = {{1, 1, 1}, {1, 40, 1}, {1, 9, 33}, {33, 9, 1},
                                 {6, 1, 5}, {4, 0, 3},  {0, 3, 4},  {65, 130, 33}};
    for (tensor_dtype dtype : all_dtypes)
        for (const auto &[rows, depth, columns] : shapes)
            for (layout arrangement : {layout::contiguous, layout::transposed, layout::gapped})
                compare("mm", OF(tensor_mm(x[0], x[1])),
                        {sample(dtype, TENSOR_DIMS(rows, depth), arrangement),
                         sample(dtype, TENSOR_DIMS(depth, columns), arrangement)},
                        rounded);
    return verdict();
}

TEST products_scale_add_and_write_in_place() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts) {
            tensors inputs = {sample(dtype, TENSOR_DIMS(5, 7), arrangement), sample(dtype, TENSOR_DIMS(5, 9)),
                              sample(dtype, TENSOR_DIMS(9, 7)), sample(dtype, TENSOR_DIMS(7), arrangement)};
            compare("addmm", OF(tensor_addmm(x[0], x[1], x[2], 2, 3)), inputs, rounded);
            compare("addmm_", OF(tensor_addmm_(x[0], x[1], x[2], 2, 3)), inputs, rounded);
            compare("mm_out", OF(tensor_mm_out(x[0], x[1], x[2])), inputs, rounded);
            compare("linear", OF(tensor_linear(x[1], tensor_T(x[2]), x[3])), inputs, rounded);
        }
    for (tensor_dtype dtype : floating_dtypes) {
        tensors inputs = {tensor_full(TENSOR_DIMS(3, 3), NAN, dtype), sample(dtype, TENSOR_DIMS(3, 3))};
        compare("beta of 0", OF(tensor_addmm_(x[0], x[1], x[1], 0, 1)), inputs, rounded);
        compare("alpha of 0", OF(tensor_addmm(x[1], x[0], x[0], 2, 0)), inputs, rounded);
    }
    return verdict();
}

TEST batches_broadcast_and_have_gradients() {
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : all_layouts) {
            tensor_t *batch = sample(dtype, TENSOR_DIMS(2, 3, 4, 5), arrangement);
            for (tensor_dims shape :
                 {TENSOR_DIMS(2, 3, 5, 6), TENSOR_DIMS(2, 1, 5, 6), TENSOR_DIMS(5, 6), TENSOR_DIMS(5)})
                compare_with_gradients("matmul", OF(tensor_matmul(x[0], x[1])), {batch, sample(dtype, shape)},
                                       rounded);
            compare("baddbmm_", OF(tensor_baddbmm_(x[0], x[1], tensor_mT(x[1]), 2, 1)),
                    {sample(dtype, TENSOR_DIMS(3, 4, 4), layout::transposed), tensor_select(batch, 0, 1)},
                    rounded);
        }
    return verdict();
}

TEST float32_products_keep_their_precision() {
    for (tensor_dtype dtype : floating_dtypes)
        compare("mm", OF(tensor_mm(x[0], x[0])),
                {sample(dtype, TENSOR_DIMS(64, 64), layout::contiguous, values::precise)},
                dtype & (TENSOR_FLOAT32 | TENSOR_FLOAT64) ? 128 : rounded);
    return verdict();
}

/* In emulation, that one has compute capability 7.5, whose cuBLAS has no bfloat16. */
TEST products_on_a_second_device() {
    if (tensor_cuda_device_count() < 2) SKIPm("there is only one device");
    auto run = [](const operands &x) -> results {
        tensor_device other = x.device == TENSOR_CPU ? x.device : tensor_cuda_device(1);
        tensor_t *a = tensor_to(x[0], other);
        return tensor_to(tensor_baddbmm(tensor_to(x[1], other), a, tensor_mT(a), 2, 3), x.device);
    };
    for (tensor_dtype dtype : all_dtypes)
        for (layout arrangement : writable_layouts)
            compare("baddbmm", run,
                    {sample(dtype, TENSOR_DIMS(2, 5, 9), arrangement), sample(dtype, TENSOR_DIMS(5))},
                    rounded);
    return verdict();
}

void test_products() {
    RUN_TEST(products_of_each_pair_of_layouts);
    RUN_TEST(products_of_each_shape);
    RUN_TEST(products_scale_add_and_write_in_place);
    RUN_TEST(batches_broadcast_and_have_gradients);
    RUN_TEST(float32_products_keep_their_precision);
    RUN_TEST(products_on_a_second_device);
}
