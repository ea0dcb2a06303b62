/* Copies between layouts: tiles, ragged edges, short runs, threads and streaming. */
#include "support.h"

/* Bytes without a pattern. As floats they include signalling NaNs. */
static tensor_t *noise(tensor_dims shape, tensor_dtype dtype) {
    tensor_t *t = tensor_empty(shape, dtype);
    uint8_t *bytes = tensor_data_ptr(t);
    int64_t count = tensor_numel(t) * (int64_t)tensor_element_size(t);
    uint64_t state = 1;
    for (int64_t i = 0; i < count; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        bytes[i] = (uint8_t)(state >> 56);
    }
    return t;
}

static int64_t offset_of(const tensor_dims *shape, const tensor_dims *strides, int64_t position) {
    int64_t offset = 0;
    for (int axis = shape->count - 1; axis >= 0; position /= shape->at[axis--])
        offset += position % shape->at[axis] * strides->at[axis];
    return offset;
}

/* Position by position, whatever the strides. */
static bool same_bits(const tensor_t *a, const tensor_t *b) {
    if (!a || !b || !dims_match(tensor_shape(a), tensor_shape(b))) return false;
    tensor_dims shape = tensor_shape(a), a_strides = tensor_strides(a), b_strides = tensor_strides(b);
    const char *a_data = tensor_data_ptr(a), *b_data = tensor_data_ptr(b);
    int64_t bytes = (int64_t)tensor_element_size(a), count = tensor_numel(a);
    for (int64_t i = 0; i < count; i++) {
        const char *left = a_data + offset_of(&shape, &a_strides, i) * bytes;
        if (memcmp(left, b_data + offset_of(&shape, &b_strides, i) * bytes, (size_t)bytes) != 0) return false;
    }
    return true;
}

static const tensor_dtype sizes_of_element[] = {TENSOR_UINT8, TENSOR_FLOAT16, TENSOR_FLOAT32, TENSOR_FLOAT64};
static const int64_t sides[] = {1, 3, 8, 15, 16, 17, 33, 64, 67, 130};

TEST transposes_keep_every_bit(void) {
    for (int type = 0; type < COUNT_OF(sizes_of_element); type++) {
        for (int rows = 0; rows < COUNT_OF(sides); rows++) {
            for (int columns = 0; columns < COUNT_OF(sides); columns++) {
                tensor_t *source =
                    tensor_T(noise(TENSOR_DIMS(sides[rows], sides[columns]), sizes_of_element[type]));
                ASSERT(same_bits(source, tensor_contiguous(source)));
            }
        }
    }
    PASS();
}

