/* Subscripts: views, tensors as indices, and assignment. */
#include "support.h"

static tensor_t *cube(void) {
    return counting(TENSOR_DIMS(2, 3, 4), TENSOR_INT64);
}

TEST integers_and_slices_give_views(void) {
    tensor_t *t = cube();
    ASSERT_TENSOR("[[16, 18], [20, 22]]", TENSOR_INT64, tensor_index(t, "-1, 1:, ::2"));
    ASSERT_TENSOR("23", TENSOR_INT64, tensor_index(t, " 1 ,+2,\t- 1,"));
    ASSERT_TENSOR("[1, 2]", TENSOR_INT64, tensor_index(t, "0, 0, -3:-1:"));
    ASSERT_SHAPE(tensor_index(t, "None, ..., None, 1"), 1, 2, 3, 1);
    ASSERT_SHAPE(tensor_index(t, "0, ..., 0, 1:"), 3);
    ASSERT_SHAPE(tensor_index(t, "5:, 2:1, -99999999999999999999:99999999999999999999"), 0, 0, 4);
    ASSERT_STRIDES(tensor_index(t, ":, ::2, 1::3"), 12, 8, 3);
    ASSERT_SHAPE(tensor_index(floats("5"), "..., None"), 1);
    ASSERT(tensor_is_alias_of(t, tensor_index(t, ":")));
    ASSERT_FALSE(tensor_is_same(t, tensor_index(t, "...")));
    PASS();
}

TEST integers_are_filled_in(void) {
    tensor_t *t = cube();
    ASSERT_TENSOR("[21, 22]", TENSOR_INT64, tensor_index(t, "%d, %zu, %lld:-%d", -1, (size_t)2, 1LL, 1));
    ASSERT_TENSOR("13", TENSOR_INT64, tensor_index(t, "-%d, 0, 1", -1));
    ASSERT_SHAPE(tensor_index(t, "%lld:%lld", (long long)INT64_MIN, (long long)INT64_MAX), 2, 3, 4);
    ASSERT_FAILS(tensor_index(t, "%5000d", 1), TENSOR_ERROR_ARGUMENT, "fewer than");
    PASS();
}

