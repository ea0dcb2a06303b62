/* Dictionaries: order, lookups, lists and lifetime. */
#include "support.h"

TEST keeps_the_order_of_first_use(void) {
    tensor_dict *dict = tensor_dict_new();
    tensor_t *t = floats("[1]");
    ASSERT(tensor_dict_set(dict, "z", floats("[0]")) && tensor_dict_set(dict, "", t));
    ASSERT(tensor_dict_set(dict, "größe \"a\"", t) && tensor_dict_set(dict, "z", t));
    ASSERT_EQ(3, tensor_dict_count(dict));
    ASSERT_STR_EQ("z", tensor_dict_name(dict, 0));
    ASSERT_STR_EQ("", tensor_dict_name(dict, 1));
    ASSERT_STR_EQ("größe \"a\"", tensor_dict_name(dict, 2));
    ASSERT(tensor_is_same(t, tensor_dict_get(dict, "z")));
    ASSERT_FALSE(tensor_dict_contains(dict, "zz"));
    ASSERT_EQ(NULL, tensor_error());
    PASS();
}

TEST finds_many_names_after_a_removal(void) {
    enum { COUNT = 20000, REMOVED = 7 };
    tensor_dict *dict = tensor_dict_new();
    char name[32];
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "layer.%d", i);
        ASSERT(tensor_dict_set(dict, name, tensor_scalar_int(i)));
    }
    ASSERT(tensor_dict_remove(dict, "layer.7"));
    ASSERT_STR_EQ("layer.8", tensor_dict_name(dict, REMOVED));
    for (int i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "layer.%d", i);
        ASSERT(i == REMOVED ? !tensor_dict_contains(dict, name)
                            : tensor_item_int(tensor_dict_get(dict, name)) == i);
    }
    PASS();
}

TEST a_name_holds_a_list(void) {
    tensor_dict *dict = tensor_dict_new();
    ASSERT(tensor_dict_append(dict, "boxes", floats("[1]")));
    ASSERT_TENSOR("[1]", TENSOR_FLOAT32, tensor_dict_get(dict, "boxes"));
    ASSERT(tensor_dict_append(dict, "boxes", floats("[2, 3]")) &&
           tensor_dict_append(dict, "boxes", floats("4")));
    ASSERT_EQ(1, tensor_dict_count(dict));
    ASSERT_EQ(3, tensor_dict_length(dict, "boxes"));
    ASSERT_TENSOR("[2, 3]", TENSOR_FLOAT32, tensor_dict_get_at(dict, "boxes", 1));
    ASSERT_TENSOR("4", TENSOR_FLOAT32, tensor_dict_get_at(dict, "boxes", -1));
    ASSERT_FAILS(tensor_dict_get_at(dict, "boxes", 3), TENSOR_ERROR_INDEX, "whose length is 3");
    ASSERT_FAILS(tensor_dict_get(dict, "boxes"), TENSOR_ERROR_ARGUMENT, "tensor_dict_get_at");
    ASSERT(tensor_dict_set(dict, "boxes", floats("5")));
    ASSERT_EQ(1, tensor_dict_length(dict, "boxes"));
    PASS();
}

TEST keeps_its_tensors_alive(void) {
    tensor_dict *dict = tensor_dict_new();
    tensor_scope scope = tensor_scope_begin();
    ASSERT(tensor_dict_set(dict, "a", floats("[1, 2]")));
    tensor_scope_end(scope);
    tensor_release(tensor_dict_get(dict, "a"));
    ASSERT_TENSOR("[1, 2]", TENSOR_FLOAT32, tensor_dict_get(dict, "a"));
    PASS();
}

TEST refuses_bad_arguments(void) {
    tensor_dict *dict = tensor_dict_new();
    ASSERT_FAILS(tensor_dict_get(dict, "weight"), TENSOR_ERROR_INDEX, "no tensor is named \"weight\"");
    ASSERT_FAILS(tensor_dict_remove(dict, "weight"), TENSOR_ERROR_INDEX, "weight");
    ASSERT_FAILS(tensor_dict_name(dict, -1), TENSOR_ERROR_INDEX, "position -1");
    ASSERT_FAILS(tensor_dict_set(dict, NULL, floats("1")), TENSOR_ERROR_ARGUMENT, "name");
    ASSERT_FAILS(tensor_dict_set(dict, "a", TENSOR_NONE), TENSOR_ERROR_ARGUMENT, "TENSOR_NONE");
    ASSERT_FAILS(tensor_dict_count(NULL) >= 0, TENSOR_ERROR_ARGUMENT, "tensor_dict_count");
    ASSERT_EQ(0, tensor_dict_count(dict));
    PASS();
}

TEST is_unchanged_when_memory_runs_out(void) {
    tensor_dict *dict = tensor_dict_new();
    tensor_t *t = floats("1");
    for (int stored = 0; stored < 20; stored++) {
        char name[] = {(char)('a' + stored / 2), '\0'};
        for (long allowed = 0;; allowed++) {
            fail_allocation(allowed);
            bool appended = tensor_dict_append(dict, name, t);
            fail_allocation(-1);
            if (appended) break;
            ASSERT(error_matches(TENSOR_ERROR_MEMORY, "tensor_dict_append"));
            ASSERT_EQ((stored + 1) / 2, tensor_dict_count(dict));
        }
        ASSERT_EQ(stored % 2 + 1, tensor_dict_length(dict, name));
    }
    PASS();
}

TEST metadata_is_apart_from_the_tensors(void) {
    tensor_dict *dict = tensor_dict_new();
    ASSERT(tensor_dict_set_metadata(dict, "a", "1") && tensor_dict_set_metadata(dict, "b", "2"));
    ASSERT(tensor_dict_count(dict) == 0 && !tensor_dict_contains(dict, "a"));
    ASSERT(tensor_dict_set_metadata(dict, "b", tensor_dict_get_metadata(dict, "b")));
    ASSERT(tensor_dict_set_metadata(dict, "a", NULL) && tensor_dict_set_metadata(dict, "a", NULL));
    ASSERT(!tensor_dict_get_metadata(dict, "a") && !tensor_error());
    ASSERT_EQ(1, tensor_dict_metadata_count(dict));
    ASSERT_STR_EQ("2", tensor_dict_get_metadata(dict, tensor_dict_metadata_key(dict, 0)));
    ASSERT_FAILS(tensor_dict_metadata_key(dict, 1), TENSOR_ERROR_INDEX, "out of range");
    ASSERT_FAILS(tensor_dict_set_metadata(dict, NULL, ""), TENSOR_ERROR_ARGUMENT, "key is NULL");
    PASS();
}

SUITE(dict) {
    isolate_tests();
    RUN_TEST(keeps_the_order_of_first_use);
    RUN_TEST(finds_many_names_after_a_removal);
    RUN_TEST(a_name_holds_a_list);
    RUN_TEST(keeps_its_tensors_alive);
    RUN_TEST(refuses_bad_arguments);
    RUN_TEST(is_unchanged_when_memory_runs_out);
    RUN_TEST(metadata_is_apart_from_the_tensors);
}

TEST_PROGRAM(dict)
