/* Compares the installed backend with the CPU, slot by slot. It is the same on a GPU and in emulation. */
#include "compare.h"
#include "probe.h"

TEST no_slot_is_empty() {
    std::string names = empty_slots();
    ASSERT_STR_EQ("", names.c_str());
    PASS();
}

TEST every_slot_was_reached() {
    std::string names = unreached_slots();
    ASSERT_STR_EQ("", names.c_str());
    PASS();
}

SUITE(backend) {
    isolate_tests();
    RUN_TEST(no_slot_is_empty);

    bypass_cache(true);
    test_copies();
    test_maps();
    test_reductions();
    test_orders();
    test_indexing();
    test_products();
    test_generation();
    test_layers();

    bypass_cache(false);
    test_training();
    test_huge();
    RUN_TEST(every_slot_was_reached);
}

GREATEST_MAIN_DEFS();

int main(int argc, char **argv) {
    GREATEST_MAIN_BEGIN();
    if (!tensor_cuda_init()) {
        puts(tensor_error());
        return EXIT_FAILURE;
    }
    RUN_SUITE(backend);
    GREATEST_MAIN_END();
}