TEST bad_text_is_pointed_at(void) {
    static const char *const cases[][2] = {{"1, x", "at \"x\" (character 4): expected an integer"},
                                           {"1 2", "(character 3): expected a comma"},
                                           {"1.5", "expected a comma"},
                                           {"1,,2", "an item is missing"},
                                           {"-", "at its end"},
                                           {"::-1", "tensor_flip"},
                                           {"::0", "must be positive"},
                                           {"1:2:3:4", "expected a comma"},
                                           {"..., ...", "only one"},
                                           {"@", "tensor_index_by"},
                                           {"[0, 1]", "character 1"}};
    for (int i = 0; i < COUNT_OF(cases); i++)
        ASSERT_FAILS(tensor_index(cube(), "%s", cases[i][0]), TENSOR_ERROR_ARGUMENT, cases[i][1]);
    ASSERT_FAILS(tensor_index_by(cube(), NULL, TENSOR_NO_TENSORS), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(tensor_index_by(cube(), "0", TENSOR_LIST(int64s("[0]"))), TENSOR_ERROR_ARGUMENT, "has 0 @");
    ASSERT_FAILS(tensor_index_by(cube(), "@:", TENSOR_LIST(int64s("[0]"))), TENSOR_ERROR_ARGUMENT, "0-dim");
    PASS();
}

TEST errors_count_the_axes_of_the_source(void) {
    tensor_t *t = cube(), *pair = int64s("[0, 1]"), *far = int64s("[0, -5]");
    ASSERT_FAILS(tensor_index(t, "0, None, 3"), TENSOR_ERROR_INDEX,
                 "tensor_index: index 3 is out of range for axis 1 of size 3");
    ASSERT_FAILS(tensor_index(t, "0, 0, 0, 0"), TENSOR_ERROR_INDEX,
                 "is for 4 axes, but shape [2, 3, 4] has 3");
    ASSERT_FAILS(tensor_index_by(t, "0, :, @", TENSOR_LIST(far)), TENSOR_ERROR_INDEX,
                 "index -5 is out of range for axis 2 of size 4");
    ASSERT_FAILS(tensor_index_by(t, "@, @", TENSOR_LIST(pair, far)), TENSOR_ERROR_INDEX, "axis 1 of size 3");
    ASSERT_FAILS(tensor_index_by(t, ":, @", TENSOR_LIST(bools("[True, False]"))), TENSOR_ERROR_SHAPE,
                 "axis 1: 2 must equal 3");
    ASSERT_FAILS(tensor_index_by(t, "@, @", TENSOR_LIST(pair, int64s("[0, 1, 2]"))), TENSOR_ERROR_SHAPE,
                 "[3]");
    ASSERT_FAILS(tensor_index_by(t, "@", TENSOR_LIST(floats("[0]"))), TENSOR_ERROR_DTYPE, "tensor_long");
    PASS();
}

TEST tensors_pick_copies(void) {
    tensor_t *t = cube(), *pair = int64s("[1, 0]"), *column = int64s("[[2], [-3]]");
    ASSERT_TENSOR("[[13, 14], [1, 2]]", TENSOR_INT64, tensor_index_by(t, "@, 0, 1:3", TENSOR_LIST(pair)));
    ASSERT_TENSOR("[[[9, 8], [1, 0]], [[21, 20], [13, 12]]]", TENSOR_INT64,
                  tensor_index_by(t, ":, @, @", TENSOR_LIST(column, tensor_int(pair))));
    /* Indices that are apart put their axes first. Integers go before that is decided, unlike in NumPy. */
    ASSERT_TENSOR("[[13, 17, 21], [0, 4, 8]]", TENSOR_INT64,
                  tensor_index_by(t, "@, :, @", TENSOR_LIST(pair, pair)));
    ASSERT_SHAPE(tensor_index_by(t, ":, @, None, @", TENSOR_LIST(column, column)), 2, 1, 2, 1);
    ASSERT_SHAPE(tensor_index_by(t, "0, :, @", TENSOR_LIST(pair)), 3, 2);
    ASSERT_SHAPE(tensor_index_by(t, ":, @", TENSOR_LIST(int64s("[]"))), 2, 0, 4);
    tensor_t *one = tensor_scalar_int(1);
    tensor_t *row = tensor_index_by(t, "@, -@, @:@", TENSOR_LIST(one, one, one, int64s("3")));
    ASSERT_TENSOR("[21, 22]", TENSOR_INT64, row);
    ASSERT_FALSE(tensor_is_alias_of(t, row));
    PASS();
}

TEST masks_pick_copies(void) {
    tensor_t *t = cube(), *mask = bools("[[True, False, False], [False, False, True]]");
    ASSERT_TENSOR("[[0, 1], [20, 21]]", TENSOR_INT64, tensor_index_by(t, "@, :2", TENSOR_LIST(mask)));
    ASSERT_TENSOR("[3, 23]", TENSOR_INT64, tensor_index_by(t, "@, -1", TENSOR_LIST(mask)));
    ASSERT_TENSOR("[1, 22]", TENSOR_INT64, tensor_index_by(t, "@, @", TENSOR_LIST(mask, int64s("[1, 2]"))));
    ASSERT_SHAPE(tensor_index_by(t, ":, @", TENSOR_LIST(bools("True"))), 2, 1, 3, 4);
    ASSERT_SHAPE(tensor_index_by(t, "@", TENSOR_LIST(bools("False"))), 0, 2, 3, 4);
    ASSERT_TENSOR("[7]", TENSOR_FLOAT32, tensor_index_by(floats("7"), "@", TENSOR_LIST(bools("True"))));
    PASS();
}

TEST assigns(void) {
    tensor_t *t = tensor_zeros(TENSOR_DIMS(2, 3), TENSOR_FLOAT32), *twice = int64s("[2, 0, 2]");
    ASSERT_EQ(t, tensor_index_put_(t, ":, ::2", TENSOR_NO_TENSORS, int64s("[[[1, 2]]]"), false));
    ASSERT_TENSOR("[[1, 0, 2], [1, 0, 2]]", TENSOR_FLOAT32, t);
    ASSERT_TENSOR("[[1, 0, 2], [2, 1, 3]]", TENSOR_FLOAT32,
                  tensor_index_put(t, "1", TENSOR_NO_TENSORS, tensor_scalar(1), true));
    ASSERT_TENSOR("[[6, 0, 7], [1, 0, 2]]", TENSOR_FLOAT32,
                  tensor_index_put(t, "0, @", TENSOR_LIST(twice), floats("[5, 6, 7]"), false));
    ASSERT_TENSOR("[[7, 0, 14], [7, 0, 14]]", TENSOR_FLOAT32,
                  tensor_index_put(t, ":, @", TENSOR_LIST(twice), floats("[5, 6, 7]"), true));
    tensor_t *mask = tensor_gt(t, tensor_scalar(1));
    ASSERT_TENSOR("[[1, 0, 9], [1, 0, 9]]", TENSOR_FLOAT32,
                  tensor_index_put(t, "@", TENSOR_LIST(mask), tensor_scalar_int(9), false));
    ASSERT_TENSOR("[[1, 0, 8], [1, 0, 9]]", TENSOR_FLOAT32,
                  tensor_index_put_(t, "@", TENSOR_LIST(mask), floats("[8, 9]"), false));
    PASS();
}

TEST assignment_reads_first(void) {
    tensor_t *t = int64s("[1, 2, 0]");
    ASSERT_TENSOR("[0, 1, 2]", TENSOR_INT64, tensor_index_put_(t, "@", TENSOR_LIST(t), t, false));
    ASSERT_TENSOR("[0, 0, 1]", TENSOR_INT64,
                  tensor_index_put_(t, "1:", TENSOR_NO_TENSORS, tensor_index(t, ":-1"), false));
    PASS();
}

TEST failed_assignment_changes_nothing(void) {
    tensor_t *t = tensor_byte(int64s("[1, 2, 3]")), *pair = int64s("[0, 1]");
    ASSERT_FAILS(tensor_index_put_(t, "@", TENSOR_LIST(int64s("[0, 3]")), tensor_scalar(9), false),
                 TENSOR_ERROR_INDEX, "index 3");
    ASSERT_FAILS(tensor_index_put_(t, "@", TENSOR_LIST(pair), floats("[1, 2]"), false), TENSOR_ERROR_DTYPE,
                 "float32");
    ASSERT_FAILS(tensor_index_put_(t, "@", TENSOR_LIST(pair), t, false), TENSOR_ERROR_SHAPE, "[3]");
    ASSERT_FALSE(tensor_index_put_(t, ":", TENSOR_NO_TENSORS, tensor_scalar_int(300), false));
    ASSERT_TENSOR("[1, 2, 3]", TENSOR_UINT8, t);
    PASS();
}

TEST gradient_of_stepped_slices(void) {
    tensor_t *x = variable("[1, 2, 3, 4]");
    ASSERT(tensor_backward(tensor_add(tensor_mul(tensor_scalar(7), tensor_sum(tensor_index(x, "1::5"))),
                                      tensor_mul(tensor_scalar(2), tensor_sum(tensor_index(x, "::3"))))));
    ASSERT_TENSOR("[2, 7, 0, 2]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

TEST gradient_of_repeated_indices(void) {
    tensor_t *x = variable("[1, 2, 3]");
    ASSERT(tensor_backward_with(tensor_index_by(x, "@", TENSOR_LIST(int64s("[2, 0, 2, -1]"))),
                                doubles("[1, 10, 100, 1000]"), NULL));
    ASSERT_TENSOR("[10, 0, 1101]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

TEST gradient_of_assignment_to_a_slice(void) {
    tensor_t *x = variable("[1, 2, 3, 4, 5]"), *v = variable("[6, 7, 8]");
    tensor_t *y = tensor_index_put_(tensor_mul(x, tensor_scalar(2)), "::2", TENSOR_NO_TENSORS, v, false);
    ASSERT(tensor_backward(tensor_sum(tensor_mul(y, y))));
    ASSERT_TENSOR("[0, 16, 0, 32, 0]", TENSOR_FLOAT64, tensor_grad(x));
    ASSERT_TENSOR("[12, 14, 16]", TENSOR_FLOAT64, tensor_grad(v));
    PASS();
}

static tensor_t *pick_apart(tensor_t *const *x) {
    return tensor_index_by(x[0], "@, 1:, @", TENSOR_LIST(int64s("[1, 1, 0]"), int64s("[[0], [-1]]")));
}

static tensor_t *assign_through_a_view(tensor_t *const *x) {
    return tensor_index_put(x[0], ":, 1:, @", TENSOR_LIST(bools("[True, True]")), x[1], false);
}

static tensor_t *accumulate_repeats(tensor_t *const *x) {
    return tensor_index_put(x[0], "@, @", TENSOR_LIST(int64s("[1, 1, 0]"), int64s("[2]")), x[1], true);
}

TEST derivatives(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(2, 3, 2)), *v = random_variable(TENSOR_DIMS(2));
    ASSERT_GRADIENTS(pick_apart, x);
    ASSERT_GRADIENTS(assign_through_a_view, x, v);
    ASSERT_GRADIENTS(accumulate_repeats, x, v);
    PASS();
}

SUITE(subscripts) {
    isolate_tests();
    RUN_TEST(integers_and_slices_give_views);
    RUN_TEST(integers_are_filled_in);
    RUN_TEST(bad_text_is_pointed_at);
    RUN_TEST(errors_count_the_axes_of_the_source);
    RUN_TEST(tensors_pick_copies);
    RUN_TEST(masks_pick_copies);
    RUN_TEST(assigns);
    RUN_TEST(assignment_reads_first);
    RUN_TEST(failed_assignment_changes_nothing);
    RUN_TEST(gradient_of_stepped_slices);
    RUN_TEST(gradient_of_repeated_indices);
    RUN_TEST(gradient_of_assignment_to_a_slice);
    RUN_TEST(derivatives);
}

TEST_PROGRAM(subscripts)
