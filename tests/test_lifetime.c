/* Scopes, handles, errors and the allocator. */
#include "support.h"

#include <pthread.h>

static size_t live_objects(void) {
    return tensor_memory_stats(TENSOR_CPU).live_objects;
}

static tensor_t *some_tensor(void) {
    return tensor_ones(TENSOR_DIMS(3), TENSOR_FLOAT32);
}

TEST a_scope_releases_what_was_made_in_it(void) {
    tensor_t *outside = some_tensor();
    tensor_scope outer = tensor_scope_begin();
    some_tensor();
    tensor_scope inner = tensor_scope_begin();
    some_tensor();
    ASSERT_EQ(3, live_objects());
    tensor_scope_end(outer);
    ASSERT_EQ(1, live_objects());
    tensor_scope_end(inner);
    ASSERT_TENSOR("[1, 1, 1]", TENSOR_FLOAT32, outside);
    PASS();
}

TEST a_returned_handle_moves_one_scope_out(void) {
    tensor_scope outer = tensor_scope_begin();
    tensor_scope inner = tensor_scope_begin();
    some_tensor();
    tensor_t *result = some_tensor();
    some_tensor();
    ASSERT_EQ(result, tensor_scope_return(inner, result));
    ASSERT_EQ(1, live_objects());
    tensor_scope_end(outer);
    ASSERT_EQ(0, live_objects());
    PASS();
}

TEST a_kept_handle_outlives_its_scope(void) {
    tensor_scope scope = tensor_scope_begin();
    tensor_t *kept = tensor_keep(tensor_keep(some_tensor()));
    tensor_scope_end(scope);
    ASSERT_EQ(1, live_objects());
    tensor_release(kept);
    ASSERT_EQ(0, live_objects());
    PASS();
}

TEST each_handle_counts_for_itself(void) {
    tensor_t *first = some_tensor();
    tensor_t *second = tensor_float(first);
    tensor_t *third = tensor_ref(first);
    ASSERT(first != second && second != third);
    ASSERT(tensor_is_same(first, second) && tensor_is_same(first, third));
    tensor_release(first);
    tensor_release(third);
    ASSERT_EQ(3, tensor_item(tensor_sum(second)));
    ASSERT_EQ(second, tensor_fill_(second, 2));
    ASSERT_FALSE(tensor_is_same(second, tensor_clone(second)));
    PASS();
}

TEST a_view_keeps_its_memory_alive(void) {
    tensor_t *source = floats("[[1, 2], [3, 4]]");
    tensor_t *row = tensor_select(source, 0, 1);
    tensor_release(source);
    ASSERT_EQ(16, tensor_memory_stats(TENSOR_CPU).live_bytes);
    ASSERT_TENSOR("[3, 4]", TENSOR_FLOAT32, row);
    PASS();
}

TEST null_and_none_pass_through(void) {
    ASSERT_EQ(NULL, tensor_keep(NULL));
    ASSERT_EQ(NULL, tensor_ref(NULL));
    ASSERT_EQ(TENSOR_NONE, tensor_keep(TENSOR_NONE));
    ASSERT_EQ(TENSOR_NONE, tensor_ref(TENSOR_NONE));
    ASSERT_EQ(TENSOR_NONE, tensor_scope_return(tensor_scope_begin(), TENSOR_NONE));
    tensor_release(NULL);
    tensor_release(TENSOR_NONE);
    ASSERT_EQ(NULL, tensor_error());
    ASSERT_FAILS(tensor_exp(TENSOR_NONE), TENSOR_ERROR_ARGUMENT,
                 "tensor_exp: expected a tensor, but got TENSOR_NONE");
    ASSERT_FAILS(tensor_exp((tensor_t *)tensor_dict_new()), TENSOR_ERROR_ARGUMENT,
                 "expected a tensor, but got a dict");
    PASS();
}

