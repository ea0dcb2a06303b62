/* Views: their layouts, errors and gradients. */
#include "support.h"

static tensor_t *block(void) {
    return counting(TENSOR_DIMS(2, 3, 4), TENSOR_INT64);
}

TEST a_view_needs_suitable_strides(void) {
    tensor_t *t = block();
    ASSERT_STRIDES(tensor_view(t, TENSOR_DIMS(-1, 2, 2)), 4, 2, 1);
    ASSERT_STRIDES(tensor_view(tensor_slice(t, 2, 0, 4, 2), TENSOR_DIMS(12)), 2);
    ASSERT_STRIDES(tensor_view(tensor_permute(t, TENSOR_DIMS(2, 0, 1)), TENSOR_DIMS(2, 2, 6)), 2, 1, 4);
    ASSERT_FAILS(tensor_view(tensor_T(t), TENSOR_DIMS(24)), TENSOR_ERROR_SHAPE,
                 "use tensor_reshape, or call tensor_contiguous");
    ASSERT(tensor_is_alias_of(t, tensor_reshape(t, TENSOR_DIMS(4, 6))));
    ASSERT_FALSE(tensor_is_alias_of(t, tensor_reshape(tensor_T(t), TENSOR_DIMS(24))));
    ASSERT_TENSOR("[0, 3, 1, 4, 2, 5]", TENSOR_INT64,
                  tensor_ravel(tensor_T(counting(TENSOR_DIMS(2, 3), TENSOR_INT64))));
    PASS();
}

TEST a_shape_must_fit(void) {
    tensor_t *empty = tensor_zeros(TENSOR_DIMS(0, 3), TENSOR_DEFAULT);
    ASSERT_SHAPE(tensor_view(empty, TENSOR_DIMS(3, -1, 2)), 3, 0, 2);
    ASSERT_SHAPE(tensor_view(floats("1"), TENSOR_DIMS(1, -1)), 1, 1);
    ASSERT_EQ(0, tensor_dim(tensor_view(floats("[[1]]"), TENSOR_NO_DIMS)));
    ASSERT_FAILS(tensor_view(empty, TENSOR_DIMS(0, -1)), TENSOR_ERROR_SHAPE, "could be any size");
    ASSERT_FAILS(tensor_view(block(), TENSOR_DIMS(-1, -1)), TENSOR_ERROR_SHAPE, "only one size");
    ASSERT_FAILS(tensor_view(block(), TENSOR_DIMS(5, -1)), TENSOR_ERROR_SHAPE, "does not fit 24 elements");
    PASS();
}

TEST axes_come_and_go(void) {
    tensor_t *t = tensor_zeros(TENSOR_DIMS(1, 3, 1, 4), TENSOR_DEFAULT);
    ASSERT_SHAPE(tensor_squeeze(t), 3, 4);
    ASSERT_SHAPE(tensor_squeeze_dim(t, -2), 1, 3, 4);
    ASSERT_SHAPE(tensor_squeeze_dims(t, TENSOR_DIMS(0, 1)), 3, 1, 4);
    ASSERT_SHAPE(tensor_unsqueeze(t, -1), 1, 3, 1, 4, 1);
    ASSERT_SHAPE(tensor_flatten(t, 1, -1), 1, 12);
    ASSERT_SHAPE(tensor_unflatten(t, 3, TENSOR_DIMS(2, -1)), 1, 3, 1, 2, 2);
    ASSERT_SHAPE(tensor_atleast_3d(floats("[1, 2]")), 1, 2, 1);
    tensor_t *fullest =
        tensor_zeros(TENSOR_DIMS(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 2), TENSOR_DEFAULT);
    ASSERT_FAILS(tensor_unsqueeze(fullest, 0), TENSOR_ERROR_SHAPE, "at most 16 dimensions");
    PASS();
}

TEST axes_are_reordered(void) {
    ASSERT_STRIDES(tensor_T(block()), 1, 4, 12);
    ASSERT_STRIDES(tensor_mT(block()), 12, 1, 4);
    ASSERT_STRIDES(tensor_transpose(block(), 0, -2), 4, 12, 1);
    ASSERT_STRIDES(tensor_movedim(block(), TENSOR_DIMS(0), TENSOR_DIMS(-1)), 4, 1, 12);
    ASSERT_FAILS(tensor_permute(block(), TENSOR_DIMS(0, 1, -2)), TENSOR_ERROR_ARGUMENT, "listed twice");
    ASSERT_FAILS(tensor_permute(block(), TENSOR_DIMS(0, 1)), TENSOR_ERROR_SHAPE, "each dimension");
    PASS();
}

