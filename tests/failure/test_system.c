/* When the system refuses: threads, and each call that a save or a load makes. The linker sends the library's
 * calls through the wrappers here. */
#define _POSIX_C_SOURCE 200809L
#include "folder.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define REAL(name) __asm__("__real_" #name)
#define WRAPPER(name) __asm__("__wrap_" #name)

/* ---- Threads ---- */

static int threads_left = -1, threads_refused;

int real_create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
    REAL(pthread_create);
int create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
    WRAPPER(pthread_create);

int create(pthread_t *id, const pthread_attr_t *attributes, void *(*run)(void *), void *argument) {
    threads_refused += threads_left == 0;
    if (threads_left == 0) return EAGAIN;
    if (threads_left > 0) threads_left--;
    return real_create(id, attributes, run, argument);
}

static void allow_threads(int count) {
    tensor_shutdown();
    threads_left = count;
    threads_refused = 0;
}

#define LONG_RUN 1000003

TEST the_pool_works_with_the_threads_that_it_gets(int allowed) {
    allow_threads(allowed);
    tensor_set_num_threads(4);
    tensor_t *numbers = tensor_arange(0, LONG_RUN, 1, TENSOR_FLOAT64);
    ASSERT_EQ((double)LONG_RUN * (LONG_RUN - 1), tensor_item(tensor_sum(tensor_add(numbers, numbers))));
    tensor_t *ones = tensor_ones(TENSOR_DIMS(200, 200), TENSOR_FLOAT32);
    ASSERT_MATCH(tensor_full_like(ones, 200, TENSOR_DEFAULT), tensor_matmul(ones, ones), 0);
    ASSERT_GT(threads_refused, 0);
    ASSERT_FALSE(tensor_error());
    allow_threads(-1);
    PASS();
}

TEST the_loader_works_with_the_threads_that_it_gets(int allowed) {
    tensor_dict *columns = tensor_dict_new(), *batch = NULL;
    tensor_dict_set(columns, "index", counting(TENSOR_DIMS(7), TENSOR_INT64));
    tensor_loader *loader =
        tensor_loader_new(tensor_dataset_from_tensors(columns), &(tensor_loader_options){.num_workers = 3});
    allow_threads(allowed);
    for (int epoch = 0; epoch < 2; epoch++) {
        for (int index = 0; index < 7; index++) {
            ASSERT_EQ(1, tensor_loader_next(loader, &batch));
            ASSERT_EQ(index, tensor_item_int(tensor_dict_get(batch, "index")));
        }
        ASSERT_EQ(0, tensor_loader_next(loader, &batch));
    }
    ASSERT_GT(threads_refused, 0);
    allow_threads(-1);
    PASS();
}

/* ---- Files ---- */

static int calls_left = -1; /* before one fails */
static int failure_code;
static bool disk_is_full;

static bool fails_now(void) {
    if (calls_left < 0 || calls_left-- > 0) return false;
    errno = failure_code;
    return true;
}

FILE *real_open(const char *path, const char *mode) REAL(fopen);
FILE *open_stream(const char *path, const char *mode) WRAPPER(fopen);
size_t real_write(const void *from, size_t size, size_t count, FILE *stream) REAL(fwrite);
size_t write_stream(const void *from, size_t size, size_t count, FILE *stream) WRAPPER(fwrite);
size_t real_read(void *to, size_t size, size_t count, FILE *stream) REAL(fread);
size_t read_stream(void *to, size_t size, size_t count, FILE *stream) WRAPPER(fread);
int real_close(FILE *stream) REAL(fclose);
int close_stream(FILE *stream) WRAPPER(fclose);
int real_sync(int descriptor) REAL(fsync);
int sync_file(int descriptor) WRAPPER(fsync);
int real_rename(const char *from, const char *to) REAL(rename);
int rename_file(const char *from, const char *to) WRAPPER(rename);
void *real_map(void *at, size_t bytes, int protection, int flags, int descriptor, off_t position) REAL(mmap);
void *map_file(void *at, size_t bytes, int protection, int flags, int descriptor, off_t position)
    WRAPPER(mmap);

/* On a full disk the file is made, and then every write to it goes to the device that is always full. */
FILE *open_stream(const char *path, const char *mode) {
    FILE *stream = fails_now() ? NULL : real_open(path, mode);
    if (stream && disk_is_full) {
        int full = open("/dev/full", O_WRONLY);
        if (full < 0 || dup2(full, fileno(stream)) < 0 || close(full) != 0) abort();
    }
    return stream;
}

size_t write_stream(const void *from, size_t size, size_t count, FILE *stream) {
    size_t written = real_write(from, size, calls_left == 0 ? count / 2 : count, stream);
    (void)fails_now();
    return written;
}

size_t read_stream(void *to, size_t size, size_t count, FILE *stream) {
    return real_read(to, size, fails_now() ? count / 2 : count, stream);
}

int close_stream(FILE *stream) {
    int status = real_close(stream);
    return fails_now() ? EOF : status;
}

