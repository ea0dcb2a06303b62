/* The loader, with and without workers. `make test-threads` runs this under ThreadSanitizer too. */
#define _POSIX_C_SOURCE 200809L

#include "support.h"

#include <time.h>
#include <unistd.h>
#ifdef HAS_PROCESSES
#include <sys/wait.h>
#endif

#define LOADER(dataset, ...) tensor_loader_new(dataset, &(tensor_loader_options){__VA_ARGS__})

static const int crews[] = {0, 1, 2, 5};

static tensor_dict *holding(const tensor_t *x) {
    tensor_dict *sample = tensor_dict_new();
    return tensor_dict_set(sample, "x", x) ? sample : NULL;
}

static void nap(long microseconds) {
    nanosleep(&(struct timespec){.tv_nsec = 1000 * microseconds}, NULL);
}

/* Takes a varying time, so that workers finish out of order. `reads` is NULL or counts the calls. */
static tensor_dict *own_index(int64_t index, void *reads) {
    if (reads) __atomic_add_fetch((int *)reads, 1, __ATOMIC_RELAXED);
    nap((long)(index * 7 % 5) * 50);
    return holding(tensor_scalar_int(index));
}

static tensor_dataset *indices_up_to(int64_t length) {
    return tensor_dataset_new(length, own_index, NULL, NULL);
}

static tensor_dict *one_draw(int64_t index, void *user) {
    (void)index, (void)user;
    return holding(tensor_randint(0, INT64_C(1) << 31, TENSOR_NO_DIMS, TENSOR_INT64));
}

/* The "x" of the next batch. */
static tensor_t *next(tensor_loader *loader) {
    tensor_dict *batch;
    return tensor_loader_next(loader, &batch) == 1 ? tensor_dict_get(batch, "x") : NULL;
}

static bool ends(tensor_loader *loader) {
    tensor_dict *batch = tensor_dict_new();
    return tensor_loader_next(loader, &batch) == 0 && !batch;
}

/* Those of the rest of the epoch, end to end. */
static tensor_t *rest_of_epoch(tensor_loader *loader) {
    tensor_t *all = tensor_zeros(TENSOR_DIMS(0), TENSOR_INT64);
    tensor_dict *batch;
    int status;
    while ((status = tensor_loader_next(loader, &batch)) == 1)
        all = tensor_cat(TENSOR_LIST(all, tensor_dict_get(batch, "x")), 0);
    return status == 0 ? all : NULL;
}

static tensor_t *two_epochs(tensor_loader *loader) {
    tensor_t *first = rest_of_epoch(loader);
    return tensor_cat(TENSOR_LIST(first, rest_of_epoch(loader)), 0);
}

TEST batches_do_not_depend_on_workers(void) {
    for (int i = 0; i < COUNT_OF(crews); i++) {
        tensor_loader *loader = LOADER(indices_up_to(7), .batch_size = 3, .num_workers = crews[i]);
        ASSERT_EQ(3, tensor_loader_length(loader));
        for (int epoch = 0; epoch < 2; epoch++) {
            ASSERT_TENSOR("[0, 1, 2]", TENSOR_INT64, next(loader));
            ASSERT_TENSOR("[3, 4, 5]", TENSOR_INT64, next(loader));
            ASSERT_TENSOR("[6]", TENSOR_INT64, next(loader));
            ASSERT(ends(loader));
        }
    }
    PASS();
}

TEST workers_do_not_repeat_random_numbers(void) {
    tensor_dataset *dataset = tensor_dataset_new(4, one_draw, NULL, NULL);
    tensor_t *draws = two_epochs(LOADER(dataset, .num_workers = 2));
    ASSERT_SHAPE(draws, 8);
    ASSERT_EQ(8, tensor_item_int(tensor_sum(tensor_eq(draws, tensor_unsqueeze(draws, 1)))));
    for (int i = 0; i < COUNT_OF(crews); i++) {
        tensor_manual_seed(0);
        ASSERT_MATCH(draws, two_epochs(LOADER(dataset, .batch_size = 1 + i, .num_workers = crews[i])), 0);
    }
    tensor_manual_seed(1);
    ASSERT_FALSE(
        tensor_item_int(tensor_any(tensor_eq(draws, two_epochs(LOADER(dataset, .num_workers = 2))))));
    PASS();
}

