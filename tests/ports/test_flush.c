/* A program that is linked with -ffast-math, which has the processor flush subnormal numbers to zero. Its own
 * arithmetic cannot be trusted with them, so these tests compare bits. */
#include "../support.h"

static bool program_flushes(void) {
    volatile float least_normal = 0x1p-126f;
    volatile float half = least_normal / 2;
    return half == 0;
}

static tensor_t *from_bits(const char *literal) {
    return tensor_view_dtype(tensor_literal(literal, TENSOR_INT32), TENSOR_FLOAT32);
}

static tensor_t *bits_of(const tensor_t *t) {
    return tensor_view_dtype(t, TENSOR_INT32);
}

TEST subnormals_survive_arithmetic_and_casts(void) {
    tensor_t *tiny = from_bits("[1, 6]");
    ASSERT_TENSOR("[2, 12]", TENSOR_INT32, bits_of(tensor_add(tiny, tiny)));
    ASSERT_TENSOR("7", TENSOR_INT32, bits_of(tensor_sum(tiny)));
    ASSERT_TENSOR("20", TENSOR_INT32, bits_of(tensor_matmul(tiny, floats("[2, 3]"))));
    ASSERT_TENSOR("[1, 6]", TENSOR_INT32, bits_of(tensor_float(tensor_double(tiny))));
    ASSERT_TENSOR("[True, True]", TENSOR_BOOL, tensor_gt(tiny, tensor_scalar(0)));
    /* e^-100 is 26.55 times the least subnormal. */
    ASSERT_TENSOR("27", TENSOR_INT32, bits_of(tensor_exp(floats("-100"))));
    PASS();
}

TEST subnormals_are_read_and_printed(void) {
    char text[64];
    ASSERT_TENSOR("1", TENSOR_INT32, bits_of(floats("1.4e-45")));
    ASSERT_EQ(0x1p-149, tensor_item(from_bits("1")));
    ASSERT_EQ(0x1p-149, tensor_at(from_bits("[1]"), TENSOR_DIMS(0)));
    tensor_snprint(text, sizeof text, from_bits("1"));
    ASSERT_STR_EQ("tensor(1.4013e-45)", text);
    PASS();
}

TEST every_thread_keeps_subnormals(void) {
    tensor_t *tiny = tensor_view_dtype(tensor_ones(TENSOR_DIMS(1 << 22), TENSOR_INT32), TENSOR_FLOAT32);
    tensor_set_num_threads(4);
    ASSERT_TENSOR("2", TENSOR_INT32, tensor_min(bits_of(tensor_add(tiny, tiny))));
    PASS();
}

TEST the_program_keeps_its_own_mode(void) {
    ASSERT(program_flushes());
    ASSERT(tensor_exp(floats("1")));
    ASSERT_FAILS(tensor_matmul(floats("1"), floats("1")), TENSOR_ERROR_SHAPE, "");
    ASSERT(program_flushes());
    PASS();
}

SUITE(flush) {
    isolate_tests();
    RUN_TEST(subnormals_survive_arithmetic_and_casts);
    RUN_TEST(subnormals_are_read_and_printed);
    RUN_TEST(every_thread_keeps_subnormals);
    RUN_TEST(the_program_keeps_its_own_mode);
}

TEST_PROGRAM(flush)