int sync_file(int descriptor) {
    return fails_now() ? -1 : real_sync(descriptor);
}

int rename_file(const char *from, const char *to) {
    return fails_now() ? -1 : real_rename(from, to);
}

void *map_file(void *at, size_t bytes, int protection, int flags, int descriptor, off_t position) {
    return fails_now() ? MAP_FAILED
                       : real_map(at, bytes, protection, flags, descriptor,
                                  position); /* NOLINT(performance-no-int-to-ptr) */
}

typedef enum { NPY, SAFETENSORS } format;

static bool save(format kind, const tensor_t *t) {
    if (kind == NPY) return tensor_save_npy(scratch("file"), t);
    tensor_dict *dict = tensor_dict_new();
    return tensor_dict_set(dict, "first", t) && tensor_dict_set(dict, "second", t) &&
           tensor_save_safetensors(scratch("file"), dict);
}

static tensor_t *load(format kind) {
    if (kind == NPY) return tensor_load_npy(scratch("file"));
    return tensor_dict_get(tensor_load_safetensors(scratch("file")), "second");
}

/* Larger than the buffer of a stream, and large enough to be mapped. */
static tensor_t *large(void) {
    return counting(TENSOR_DIMS(10000), TENSOR_INT32);
}

TEST old_file_survives(format kind, bool saved, int code, int open_files) {
    ASSERT_FAILS(saved, TENSOR_ERROR_IO, strerror(code));
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, load(kind));
    ASSERT_EQ(1, count_scratch_files());
    ASSERT_EQ(open_files, count_open_files());
    PASS();
}

TEST any_call_of_a_save_may_fail(format kind) {
    ASSERT(save(kind, floats("[1, 2]")));
    int open_files = count_open_files(), number = 0;
    failure_code = ENOSPC;
    for (;; number++) {
        calls_left = number;
        bool saved = save(kind, large());
        bool was_reached = calls_left < 0;
        calls_left = -1;
        if (!was_reached) break;
        CHECK_CALL(old_file_survives(kind, saved, ENOSPC, open_files));
    }
    ASSERT_GTE(number, 6); /* open, write twice, sync, close and rename */
    ASSERT_MATCH(large(), load(kind), 0);
    PASS();
}

TEST a_full_disk_leaves_the_old_file(format kind) {
    ASSERT(save(kind, floats("[1, 2]")));
    int open_files = count_open_files();
    const tensor_t *contents[] = {floats("3"), large()};
    for (int i = 0; i < COUNT_OF(contents); i++) {
        disk_is_full = true;
        bool saved = save(kind, contents[i]);
        disk_is_full = false;
        CHECK_CALL(old_file_survives(kind, saved, ENOSPC, open_files));
    }
    PASS();
}

/* The kernel cuts short the write that passes a limit on the size of files. */
TEST a_write_may_stop_at_any_byte(format kind) {
    tensor_t *t = counting(TENSOR_DIMS(3), TENSOR_INT32);
    struct stat whole;
    ASSERT(save(kind, t) && stat(scratch("file"), &whole) == 0 && save(kind, floats("[1, 2]")));
    int open_files = count_open_files();
    struct rlimit usual;
    ASSERT(getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    for (rlim_t limit = 0; limit < (rlim_t)whole.st_size; limit++) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, usual.rlim_max});
        bool saved = save(kind, t);
        setrlimit(RLIMIT_FSIZE, &usual);
        CHECK_CALL(old_file_survives(kind, saved, EFBIG, open_files));
    }
    PASS();
}

/* A mapping that fails is replaced by a read, and a close that fails has lost nothing. */
TEST a_load_is_right_or_an_error(format kind) {
    ASSERT(save(kind, large()));
    int open_files = count_open_files(), failures = 0;
    failure_code = EIO;
    bool was_reached = true;
    for (int number = 0; was_reached; number++) {
        calls_left = number;
        tensor_t *loaded = load(kind);
        was_reached = calls_left < 0;
        calls_left = -1;
        failures += !loaded;
        if (loaded) ASSERT_MATCH(large(), loaded, 0);
        ASSERT_EQ(!loaded, tensor_error() && strstr(tensor_error(), scratch("file")));
        tensor_clear_error();
        ASSERT_EQ(open_files, count_open_files());
    }
    ASSERT_GTE(failures, 4); /* open, and read thrice */
    PASS();
}

SUITE(refusals) {
    isolate_tests();
    for (int allowed = 0; allowed < 3; allowed++) {
        RUN_TEST1(the_pool_works_with_the_threads_that_it_gets, allowed);
        RUN_TEST1(the_loader_works_with_the_threads_that_it_gets, allowed);
    }
    for (format kind = NPY; kind <= SAFETENSORS; kind++) {
        RUN_TEST1(any_call_of_a_save_may_fail, kind);
        RUN_TEST1(a_full_disk_leaves_the_old_file, kind);
        RUN_TEST1(a_write_may_stop_at_any_byte, kind);
        RUN_TEST1(a_load_is_right_or_an_error, kind);
    }
}

TEST_PROGRAM(refusals)
