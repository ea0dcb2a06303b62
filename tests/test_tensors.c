/* Dtypes, inspection, single elements, copies and fills. */
#include "support.h"

TEST dtypes_promote_as_in_pytorch(void) {
    ASSERT_EQ(TENSOR_INT16, tensor_promote_types(TENSOR_UINT8, TENSOR_INT8));
    ASSERT_EQ(TENSOR_FLOAT32, tensor_promote_types(TENSOR_FLOAT16, TENSOR_BFLOAT16));
    ASSERT_EQ(TENSOR_FLOAT16, tensor_promote_types(TENSOR_INT64, TENSOR_FLOAT16));
    tensor_t *bytes = tensor_zeros(TENSOR_DIMS(2), TENSOR_UINT8);
    ASSERT_EQ(TENSOR_UINT8, tensor_result_type(bytes, int64s("7")));
    ASSERT_EQ(TENSOR_FLOAT64, tensor_result_type(bytes, doubles("7")));
    ASSERT_EQ(TENSOR_FLOAT32, tensor_result_type(bytes, tensor_scalar(7)));
    ASSERT_EQ(TENSOR_FLOAT16, tensor_result_type(tensor_half(bytes), doubles("7")));
    ASSERT_EQ(TENSOR_INT64, tensor_result_type(bools("[True]"), tensor_scalar_int(7)));
    ASSERT(tensor_can_cast(TENSOR_FLOAT64, TENSOR_FLOAT16) && !tensor_can_cast(TENSOR_FLOAT16, TENSOR_INT64));
    PASS();
}

TEST the_default_dtype_reaches_creation_and_scalars(void) {
    ASSERT(tensor_set_default_dtype(TENSOR_FLOAT64));
    ASSERT_EQ(TENSOR_FLOAT64, tensor_dtype_of(tensor_ones(TENSOR_DIMS(1), TENSOR_DEFAULT)));
    ASSERT_EQ(TENSOR_FLOAT64, tensor_dtype_of(tensor_mul(int64s("[1]"), tensor_scalar(0.5))));
    ASSERT_FAILS(tensor_set_default_dtype(TENSOR_INT32), TENSOR_ERROR_DTYPE, "must be floating");
    ASSERT_EQ(TENSOR_FLOAT64, tensor_get_default_dtype());
    PASS();
}

TEST bad_options_are_refused(void) {
    for (int a = 0; a < COUNT_OF(all_dtypes); a++)
        for (int b = 0; b < a; b++)
            ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), all_dtypes[a] | all_dtypes[b]), TENSOR_ERROR_DTYPE,
                         "only one dtype");
    ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), TENSOR_INT8 | TENSOR_FLOAT32), TENSOR_ERROR_DTYPE,
                 "int8 and float32");
    ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), TENSOR_CPU | TENSOR_CUDA), TENSOR_ERROR_DEVICE, "not a device");
    ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), tensor_cuda_device(1)), TENSOR_ERROR_DEVICE, "cuda:1");
    ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), tensor_cuda_device(-1)), TENSOR_ERROR_DEVICE, "from 0 to 63");
    ASSERT_FAILS(tensor_ones(TENSOR_DIMS(1), 1u << 30), TENSOR_ERROR_ARGUMENT, "mean nothing");
    ASSERT_FAILS(tensor_cuda(floats("[1]")), TENSOR_ERROR_DEVICE, "no CUDA backend");
    PASS();
}

TEST inspection_describes_a_view(void) {
    tensor_t *t = tensor_slice(counting(TENSOR_DIMS(2, 3, 4), TENSOR_INT16), 2, 1, INT64_MAX, 2);
    ASSERT_EQ(3, tensor_dim(t));
    ASSERT_EQ(12, tensor_numel(t));
    ASSERT_EQ(2, tensor_size(t, -1));
    ASSERT_EQ(4, tensor_stride(t, 1));
    ASSERT_EQ(1, tensor_storage_offset(t));
    ASSERT_EQ(2, tensor_element_size(t));
    ASSERT_EQ(TENSOR_INT16 | TENSOR_CPU, tensor_options_of(t));
    ASSERT_FALSE(tensor_is_contiguous(t) || tensor_is_floating_point(t));
    char text[8];
    ASSERT_EQ(9, tensor_snprint_dims(text, sizeof text, tensor_shape(t)));
    ASSERT_STR_EQ("[2, 3, ", text);
    ASSERT_FAILS(tensor_size(t, 3) + 1, TENSOR_ERROR_INDEX, "from -3 to 2");
    PASS();
}

TEST elements_are_read_and_written_in_every_dtype(void) {
    for (int index = 1; index < COUNT_OF(all_dtypes); index++) {
        tensor_t *t = tensor_T(counting(TENSOR_DIMS(2, 3), all_dtypes[index]));
        ASSERT_EQ(5, tensor_at(t, TENSOR_DIMS(-1, 1)));
        ASSERT_EQ(t, tensor_set_at_(t, TENSOR_DIMS(0, 1), 100));
        int32_t values[6];
        ASSERT(tensor_read(t, values, 6, TENSOR_INT32));
        ASSERT_MEM_EQ(((int32_t[]){0, 100, 1, 4, 2, 5}), values, sizeof values);
    }
    tensor_t *wide = tensor_set_at_int_(int64s("[0]"), TENSOR_DIMS(0), INT64_MAX - 1);
    ASSERT_EQ(INT64_MAX - 1, tensor_item_int(wide));
    ASSERT_FAILS(tensor_set_at_(wide, TENSOR_DIMS(1), 0), TENSOR_ERROR_INDEX, "index 1 is out of range");
    ASSERT_FAILS(!isnan(tensor_item(floats("[1, 2]"))), TENSOR_ERROR_SHAPE, "not one number");
    ASSERT_FAILS(tensor_read(wide, (double[2]){0}, 2, TENSOR_FLOAT64), TENSOR_ERROR_SHAPE,
                 "1 elements, not 2");
    PASS();
}