TEST expanding_copies_nothing(void) {
    tensor_t *column = floats("[[1], [2]]");
    ASSERT_STRIDES(tensor_expand(column, TENSOR_DIMS(5, -1, 3)), 0, 1, 0);
    ASSERT_FAILS(tensor_expand(column, TENSOR_DIMS(3, 3)), TENSOR_ERROR_SHAPE, "2 must be 3 or 1");
    tensor_t *both[2];
    ASSERT(tensor_broadcast_tensors(TENSOR_LIST(column, floats("[5, 6]")), both));
    ASSERT_TENSOR("[[1, 1], [2, 2]]", TENSOR_FLOAT32, both[0]);
    ASSERT_TENSOR("[[5, 6], [5, 6]]", TENSOR_FLOAT32, both[1]);
    ASSERT_FAILS(tensor_broadcast_tensors(TENSOR_LIST(column, block()), both), TENSOR_ERROR_SHAPE,
                 "tensor_unsqueeze");
    PASS();
}

TEST slices_clamp_as_in_python(void) {
    tensor_t *t = counting(TENSOR_DIMS(6), TENSOR_INT64);
    ASSERT_TENSOR("[1, 3]", TENSOR_INT64, tensor_slice(t, 0, -5, -1, 2));
    ASSERT_TENSOR("[0]", TENSOR_INT64, tensor_slice(t, 0, INT64_MIN, INT64_MAX, INT64_MAX));
    ASSERT_SHAPE(tensor_slice(t, 0, 4, 2, 1), 0);
    ASSERT_TENSOR("[4, 5]", TENSOR_INT64, tensor_narrow(t, 0, -2, 2));
    ASSERT_TENSOR("5", TENSOR_INT64, tensor_select(t, 0, -1));
    ASSERT_FAILS(tensor_slice(t, 0, 0, 6, -1), TENSOR_ERROR_ARGUMENT, "tensor_flip");
    ASSERT_FAILS(tensor_narrow(t, 0, 5, 2), TENSOR_ERROR_INDEX, "does not fit");
    ASSERT_FAILS(tensor_select(t, 0, 6), TENSOR_ERROR_INDEX,
                 "index 6 is out of range for dimension 0, of size 6");
    PASS();
}

TEST diagonals_windows_and_raw_strides(void) {
    tensor_t *t = counting(TENSOR_DIMS(3, 4), TENSOR_INT64);
    ASSERT_TENSOR("[2, 7]", TENSOR_INT64, tensor_diagonal(t, 2, 0, 1));
    ASSERT_TENSOR("[4, 9]", TENSOR_INT64, tensor_diagonal(t, -1, 0, 1));
    ASSERT_SHAPE(tensor_diagonal(t, INT64_MIN, 0, 1), 0);
    ASSERT_TENSOR("[[4, 5, 6], [5, 6, 7]]", TENSOR_INT64, tensor_unfold(tensor_select(t, 0, 1), 0, 3, 1));
    ASSERT_TENSOR("[1, 6, 11]", TENSOR_INT64, tensor_as_strided(t, TENSOR_DIMS(3), TENSOR_DIMS(5), 1));
    ASSERT_FAILS(tensor_as_strided(t, TENSOR_DIMS(3), TENSOR_DIMS(5), 2), TENSOR_ERROR_INDEX,
                 "outside a storage of 12");
    PASS();
}

TEST bytes_are_viewed_as_another_dtype(void) {
    tensor_t *t = floats("[1, -2]");
    ASSERT_TENSOR("[1065353216, -1073741824]", TENSOR_INT32, tensor_view_dtype(t, TENSOR_INT32));
    ASSERT_MATCH(t, tensor_view_dtype(tensor_view_dtype(t, TENSOR_UINT8), TENSOR_FLOAT32), 0);
    ASSERT_FAILS(tensor_view_dtype(floats("[1, 2, 3]"), TENSOR_FLOAT64), TENSOR_ERROR_SHAPE,
                 "multiples of 8 bytes");
    PASS();
}

