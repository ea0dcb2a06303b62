/* Datasets, samplers and the default collation. tests/oracle/test_data.py holds their draws to PyTorch's. */
#include "support.h"

static tensor_dict *pair(const char *name, const tensor_t *t, const char *other_name, const tensor_t *other) {
    tensor_dict *dict = tensor_dict_new();
    return tensor_dict_set(dict, name, t) && (!other_name || tensor_dict_set(dict, other_name, other)) ? dict
                                                                                                       : NULL;
}

static tensor_dataset *numbers(int64_t start, int64_t stop) {
    return tensor_dataset_from_tensors(
        pair("x", tensor_arange_int(start, stop, 1, TENSOR_INT64), NULL, NULL));
}

/* The "x" of every sample. */
static tensor_t *contents(const tensor_dataset *dataset) {
    tensor_t *all = tensor_zeros(TENSOR_DIMS(tensor_dataset_length(dataset)), TENSOR_INT64);
    for (int64_t i = 0; i < tensor_numel(all); i++)
        if (!tensor_copy_(tensor_select(all, 0, i), tensor_dict_get(tensor_dataset_get(dataset, i), "x")))
            return NULL;
    return all;
}

static tensor_dict *square(int64_t index, void *user) {
    (void)user;
    return pair("x", tensor_scalar_int(index * index), NULL, NULL);
}

static tensor_dict *kept_sample(int64_t index, void *user) {
    (void)index;
    return user;
}

static tensor_dict *add_one(tensor_dict *sample, void *user) {
    (void)user;
    tensor_t *more = tensor_add(tensor_dict_get(sample, "x"), tensor_scalar_int(1));
    return tensor_dict_set(sample, "x", more) ? sample : NULL;
}

TEST a_sample_is_a_row_of_each_column(void) {
    tensor_dict *columns = pair("x", floats("[[1, 2], [3, 4], [5, 6]]"), "y", int64s("[7, 8, 9]"));
    tensor_dataset *dataset = tensor_dataset_from_tensors(columns);
    tensor_dict_remove(columns, "y");
    ASSERT_EQ(3, tensor_dataset_length(dataset));
    ASSERT_TENSOR("[3, 4]", TENSOR_FLOAT32, tensor_dict_get(tensor_dataset_get(dataset, 1), "x"));
    ASSERT_TENSOR("9", TENSOR_INT64, tensor_dict_get(tensor_dataset_get(dataset, -1), "y"));
    ASSERT(!tensor_dataset_path(dataset, 0) && !tensor_error());
    ASSERT_FAILS(tensor_dataset_get(dataset, 3), TENSOR_ERROR_INDEX,
                 "index 3 is out of range for a dataset of 3");
    ASSERT_FAILS(tensor_dataset_get(dataset, -4), TENSOR_ERROR_INDEX, "index -4");
    PASS();
}

TEST columns_must_agree(void) {
    ASSERT_FAILS(tensor_dataset_from_tensors(pair("x", floats("[1, 2]"), "y", floats("[1, 2, 3]"))),
                 TENSOR_ERROR_SHAPE, "\"x\" has 2 rows, but \"y\" has 3");
    ASSERT_FAILS(tensor_dataset_from_tensors(pair("x", floats("1"), NULL, NULL)), TENSOR_ERROR_SHAPE,
                 "0-dim");
    ASSERT_FAILS(tensor_dataset_from_tensors(tensor_dict_new()), TENSOR_ERROR_ARGUMENT, "one column");
    PASS();
}

TEST datasets_compose(void) {
    tensor_dataset *joined = tensor_dataset_concat(tensor_dataset_concat(numbers(10, 12), numbers(0, 0)),
                                                   tensor_dataset_new(4, square, NULL, NULL));
    ASSERT_TENSOR("[10, 11, 0, 1, 4, 9]", TENSOR_INT64, contents(joined));
    tensor_dataset *picked = tensor_dataset_subset(joined, tensor_int(int64s("[-1, 0, 2, 0]")));
    ASSERT_TENSOR("[10, 11, 1, 11]", TENSOR_INT64, contents(tensor_dataset_map(picked, add_one, NULL, NULL)));
    ASSERT_FAILS(tensor_dataset_subset(joined, int64s("[6]")), TENSOR_ERROR_INDEX, "index 6");
    ASSERT_FAILS(tensor_dataset_subset(joined, bools("[1]")), TENSOR_ERROR_DTYPE, "integers, not bool");
    ASSERT_FAILS(tensor_dataset_subset(joined, int64s("[[1]]")), TENSOR_ERROR_SHAPE, "vector");
    ASSERT_FAILS(tensor_dataset_concat(joined, tensor_dataset_new(INT64_MAX, square, NULL, NULL)),
                 TENSOR_ERROR_ARGUMENT, "overflows");
    PASS();
}