TEST a_chain_keeps_its_first_error(void) {
    uint64_t before = tensor_error_count();
    ASSERT(isnan(tensor_item(tensor_sum(tensor_view(some_tensor(), TENSOR_DIMS(2))))));
    ASSERT_EQ(before + 3, tensor_error_count());
    ASSERT_EQ(3, tensor_item(tensor_sum(some_tensor())));
    ASSERT(error_matches(TENSOR_ERROR_SHAPE, "tensor_view: the shape [2] does not fit 3 elements"));
    ASSERT_EQ(TENSOR_OK, tensor_error_status());
    ASSERT_FAILS(tensor_sum(NULL), TENSOR_ERROR_ARGUMENT, "tensor_sum: the tensor is NULL");
    ASSERT_FAILS(tensor_zeros(tensor_shape(NULL), TENSOR_DEFAULT), TENSOR_ERROR_ARGUMENT, "tensor_shape");
    PASS();
}

static void count_error(tensor_status status, const char *message, void *user) {
    *(int *)user += status == TENSOR_ERROR_USER && strcmp(message, "100% mine") == 0 ? 1 : 100;
}

TEST the_handler_hears_causes_only(void) {
    int heard = 0;
    tensor_set_error_handler(count_error, &heard);
    tensor_exp(tensor_fail(TENSOR_ERROR_USER, "100% mine"));
    tensor_set_error_handler(NULL, NULL);
    tensor_fail(TENSOR_ERROR_IO, "unheard");
    ASSERT_EQ(1, heard);
    ASSERT_STR_EQ("100% mine", tensor_error());
    PASS();
}

static void *work_on_another_thread(void *kept) {
    bool starts_afresh = tensor_error() == NULL && tensor_is_grad_enabled();
    tensor_t *doubled = tensor_add(kept, kept);
    tensor_release(kept);
    tensor_exp(NULL);
    return starts_afresh ? doubled : NULL;
}

TEST threads_have_their_own_state_and_can_pass_kept_handles(void) {
    SKIP_WITHOUT_THREADS();
    tensor_set_grad_enabled(false);
    tensor_fail(TENSOR_ERROR_USER, "this thread's");
    pthread_t thread;
    void *result = NULL;
    ASSERT_EQ(0, pthread_create(&thread, NULL, work_on_another_thread, tensor_keep(some_tensor())));
    pthread_join(thread, &result);
    ASSERT_STR_EQ("this thread's", tensor_error());
    ASSERT_EQ(1, live_objects());
    ASSERT_TENSOR("[2, 2, 2]", TENSOR_FLOAT32, result);
    tensor_release(result);
    PASS();
}

TEST bytes_are_counted(void) {
    tensor_t *t = tensor_empty(TENSOR_DIMS(1000, 1000), TENSOR_FLOAT64);
    ASSERT_EQ(0, (uintptr_t)tensor_data_ptr(t) % 64);
    ASSERT_EQ(8000000, tensor_memory_stats(TENSOR_CPU).live_bytes);
    tensor_release(t);
    ASSERT_EQ(0, tensor_memory_stats(TENSOR_CPU).live_bytes);
    ASSERT_GTE(tensor_memory_stats(TENSOR_CPU).peak_bytes, 8000000);
    PASS();
}

TEST the_peak_counts_small_tensors_exactly(void) {
    size_t peak = tensor_memory_stats(TENSOR_CPU).peak_bytes;
    tensor_empty(TENSOR_DIMS((int64_t)peak), TENSOR_UINT8);
    tensor_release(some_tensor());
    ASSERT_EQ(peak, tensor_memory_stats(TENSOR_CPU).live_bytes);
    size_t higher = tensor_memory_stats(TENSOR_CPU).peak_bytes;
    tensor_release(tensor_empty(TENSOR_DIMS((int64_t)(higher - peak + 1)), TENSOR_UINT8));
    ASSERT_EQ(higher + 1, tensor_memory_stats(TENSOR_CPU).peak_bytes);
    PASS();
}

