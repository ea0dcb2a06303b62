/* Flips, repeats, padding, triangles, diagonals and grids. */
#include "support.h"

static tensor_t *matrix(void) {
    return int64s("[[1, 2, 3], [4, 5, 6]]");
}

TEST flips_every_dtype(void) {
    for (int i = 0; i < COUNT_OF(all_dtypes); i++) {
        tensor_t *t = tensor_to(counting(TENSOR_DIMS(2, 37), TENSOR_INT64), all_dtypes[i]);
        tensor_t *reversed = tensor_to(tensor_arange_int(73, -1, -1, TENSOR_INT64), all_dtypes[i]);
        ASSERT_MATCH(tensor_view_as(reversed, t), tensor_flip(t, TENSOR_DIMS(0, -1)), 0);
    }
    PASS();
}

TEST flips_turns_and_rolls(void) {
    tensor_t *t = matrix();
    ASSERT_TENSOR("[[3, 2, 1], [6, 5, 4]]", TENSOR_INT64, tensor_fliplr(t));
    ASSERT_TENSOR("[[4, 5, 6], [1, 2, 3]]", TENSOR_INT64, tensor_flipud(t));
    ASSERT_STRIDES(tensor_flipud(tensor_T(t)), 1, 3);
    ASSERT_TENSOR("7", TENSOR_INT64, tensor_flip(int64s("7"), TENSOR_DIMS(0)));
    ASSERT_TENSOR("[[3, 6], [2, 5], [1, 4]]", TENSOR_INT64, tensor_rot90(t, 1, TENSOR_DIMS(0, 1)));
    ASSERT_TENSOR("[[4, 1], [5, 2], [6, 3]]", TENSOR_INT64, tensor_rot90(t, -5, TENSOR_DIMS(0, 1)));
    ASSERT_TENSOR("[[6, 1, 2], [3, 4, 5]]", TENSOR_INT64, tensor_roll(t, TENSOR_DIMS(7), TENSOR_NO_DIMS));
    ASSERT_TENSOR("[[5, 6, 4], [2, 3, 1]]", TENSOR_INT64,
                  tensor_roll(t, TENSOR_DIMS(1, -1), TENSOR_DIMS(0, 1)));
    ASSERT_FAILS(tensor_fliplr(int64s("[1]")), TENSOR_ERROR_SHAPE, "at least 2 dimensions");
    ASSERT_FAILS(tensor_roll(t, TENSOR_DIMS(1, 1), TENSOR_DIMS(0)), TENSOR_ERROR_ARGUMENT,
                 "one for each axis");
    PASS();
}

TEST repeats(void) {
    tensor_t *t = int64s("[[1], [2]]");
    ASSERT_TENSOR("[[[1, 1], [2, 2], [1, 1], [2, 2]]]", TENSOR_INT64, tensor_repeat(t, TENSOR_DIMS(1, 2, 2)));
    ASSERT_TENSOR("[[1, 1, 1], [2, 2, 2]]", TENSOR_INT64, tensor_tile(t, TENSOR_DIMS(3)));
    ASSERT_SHAPE(tensor_repeat(t, TENSOR_DIMS(0, 3)), 0, 3);
    ASSERT_FALSE(tensor_is_alias_of(t, tensor_tile(t, TENSOR_NO_DIMS)));
    ASSERT_TENSOR("[1, 1, 2, 2]", TENSOR_INT64, tensor_repeat_interleave(t, tensor_scalar_int(2)));
    ASSERT_TENSOR("[[2, 2], [5, 5]]", TENSOR_INT64,
                  tensor_repeat_interleave_dim(matrix(), int64s("[0, 2, 0]"), 1));
    ASSERT_FAILS(tensor_repeat(t, TENSOR_DIMS(2)), TENSOR_ERROR_SHAPE, "tensor_tile");
    ASSERT_FAILS(tensor_repeat(t, TENSOR_DIMS(INT64_MAX, 1)), TENSOR_ERROR_SHAPE, "too large");
    ASSERT_FAILS(tensor_repeat_interleave(t, int64s("[1, -1]")), TENSOR_ERROR_ARGUMENT, "negative");
    ASSERT_FAILS(tensor_repeat_interleave(t, int64s("[9223372036854775807, 5]")), TENSOR_ERROR_SHAPE,
                 "too large");
    PASS();
}

