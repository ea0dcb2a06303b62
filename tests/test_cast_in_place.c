/* A module's large tensors are narrowed in their own memory. That needs malloc, not the suites' allocator. */
#include "support.h"

static tensor_module *module_of(tensor_t *weight) {
    tensor_module *m = tensor_module_new("Holder", NULL, NULL, NULL);
    return tensor_module_register_parameter(m, "weight", weight) ? m : NULL;
}

static tensor_t *large(tensor_dtype dtype) {
    return tensor_randn(TENSOR_DIMS(331, 257), dtype);
}

TEST it_never_holds_both_forms(void) {
    tensor_t *weight = tensor_empty(TENSOR_DIMS(1 << 20), TENSOR_FLOAT32);
    tensor_module *m = module_of(tensor_fill_(weight, 3));
    tensor_memory before = tensor_memory_stats(TENSOR_CPU);
    ASSERT(tensor_module_half(m));
    tensor_memory after = tensor_memory_stats(TENSOR_CPU);
    ASSERT_EQ(before.peak_bytes, after.peak_bytes);
    ASSERT_EQ(before.live_bytes - (2 << 20), after.live_bytes);
    ASSERT_LTE(after.cached_bytes, before.cached_bytes + (1 << 20));
    ASSERT_EQ(0, (uintptr_t)tensor_data_ptr(weight) % 64);
    ASSERT_TENSOR("[3, 3]", TENSOR_FLOAT16, tensor_index(weight, "::1048575"));
    PASS();
}

TEST it_gives_what_a_copy_gives(void) {
    const tensor_dtype casts[][2] = {{TENSOR_FLOAT32, TENSOR_FLOAT16},
                                     {TENSOR_FLOAT32, TENSOR_BFLOAT16},
                                     {TENSOR_FLOAT64, TENSOR_FLOAT32},
                                     {TENSOR_FLOAT64, TENSOR_FLOAT16}};
    for (int i = 0; i < COUNT_OF(casts); i++) {
        tensor_t *weight = tensor_requires_grad_(tensor_clone(tensor_T(large(casts[i][0]))), true);
        tensor_t *grad = tensor_contiguous(tensor_T(large(casts[i][0])));
        tensor_t *expected = tensor_to(weight, casts[i][1]), *expected_grad = tensor_to(grad, casts[i][1]);
        /* Two parameters have one gradient, which must be cast only once. */
        tensor_t *other = tensor_requires_grad_(tensor_zeros_like(weight, TENSOR_DEFAULT), true);
        tensor_module *m = module_of(weight);
        ASSERT(tensor_module_register_parameter(m, "other", other));
        ASSERT(tensor_set_grad(weight, grad) && tensor_set_grad(other, grad));
        ASSERT(tensor_module_to(m, casts[i][1]));
        ASSERT_MATCH(expected, weight, 0);
        ASSERT_STRIDES(weight, 1, 257);
        ASSERT_MATCH(expected_grad, tensor_grad(other), 0);
    }
    PASS();
}

TEST memory_that_others_see_keeps_the_old_data(void) {
    tensor_t *viewed = large(TENSOR_FLOAT32), *row = tensor_select(viewed, 0, 0),
             *row_before = tensor_clone(row);
    ASSERT(tensor_module_half(module_of(viewed)));
    ASSERT_MATCH(row_before, row, 0);

    tensor_t *saved = large(TENSOR_FLOAT32), *saved_before = tensor_clone(saved);
    tensor_t *factor = tensor_ones_like(saved, TENSOR_REQUIRES_GRAD);
    tensor_t *loss = tensor_sum(tensor_mul(factor, saved));
    ASSERT(tensor_module_half(module_of(saved)) && tensor_backward(loss));
    ASSERT_MATCH(saved_before, tensor_grad(factor), 0);

    tensor_t *owner = tensor_clone(saved_before);
    ASSERT(tensor_module_half(module_of(tensor_from_blob(tensor_data_ptr(owner), tensor_shape(owner),
                                                         TENSOR_NO_DIMS, TENSOR_FLOAT32, NULL, NULL))));
    ASSERT_MATCH(saved_before, owner, 0);
    PASS();
}

SUITE(cast_in_place) {
    isolate_tests();
    tensor_set_allocator((tensor_allocator){0});
    RUN_TEST(it_never_holds_both_forms);
    RUN_TEST(it_gives_what_a_copy_gives);
    RUN_TEST(memory_that_others_see_keeps_the_old_data);
}

TEST_PROGRAM(cast_in_place)