TEST pieces_are_counted_before_they_are_made(void) {
    tensor_t *t = counting(TENSOR_DIMS(5), TENSOR_INT64);
    tensor_t *pieces[5] = {NULL};
    ASSERT_EQ(3, tensor_split(t, 2, 0, pieces, 2));
    ASSERT_EQ(NULL, pieces[0]);
    ASSERT_EQ(3, tensor_split(t, 2, 0, pieces, 5));
    ASSERT_TENSOR("[4]", TENSOR_INT64, pieces[2]);
    ASSERT_EQ(3, tensor_chunk(t, 4, 0, NULL, 0));
    ASSERT_EQ(4, tensor_tensor_split(t, 4, 0, pieces, 5));
    ASSERT_TENSOR("[2]", TENSOR_INT64, pieces[1]);
    ASSERT_EQ(3, tensor_tensor_split_indices(t, (int64_t[]){1, 4}, 2, 0, pieces, 5));
    ASSERT_TENSOR("[1, 2, 3]", TENSOR_INT64, pieces[1]);
    ASSERT_EQ(5, tensor_unbind(t, -1, pieces, 5));
    ASSERT_TENSOR("3", TENSOR_INT64, pieces[3]);
    ASSERT_FAILS(tensor_split_with_sizes(t, (int64_t[]){1, 3}, 2, 0, pieces, 5) + 1, TENSOR_ERROR_SHAPE,
                 "add up to 5");
    ASSERT_FAILS(tensor_split(t, 0, 0, pieces, 5) + 1, TENSOR_ERROR_ARGUMENT, "must be positive");
    PASS();
}

static int chosen_view;

static tensor_t *some_pieces(tensor_t *t, bool unbind) {
    tensor_t *pieces[4];
    int64_t count = unbind ? tensor_unbind(t, 1, pieces, 4) : tensor_split(t, 1, 2, pieces, 4);
    return count < 3 ? NULL : tensor_mul(pieces[0], pieces[2]);
}

static tensor_t *view_of_block(tensor_t *t) {
    switch (chosen_view) {
    case 0: return tensor_view(t, TENSOR_DIMS(6, 4));
    case 1: return tensor_reshape(tensor_T(t), TENSOR_DIMS(-1));
    case 2: return tensor_permute(t, TENSOR_DIMS(1, 2, 0));
    case 3: return tensor_expand(tensor_unsqueeze(t, 1), TENSOR_DIMS(2, 2, 2, 3, 4));
    case 4: return tensor_select(t, 1, -1);
    case 5: return tensor_slice(t, 2, 1, 4, 2);
    case 6: return tensor_diagonal(t, -1, 2, 1);
    case 7: return tensor_unfold(t, 2, 2, 1);
    case 8: return tensor_unfold(t, 2, 2, 2);
    case 9: return tensor_as_strided(t, TENSOR_DIMS(3, 3), TENSOR_DIMS(2, 1), 5);
    case 10:
        return tensor_as_strided(tensor_expand(t, TENSOR_DIMS(2, 2, 3, 4)), TENSOR_DIMS(4), TENSOR_DIMS(3),
                                 1);
    case 11: return some_pieces(t, false);
    case 12: return some_pieces(t, true);
    default: return tensor_clone(tensor_contiguous(tensor_mT(t)));
    }
}

static tensor_t *sine_of_view(tensor_t *const *inputs) {
    return tensor_sin(view_of_block(inputs[0]));
}

TEST every_view_has_its_derivative(void) {
    for (chosen_view = 0; chosen_view <= 13; chosen_view++)
        ASSERT_GRADIENTS(sine_of_view, random_variable(TENSOR_DIMS(2, 3, 4)));
    PASS();
}

static tensor_t *written_through_views(tensor_t *const *inputs) {
    tensor_t *base = tensor_T(tensor_clone(tensor_T(inputs[0])));
    tensor_t *earlier = tensor_unfold(base, 1, 2, 1);
    tensor_mul_(tensor_select(base, 0, 1), inputs[1]);
    tensor_copy_(tensor_diagonal(base, 0, 0, 1), tensor_sin(inputs[1]));
    tensor_set_at_(base, TENSOR_DIMS(2, 0), 4);
    return tensor_mul(earlier, earlier);
}

static tensor_t *written_into_a_constant(tensor_t *const *inputs) {
    tensor_t *base = tensor_ones(TENSOR_DIMS(2, 3), TENSOR_FLOAT64);
    tensor_t *column = tensor_select(base, 1, 0);
    tensor_mul_(tensor_select(base, 0, 1), tensor_exp(inputs[0]));
    return tensor_mul(tensor_T(base), column);
}

