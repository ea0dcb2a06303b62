/* What the suites share. A suite is one program:
 *
 *     TEST adds(void) {
 *         ASSERT_TENSOR("[4, 6]", TENSOR_INT64, tensor_add(int64s("[1, 2]"), int64s("[3, 4]")));
 *         PASS();
 *     }
 *
 *     SUITE(arithmetic) {
 *         isolate_tests();
 *         RUN_TEST(adds);
 *     }
 *
 *     TEST_PROGRAM(arithmetic)
 */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "harness.h"
#include "tensor.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define TEST_PROGRAM(suite)           \
    GREATEST_MAIN_DEFS();             \
    int main(int argc, char **argv) { \
        GREATEST_MAIN_BEGIN();        \
        RUN_SUITE(suite);             \
        GREATEST_MAIN_END();          \
    }

#define COUNT_OF(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Gives each test of this suite a scope, seed 0 and default settings. A leaked object ends the program. */
void isolate_tests(void);

extern const tensor_dtype all_dtypes[10];
extern const tensor_dtype floating_dtypes[4];

/* Literals. A variable is float64 and requires gradients. */
tensor_t *floats(const char *literal);
tensor_t *doubles(const char *literal);
tensor_t *int64s(const char *literal);
tensor_t *bools(const char *literal);
tensor_t *variable(const char *literal);
tensor_t *random_variable(tensor_dims shape);
/* 0, 1, 2, ... in row-major order. */
tensor_t *counting(tensor_dims shape, tensor_options options);

/* A callback that adds one to the int at `calls`. */
void count_call(void *calls);

/* Each of these says what is wrong before it returns false. Values match if they are equal, both NaN, or
 * within `tolerance` times (1 + |expected|). Shapes and dtypes must be the same. */
bool tensors_match(const tensor_t *expected, const tensor_t *got, double tolerance);
bool dims_match(tensor_dims expected, tensor_dims got);
/* The pending error has this status, and its message contains `words`. Clears it. */
bool error_matches(tensor_status status, const char *words);

#define ASSERT_MATCH(expected, got, tolerance) ASSERTm(#got, tensors_match(expected, got, tolerance))
#define ASSERT_CLOSE(literal, dtype, got, tolerance) \
    ASSERT_MATCH(tensor_literal(literal, dtype), got, tolerance)
#define ASSERT_TENSOR(literal, dtype, got) ASSERT_CLOSE(literal, dtype, got, 0)
#define ASSERT_NEAR(literal, got) ASSERT_CLOSE(literal, TENSOR_FLOAT32, got, 1e-5)
#define ASSERT_SHAPE(t, ...) ASSERTm(#t, dims_match(TENSOR_DIMS(__VA_ARGS__), tensor_shape(t)))
#define ASSERT_STRIDES(t, ...) ASSERTm(#t, dims_match(TENSOR_DIMS(__VA_ARGS__), tensor_strides(t)))
/* `call` gives NULL or false, with such an error. */
#define ASSERT_FAILS(call, status, words) ASSERTm(#call, !(call) && error_matches(status, words))

/* Compares first and second derivatives with central differences. The inputs are float64; those that require
 * gradients are checked. */
typedef tensor_t *differentiable_fn(tensor_t *const *inputs);
bool gradients_match(differentiable_fn *function, tensor_list inputs);
#define ASSERT_GRADIENTS(function, ...) \
    ASSERTm(#function, gradients_match(function, TENSOR_LIST(__VA_ARGS__)))

/* Results that are bit-identical on 1, 2, 3 and 7 threads. */
bool threads_agree(differentiable_fn *function, tensor_list inputs);
#define ASSERT_THREADS_AGREE(function, ...) \
    ASSERTm(#function, threads_agree(function, TENSOR_LIST(__VA_ARGS__)))

/* For a test that needs threads, which some builds of the library lack. */
bool library_has_threads(void);
#define SKIP_WITHOUT_THREADS() \
    if (!library_has_threads()) SKIPm("the library was built without threads")

/* fork, signals, limits and named pipes. */
#if !defined(_WIN32) && !defined(__EMSCRIPTEN__)
#define HAS_PROCESSES
#endif

/* Every suite runs on an allocator that counts. After fail_allocation(n), nothing is cached, the next n
 * allocations succeed and all later ones fail; fail_allocation(-1) ends that. */
void fail_allocation(long after);
long system_allocations(void);
/* False under AddressSanitizer. */
bool allocator_caches(void);

#endif