TEST copies_keep_the_memory_order(void) {
    tensor_t *channels_last =
        tensor_permute(counting(TENSOR_DIMS(2, 4, 5, 3), TENSOR_FLOAT32), TENSOR_DIMS(0, 3, 1, 2));
    ASSERT_STRIDES(tensor_clone(channels_last), 60, 1, 15, 3);
    ASSERT_STRIDES(tensor_half(channels_last), 60, 1, 15, 3);
    ASSERT_STRIDES(tensor_double(tensor_slice(channels_last, 2, 0, 4, 2)), 30, 1, 15, 3);
    ASSERT_STRIDES(tensor_contiguous(channels_last), 60, 20, 5, 1);
    ASSERT_MATCH(channels_last, tensor_contiguous(channels_last), 0);
    PASS();
}

TEST a_copy_broadcasts_casts_and_reads_first(void) {
    tensor_t *t = tensor_zeros(TENSOR_DIMS(2, 2), TENSOR_INT8);
    ASSERT_TENSOR("[[1, -2], [1, -2]]", TENSOR_INT8, tensor_copy_(t, floats("[1.9, -2.9]")));
    ASSERT_TENSOR("[[1, 1], [-2, -2]]", TENSOR_INT8, tensor_copy_(t, tensor_T(t)));
    tensor_t *run = int64s("[1, 2, 3, 4]");
    tensor_copy_(tensor_narrow(run, 0, 1, 3), tensor_narrow(run, 0, 0, 3));
    ASSERT_TENSOR("[1, 1, 2, 3]", TENSOR_INT64, run);
    ASSERT_FAILS(tensor_copy_(t, run), TENSOR_ERROR_SHAPE, "cannot broadcast [4] to [2, 2]");
    PASS();
}

TEST only_a_fill_may_write_to_shared_elements(void) {
    tensor_t *one = floats("[3]");
    tensor_t *expanded = tensor_expand(one, TENSOR_DIMS(4));
    ASSERT_FAILS(tensor_mul_(expanded, tensor_scalar(2)), TENSOR_ERROR_ARGUMENT, "share one element");
    ASSERT_TENSOR("[3]", TENSOR_FLOAT32, one);
    ASSERT_TENSOR("[5, 5, 5, 5]", TENSOR_FLOAT32, tensor_fill_(expanded, 5));

    tensor_t *memory = counting(TENSOR_DIMS(20), TENSOR_FLOAT32);
    ASSERT_FAILS(tensor_copy_(tensor_unfold(memory, 0, 3, 2), one), TENSOR_ERROR_ARGUMENT,
                 "share one element");
    /* 3 * 2 = 2 * 3, so these collide only once both axes are long enough. */
    ASSERT(tensor_copy_(tensor_as_strided(memory, TENSOR_DIMS(3, 3), TENSOR_DIMS(2, 3), 0), one));
    ASSERT_FAILS(tensor_copy_(tensor_as_strided(memory, TENSOR_DIMS(4, 3), TENSOR_DIMS(2, 3), 0), one),
                 TENSOR_ERROR_ARGUMENT, "share one element");
    PASS();
}

TEST a_fill_refuses_what_overflows(void) {
    tensor_t *bytes = tensor_zeros(TENSOR_DIMS(2), TENSOR_UINT8);
    ASSERT_FAILS(tensor_fill_int_(bytes, 256), TENSOR_ERROR_DTYPE, "256 overflows uint8");
    ASSERT_FAILS(tensor_fill_(bytes, NAN), TENSOR_ERROR_DTYPE, "no place in uint8");
    ASSERT_TENSOR("[0, 0]", TENSOR_UINT8, bytes);
    ASSERT_TENSOR("[255, 255]", TENSOR_UINT8, tensor_fill_int_(bytes, -1));
    ASSERT_TENSOR("[inf, inf]", TENSOR_FLOAT16, tensor_fill_(tensor_half(bytes), INFINITY));
    PASS();
}

TEST an_empty_out_takes_the_shape_of_the_result(void) {
    tensor_t *out = tensor_empty(TENSOR_DIMS(0), TENSOR_FLOAT64);
    ASSERT_EQ(out, tensor_add_out(out, floats("[[1], [2]]"), floats("[10, 20]")));
    ASSERT_TENSOR("[[11, 21], [12, 22]]", TENSOR_FLOAT64, out);
    ASSERT_FAILS(tensor_exp_out(out, variable("[[1, 2], [3, 4]]")), TENSOR_ERROR_AUTOGRAD,
                 "_out call cannot record");
    PASS();
}

SUITE(tensors) {
    isolate_tests();
    RUN_TEST(dtypes_promote_as_in_pytorch);
    RUN_TEST(the_default_dtype_reaches_creation_and_scalars);
    RUN_TEST(bad_options_are_refused);
    RUN_TEST(inspection_describes_a_view);
    RUN_TEST(elements_are_read_and_written_in_every_dtype);
    RUN_TEST(copies_keep_the_memory_order);
    RUN_TEST(a_copy_broadcasts_casts_and_reads_first);
    RUN_TEST(only_a_fill_may_write_to_shared_elements);
    RUN_TEST(a_fill_refuses_what_overflows);
    RUN_TEST(an_empty_out_takes_the_shape_of_the_result);
}

TEST_PROGRAM(tensors)
