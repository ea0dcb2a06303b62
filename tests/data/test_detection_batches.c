/* The detection_batches example. */
#define _POSIX_C_SOURCE 200809L

#include "example.h"

TEST the_boxes_follow_their_images(void) {
    ASSERTm(output, run_example("detection_batches", "") == 0);
    ASSERT_SAYS("images [4, 3, 300, 300]");
    ASSERT_EQ(4, occurrences(output, ", with boxes ["));
    ASSERT_EQ(NULL, strchr(output, '\r'));
    /* Only cells that an edge crosses are in doubt, unless the boxes are in the wrong place. */
    const char *last = strstr(output, "100%  step  60");
    ASSERTm(output, last && strtod(strstr(last, "right") + strlen("right"), NULL) > 95);
    ASSERT_EQ(59, occurrences(strstr(read_scratch("detection_batches.svg"), "class='curve'"), "L"));
    PASS();
}

TEST workers_change_nothing(void) {
    static char alone[sizeof output];
    ASSERTm(output, run_example("detection_batches", "--steps 5 --batch-size 3 --workers 0") == 0);
    memcpy(alone, output, sizeof output);
    ASSERTm(output, run_example("detection_batches", "--steps 5 --batch-size 3 --workers 3") == 0);
    ASSERT_STR_EQ(alone, output);
    PASS();
}

TEST it_explains_itself(void) {
    ASSERT_EQ(0, run_example("detection_batches", "--help"));
    ASSERT_SAYS("Usage: detection_batches");
    ASSERT_EQ(2, run_example("detection_batches", "--steps 1.5"));
    ASSERT_SAYS("--steps needs a whole number");
    ASSERT_EQ(1, run_example("detection_batches", "--steps 1 --curve absent/loss.svg"));
    ASSERT_SAYS("cannot write \"absent/loss.svg\"");
    ASSERT_FALSE(strstr(output, "step"));
    PASS();
}

SUITE(detection_batches) {
    isolate_tests();
    RUN_TEST(the_boxes_follow_their_images);
    RUN_TEST(workers_change_nothing);
    RUN_TEST(it_explains_itself);
}

TEST_PROGRAM(detection_batches)