TEST a_sample_draws_the_same_wherever_it_comes(void) {
    tensor_dataset *dataset = tensor_dataset_new(9, one_draw, NULL, NULL);
    tensor_t *in_order = rest_of_epoch(LOADER(dataset, .seed = TENSOR_GIVEN(3)));
    tensor_t *order = rest_of_epoch(LOADER(indices_up_to(9), .shuffle = true, .seed = TENSOR_GIVEN(3)));
    tensor_t *state = tensor_get_rng_state();
    ASSERT_MATCH(tensor_index_select(in_order, 0, order),
                 rest_of_epoch(LOADER(dataset, .batch_size = 4, .shuffle = true, .seed = TENSOR_GIVEN(3))),
                 0);
    ASSERT_MATCH(state, tensor_get_rng_state(), 0);
    PASS();
}

TEST a_shuffle_is_a_new_permutation_each_epoch(void) {
    for (int i = 0; i < COUNT_OF(crews); i++) {
        tensor_loader *loader = LOADER(indices_up_to(20), .batch_size = 3, .num_workers = crews[i],
                                       .shuffle = true, .seed = TENSOR_GIVEN(5));
        for (uint64_t epoch = 0; epoch < 2; epoch++) {
            tensor_manual_seed(5 + epoch);
            tensor_t *expected = tensor_randperm(20, TENSOR_INT64);
            ASSERT_MATCH(expected, rest_of_epoch(loader), 0);
        }
    }
    PASS();
}

TEST short_and_empty_epochs(void) {
    tensor_loader *loader = LOADER(indices_up_to(7), .batch_size = 3, .num_workers = 2, .drop_last = true);
    ASSERT_EQ(2, tensor_loader_length(loader));
    ASSERT_TENSOR("[0, 1, 2, 3, 4, 5]", TENSOR_INT64, rest_of_epoch(loader));
    ASSERT(ends(LOADER(indices_up_to(2), .batch_size = 3, .num_workers = 2, .drop_last = true)));
    ASSERT(ends(LOADER(indices_up_to(0), .num_workers = 2, .shuffle = true)));
    ASSERT_TENSOR("[0, 1]", TENSOR_INT64, next(LOADER(indices_up_to(2), .batch_size = INT64_MAX)));
    ASSERT_TENSOR("[0]", TENSOR_INT64, next(tensor_loader_new(indices_up_to(INT64_MAX), NULL)));
    PASS();
}

TEST tensors_are_gathered_through_subsets(void) {
    tensor_dataset *rows =
        tensor_dataset_from_tensors(holding(tensor_T(counting(TENSOR_DIMS(2, 5), TENSOR_INT64))));
    rows = tensor_dataset_subset(tensor_dataset_subset(rows, int64s("[4, 0, 3, 1]")), int64s("[2, 0, 3]"));
    for (int workers = 0; workers <= 2; workers += 2) {
        tensor_loader *loader = LOADER(rows, .batch_size = 2, .num_workers = workers, .pin_memory = true);
        ASSERT_TENSOR("[[3, 8], [4, 9]]", TENSOR_INT64, next(loader));
        ASSERT_TENSOR("[[1, 6]]", TENSOR_INT64, next(loader));
    }
    PASS();
}