TEST a_long_chain_of_joins_does_not_recurse(void) {
    tensor_dataset *one = numbers(5, 6), *chain = numbers(7, 8);
    for (int i = 0; i < 200000; i++)
        chain = tensor_dataset_concat(chain, one);
    ASSERT_TENSOR("7", TENSOR_INT64, tensor_dict_get(tensor_dataset_get(chain, 0), "x"));
    PASS();
}

TEST a_transform_leaves_a_kept_sample_alone(void) {
    tensor_dataset *same = tensor_dataset_new(3, kept_sample, pair("x", int64s("4"), NULL, NULL), NULL);
    ASSERT_TENSOR("[5, 5, 5]", TENSOR_INT64, contents(tensor_dataset_map(same, add_one, NULL, NULL)));
    PASS();
}

TEST a_callback_must_give_a_dictionary(void) {
    ASSERT_FAILS(tensor_dataset_get(tensor_dataset_new(1, kept_sample, floats("1"), NULL), 0),
                 TENSOR_ERROR_ARGUMENT, "expected a dictionary, but got a tensor");
    ASSERT_FAILS(tensor_dataset_get(tensor_dataset_new(1, kept_sample, NULL, NULL), 0), TENSOR_ERROR_USER,
                 "get_item failed without saying why");
    PASS();
}

TEST destroy_runs_once_after_the_last_user(void) {
    int calls = 0;
    ASSERT_FAILS(tensor_dataset_new(-1, square, &calls, count_call), TENSOR_ERROR_ARGUMENT, "negative");
    tensor_dataset *inner = tensor_dataset_new(2, square, &calls, count_call);
    tensor_dataset *outer = tensor_dataset_map(inner, add_one, &calls, count_call);
    tensor_release(inner);
    ASSERT_EQ(0, calls);
    tensor_release(outer);
    ASSERT_EQ(2, calls);
    PASS();
}

TEST a_split_covers_the_dataset(void) {
    tensor_dataset *whole = numbers(0, 11), *parts[3];
    ASSERT(tensor_dataset_random_split(whole, (double[]){0.5, 0.25, 0.25}, 3, parts));
    ASSERT_EQ(6, tensor_dataset_length(parts[0]));
    ASSERT_EQ(3, tensor_dataset_length(parts[1]));
    tensor_t *all = tensor_cat(TENSOR_LIST(contents(parts[0]), contents(parts[1]), contents(parts[2])), 0);
    ASSERT_MATCH(contents(whole), tensor_sort(all, 0, false).values, 0);
    ASSERT_FAILS(tensor_dataset_random_split(whole, (double[]){5, 5}, 2, parts), TENSOR_ERROR_ARGUMENT,
                 "add up to 10: give whole numbers that add up to 11");
    ASSERT_FAILS(tensor_dataset_random_split(whole, (double[]){12, -1}, 2, parts), TENSOR_ERROR_ARGUMENT,
                 "length 1 must be 0 or more");
    ASSERT(!parts[0] && !parts[1] && parts[2]);
    PASS();
}

static tensor_t *count_down(int64_t epoch, void *user) {
    (void)user;
    return tensor_arange_int(epoch + 2, 0, -1, TENSOR_INT32);
}

TEST the_users_sampler_is_checked(void) {
    tensor_sampler *sampler = tensor_sampler_new(3, count_down, NULL, NULL);
    ASSERT_TENSOR("[3, 2, 1]", TENSOR_INT64, tensor_sampler_indices(sampler, 1));
    ASSERT_FAILS(tensor_sampler_indices(sampler, 0), TENSOR_ERROR_SHAPE,
                 "gave 2 indices, but its length is 3");
    PASS();
}