static tensor_t *multiplied_by_itself(tensor_t *const *inputs) {
    tensor_t *t = tensor_clone(inputs[0]);
    return tensor_mul_(tensor_mul_(t, t), tensor_T(t));
}

TEST writes_through_views_have_their_derivatives(void) {
    ASSERT_GRADIENTS(written_through_views, random_variable(TENSOR_DIMS(3, 3)),
                     random_variable(TENSOR_DIMS(3)));
    ASSERT_GRADIENTS(written_into_a_constant, random_variable(TENSOR_DIMS(3)));
    ASSERT_GRADIENTS(multiplied_by_itself, random_variable(TENSOR_DIMS(2, 2)));
    PASS();
}

TEST gradient_of_stepped_slices(void) {
    tensor_t *x = variable("[1, 2, 3, 4]");
    tensor_t *first = tensor_mul(tensor_scalar(7), tensor_sum(tensor_index(x, "1::5")));
    ASSERT(
        tensor_backward(tensor_add(first, tensor_mul(tensor_scalar(2), tensor_sum(tensor_index(x, "::3"))))));
    ASSERT_TENSOR("[2, 7, 0, 2]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

TEST gradient_of_an_assignment_to_a_slice(void) {
    tensor_t *x = variable("[1, 2, 3, 4, 5]");
    tensor_t *v = variable("[6, 7, 8]");
    tensor_t *y = tensor_mul(tensor_scalar(2), x);
    tensor_copy_(tensor_index(y, "::2"), v);
    ASSERT(tensor_backward(tensor_sum(tensor_mul(y, y))));
    ASSERT_TENSOR("[0, 16, 0, 32, 0]", TENSOR_FLOAT64, tensor_grad(x));
    ASSERT_TENSOR("[12, 14, 16]", TENSOR_FLOAT64, tensor_grad(v));
    PASS();
}

TEST gradient_through_a_view_of_a_view(void) {
    tensor_t *x = variable("[[1, 2], [3, 4]]");
    tensor_t *y = tensor_mul(x, tensor_scalar(1));
    tensor_mul_(tensor_index(tensor_index(y, "1"), ":1"), tensor_scalar(3));
    ASSERT(tensor_backward(tensor_sum(y)));
    ASSERT_TENSOR("[[1, 1], [3, 1]]", TENSOR_FLOAT64, tensor_grad(x));
    PASS();
}

TEST writes_that_autograd_cannot_follow_are_refused(void) {
    tensor_t *x = variable("[1, 2]");
    tensor_t *y = tensor_clone(x);
    tensor_t *pieces[2];
    ASSERT_EQ(2, tensor_unbind(y, 0, pieces, 2));
    tensor_set_grad_enabled(false);
    tensor_t *untracked = tensor_select(y, 0, 0);
    tensor_set_grad_enabled(true);
    ASSERT_FAILS(tensor_zero_(x), TENSOR_ERROR_AUTOGRAD, "cannot change a leaf");
    ASSERT_FAILS(tensor_zero_(tensor_select(x, 0, 0)), TENSOR_ERROR_AUTOGRAD, "a view of a leaf");
    ASSERT_FAILS(tensor_zero_(pieces[0]), TENSOR_ERROR_AUTOGRAD, "one of several views");
    ASSERT_FAILS(tensor_zero_(untracked), TENSOR_ERROR_AUTOGRAD, "taken with gradients off");
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT64, y);
    PASS();
}

SUITE(views) {
    isolate_tests();
    RUN_TEST(a_view_needs_suitable_strides);
    RUN_TEST(a_shape_must_fit);
    RUN_TEST(axes_come_and_go);
    RUN_TEST(axes_are_reordered);
    RUN_TEST(expanding_copies_nothing);
    RUN_TEST(slices_clamp_as_in_python);
    RUN_TEST(diagonals_windows_and_raw_strides);
    RUN_TEST(bytes_are_viewed_as_another_dtype);
    RUN_TEST(pieces_are_counted_before_they_are_made);
    RUN_TEST(every_view_has_its_derivative);
    RUN_TEST(writes_through_views_have_their_derivatives);
    RUN_TEST(gradient_of_stepped_slices);
    RUN_TEST(gradient_of_an_assignment_to_a_slice);
    RUN_TEST(gradient_through_a_view_of_a_view);
    RUN_TEST(writes_that_autograd_cannot_follow_are_refused);
}

TEST_PROGRAM(views)