TEST reset_and_seek_move_the_loader(void) {
    tensor_dataset *dataset = tensor_dataset_new(12, one_draw, NULL, NULL);
    tensor_t *all = two_epochs(LOADER(dataset, .shuffle = true, .seed = TENSOR_GIVEN(0)));
    for (int i = 0; i < COUNT_OF(crews); i++) {
        tensor_loader *loader = LOADER(dataset, .batch_size = 2, .num_workers = crews[i], .shuffle = true,
                                       .seed = TENSOR_GIVEN(0));
        ASSERT(tensor_loader_reset(loader));
        ASSERT_MATCH(tensor_index(all, ":2"), next(loader), 0);
        ASSERT(tensor_loader_reset(loader) && tensor_loader_reset(loader));
        ASSERT_MATCH(tensor_index(all, "12:14"), next(loader), 0);
        ASSERT(tensor_loader_seek(loader, 0, 4));
        ASSERT_MATCH(tensor_index(all, "8:"), two_epochs(loader), 0);
        ASSERT_FAILS(tensor_loader_seek(loader, 0, 7), TENSOR_ERROR_INDEX, "batch 7 is out of range");
    }
    PASS();
}

static tensor_dict *fail_at_four(int64_t index, void *user) {
    (void)user;
    if (index == 3) tensor_fail(TENSOR_ERROR_SHAPE, "got over");
    return index == 4 ? tensor_fail(TENSOR_ERROR_IO, "the disk is gone") : holding(tensor_scalar_int(index));
}

TEST an_error_names_its_sample_and_loses_one_batch(void) {
    for (int i = 0; i < COUNT_OF(crews); i++) {
        tensor_loader *loader =
            LOADER(tensor_dataset_new(7, fail_at_four, NULL, NULL), .batch_size = 3, .num_workers = crews[i]);
        ASSERT(next(loader) && !tensor_error());
        uint64_t errors = tensor_error_count();
        tensor_dict *batch;
        ASSERT_EQ(-1, tensor_loader_next(loader, &batch));
        ASSERT_FAILS(batch, TENSOR_ERROR_IO, "tensor_loader_next: sample 4: the disk is gone");
        ASSERT_EQ(errors + 1, tensor_error_count());

        tensor_fail(TENSOR_ERROR_USER, "earlier");
        ASSERT_TENSOR("[6]", TENSOR_INT64, next(loader));
        ASSERT(error_matches(TENSOR_ERROR_USER, "earlier"));
    }
    PASS();
}

static tensor_t *fail_at_first(int64_t epoch, void *user) {
    (void)user;
    return epoch == 0 ? tensor_fail(TENSOR_ERROR_IO, "no order yet") : int64s("[2, 0]");
}

TEST a_samplers_error_loses_one_epoch(void) {
    tensor_sampler *sampler = tensor_sampler_new(2, fail_at_first, NULL, NULL);
    for (int resets = 0; resets < 2; resets++) {
        tensor_loader *loader = LOADER(indices_up_to(3), .sampler = sampler, .num_workers = 2);
        ASSERT_FAILS(next(loader), TENSOR_ERROR_IO, "no order yet");
        ASSERT(resets ? tensor_loader_reset(loader) : ends(loader));
        ASSERT_TENSOR("[2, 0]", TENSOR_INT64, rest_of_epoch(loader));
    }
    PASS();
}

static tensor_dict *growing(int64_t index, void *user) {
    (void)user;
    return holding(tensor_full(TENSOR_DIMS(index / 3 + 1, 4), (double)index, TENSOR_INT64));
}

TEST a_mismatch_names_the_key_the_samples_and_the_shapes(void) {
    tensor_loader *loader =
        LOADER(tensor_dataset_new(4, growing, NULL, NULL), .batch_size = 2, .num_workers = 2);
    ASSERT_SHAPE(next(loader), 2, 1, 4);
    ASSERT_FAILS(next(loader), TENSOR_ERROR_SHAPE,
                 "batch 1: cannot batch \"x\": it has shape [1, 4] in sample 2, but [2, 4] in sample 3");
    PASS();
}

static tensor_dict *list_with_a_draw(tensor_dict *const *samples, int64_t count, void *user) {
    tensor_dict *batch = one_draw(0, user);
    for (int64_t i = 0; i < count; i++)
        if (!tensor_dict_append(batch, "list", tensor_dict_get(samples[i], "x"))) return NULL;
    return batch;
}