TEST pads(void) {
    tensor_t *t = int64s("[1, 2, 3]");
    ASSERT_TENSOR("[[9, 9, 9], [2, 3, 9]]", TENSOR_INT64,
                  tensor_pad(matrix(), TENSOR_DIMS(-1, 1, 1, -1), TENSOR_PAD_CONSTANT, 9));
    ASSERT_TENSOR("[3, 2, 1, 2, 3, 2]", TENSOR_INT64,
                  tensor_pad(t, TENSOR_DIMS(2, 1), TENSOR_PAD_REFLECT, 0));
    ASSERT_TENSOR("[3, 2, 1]", TENSOR_INT64, tensor_pad(t, TENSOR_DIMS(-2, 2), TENSOR_PAD_REFLECT, 0));
    ASSERT_TENSOR("[1, 1, 1, 2, 3, 3]", TENSOR_INT64,
                  tensor_pad(t, TENSOR_DIMS(2, 1), TENSOR_PAD_REPLICATE, 0));
    ASSERT_TENSOR("[3, 3]", TENSOR_INT64, tensor_pad(t, TENSOR_DIMS(-4, 3), TENSOR_PAD_REPLICATE, 0));
    ASSERT_TENSOR("[2, 3, 1, 2, 3, 1]", TENSOR_INT64,
                  tensor_pad(t, TENSOR_DIMS(2, 1), TENSOR_PAD_CIRCULAR, 0));
    ASSERT_TENSOR("[2, 3, 2]", TENSOR_INT64, tensor_pad(t, TENSOR_DIMS(-1, 1), TENSOR_PAD_CIRCULAR, 0));
    ASSERT_FAILS(tensor_pad(t, TENSOR_DIMS(3, 0), TENSOR_PAD_REFLECT, 0), TENSOR_ERROR_SHAPE, "at most 2");
    ASSERT_FAILS(tensor_pad(t, TENSOR_DIMS(INT64_MIN, INT64_MIN), TENSOR_PAD_CONSTANT, 0), TENSOR_ERROR_SHAPE,
                 "cuts more");
    ASSERT_FAILS(tensor_pad(t, TENSOR_DIMS(0, INT64_MAX), TENSOR_PAD_CONSTANT, 0), TENSOR_ERROR_SHAPE,
                 "too large");
    ASSERT_FAILS(tensor_pad(t, TENSOR_DIMS(1), TENSOR_PAD_CONSTANT, 0), TENSOR_ERROR_ARGUMENT, "pairs");
    PASS();
}

TEST pixels(void) {
    tensor_t *t = counting(TENSOR_DIMS(4, 1, 2), TENSOR_INT64), *shuffled = tensor_pixel_shuffle(t, 2);
    ASSERT_TENSOR("[[[0, 2, 1, 3], [4, 6, 5, 7]]]", TENSOR_INT64, shuffled);
    ASSERT_MATCH(t, tensor_pixel_unshuffle(shuffled, 2), 0);
    ASSERT_FAILS(tensor_pixel_shuffle(t, 4), TENSOR_ERROR_SHAPE, "square of 4");
    ASSERT_FAILS(tensor_pixel_unshuffle(t, 0), TENSOR_ERROR_ARGUMENT, "positive");
    PASS();
}

TEST triangles(void) {
    ASSERT_TENSOR("[[1, 0, 0], [4, 5, 0]]", TENSOR_INT64, tensor_tril(matrix(), 0));
    ASSERT_TENSOR("[[0, 2, 3], [0, 0, 6]]", TENSOR_INT64, tensor_triu_(matrix(), 1));
    ASSERT_MATCH(matrix(), tensor_tril(matrix(), INT64_MAX), 0);
    ASSERT_TENSOR("[[inf, 0]]", TENSOR_FLOAT32, tensor_tril(floats("[[inf, nan]]"), 0));
    ASSERT_TENSOR("[[1, 2, 2], [0, 0, 1]]", TENSOR_INT64, tensor_tril_indices(3, 4, -1, TENSOR_DEFAULT));
    ASSERT_TENSOR("[[0, 0, 1], [2, 3, 3]]", TENSOR_INT32, tensor_triu_indices(3, 4, 2, TENSOR_INT32));
    ASSERT_TENSOR("[[0], [999999999999]]", TENSOR_INT64,
                  tensor_triu_indices(1000000000000, 1000000000000, 999999999999, TENSOR_DEFAULT));
    ASSERT_SHAPE(tensor_tril_indices(3, 3, INT64_MIN, TENSOR_DEFAULT), 2, 0);
    PASS();
}

