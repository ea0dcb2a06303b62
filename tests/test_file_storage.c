/* Checkpoints on the disk and in memory: mapping, metadata, and saves that replace a file. */
#define _POSIX_C_SOURCE 200809L
#include "support.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LARGE 10000 /* float32 elements that are worth mapping */

static char folder[] = "/tmp/tensor-storage-XXXXXX";
static char path[64], other[96];

static tensor_dict *dict_of(const char *name, const tensor_t *t) {
    tensor_dict *dict = tensor_dict_new();
    return tensor_dict_set(dict, name, t) ? dict : NULL;
}

static tensor_t *large(void) {
    return counting(TENSOR_DIMS(LARGE), TENSOR_FLOAT32);
}

static size_t live_bytes(void) {
    return tensor_memory_stats(TENSOR_CPU).live_bytes;
}

/* A file of one float32 tensor "w" with this many elements, whose header is padded to `length`. */
static void write_header(int64_t count, int length) {
    char header[128];
    snprintf(header, sizeof header, "{\"w\":{\"dtype\":\"F32\",\"shape\":[%lld],\"data_offsets\":[0,%lld]}}",
             (long long)count, (long long)count * 4);
    FILE *file = fopen(path, "wb");
    fwrite((char[8]){(char)length}, 1, 8, file);
    fprintf(file, "%-*s", length, header);
    fclose(file);
}

TEST a_huge_file_opens_without_being_read(void) {
    const int64_t count = INT64_C(1) << 28;
    write_header(count, 96);
    ASSERT_EQ(0, truncate(path, 8 + 96 + 4 * count)); /* a hole, which takes no room on the disk */
    size_t before = live_bytes();
    tensor_t *w = tensor_dict_get(tensor_load_safetensors(path), "w");
    ASSERT_EQ(before, live_bytes());
    ASSERT_SHAPE(w, count);
    ASSERT_EQ(0, tensor_at(w, TENSOR_DIMS(count - 1)));
    PASS();
}

TEST writes_to_a_mapped_tensor_stay_out_of_the_file(void) {
    tensor_dict *dict = dict_of("a", large());
    tensor_dict_set(dict, "b", tensor_neg(large()));
    ASSERT(tensor_save_safetensors(path, dict));
    tensor_dict *loaded = tensor_load_safetensors(path);
    ASSERT(tensor_fill_(tensor_dict_get(loaded, "a"), 7));
    ASSERT_EQ(7 * LARGE, tensor_item(tensor_sum(tensor_dict_get(loaded, "a"))));
    ASSERT_MATCH(tensor_neg(large()), tensor_dict_get(loaded, "b"), 0);
    ASSERT_MATCH(large(), tensor_dict_get(tensor_load_safetensors(path), "a"), 0);
    PASS();
}

TEST a_mapped_tensor_outlives_its_neighbours_and_its_file(void) {
    tensor_dict *dict = dict_of("a", large());
    tensor_dict_set(dict, "b", large());
    ASSERT(tensor_save_safetensors(path, dict));
    tensor_scope scope = tensor_scope_begin();
    tensor_t *view = tensor_index(tensor_dict_get(tensor_load_safetensors(path), "b"), "::2");
    tensor_scope_return(scope, view);
    ASSERT(tensor_save_safetensors(path, dict_of("view", view)));
    ASSERT_MATCH(view, tensor_dict_get(tensor_load_safetensors(path), "view"), 0);
    ASSERT_EQ(0, remove(path));
    ASSERT_MATCH(tensor_index(large(), "::2"), view, 0);
    PASS();
}

static int mappings_of_the_file(FILE *maps) {
    int count = 0;
    rewind(maps);
    for (char line[512]; fgets(line, sizeof line, maps);)
        count += strstr(line, path) != NULL;
    return count;
}

TEST a_mapping_ends_with_its_tensor_or_a_failed_load(void) {
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps) SKIPm("the system does not list mappings");
    tensor_dict *dict = dict_of("a", large()), *loaded = NULL;
    tensor_dict_set(dict, "b", large());
    tensor_dict_set_metadata(dict, "format", "pt");
    ASSERT(tensor_save_safetensors(path, dict));
    for (long allowed = 0; !loaded; allowed++) {
        ASSERT_EQ(0, mappings_of_the_file(maps));
        fail_allocation(allowed);
        loaded = tensor_load_safetensors(path);
        fail_allocation(-1);
        ASSERT(loaded || error_matches(TENSOR_ERROR_MEMORY, "memory"));
    }
    ASSERT(tensor_dict_remove(loaded, "a"));
    ASSERT_EQ(1, mappings_of_the_file(maps));
    tensor_release(loaded);
    ASSERT_EQ(0, mappings_of_the_file(maps));
    fclose(maps);
    PASS();
}