TEST live_objects_are_counted_in_words(void) {
    char text[100] = "?";
    ASSERT_EQ(0, tensor_snprint_live_objects(text, sizeof text));
    ASSERT_STR_EQ("", text);
    tensor_neg(some_tensor());
    ASSERT(tensor_snprint_live_objects(text, sizeof text) > 0);
    ASSERT(strstr(text, "TENSOR_DEBUG") && strstr(text, ": 2\n"));
    PASS();
}

TEST the_cache_reuses_blocks_within_its_limit(void) {
    if (!allocator_caches()) SKIPm("nothing is cached under AddressSanitizer");
    const size_t limit = 3 << 20;
    tensor_set_cache_limit(limit);
    for (int64_t size = 1000; size < 4000000; size += size / 4) {
        tensor_release(tensor_empty(TENSOR_DIMS(size), TENSOR_UINT8));
        ASSERT_LTE(tensor_memory_stats(TENSOR_CPU).cached_bytes, limit + (1 << 20));
    }
    tensor_release(tensor_empty(TENSOR_DIMS(1000000), TENSOR_UINT8));
    long before = system_allocations();
    tensor_release(tensor_empty(TENSOR_DIMS(999000), TENSOR_UINT8));
    ASSERT_EQ(before, system_allocations());
    tensor_shutdown();
    ASSERT_EQ(0, tensor_memory_stats(TENSOR_CPU).cached_bytes);
    PASS();
}

TEST impossible_sizes_are_errors(void) {
    ASSERT_FAILS(tensor_empty(TENSOR_DIMS(2, -1), TENSOR_DEFAULT), TENSOR_ERROR_SHAPE, "negative");
    ASSERT_FAILS(tensor_empty(TENSOR_DIMS(INT64_MAX, 2), TENSOR_DEFAULT), TENSOR_ERROR_SHAPE,
                 "too many elements");
    ASSERT_FAILS(tensor_empty(TENSOR_DIMS(INT64_MAX), TENSOR_DEFAULT), TENSOR_ERROR_MEMORY, "would not fit");
    fail_allocation(0);
    ASSERT_FAILS(some_tensor(), TENSOR_ERROR_MEMORY, "tensor_ones: out of memory");
    PASS();
}

TEST the_allocator_cannot_change_under_live_objects(void) {
    some_tensor();
    ASSERT_FAILS(tensor_set_allocator((tensor_allocator){0}), TENSOR_ERROR_ARGUMENT, "before making any");
    PASS();
}

TEST borrowed_memory_is_handed_back_once(void) {
    float data[4] = {1, 2, 3, 4};
    int calls = 0;
    tensor_t *t = tensor_from_blob(data, TENSOR_DIMS(4), TENSOR_NO_DIMS, TENSOR_FLOAT32, &calls, count_call);
    tensor_t *view = tensor_narrow(t, 0, 1, 2);
    tensor_release(t);
    ASSERT_EQ(0, calls);
    tensor_release(view);
    ASSERT_EQ(1, calls);
    PASS();
}

SUITE(lifetime) {
    isolate_tests();
    RUN_TEST(a_scope_releases_what_was_made_in_it);
    RUN_TEST(a_returned_handle_moves_one_scope_out);
    RUN_TEST(a_kept_handle_outlives_its_scope);
    RUN_TEST(each_handle_counts_for_itself);
    RUN_TEST(a_view_keeps_its_memory_alive);
    RUN_TEST(null_and_none_pass_through);
    RUN_TEST(a_chain_keeps_its_first_error);
    RUN_TEST(the_handler_hears_causes_only);
    RUN_TEST(threads_have_their_own_state_and_can_pass_kept_handles);
    RUN_TEST(bytes_are_counted);
    RUN_TEST(the_peak_counts_small_tensors_exactly);
    RUN_TEST(live_objects_are_counted_in_words);
    RUN_TEST(the_cache_reuses_blocks_within_its_limit);
    RUN_TEST(impossible_sizes_are_errors);
    RUN_TEST(the_allocator_cannot_change_under_live_objects);
    RUN_TEST(borrowed_memory_is_handed_back_once);
}

TEST_PROGRAM(lifetime)