TEST diagonals_and_inlays(void) {
    tensor_t *t = matrix(), *pair = int64s("[8, 9]");
    ASSERT_TENSOR("[2, 6]", TENSOR_INT64, tensor_diag(t, 1));
    ASSERT_TENSOR("[[0, 0, 0], [8, 0, 0], [0, 9, 0]]", TENSOR_INT64, tensor_diag(pair, -1));
    ASSERT_TENSOR("[[0, 7], [0, 0]]", TENSOR_INT64, tensor_diagflat(int64s("7"), 1));
    ASSERT_SHAPE(tensor_diag_embed(t, 1, 2, 0), 4, 2, 4);
    ASSERT_TENSOR("[[1, 8, 3], [4, 9, 6]]", TENSOR_INT64, tensor_select_scatter(t, pair, 1, 1));
    ASSERT_TENSOR("[[1, 8, 3], [4, 5, 9]]", TENSOR_INT64, tensor_diagonal_scatter(t, pair, 1, 0, 1));
    ASSERT_TENSOR("[8, 0, 9]", TENSOR_INT64,
                  tensor_slice_scatter(int64s("[0, 0, 0]"), pair, 0, 0, INT64_MAX, 2));
    ASSERT_STRIDES(tensor_select_scatter(tensor_index(t, ":, ::2"), pair, 0, 0), 3, 2);
    ASSERT_FAILS(tensor_select_scatter(t, pair, 0, 0), TENSOR_ERROR_SHAPE, "its place has shape [3]");
    ASSERT_MATCH(matrix(), t, 0);
    PASS();
}

TEST grids_and_codes(void) {
    tensor_t *a = int64s("[1, 2]"), *b = int64s("[3, 4, 5]"), *grids[2];
    ASSERT(tensor_meshgrid(TENSOR_LIST(a, b), TENSOR_MESHGRID_IJ, grids));
    ASSERT_TENSOR("[[1, 1, 1], [2, 2, 2]]", TENSOR_INT64, grids[0]);
    ASSERT(tensor_meshgrid(TENSOR_LIST(a, b), TENSOR_MESHGRID_XY, grids));
    ASSERT_TENSOR("[[3, 3], [4, 4], [5, 5]]", TENSOR_INT64, grids[1]);
    ASSERT(tensor_is_alias_of(b, grids[1]));
    ASSERT_FAILS(tensor_meshgrid(TENSOR_LIST(a, floats("[1]")), TENSOR_MESHGRID_IJ, grids),
                 TENSOR_ERROR_DTYPE, "float32");
    ASSERT_TENSOR("[[1, 1], [1, 2], [2, 1], [2, 2]]", TENSOR_INT64, tensor_cartesian_prod(TENSOR_LIST(a, a)));
    ASSERT_TENSOR("[[0, 1, 0], [0, 0, 1]]", TENSOR_INT64, tensor_one_hot(a, -1));
    ASSERT_FAILS(tensor_one_hot(a, 2), TENSOR_ERROR_INDEX, "index 2");
    ASSERT_FAILS(tensor_one_hot(floats("[1]"), 2), TENSOR_ERROR_DTYPE, "tensor_long");
    PASS();
}

static tensor_t *through_moves(tensor_t *const *x) {
    tensor_t *moved = tensor_roll(tensor_rot90(tensor_flip(x[0], TENSOR_DIMS(1)), 3, TENSOR_DIMS(0, 1)),
                                  TENSOR_DIMS(1), TENSOR_NO_DIMS);
    tensor_t *repeated =
        tensor_repeat(tensor_repeat_interleave_dim(moved, int64s("[2, 1, 1]"), 0), TENSOR_DIMS(1, 1, 2));
    return tensor_pixel_unshuffle(tensor_triu(repeated, -1), 2);
}

static tensor_t *through_pads(tensor_t *const *x) {
    tensor_t *padded = x[0];
    for (int mode = TENSOR_PAD_CONSTANT; mode <= TENSOR_PAD_CIRCULAR; mode++)
        padded = tensor_pad(padded, TENSOR_DIMS(1, mode == TENSOR_PAD_CONSTANT ? -1 : 0, 0, 1),
                            (tensor_pad_mode)mode, 0);
    return padded;
}

static tensor_t *through_diagonals(tensor_t *const *x) {
    return tensor_diag_embed(tensor_select_scatter(x[0], tensor_diag(x[0], 1), 1, 0), 1, 0, 2);
}

TEST derivatives(void) {
    tensor_t *x = random_variable(TENSOR_DIMS(2, 3));
    ASSERT_GRADIENTS(through_moves, x);
    ASSERT_GRADIENTS(through_pads, x);
    ASSERT_GRADIENTS(through_diagonals, x);
    PASS();
}

SUITE(rearranging) {
    isolate_tests();
    RUN_TEST(flips_every_dtype);
    RUN_TEST(flips_turns_and_rolls);
    RUN_TEST(repeats);
    RUN_TEST(pads);
    RUN_TEST(pixels);
    RUN_TEST(triangles);
    RUN_TEST(diagonals_and_inlays);
    RUN_TEST(grids_and_codes);
    RUN_TEST(derivatives);
}

TEST_PROGRAM(rearranging)
