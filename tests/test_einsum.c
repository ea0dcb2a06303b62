/* einsum: the notation, its errors and its gradients. */
#include "support.h"

#define ONES(...) tensor_ones(TENSOR_DIMS(__VA_ARGS__), TENSOR_FLOAT32)
#define EINSUM(equation, ...) tensor_einsum(equation, TENSOR_LIST(__VA_ARGS__))

TEST one_operand(void) {
    tensor_t *m = floats("[[1, 2], [3, 4]]");
    ASSERT_TENSOR("[[1, 3], [2, 4]]", TENSOR_FLOAT32, EINSUM("ji", m));
    ASSERT_TENSOR("[[1, 3], [2, 4]]", TENSOR_FLOAT32, EINSUM("aB", m));
    ASSERT_TENSOR("[1, 4]", TENSOR_FLOAT32, EINSUM("ii->i", m));
    ASSERT_TENSOR("5", TENSOR_FLOAT32, EINSUM("ii", m));
    ASSERT_TENSOR("[4, 6]", TENSOR_FLOAT32, EINSUM(" i j -> j ", m));
    ASSERT_TENSOR("[3, 7]", TENSOR_FLOAT32, EINSUM("i...->i", m));
    ASSERT_TENSOR("7", TENSOR_FLOAT32, EINSUM("", floats("7")));
    ASSERT_TENSOR("[7, 11]", TENSOR_FLOAT32,
                  EINSUM("iji->j", floats("[[[1, 2], [3, 4]], [[5, 6], [7, 8]]]")));
    ASSERT(tensor_is_alias_of(m, EINSUM("ii->i", m)));
    PASS();
}

TEST several_operands(void) {
    tensor_t *m = floats("[[1, 2], [3, 4]]"), *v = floats("[1, 10]");
    ASSERT_TENSOR("[[7, 10], [15, 22]]", TENSOR_FLOAT32, EINSUM("ij,jk", m, m));
    ASSERT_TENSOR("[[7, 15], [10, 22]]", TENSOR_FLOAT32, EINSUM("ij,jk->ki", m, m));
    ASSERT_TENSOR("[5, 25]", TENSOR_FLOAT32, EINSUM("ij,ij->i", m, m));
    ASSERT_TENSOR("[[1, 10], [10, 100]]", TENSOR_FLOAT32, EINSUM("i,j", v, v));
    ASSERT_TENSOR("451", TENSOR_FLOAT32, EINSUM("i,ij,j", v, m, v));
    ASSERT_TENSOR("1001", TENSOR_FLOAT32, EINSUM("i,i,i", v, v, v));
    ASSERT_TENSOR("[33, 77]", TENSOR_FLOAT32, EINSUM("ij,k->i", m, v));
    ASSERT_TENSOR("[2, 20]", TENSOR_FLOAT32, EINSUM(",i", floats("2"), v));
    PASS();
}

TEST sizes_of_one_broadcast(void) {
    tensor_t *m = floats("[[1, 2], [3, 4]]");
    ASSERT_TENSOR("[6, 14]", TENSOR_FLOAT32, EINSUM("ij,j", m, floats("[2]")));
    ASSERT_TENSOR("[[21, 43]]", TENSOR_FLOAT32, EINSUM("...j,...j", m, floats("[[[1, 10]]]")));
    ASSERT_SHAPE(EINSUM("...ij,...jk", ONES(5, 1, 2, 3), ONES(4, 3, 6)), 5, 4, 2, 6);
    ASSERT_TENSOR("[0, 0]", TENSOR_FLOAT32, EINSUM("ij,j", ONES(2, 0), ONES(1)));
    ASSERT_TENSOR("[[0], [0]]", TENSOR_FLOAT32, EINSUM("ij,jk", ONES(2, 0), ONES(0, 1)));
    PASS();
}