TEST permutations_of_stepped_views(void) {
    static const int orders[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    for (int type = 0; type < COUNT_OF(sizes_of_element); type++) {
        tensor_t *whole = noise(TENSOR_DIMS(3, 70, 41), sizes_of_element[type]);
        for (int i = 0; i < 12; i++) {
            const int *order = orders[i / 2];
            tensor_t *source = tensor_permute(tensor_slice(whole, 2, 1, 41, 1 + i % 2),
                                              TENSOR_DIMS(order[0], order[1], order[2]));
            tensor_t *spaced =
                tensor_select(tensor_empty(TENSOR_DIMS(tensor_size(source, 0), tensor_size(source, 1),
                                                       tensor_size(source, 2), 2),
                                           sizes_of_element[type]),
                              3, 1);
            ASSERT(same_bits(source, tensor_contiguous(source)));
            ASSERT(same_bits(source, tensor_copy_(spaced, source)));
        }
    }
    PASS();
}

TEST a_transposing_cast_equals_a_plain_one(void) {
    for (int from = 0; from < 10; from++) {
        tensor_t *source = tensor_T(tensor_to(noise(TENSOR_DIMS(70, 83), TENSOR_INT16), all_dtypes[from]));
        for (int to = 0; to < 10; to++)
            ASSERT(same_bits(tensor_to(source, all_dtypes[to]),
                             tensor_copy_(tensor_empty(TENSOR_DIMS(83, 70), all_dtypes[to]), source)));
    }
    PASS();
}

TEST short_runs_and_broadcasts(void) {
    tensor_t *whole = noise(TENSOR_DIMS(3000, 5), TENSOR_FLOAT32);
    tensor_t *sources[] = {
        tensor_narrow(whole, 1, 1, 2),
        tensor_expand(tensor_narrow(whole, 1, 0, 1), TENSOR_DIMS(3000, 3)),
        tensor_expand(tensor_narrow(whole, 1, 0, 1), TENSOR_DIMS(3000, 37)),
        tensor_expand(tensor_narrow(whole, 0, 0, 1), TENSOR_DIMS(3000, 5)),
        tensor_expand(tensor_T(whole), TENSOR_DIMS(2, 5, 3000)),
        tensor_transpose(tensor_view(whole, TENSOR_DIMS(100, 6, 25)), 0, 1),
        tensor_T(tensor_narrow(whole, 0, 0, 0)),
    };
    for (int i = 0; i < COUNT_OF(sources); i++)
        ASSERT(same_bits(sources[i],
                         tensor_copy_(tensor_empty(tensor_shape(sources[i]), TENSOR_FLOAT32), sources[i])));
    PASS();
}

/* The last element ends its storage, so a sanitizer sees a vector that reaches past it. */
TEST small_steps_and_rows_of_every_length(void) {
    for (int64_t length = 1; length < 140; length++) {
        for (int64_t step = 2; step <= 5; step++) {
            tensor_t *whole = noise(TENSOR_DIMS((length - 1) * step + 1), TENSOR_FLOAT32);
            tensor_t *source = tensor_slice(whole, 0, 0, length * step, step);
            ASSERT(same_bits(source, tensor_contiguous(source)));
        }
        tensor_t *whole = noise(TENSOR_DIMS(7, length + 1), TENSOR_UINT8),
                 *rest = tensor_narrow(whole, 1, 1, length);
        tensor_t *first = tensor_contiguous(tensor_narrow(whole, 1, 0, 1));
        ASSERT(same_bits(rest, tensor_contiguous(rest)));
        ASSERT(same_bits(whole, tensor_cat(TENSOR_LIST(first, tensor_contiguous(rest)), 1)));
    }
    PASS();
}

TEST pixels_become_planes(void) {
    for (int i = 0; i < 8; i++) {
        tensor_t *pixels = noise(TENSOR_DIMS(2, 2101, 2 + i / 2), i % 2 ? TENSOR_UINT8 : TENSOR_INT16);
        tensor_t *planes = tensor_transpose(pixels, 1, 2);
        ASSERT(same_bits(tensor_float(planes),
                         tensor_copy_(tensor_empty(tensor_shape(planes), TENSOR_FLOAT32), planes)));
    }
    PASS();
}

static tensor_t *transposed_halves(tensor_t *const *inputs) {
    tensor_t *source = tensor_T(inputs[0]);
    return tensor_copy_(tensor_empty(tensor_shape(source), TENSOR_FLOAT16), source);
}

TEST threads_share_tiles(void) {
    tensor_t *large = noise(TENSOR_DIMS(515, 603), TENSOR_INT32);
    ASSERT(tensor_set_num_threads(3));
    ASSERT(same_bits(tensor_T(large), tensor_contiguous(tensor_T(large))));
    ASSERT_THREADS_AGREE(transposed_halves, noise(TENSOR_DIMS(515, 603), TENSOR_INT16));
    PASS();
}

/* Large enough to be stored past the cache, and aligned to nothing. */
TEST huge_copies_and_casts(void) {
    const int64_t count = (4 << 20) + 77;
    tensor_t *source = noise(TENSOR_DIMS(count), TENSOR_INT16);
    tensor_t *padded = tensor_zero_(tensor_empty(TENSOR_DIMS(count + 4), TENSOR_INT64));
    tensor_t *widened = tensor_copy_(tensor_narrow(padded, 0, 3, count), source);
    const int16_t *expected = tensor_data_ptr(source);
    const int64_t *cast = tensor_data_ptr(widened), *cloned = tensor_data_ptr(tensor_clone(widened));
    for (int64_t i = 0; i < count; i++)
        ASSERT(cast[i] == expected[i] && cloned[i] == expected[i]);
    ASSERT(cast[-1] == 0 && cast[count] == 0);
    PASS();
}

SUITE(copy_layouts) {
    isolate_tests();
    RUN_TEST(transposes_keep_every_bit);
    RUN_TEST(permutations_of_stepped_views);
    RUN_TEST(a_transposing_cast_equals_a_plain_one);
    RUN_TEST(short_runs_and_broadcasts);
    RUN_TEST(small_steps_and_rows_of_every_length);
    RUN_TEST(pixels_become_planes);
    RUN_TEST(threads_share_tiles);
    RUN_TEST(huge_copies_and_casts);
}

TEST_PROGRAM(copy_layouts)