TEST misaligned_elements_are_read_instead(void) {
    tensor_t *expected = large();
    for (int length = 96; length < 100; length++) {
        write_header(LARGE, length);
        FILE *file = fopen(path, "ab");
        fwrite(tensor_data_ptr(expected), 4, LARGE, file);
        fclose(file);
        size_t before = live_bytes();
        tensor_t *w = tensor_dict_get(tensor_load_safetensors(path), "w");
        ASSERT_EQ(length == 96 ? 0 : 4 * LARGE, live_bytes() - before);
        ASSERT_EQ(0, (uintptr_t)tensor_data_ptr(w) % 4);
        ASSERT_MATCH(expected, w, 0);
    }
    PASS();
}

TEST no_mmap_cuts_the_tie_to_the_file(void) {
    ASSERT(tensor_save_safetensors(path, dict_of("w", large())));
    tensor_dict *loaded =
        tensor_load_safetensors_with(path, &(tensor_load_safetensors_options){.no_mmap = true});
    ASSERT_EQ(0, truncate(path, 0));
    ASSERT_MATCH(large(), tensor_dict_get(loaded, "w"), 0);
    PASS();
}

static tensor_dict *load_as(tensor_dtype dtype) {
    return tensor_load_safetensors_with(path, &(tensor_load_safetensors_options){.dtype = dtype});
}

TEST a_load_casts_the_floating_tensors_and_no_others(void) {
    tensor_t *values = tensor_randn(TENSOR_DIMS(3, 50001), TENSOR_FLOAT64); /* two pieces and a part */
    tensor_dict *dict = dict_of("steps", int64s("[16777217]"));
    tensor_dict_set(dict, "mask", tensor_literal("[1, 0, 1]", TENSOR_BOOL));
    tensor_dict_set(dict, "number", floats("0.1"));
    tensor_dict_set(dict, "empty", tensor_zeros(TENSOR_DIMS(2, 0), TENSOR_FLOAT32));
    for (int i = 0; i < COUNT_OF(floating_dtypes); i++)
        tensor_dict_set(dict, tensor_dtype_name(floating_dtypes[i]), tensor_to(values, floating_dtypes[i]));
    ASSERT(tensor_save_safetensors(path, dict));
    for (int i = 0; i < COUNT_OF(floating_dtypes); i++) {
        tensor_dict *loaded = load_as(floating_dtypes[i]);
        for (int64_t entry = 0; entry < tensor_dict_count(dict); entry++) {
            const char *name = tensor_dict_name(dict, entry);
            tensor_t *saved = tensor_dict_get(dict, name), *back = tensor_dict_get(loaded, name);
            tensor_t *expected =
                tensor_is_floating_point(saved) ? tensor_to(saved, floating_dtypes[i]) : saved;
            ASSERT_EQ(tensor_dtype_of(expected), tensor_dtype_of(back));
            ASSERT(tensor_equal(expected, back));
        }
    }
    ASSERT_FAILS(load_as(TENSOR_INT8), TENSOR_ERROR_DTYPE, "int8");
    ASSERT_FAILS(load_as(TENSOR_FLOAT16 | TENSOR_CUDA), TENSOR_ERROR_DTYPE, "dtype");
    PASS();
}