TEST a_collate_function_makes_the_batch(void) {
    int destroyed = 0;
    tensor_t *draws[COUNT_OF(crews)];
    for (int i = 0; i < COUNT_OF(crews); i++) {
        tensor_loader *loader =
            LOADER(tensor_dataset_new(8, growing, NULL, NULL), .batch_size = 4, .num_workers = crews[i],
                   .pin_memory = true, .collate = list_with_a_draw, .collate_user = &destroyed,
                   .collate_destroy = count_call, .seed = TENSOR_GIVEN(1));
        tensor_dict *batch;
        ASSERT_EQ(1, tensor_loader_next(loader, &batch));
        ASSERT_EQ(4, tensor_dict_length(batch, "list"));
        ASSERT_SHAPE(tensor_dict_get_at(batch, "list", 3), 2, 4);
        draws[i] = next(loader);
        ASSERT_MATCH(draws[0], draws[i], 0);
        ASSERT_FALSE(tensor_equal(draws[i], tensor_dict_get(batch, "x")));
        tensor_release(loader);
        ASSERT_EQ(i + 1, destroyed);
    }
    PASS();
}

TEST workers_take_the_callers_grad_mode(void) {
    tensor_dataset *dataset = tensor_dataset_from_tensors(holding(variable("[1, 2, 3]")));
    ASSERT(tensor_requires_grad(next(LOADER(dataset, .num_workers = 2))));
    tensor_set_grad_enabled(false);
    tensor_t *x = next(LOADER(dataset, .num_workers = 2));
    ASSERT(x && !tensor_requires_grad(x));
    PASS();
}

TEST prefetch_is_bounded(void) {
    SKIP_WITHOUT_THREADS();
    int reads = 0;
#ifdef TENSOR_NO_THREADS
    const int most = 5;
#else
    const int most = 5 * (1 + 2 * 3);
#endif
    tensor_loader *loader = LOADER(tensor_dataset_new(1000, own_index, &reads, NULL), .batch_size = 5,
                                   .num_workers = 2, .prefetch_factor = 3);
    ASSERT(next(loader));
    for (int waited = 0; waited < 60000 && __atomic_load_n(&reads, __ATOMIC_RELAXED) < most; waited++)
        nap(1000);
    nap(30000);
    tensor_release(loader);
    ASSERT_EQ(most, reads);
    PASS();
}

/* The suite's teardown finds a leak. */
TEST a_loader_may_be_released_at_any_point(void) {
    for (int round = 0; round < 60; round++) {
        tensor_loader *loader = LOADER(indices_up_to(24), .batch_size = 4, .num_workers = 1 + round % 4);
        for (int64_t taken = 0; taken < round % 7; taken++)
            ASSERT_EQ(4 * taken, tensor_at_int(next(loader), TENSOR_DIMS(0)));
        nap(100L * (round % 3));
        tensor_release(loader);
    }
    PASS();
}

TEST an_epoch_survives_shutdown(void) {
    tensor_loader *loader = LOADER(indices_up_to(40), .batch_size = 2, .num_workers = 3);
    ASSERT(next(loader));
    tensor_shutdown();
    ASSERT_EQ(0, tensor_memory_stats(TENSOR_CPU).cached_bytes);
    ASSERT_MATCH(tensor_arange_int(2, 40, 1, TENSOR_INT64), rest_of_epoch(loader), 0);
    PASS();
}

TEST an_epoch_goes_on_in_both_sides_of_a_fork(void) {
#ifndef HAS_PROCESSES
    SKIPm("the system has no fork");
#else
    if (getenv("UNDER_QEMU")) SKIPm("qemu cannot start threads in the child of a fork");
#ifdef SANITIZE
    SKIPm("the sanitizers' allocators cannot be forked while other threads use them");
#endif
    tensor_loader *loader = LOADER(indices_up_to(40), .batch_size = 2, .num_workers = 3);
    tensor_t *expected = tensor_arange_int(2, 40, 1, TENSOR_INT64);
    ASSERT(next(loader));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        bool works = tensor_equal(expected, rest_of_epoch(loader)) && next(loader);
        tensor_release(loader);
        _exit(works ? 0 : 1);
    }
    ASSERT_MATCH(expected, rest_of_epoch(loader), 0);
    int status = -1;
    ASSERT_EQ(child, waitpid(child, &status, 0));
    ASSERT_EQ(0, status);
    PASS();