TEST samplers_refuse_bad_arguments(void) {
    ASSERT_FAILS(tensor_sampler_sequential(-1), TENSOR_ERROR_ARGUMENT, "negative");
    ASSERT_FAILS(tensor_sampler_random(0, &(tensor_random_sampler_options){.num_samples = 1}),
                 TENSOR_ERROR_ARGUMENT, "empty");
    ASSERT_FAILS(tensor_sampler_weighted(floats("[1, -1]"), 1, true), TENSOR_ERROR_ARGUMENT, "each weight");
    ASSERT_FAILS(tensor_sampler_weighted(floats("[0, 0]"), 1, true), TENSOR_ERROR_ARGUMENT, "all zeros");
    ASSERT_FAILS(tensor_sampler_weighted(floats("[1, 1]"), 3, false), TENSOR_ERROR_ARGUMENT, "3 of 2");
    ASSERT_FAILS(tensor_sampler_weighted(floats("[[1]]"), 1, true), TENSOR_ERROR_SHAPE, "vector");
    ASSERT_FAILS(tensor_sampler_distributed(5, 2, 2, NULL), TENSOR_ERROR_ARGUMENT, "no rank 2 among 2");
    PASS();
}

TEST ranks_take_turns(void) {
    tensor_distributed_sampler_options plain = {.no_shuffle = true};
    ASSERT_TENSOR("[1, 3, 0]", TENSOR_INT64,
                  tensor_sampler_indices(tensor_sampler_distributed(5, 2, 1, &plain), 0));
    plain.drop_last = true;
    ASSERT_TENSOR("[0, 2]", TENSOR_INT64,
                  tensor_sampler_indices(tensor_sampler_distributed(5, 2, 0, &plain), 0));
    ASSERT_SHAPE(tensor_sampler_indices(tensor_sampler_distributed(0, 2, 1, NULL), 0), 0);
    PASS();
}

TEST collation_stacks_names_and_lists(void) {
    tensor_dict *samples[] = {pair("x", floats("[1, 2]"), "y", int64s("3")),
                              pair("y", int64s("6"), "x", floats("[4, 5]"))};
    tensor_dict_append(samples[0], "y", int64s("[7]"));
    ASSERT_FAILS(tensor_default_collate(samples, 2), TENSOR_ERROR_SHAPE, "list of 2 in sample 0, but of 1");
    tensor_dict_append(samples[1], "y", int64s("[8]"));
    tensor_dict *batch = tensor_default_collate(samples, 2);
    ASSERT_TENSOR("[[1, 2], [4, 5]]", TENSOR_FLOAT32, tensor_dict_get(batch, "x"));
    ASSERT_TENSOR("[3, 6]", TENSOR_INT64, tensor_dict_get_at(batch, "y", 0));
    ASSERT_TENSOR("[[7], [8]]", TENSOR_INT64, tensor_dict_get_at(batch, "y", 1));

    tensor_dict_set(samples[1], "z", floats("0"));
    ASSERT_FAILS(tensor_default_collate(samples, 2), TENSOR_ERROR_ARGUMENT,
                 "\"z\": sample 1 has it, but sample 0 does not");
    ASSERT_FAILS(tensor_default_collate(samples, 0), TENSOR_ERROR_ARGUMENT, "at least one");
    PASS();
}

SUITE(datasets) {
    isolate_tests();
    RUN_TEST(a_sample_is_a_row_of_each_column);
    RUN_TEST(columns_must_agree);
    RUN_TEST(datasets_compose);
    RUN_TEST(a_long_chain_of_joins_does_not_recurse);
    RUN_TEST(a_transform_leaves_a_kept_sample_alone);
    RUN_TEST(a_callback_must_give_a_dictionary);
    RUN_TEST(destroy_runs_once_after_the_last_user);
    RUN_TEST(a_split_covers_the_dataset);
    RUN_TEST(the_users_sampler_is_checked);
    RUN_TEST(samplers_refuse_bad_arguments);
    RUN_TEST(ranks_take_turns);
    RUN_TEST(collation_stacks_names_and_lists);
}

TEST_PROGRAM(datasets)
