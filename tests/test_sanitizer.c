/* Under AddressSanitizer the allocator hides no mistake. A child process makes each one, on malloc. */
#define _POSIX_C_SOURCE 200809L
#include "support.h"

#ifdef SANITIZE

#include <sys/wait.h>
#include <unistd.h>

/* Beside their header, in a thread's lists, in the shared cache, and on huge pages. */
static const int64_t sizes[] = {1, 63, 64, 1024, 1025, 2048, 100001, 5 << 20};

static tensor_t *bytes(int64_t size) {
    return tensor_empty(TENSOR_DIMS(size), TENSOR_UINT8);
}

static void stay_inside(int64_t size) {
    tensor_t *t = bytes(size);
    memset(tensor_data_ptr(t), 1, (size_t)size);
    tensor_release(t);
}

static void overrun(int64_t size) {
    ((volatile char *)tensor_data_ptr(bytes(size)))[size] = 1;
}

static void underrun(int64_t size) {
    ((volatile char *)tensor_data_ptr(bytes(size)))[-1] = 1;
}

/* A cache would hand the block to the second tensor. */
static void write_released_elements(int64_t size) {
    tensor_t *t = bytes(size);
    volatile char *data = (volatile char *)tensor_data_ptr(t);
    tensor_release(t);
    bytes(size);
    data[0] = 1;
}

static void use_a_released_tensor(int64_t size) {
    tensor_t *t = bytes(size);
    tensor_release(t);
    bytes(size);
    tensor_numel(t);
}

static void use_a_released_handle_to_a_live_tensor(int64_t size) {
    tensor_t *t = bytes(size);
    tensor_ref(t);
    tensor_release(t);
    tensor_numel(t);
}

/* The start of what the child wrote to stderr, or "" if it ended well. */
static const char *report_of(void (*action)(int64_t), int64_t size) {
    static char report[200];
    FILE *log = tmpfile();
    pid_t child = log ? fork() : -1;
    if (child == 0) {
        dup2(fileno(log), STDERR_FILENO);
        action(size);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child) exit(EXIT_FAILURE);
    rewind(log);
    report[fread(report, 1, sizeof report - 1, log)] = '\0';
    fclose(log);
    return status == 0 ? "" : report;
}

/* Stack traces would take a tenth of a second each. */
const char *
__asan_default_options(void); /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
const char *
__asan_default_options(void) { /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
    return "symbolize=0";
}

TEST mistakes_are_reported(void) {
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        ASSERT_STR_EQ("", report_of(stay_inside, sizes[i]));
        ASSERT(strstr(report_of(overrun, sizes[i]), "ERROR: AddressSanitizer"));
        ASSERT(strstr(report_of(underrun, sizes[i]), "ERROR: AddressSanitizer"));
        ASSERT(strstr(report_of(write_released_elements, sizes[i]), "heap-use-after-free"));
    }
    ASSERT(strstr(report_of(use_a_released_tensor, 4), "heap-use-after-free"));
    ASSERT(strstr(report_of(use_a_released_handle_to_a_live_tensor, 4), "use-after-poison"));
    PASS();
}

#else

TEST mistakes_are_reported(void) {
    SKIPm("it needs SANITIZE=1");
}

#endif

SUITE(sanitizer) {
    RUN_TEST(mistakes_are_reported);
}

TEST_PROGRAM(sanitizer)