TEST attention_scores_match_matmul(void) {
    tensor_t *q = tensor_randint(-5, 5, TENSOR_DIMS(2, 7, 3, 4), TENSOR_INT32);
    tensor_t *k = tensor_randint(-5, 5, TENSOR_DIMS(2, 5, 3, 4), TENSOR_INT32);
    tensor_t *expected = tensor_matmul(tensor_transpose(q, 1, 2), tensor_permute(k, TENSOR_DIMS(0, 2, 3, 1)));
    ASSERT(tensor_equal(EINSUM("bqhd,bkhd->bhqk", q, k), expected));
    PASS();
}

TEST errors_say_what_and_where(void) {
    tensor_t *m = ONES(2, 3);
    ASSERT_FAILS(EINSUM("i1", m), TENSOR_ERROR_ARGUMENT, "cannot read \"i1\" at position 1");
    ASSERT_FAILS(EINSUM("i..", m), TENSOR_ERROR_ARGUMENT, "at position 1");
    ASSERT_FAILS(EINSUM("ij-i", m), TENSOR_ERROR_ARGUMENT, "at position 2");
    ASSERT_FAILS(EINSUM("...i...", m), TENSOR_ERROR_ARGUMENT, "a second \"...\"");
    ASSERT_FAILS(EINSUM("ij->i,j", m), TENSOR_ERROR_ARGUMENT, "only one output");
    ASSERT_FAILS(EINSUM("ij,jk", m), TENSOR_ERROR_ARGUMENT, "more operands than the 1 given");
    ASSERT_FAILS(EINSUM("ij", m, m), TENSOR_ERROR_ARGUMENT, "fewer operands than the 2 given");
    ASSERT_FAILS(EINSUM("ij->k", m), TENSOR_ERROR_ARGUMENT, "\"k\", which no operand has");
    ASSERT_FAILS(EINSUM("ij->ii", m), TENSOR_ERROR_ARGUMENT, "\"i\" twice");
    ASSERT_FAILS(EINSUM("i", m), TENSOR_ERROR_SHAPE, "operand 0, whose shape is [2, 3]");
    ASSERT_FAILS(EINSUM("ii", m), TENSOR_ERROR_SHAPE, "\"i\" is repeated");
    ASSERT_FAILS(EINSUM("ij,jk", m, m), TENSOR_ERROR_SHAPE, "\"j\" has size 2 in operand 1, [2, 3], but 3");
    ASSERT_FAILS(EINSUM("...,...", m, ONES(2)), TENSOR_ERROR_SHAPE, "\"...\" has size 2");
    ASSERT_FAILS(EINSUM("ij,kj", m, tensor_double(m)), TENSOR_ERROR_DTYPE, "float64");
    ASSERT_FAILS(EINSUM(NULL, m), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(tensor_einsum("", TENSOR_NO_TENSORS), TENSOR_ERROR_ARGUMENT, "at least one operand");
    PASS();
}

static tensor_t *chain(tensor_t *const *x) {
    return EINSUM("...ii,jik,lj->k...", x[0], x[1], x[2]);
}

TEST gradients(void) {
    ASSERT_GRADIENTS(chain, random_variable(TENSOR_DIMS(2, 3, 3)), random_variable(TENSOR_DIMS(2, 3, 4)),
                     random_variable(TENSOR_DIMS(3, 1)));
    PASS();
}

TEST running_out_of_memory_is_an_error(void) {
    tensor_t *x[3] = {random_variable(TENSOR_DIMS(2, 3, 3)), random_variable(TENSOR_DIMS(2, 3, 4)),
                      random_variable(TENSOR_DIMS(3, 2))};
    for (long allowed = 0, failed = true; failed; allowed++) {
        fail_allocation(allowed);
        failed = !chain(x);
        fail_allocation(-1);
        if (failed) ASSERT(error_matches(TENSOR_ERROR_MEMORY, ""));
    }
    PASS();
}

SUITE(einsum) {
    isolate_tests();
    RUN_TEST(one_operand);
    RUN_TEST(several_operands);
    RUN_TEST(sizes_of_one_broadcast);
    RUN_TEST(attention_scores_match_matmul);
    RUN_TEST(errors_say_what_and_where);
    RUN_TEST(gradients);
    RUN_TEST(running_out_of_memory_is_an_error);
}

TEST_PROGRAM(einsum)
