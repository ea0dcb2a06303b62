/* Three copies of the library in one program: two private ones, from fit.c as C and as C++, and an exported
 * one. */
#include "../support.h"

int fit_in_c(void);
int fit_in_cxx(void);

TEST each_copy_works_and_keeps_its_own_state(void) {
    ASSERT_EQ(0, fit_in_c());
    ASSERT_EQ(0, fit_in_cxx());
    ASSERT_EQ(0, tensor_error_count());
    ASSERT_TENSOR("3", TENSOR_INT64, tensor_sum(int64s("[1, 2]")));
    ASSERT_EQ(1, fit_in_c()); /* it remembers its own error */
    PASS();
}

SUITE(copies) {
    isolate_tests();
    RUN_TEST(each_copy_works_and_keeps_its_own_state);
}

TEST_PROGRAM(copies)
