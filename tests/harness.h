/* The macros of the greatest test framework that the suites use. `make test GREATEST=dir` takes them from
 * greatest.h itself; otherwise they are supplied here, so that the tests need nothing installed. */
#ifndef TESTS_HARNESS_H
#define TESTS_HARNESS_H

#ifdef USE_GREATEST
#include "greatest.h"
#else

#include <stdio.h>
#include <string.h>

enum greatest_test_res {
    GREATEST_TEST_RES_PASS = 0,
    GREATEST_TEST_RES_FAIL = -1,
    GREATEST_TEST_RES_SKIP = 1
};
typedef enum greatest_test_res greatest_test_res;

typedef struct {
    void (*function)(void *);
    void *argument;
} harness_callback;

typedef struct {
    int passed, failed, skipped;
    const char *filter; /* from `-t name` */
    const char *file, *message;
    int line;
    harness_callback setup, teardown;
} harness_state;

extern harness_state harness;

static inline greatest_test_res harness_stop(greatest_test_res result, const char *message, const char *file,
                                             int line) {
    harness.message = message ? message : "";
    harness.file = file;
    harness.line = line;
    return result;
}

static inline void harness_set(harness_callback *callback, void (*function)(void *), void *argument) {
    callback->function = function;
    callback->argument = argument;
}

static inline int harness_begin(const char *name) {
    if (harness.filter && !strstr(name, harness.filter)) return 0;
    if (harness.setup.function) harness.setup.function(harness.setup.argument);
    return 1;
}

static inline void harness_end(const char *name, greatest_test_res result) {
    if (result == GREATEST_TEST_RES_FAIL)
        printf("FAIL %s: %s (%s:%d)\n", name, harness.message, harness.file, harness.line);
    if (result == GREATEST_TEST_RES_SKIP) printf("SKIP %s: %s\n", name, harness.message);
    if (result == GREATEST_TEST_RES_PASS) printf("PASS %s\n", name);
    harness.passed += result == GREATEST_TEST_RES_PASS;
    harness.failed += result == GREATEST_TEST_RES_FAIL;
    harness.skipped += result == GREATEST_TEST_RES_SKIP;
    (void)fflush(stdout);
    if (harness.teardown.function) harness.teardown.function(harness.teardown.argument);
}

static inline void harness_read_arguments(int argc, char **argv) {
    for (int index = 1; index + 1 < argc; index++)
        if (strcmp(argv[index], "-t") == 0) harness.filter = argv[index + 1];
}

static inline int harness_report(void) {
    printf("Pass: %d, fail: %d, skip: %d.\n", harness.passed, harness.failed, harness.skipped);
    return harness.failed > 0;
}

#define GREATEST_MAIN_DEFS() harness_state harness
#define GREATEST_MAIN_BEGIN() harness_read_arguments(argc, argv)
#define GREATEST_MAIN_END() return harness_report()

#define TEST static greatest_test_res
#define SUITE(name) static void name(void)
#define SET_SETUP(function, argument) harness_set(&harness.setup, function, argument)
#define SET_TEARDOWN(function, argument) harness_set(&harness.teardown, function, argument)
#define RUN_SUITE(name) (name(), SET_SETUP(NULL, NULL), SET_TEARDOWN(NULL, NULL))
#define RUN_TEST(name) (harness_begin(#name) ? harness_end(#name, name()) : (void)0)
#define RUN_TESTp(name, ...) (harness_begin(#name) ? harness_end(#name, name(__VA_ARGS__)) : (void)0)
#define RUN_TEST1(name, argument) RUN_TESTp(name, argument)

#define PASS() return GREATEST_TEST_RES_PASS
#define FAILm(message) return harness_stop(GREATEST_TEST_RES_FAIL, message, __FILE__, __LINE__)
#define SKIPm(message) return harness_stop(GREATEST_TEST_RES_SKIP, message, __FILE__, __LINE__)
#define FAIL() FAILm(NULL)

#define CHECK_CALL(call)                                                     \
    do {                                                                     \
        greatest_test_res harness_result = (call);                           \
        if (harness_result != GREATEST_TEST_RES_PASS) return harness_result; \
    } while (0)
#define ASSERTm(message, condition)       \
    do {                                  \
        if (!(condition)) FAILm(message); \
    } while (0)
#define ASSERT(condition) ASSERTm(#condition, condition)
#define ASSERT_FALSE(condition) ASSERTm(#condition, !(condition))
#define ASSERT_EQ(expected, got) ASSERTm(#expected " != " #got, (expected) == (got))
#define ASSERT_NEQ(unwanted, got) ASSERTm(#unwanted " == " #got, (unwanted) != (got))
#define ASSERT_GT(a, b) ASSERTm(#a " <= " #b, (a) > (b))
#define ASSERT_GTE(a, b) ASSERTm(#a " < " #b, (a) >= (b))
#define ASSERT_LT(a, b) ASSERTm(#a " >= " #b, (a) < (b))
#define ASSERT_LTE(a, b) ASSERTm(#a " > " #b, (a) <= (b))
#define ASSERT_MEM_EQ(expected, got, bytes) ASSERTm(#expected " != " #got, memcmp(expected, got, bytes) == 0)
#define ASSERT_EQ_FMT(expected, got, format)                            \
    do {                                                                \
        if ((expected) == (got)) break;                                 \
        printf("expected " format ", got " format "\n", expected, got); \
        FAILm(#expected " != " #got);                                   \
    } while (0)
#define ASSERT_IN_RANGE(expected, got, tolerance)                                                           \
    do {                                                                                                    \
        double harness_expected = (expected);                                                               \
        double harness_got = (got);                                                                         \
        if (harness_got >= harness_expected - (tolerance) && harness_got <= harness_expected + (tolerance)) \
            break;                                                                                          \
        printf("expected %.17g, got %.17g\n", harness_expected, harness_got);                               \
        FAILm(#expected " != " #got);                                                                       \
    } while (0)
#define ASSERT_STR_EQ(expected, got)                                                                \
    do {                                                                                            \
        const char *harness_expected = (expected);                                                  \
        const char *harness_got = (got);                                                            \
        if (harness_got && strcmp(harness_expected, harness_got) == 0) break;                       \
        printf("expected %s\n     got %s\n", harness_expected, harness_got ? harness_got : "NULL"); \
        FAILm(#expected " != " #got);                                                               \
    } while (0)

#endif
#endif
