/* Indexing and rearranging when memory runs out. */
#include "support.h"

/* Each chain takes a float64 tensor of shape [2, 3] that requires gradients. */
typedef tensor_t *chain_fn(const tensor_t *x);

static tensor_t *subscripts(const tensor_t *x) {
    tensor_t *index = int64s("[1, 1]"), *mask = bools("[True, False, True]");
    tensor_t *picked = tensor_index_by(tensor_index(x, "None, %d:", 0), "0, @, @", TENSOR_LIST(index, mask));
    tensor_t *put = tensor_index_put(x, "@, @", TENSOR_LIST(index, mask), picked, true);
    return tensor_index_put_(put, "@", TENSOR_LIST(tensor_gt(x, tensor_scalar(4))), tensor_scalar(1), false);
}

static tensor_t *scatters(const tensor_t *x) {
    tensor_t *index = int64s("[2, 0, 2]"),
             *t = tensor_double(tensor_index_add(tensor_half(x), 1, index, tensor_half(x)));
    for (int reduce = TENSOR_SCATTER_SUM; reduce <= TENSOR_SCATTER_AMIN; reduce++)
        t = tensor_scatter_reduce_(t, 1, tensor_unsqueeze(index, 0), x, (tensor_scatter_reduction)reduce,
                                   false);
    tensor_embedding_options options = {TENSOR_GIVEN(0), TENSOR_GIVEN(9), TENSOR_GIVEN(1), true};
    t = tensor_embedding_with(index, tensor_T(tensor_index_fill(t, 1, int64s("[1]"), tensor_sum(x))),
                              &options);
    return tensor_masked_select(tensor_masked_scatter(t, bools("[True, False]"), x), bools("True"));
}

static tensor_t *rearrangements(const tensor_t *x) {
    tensor_t *t =
        tensor_roll(tensor_fliplr(tensor_vstack(TENSOR_LIST(x, x))), TENSOR_DIMS(1), TENSOR_NO_DIMS);
    t = tensor_pad(tensor_repeat_interleave_dim(t, int64s("[1, 0, 2]"), 1), TENSOR_DIMS(2, -1),
                   TENSOR_PAD_REFLECT, 0);
    t = tensor_pixel_unshuffle(tensor_tile(tensor_tril(t, 0), TENSOR_DIMS(1, 1, 2)), 2);
    tensor_t *line = tensor_take(t, tensor_one_hot(tensor_tril_indices(2, 2, -1, TENSOR_DEFAULT), -1));
    line = tensor_ravel(line);
    return tensor_block_diag(
        TENSOR_LIST(tensor_diagflat(line, 1), tensor_cartesian_prod(TENSOR_LIST(line, line))));
}

/* Fails each allocation in turn, forward and backward, until the chain gets through. */
TEST ends_in_an_error_or_the_right_gradient(chain_fn *chain) {
    tensor_t *reference = variable("[[1, 2, 3], [4, 5, 6]]");
    ASSERT(tensor_backward(tensor_sum(chain(reference))));
    bool done = false;
    for (long allowed = 0; !done; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *x = variable("[[1, 2, 3], [4, 5, 6]]");
        fail_allocation(allowed);
        done = tensor_backward(tensor_sum(chain(x)));
        fail_allocation(-1);
        ASSERT(allowed > 0 || !done);
        ASSERT_EQ(done ? TENSOR_OK : TENSOR_ERROR_MEMORY, tensor_error_status());
        if (done) ASSERT_MATCH(tensor_grad(reference), tensor_grad(x), 0);
        tensor_clear_error();
        tensor_scope_end(scope);
    }
    PASS();
}

SUITE(indexing_without_memory) {
    isolate_tests();
    RUN_TEST1(ends_in_an_error_or_the_right_gradient, subscripts);
    RUN_TEST1(ends_in_an_error_or_the_right_gradient, scatters);
    RUN_TEST1(ends_in_an_error_or_the_right_gradient, rearrangements);
}

TEST_PROGRAM(indexing_without_memory)