TEST a_cast_load_needs_room_for_little_but_its_result(void) {
    const size_t count = 1 << 22;
    for (int length = 96; length <= 97; length++) {
        write_header((int64_t)count, length);
        ASSERT_EQ(0, truncate(path, 8 + length + 4 * (off_t)count));
        /* Brings the live bytes up to the peak so far, which would otherwise hide this load's. */
        ASSERT(tensor_empty(TENSOR_DIMS((int64_t)(tensor_memory_stats(TENSOR_CPU).peak_bytes - live_bytes())),
                            TENSOR_UINT8));
        size_t before = live_bytes();
        ASSERT(load_as(TENSOR_BFLOAT16));
        ASSERT_EQ(2 * count, live_bytes() - before);
        ASSERT(tensor_memory_stats(TENSOR_CPU).peak_bytes - before < 2 * count + count / 8);
    }
    write_header(LARGE, 96);
    ASSERT_EQ(0, truncate(path, 8 + 96 + 4 * LARGE));
    size_t before = live_bytes();
    ASSERT(load_as(TENSOR_FLOAT32));
    ASSERT_EQ(before, live_bytes()); /* what needs no cast is still mapped */
    for (long allowed = 0, loaded = false; !loaded; allowed++) {
        fail_allocation(allowed);
        loaded = load_as(TENSOR_FLOAT16) != NULL;
        fail_allocation(-1);
        ASSERT(loaded || error_matches(TENSOR_ERROR_MEMORY, "memory"));
    }
    PASS();
}

TEST memory_holds_the_bytes_of_the_file(void) {
    tensor_t *t = tensor_T(int64s("[[0, 1, 2], [3, 4, 5]]"));
    for (int is_npy = 0; is_npy <= 1; is_npy++) {
        tensor_t *bytes =
            is_npy ? tensor_save_npy_to_memory(t) : tensor_save_safetensors_to_memory(dict_of("t", t));
        ASSERT(is_npy ? tensor_save_npy(path, t) : tensor_save_safetensors(path, dict_of("t", t)));
        char contents[256];
        FILE *file = fopen(path, "rb");
        size_t size = fread(contents, 1, sizeof contents, file);
        fclose(file);
        ASSERT_MATCH(tensor_from_data(contents, TENSOR_DIMS((int64_t)size), TENSOR_UINT8), bytes, 0);

        ASSERT_FAILS(is_npy ? (void *)tensor_load_npy_from_memory(contents, size - 1)
                            : (void *)tensor_load_safetensors_from_memory(contents, size - 1),
                     TENSOR_ERROR_FORMAT, "_from_memory: the file is truncated");
        tensor_t *back = is_npy ? tensor_load_npy_from_memory(contents, size)
                                : tensor_dict_get(tensor_load_safetensors_from_memory(contents, size), "t");
        memset(contents, 0, sizeof contents);
        ASSERT_TENSOR("[[0, 3], [1, 4], [2, 5]]", TENSOR_INT64, back);
    }
    ASSERT_FAILS(tensor_load_npy_from_memory(NULL, 9), TENSOR_ERROR_ARGUMENT, "NULL");
    ASSERT_FAILS(tensor_load_npy_from_memory("", SIZE_MAX), TENSOR_ERROR_ARGUMENT, "no memory has");
    ASSERT_FAILS(tensor_save_npy_to_memory(tensor_expand(floats("1"), TENSOR_DIMS(INT64_C(1) << 61))),
                 TENSOR_ERROR_SHAPE, "too large");
    PASS();
}

TEST a_blob_is_shared_and_never_written(void) {
    tensor_t *bytes = tensor_save_safetensors_to_memory(dict_of("t", doubles("[1, 2]")));
    size_t size = (size_t)tensor_numel(bytes);
    char *data = tensor_data_ptr(bytes);
    tensor_t *t = tensor_dict_get(tensor_load_safetensors_from_blob(data, size), "t");
    ASSERT_EQ(data + size - 16, tensor_data_ptr(t));
    ASSERT_FAILS(tensor_zero_(t), TENSOR_ERROR_ARGUMENT, "read-only");
    char *shifted = (char *)tensor_data_ptr(tensor_empty(TENSOR_DIMS(256), TENSOR_UINT8)) + 1;
    t = tensor_dict_get(tensor_load_safetensors_from_blob(memcpy(shifted, data, size), size), "t");
    ASSERT_EQ(0, (uintptr_t)tensor_data_ptr(t) % 8);
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT64, t);
    PASS();
}

