/* Results of 24 MiB and more, which go past the cache. Most are held to the same work done in smaller parts.
 */
#include "support.h"

#define LARGE_BYTES (24 << 20)
#define PARTS 3

typedef tensor_t *work(tensor_t *out, const tensor_t *input);

/* The result starts `skip` elements into its storage, and must leave its neighbours alone. */
static bool agrees_in_parts(work *run, const tensor_t *input, tensor_dtype dtype, int64_t skip) {
    tensor_scope scope = tensor_scope_begin();
    int64_t count = tensor_numel(input), rows = tensor_size(input, 0), part = rows / PARTS + 1;
    tensor_t *rooms[2], *results[2];
    for (int i = 0; i < 2; i++) {
        rooms[i] = tensor_full(TENSOR_DIMS(skip + count + 1), -7, dtype);
        results[i] = tensor_view(tensor_narrow(rooms[i], 0, skip, count), tensor_shape(input));
    }
    size_t bytes = (size_t)tensor_numel(rooms[0]) * tensor_element_size(rooms[0]);
    bool agrees = bytes > LARGE_BYTES && run(results[0], input);
    for (int64_t top = 0; agrees && top < rows; top += part)
        agrees =
            run(tensor_slice(results[1], 0, top, top + part, 1), tensor_slice(input, 0, top, top + part, 1));
    agrees = agrees && memcmp(tensor_data_ptr(rooms[0]), tensor_data_ptr(rooms[1]), bytes) == 0;
    tensor_scope_end(scope);
    return agrees;
}

static tensor_t *add_a_row(tensor_t *out, const tensor_t *input) {
    return tensor_add_out(out, input, counting(TENSOR_DIMS(tensor_size(input, 1)), TENSOR_FLOAT32));
}

static tensor_t *add_a_column(tensor_t *out, const tensor_t *input) {
    return tensor_add_out(out, input, tensor_narrow(input, 1, 1, 1));
}

TEST arithmetic(void) {
    tensor_t *ragged = counting(TENSOR_DIMS(3072, 2051), TENSOR_FLOAT32);
    ASSERT(agrees_in_parts(tensor_neg_out, ragged, TENSOR_FLOAT32, 3));
    ASSERT(agrees_in_parts(add_a_row, ragged, TENSOR_FLOAT32, 0));
    ASSERT(agrees_in_parts(add_a_column, tensor_view(ragged, TENSOR_DIMS(-1, 128)), TENSOR_FLOAT32, 0));
    ASSERT(agrees_in_parts(add_a_row, tensor_narrow(ragged, 1, 0, 1025), TENSOR_FLOAT64, 1));
    PASS();
}

TEST copies(void) {
    tensor_t *square = counting(TENSOR_DIMS(3088, 2051), TENSOR_FLOAT32);
    tensor_t *pixels = counting(TENSOR_DIMS(57, 50001, 3), TENSOR_UINT8);
    ASSERT(agrees_in_parts(tensor_copy_, tensor_narrow(square, 1, 1, 2049), TENSOR_FLOAT32, 5));
    ASSERT(agrees_in_parts(tensor_copy_, tensor_T(square), TENSOR_FLOAT32, 0));
    ASSERT(agrees_in_parts(tensor_copy_, tensor_transpose(pixels, 1, 2), TENSOR_FLOAT32, 0));
    PASS();
}

TEST joins(void) {
    static const int64_t widths[] = {37, 2051, 8209};
    for (int i = 0; i < COUNT_OF(widths); i++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_t *whole = counting(TENSOR_DIMS(LARGE_BYTES / 4 / widths[i] + 1, widths[i]), TENSOR_INT32);
        tensor_t *left = tensor_contiguous(tensor_narrow(whole, 1, 0, 5));
        tensor_t *right = tensor_contiguous(tensor_narrow(whole, 1, 5, widths[i] - 5));
        tensor_t *joined = tensor_cat(TENSOR_LIST(left, right), 1);
        ASSERT(joined);
        ASSERT_EQ(0,
                  memcmp(tensor_data_ptr(whole), tensor_data_ptr(joined), (size_t)tensor_numel(whole) * 4));
        tensor_scope_end(scope);
    }
    PASS();
}

/* Short lines of a source that large are summed out of order. Each repeats one small whole number. */
TEST sums_of_short_lines(void) {
    static const struct {
        tensor_dtype dtype;
        int64_t length;
    } cases[] = {{TENSOR_FLOAT32, 5}, {TENSOR_FLOAT32, 201}, {TENSOR_FLOAT64, 67}, {TENSOR_FLOAT16, 64}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        tensor_scope scope = tensor_scope_begin();
        int64_t length = cases[i].length,
                lines = LARGE_BYTES / (cases[i].dtype == TENSOR_FLOAT16 ? 2 : 4) / length + 3;
        tensor_t *numbers =
            tensor_to(tensor_randint(1, 1000, TENSOR_DIMS(lines, 1), TENSOR_INT32), cases[i].dtype);
        tensor_t *source = tensor_contiguous(tensor_expand(numbers, TENSOR_DIMS(lines, length)));
        ASSERT(tensor_equal(tensor_sum_dim(source, TENSOR_DIMS(1), true),
                            tensor_mul(numbers, tensor_scalar_int(length))));
        tensor_scope_end(scope);
    }
    PASS();
}

SUITE(streaming) {
    isolate_tests();
    RUN_TEST(arithmetic);
    RUN_TEST(copies);
    RUN_TEST(joins);
    RUN_TEST(sums_of_short_lines);
}

TEST_PROGRAM(streaming)