#endif
}

TEST bad_options_are_refused(void) {
    tensor_dataset *dataset = indices_up_to(3);
    ASSERT_FAILS(LOADER(dataset, .batch_size = -1), TENSOR_ERROR_ARGUMENT, "batch_size");
    ASSERT_FAILS(LOADER(dataset, .num_workers = 257), TENSOR_ERROR_ARGUMENT,
                 "num_workers must be from 0 to 256");
    ASSERT_FAILS(LOADER(dataset, .prefetch_factor = -1), TENSOR_ERROR_ARGUMENT, "prefetch_factor");
    ASSERT_FAILS(LOADER(dataset, .seed = TENSOR_GIVEN(0.5)), TENSOR_ERROR_ARGUMENT, "whole number");
    ASSERT_FAILS(LOADER(dataset, .shuffle = true, .sampler = tensor_sampler_sequential(3)),
                 TENSOR_ERROR_ARGUMENT, "leave shuffle off");
    ASSERT_FAILS(next(LOADER(dataset, .sampler = tensor_sampler_sequential(4))), TENSOR_ERROR_INDEX,
                 "index 3 is out of range for a dataset of 3");
    ASSERT_FAILS(next(NULL), TENSOR_ERROR_ARGUMENT, "the loader is NULL");
    PASS();
}

TEST running_out_of_memory_is_an_error(void) {
    bool succeeded = false;
    for (long allowed = 0; !succeeded; allowed++) {
        tensor_scope scope = tensor_scope_begin();
        tensor_dataset *parts[2] = {NULL, NULL};
        fail_allocation(allowed);
        tensor_dataset *rows = tensor_dataset_from_tensors(holding(tensor_arange_int(0, 2, 1, TENSOR_INT64)));
        tensor_dataset *both = tensor_dataset_concat(rows, tensor_dataset_new(2, one_draw, NULL, NULL));
        tensor_dataset_random_split(both, (double[]){3, 1}, 2, parts);
        succeeded = rest_of_epoch(LOADER(parts[0], .batch_size = 2, .shuffle = true, .pin_memory = true)) &&
                    rest_of_epoch(LOADER(rows, .batch_size = 2));
        fail_allocation(-1);
        ASSERT(succeeded || error_matches(TENSOR_ERROR_MEMORY, "out of memory"));
        tensor_scope_end(scope);
    }
    PASS();
}

SUITE(loader) {
    isolate_tests();
    RUN_TEST(batches_do_not_depend_on_workers);
    RUN_TEST(workers_do_not_repeat_random_numbers);
    RUN_TEST(a_sample_draws_the_same_wherever_it_comes);
    RUN_TEST(a_shuffle_is_a_new_permutation_each_epoch);
    RUN_TEST(short_and_empty_epochs);
    RUN_TEST(tensors_are_gathered_through_subsets);
    RUN_TEST(reset_and_seek_move_the_loader);
    RUN_TEST(an_error_names_its_sample_and_loses_one_batch);
    RUN_TEST(a_samplers_error_loses_one_epoch);
    RUN_TEST(a_mismatch_names_the_key_the_samples_and_the_shapes);
    RUN_TEST(a_collate_function_makes_the_batch);
    RUN_TEST(workers_take_the_callers_grad_mode);
    RUN_TEST(prefetch_is_bounded);
    RUN_TEST(a_loader_may_be_released_at_any_point);
    RUN_TEST(an_epoch_survives_shutdown);
    RUN_TEST(an_epoch_goes_on_in_both_sides_of_a_fork);
    RUN_TEST(bad_options_are_refused);
    RUN_TEST(running_out_of_memory_is_an_error);
}

TEST_PROGRAM(loader)