TEST metadata_comes_back_in_order(void) {
    const char *texts[] = {"z", "", "\"},\"x\":\\\n", "caf\xc3\xa9"};
    tensor_dict *dict = tensor_dict_new();
    for (int i = 0; i < COUNT_OF(texts); i++)
        ASSERT(tensor_dict_set_metadata(dict, texts[i], texts[3 - i]));
    for (int count = 0; count <= 1; count++) {
        ASSERT(tensor_save_safetensors(path, dict));
        tensor_dict *loaded = tensor_load_safetensors(path);
        ASSERT_EQ(count, tensor_dict_count(loaded));
        ASSERT_EQ(COUNT_OF(texts), tensor_dict_metadata_count(loaded));
        for (int i = 0; i < COUNT_OF(texts); i++) {
            ASSERT_STR_EQ(texts[i], tensor_dict_metadata_key(loaded, i));
            ASSERT_STR_EQ(texts[3 - i], tensor_dict_get_metadata(loaded, texts[i]));
        }
        tensor_dict_set(dict, "z", floats("1"));
    }
    tensor_dict_set_metadata(dict, "z", "caf\xe9");
    ASSERT_FAILS(tensor_save_safetensors(path, dict), TENSOR_ERROR_ARGUMENT, "position 0 is not UTF-8");
    PASS();
}

static void die(int number) {
    (void)number;
    raise(SIGKILL);
}

/* The child is killed at the write that takes its file past `limit` bytes. */
static bool save_is_killed(const tensor_dict *dict, rlim_t limit) {
    int status = 0;
    pid_t child = fork();
    if (child == 0) {
        signal(SIGXFSZ, die);
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
        _exit(tensor_save_safetensors(path, dict));
    }
    return waitpid(child, &status, 0) == child && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}

TEST a_killed_save_leaves_the_old_file(void) {
    const rlim_t limits[] = {0, 20, LARGE, (rlim_t)4 * LARGE};
    tensor_dict *newer = dict_of("w", large());
    ASSERT(tensor_save_safetensors(path, dict_of("w", floats("[1, 2]"))));
    for (int i = 0; i < COUNT_OF(limits); i++) {
        ASSERT(save_is_killed(newer, limits[i]));
        ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, tensor_dict_get(tensor_load_safetensors(path), "w"));
    }
    ASSERT(tensor_save_safetensors(path, newer));
    ASSERT_MATCH(large(), tensor_dict_get(tensor_load_safetensors(path), "w"), 0);
    for (int i = 0; i < COUNT_OF(limits); i++) {
        snprintf(other, sizeof other, "%s.%d.tmp", path, i);
        ASSERT_EQ(0, remove(other));
    }
    PASS();
}

TEST a_save_keeps_permissions_and_replaces_only_files(void) {
    struct stat status;
    ASSERT(tensor_save_npy(path, floats("1")));
    ASSERT_EQ(0, chmod(path, 0600));
    ASSERT(tensor_save_npy(path, floats("2")));
    ASSERT(stat(path, &status) == 0 && (status.st_mode & 0777) == 0600);

    snprintf(other, sizeof other, "%s/other", folder);
    ASSERT_EQ(0, symlink(path, other));
    ASSERT(tensor_save_npy(other, floats("3")));
    ASSERT_TENSOR("2", TENSOR_FLOAT32, tensor_load_npy(path));
    ASSERT(remove(other) == 0 && mkfifo(other, 0600) == 0);
    ASSERT_FAILS(tensor_save_npy(other, floats("3")), TENSOR_ERROR_IO, "not a file");
    ASSERT(stat(other, &status) == 0 && S_ISFIFO(status.st_mode) && remove(other) == 0);
    PASS();
}

SUITE(file_storage) {
    if (!mkdtemp(folder)) abort();
    snprintf(path, sizeof path, "%s/file", folder);
    isolate_tests();
    RUN_TEST(a_huge_file_opens_without_being_read);
    RUN_TEST(writes_to_a_mapped_tensor_stay_out_of_the_file);
    RUN_TEST(a_mapped_tensor_outlives_its_neighbours_and_its_file);
    RUN_TEST(a_mapping_ends_with_its_tensor_or_a_failed_load);
    RUN_TEST(misaligned_elements_are_read_instead);
    RUN_TEST(no_mmap_cuts_the_tie_to_the_file);
    RUN_TEST(a_load_casts_the_floating_tensors_and_no_others);
    RUN_TEST(a_cast_load_needs_room_for_little_but_its_result);
    RUN_TEST(memory_holds_the_bytes_of_the_file);
    RUN_TEST(a_blob_is_shared_and_never_written);
    RUN_TEST(metadata_comes_back_in_order);
    RUN_TEST(a_killed_save_leaves_the_old_file);
    RUN_TEST(a_save_keeps_permissions_and_replaces_only_files);
    remove(path);
    rmdir(folder);
}

TEST_PROGRAM(file_storage)
