/* The image_folder example, on pictures that it draws. MODELS in the environment has the pretrained model. */
#define _POSIX_C_SOURCE 200809L

#include "../data/example.h"

#include <stb/stb_image_write.h>
#include <unistd.h>

#define PRETRAINED "\"$MODELS/resnet18\""

static char weights[FILENAME_MAX];

#define NEED_THE_MODEL() \
    if (access(weights, R_OK) != 0) SKIPm("ResNet-18 is not there: run make models")

/* The classes differ in pattern alone. The number sets the size, the period and the colours. */
static void draw(const char *name, bool is_checked, int number, int channels) {
    enum { MOST = 96 };
    static unsigned char pixels[MOST * MOST * 4];
    int width = MOST - 3 * number, height = 64 + 2 * number, period = 5 + number % 4, at = 0;
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int c = 0; c < channels; c++) {
                bool is_light = (y / period + (is_checked ? x / period : 0)) % 2;
                pixels[at++] = (unsigned char)((is_light ? 180 : 10) + 23 * (number + c) % 70);
            }
    if (strstr(name, ".JPG"))
        stbi_write_jpg(scratch(name), width, height, channels, pixels, 95);
    else
        stbi_write_png(scratch(name), width, height, channels, pixels, 0);
}

static void draw_folder(const char *root, int count) {
    for (int i = 0; i < 2 * count; i++) {
        char name[64];
        snprintf(name, sizeof name, "%s/%s/%d.%s", root, i < count ? "checks" : "wide stripes", i,
                 i % 2 ? "JPG" : "png");
        draw(name, i < count, i % count, i % 2 ? 3 : 1 + i % 3 * 3 / 2);
    }
}

TEST the_saved_model_knows_new_pictures(void) {
    NEED_THE_MODEL();
    draw_folder("pictures", 6);
    write_scratch("pictures/checks/notes.txt", "no picture");
    write_scratch("pictures/checks/._0.png", "no picture");
    ASSERTm(output, run_example("image_folder", PRETRAINED " pictures --held-out 0.34") == 0);
    ASSERT_SAYS("12 pictures in 2 classes");
    ASSERT_SAYS("Training: 8 of 8 right\nHeld out: 4 of 4 right");
    ASSERT_STR_EQ("checks\nwide stripes\n", read_scratch("fine_tuned/labels.txt"));
    ASSERT_EQ(2, occurrences(read_scratch("fine_tuned/loss.svg"), "class='curve'"));

    tensor_dict *before = tensor_load_safetensors(weights);
    tensor_dict *after = tensor_load_safetensors(scratch("fine_tuned/model.safetensors"));
    ASSERT_SHAPE(tensor_dict_get(after, "fc.weight"), 2, 512);
    for (int64_t i = 0; i < tensor_dict_count(before); i++) {
        const char *name = tensor_dict_name(before, i);
        ASSERTm(name, strncmp(name, "fc.", 3) == 0 ||
                          tensor_equal(tensor_dict_get(before, name), tensor_dict_get(after, name)));
    }

    draw("a.png", true, 9, 3);
    draw("b.png", false, 9, 3);
    ASSERTm(output,
            run_example("resnet", "--top 1 --labels fine_tuned/labels.txt fine_tuned a.png b.png") == 0);
    ASSERT_SAYS("checks\nb.png");
    ASSERT_SAYS("wide stripes\n");
    PASS();
}

TEST one_picture_in_a_class_is_enough(void) {
    NEED_THE_MODEL();
    draw_folder("few", 1);
    ASSERTm(output, run_example("image_folder", PRETRAINED " few --output small --held-out 0.9") == 0);
    ASSERT_SAYS("Training: 2 of 2 right\nWrote");

    ASSERT_EQ(1, run_example("image_folder", "small few --output ./small/"));
    ASSERT_SAYS("holds the pretrained model");
    ASSERT_EQ(1, run_example("image_folder", "small few --output absent/model"));
    ASSERT_SAYS("cannot write in \"absent/model\"");
    ASSERT_EQ(1, run_example("image_folder", "small few --output few/tuned"));
    ASSERT_SAYS("would be taken for a class");
    write_scratch("few/checks/broken.png", "no picture");
    ASSERT_EQ(1, run_example("image_folder", "small few --output unfinished"));
    ASSERT_SAYS("cannot decode \"few/checks/broken.png\"");
    ASSERT_STR_EQ("", read_scratch("unfinished/labels.txt"));
    PASS();
}

TEST it_explains_itself(void) {
    ASSERT_EQ(0, run_example("image_folder", "--help"));
    ASSERT_SAYS("Usage: image_folder");
    ASSERT_EQ(2, run_example("image_folder", "model pictures --held-out 20"));
    ASSERT_SAYS("a share below 1");
    ASSERT_EQ(1, run_example("image_folder", "model nowhere"));
    ASSERT_SAYS("nowhere");
    draw("lonely/only/0.png", true, 0, 3);
    ASSERT_EQ(1, run_example("image_folder", "model lonely"));
    ASSERT_SAYS("only the class \"only\"");
    draw_folder("two", 1);
    write_scratch("model/model.safetensors", "no model");
    ASSERT_EQ(1, run_example("image_folder", "model two"));
    ASSERT_SAYS("model is not a folder with ResNet-18");
    PASS();
}

SUITE(image_folder) {
    snprintf(weights, sizeof weights, "%s/resnet18/model.safetensors", getenv("MODELS"));
    isolate_tests();
    RUN_TEST(the_saved_model_knows_new_pictures);
    RUN_TEST(one_picture_in_a_class_is_enough);
    RUN_TEST(it_explains_itself);
}

TEST_PROGRAM(image_folder)
