/* Image folders and transforms. tests/oracle/test_data.py holds both to torchvision. */
#define _POSIX_C_SOURCE 200809L

#include "scratch.h"

#include <unistd.h>

static tensor_t *bytes(const char *literal) {
    return tensor_literal(literal, TENSOR_UINT8);
}

/* The files of these tests hold their pixels as a literal. */
static tensor_t *decode_literal(const char *path, void *user) {
    (void)user;
    char text[256];
    FILE *file = open_path(path, "rb");
    if (!file) return tensor_fail(TENSOR_ERROR_IO, "no such file");
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    return bytes(text);
}

static tensor_dataset *open_folder(const char *name, const tensor_image_folder_options *options) {
    return tensor_dataset_image_folder(scratch(name), decode_literal, options);
}

static tensor_t *part_of(const tensor_dataset *dataset, int64_t index, const char *name) {
    return tensor_dict_get(tensor_dataset_get(dataset, index), name);
}

TEST a_folder_lists_in_torchvisions_order(void) {
    const char *images[] = {"order/Zebra/1.png",   "order/ant/10.JPG",      "order/ant/2.Jpeg",
                            "order/ant/z.png",     "order/ant/a/1.png",     "order/ant/a-b/1.png",
                            "order/ant/a/b/1.png", "order/ant/c.png/1.bmp", "order/élan/1.webp"};
    const char *strays[] = {"order/loose.png",       "order/ant/notes.txt",       "order/ant/._2.Jpeg",
                            "order/.git/object.png", "order/ant/.thumbs/1.png",   "order/ant/png",
                            "order/ant/1.png.bak",   "order/__MACOSX/ant/._z.png"};
    for (int i = 0; i < COUNT_OF(images); i++)
        write_scratch(images[i * 4 % COUNT_OF(images)], "[[[0]]]");
    for (int i = 0; i < COUNT_OF(strays); i++)
        write_scratch(strays[i], "");
#ifdef HAS_PROCESSES
    ASSERT_EQ(0, mkfifo(scratch("order/ant/pipe.png"), 0600));
    ASSERT_EQ(0, symlink("itself", scratch("order/ant/itself")));
    ASSERT_EQ(0, symlink("loose.png/inside", scratch("order/stale")));
#endif

    tensor_dataset *folder = open_folder("order/", NULL);
    ASSERT_EQ(COUNT_OF(images), tensor_dataset_length(folder));
    for (int i = 0; i < COUNT_OF(images); i++) {
        ASSERT_STR_EQ(scratch(images[i]), tensor_dataset_path(folder, i));
        ASSERT_EQ(i == 0 ? 0 : i < 8 ? 1 : 2, tensor_item_int(part_of(folder, i, "label")));
    }
    tensor_dataset *some = tensor_dataset_subset(folder, int64s("[8]"));
    ASSERT_EQ(3, tensor_dataset_class_count(some));
    ASSERT_STR_EQ("élan", tensor_dataset_class_name(some, 2));
    ASSERT_FAILS(tensor_dataset_class_name(some, 3), TENSOR_ERROR_INDEX, "label 3");
    ASSERT_FAILS(tensor_dataset_class_name(tensor_dataset_concat(some, some), 0), TENSOR_ERROR_ARGUMENT,
                 "only an image folder");

    tensor_image_folder_options texts = {.extensions = " .TXT  .bak", .allow_empty = true};
    ASSERT_EQ(2, tensor_dataset_length(open_folder("order", &texts)));
    PASS();
}

TEST every_image_comes_as_rgb(void) {
    write_scratch("colours/a/1.png", "[[[7]]]");
    write_scratch("colours/a/2.png", "[[[7]], [[9]]]");
    write_scratch("colours/a/3.png", "[[[1]], [[2]], [[3]], [[4]]]");
    tensor_dataset *folder = open_folder("colours", NULL);
    ASSERT_TENSOR("[[[7]], [[7]], [[7]]]", TENSOR_UINT8, part_of(folder, 0, "image"));
    ASSERT_TENSOR("[[[7]], [[7]], [[7]]]", TENSOR_UINT8, part_of(folder, 1, "image"));
    ASSERT_TENSOR("[[[1]], [[2]], [[3]]]", TENSOR_UINT8, part_of(folder, 2, "image"));
    ASSERT_FAILS(tensor_image_to_rgb(tensor_zeros(TENSOR_DIMS(8, 8, 3), TENSOR_UINT8)), TENSOR_ERROR_SHAPE,
                 "1 to 4 channels");
    PASS();
}

TEST a_bad_folder_says_what_is_wrong(void) {
    ASSERT_FAILS(open_folder("absent", NULL), TENSOR_ERROR_IO, "absent\": No such file");
    write_scratch("flat/1.png", "");
    ASSERT_FAILS(open_folder("flat", NULL), TENSOR_ERROR_FORMAT, "flat\" has no folders");
    write_scratch("sparse/cats/1.gif", "");
    ASSERT_FAILS(open_folder("sparse", NULL), TENSOR_ERROR_FORMAT, "cats\" has no file that ends in");
    ASSERT_FAILS(tensor_dataset_image_folder(scratch("flat"), NULL, NULL), TENSOR_ERROR_ARGUMENT, "decoder");
    PASS();
}

TEST a_loop_of_links_is_refused(void) {
#ifdef _WIN32
    SKIPm("making a link needs privileges");
#else
    ASSERT_EQ(0, symlink("..", scratch("loop/cats/inner/again")));
    ASSERT_FAILS(open_folder("loop", NULL), TENSOR_ERROR_IO, "again\" leads back");
    PASS();
#endif
}

static tensor_dict *crop_two(tensor_dict *sample, void *user) {
    (void)user;
    tensor_t *crop = tensor_image_random_crop(tensor_dict_get(sample, "image"), 1, 2, 0);
    return tensor_dict_set(sample, "image", crop) ? sample : NULL;
}

TEST a_workers_error_names_the_file(void) {
#ifdef _WIN32
    SKIPm("making a link needs privileges");
#else
    ASSERT_EQ(0, symlink("gone", scratch("faults/a/broken.png")));
#endif
    write_scratch("faults/a/narrow.png", "[[[1]]]");
    tensor_dataset *reversed = tensor_dataset_subset(open_folder("faults", NULL), int64s("[1, 0]"));
    tensor_loader *loader = tensor_loader_new(tensor_dataset_map(reversed, crop_two, NULL, NULL),
                                              &(tensor_loader_options){.num_workers = 2});
    char expected[1024];
    tensor_dict *batch;
    snprintf(expected, sizeof expected, "sample 0 (\"%s\"): tensor_image_random_crop: cannot crop 1 by 2",
             scratch("faults/a/narrow.png"));
    ASSERT_FAILS(tensor_loader_next(loader, &batch) != -1, TENSOR_ERROR_SHAPE, expected);
    ASSERT_FAILS(tensor_loader_next(loader, &batch) != -1, TENSOR_ERROR_IO, "broken.png\"): no such file");
    PASS();
}

TEST a_mismatch_names_both_files(void) {
    write_scratch("sizes/a/narrow.png", "[[[1]]]");
    write_scratch("sizes/b/wide.png", "[[[1, 2]]]");
    tensor_loader *loader = tensor_loader_new(open_folder("sizes", NULL),
                                              &(tensor_loader_options){.batch_size = 2, .num_workers = 2});
    char expected[1024];
    snprintf(expected, sizeof expected, "narrow.png\"), but [3, 1, 2] in sample 1 (\"%s\")",
             scratch("sizes/b/wide.png"));
    tensor_dict *batch;
    ASSERT_FAILS(tensor_loader_next(loader, &batch) != -1, TENSOR_ERROR_SHAPE, expected);
    PASS();
}

TEST a_folder_survives_running_out_of_memory(void) {
    write_scratch("lean/a/deep/1.png", "[[[1]]]");
    write_scratch("lean/b/1.png", "[[[1]]]");
    int destroyed = 0;
    tensor_dataset *folder = NULL;
    for (long allowed = 0; !folder; allowed++) {
        fail_allocation(allowed);
        folder = open_folder(
            "lean", &(tensor_image_folder_options){.decode_user = &destroyed, .decode_destroy = count_call});
        fail_allocation(-1);
        ASSERT(folder || error_matches(TENSOR_ERROR_MEMORY, "out of memory"));
    }
    ASSERT_EQ(2, tensor_dataset_length(folder));
    ASSERT_EQ(0, destroyed);
    tensor_release(folder);
    ASSERT_EQ(1, destroyed);
    PASS();
}

TEST crops_and_flips(void) {
    tensor_t *image = bytes("[[[1, 2, 3], [4, 5, 6]]]");
    ASSERT_TENSOR("[[[5, 6, 0], [0, 0, 0]]]", TENSOR_UINT8, tensor_image_crop(image, 1, 1, 2, 3));
    ASSERT_TENSOR("[[[0, 0]]]", TENSOR_UINT8, tensor_image_crop(image, -5, 7, 1, 2));
    ASSERT_TENSOR("[[[1, 2], [4, 5], [0, 0]]]", TENSOR_UINT8, tensor_image_center_crop(image, 3, 2));
    ASSERT_TENSOR("[[[3, 2, 1], [6, 5, 4]]]", TENSOR_UINT8, tensor_image_random_hflip(image, 1));
    ASSERT_TENSOR("[[[4, 5, 6], [1, 2, 3]]]", TENSOR_UINT8, tensor_image_vflip(image));
    ASSERT_MATCH(image, tensor_image_random_vflip(image, 0), 0);
    ASSERT_FAILS(tensor_image_random_hflip(image, NAN), TENSOR_ERROR_ARGUMENT, "p must be");
    ASSERT_FAILS(tensor_image_hflip(bytes("[[1]]")), TENSOR_ERROR_SHAPE,
                 "[channels, height, width], not [1, 1]");
    ASSERT_FAILS(tensor_image_crop(image, INT64_MAX, 0, 1, 1), TENSOR_ERROR_ARGUMENT, "the top");
    PASS();
}

TEST resizing_averages_over_a_triangle(void) {
    /* Halving weighs the pixels by 3, 3 and 1 at an edge; without antialiasing this would be 0 and 70. */
    ASSERT_TENSOR("[[[10, 60]]]", TENSOR_UINT8, tensor_image_resize(bytes("[[[0, 0, 70, 70]]]"), 1, 2));
    ASSERT_SHAPE(tensor_image_resize_shorter(tensor_zeros(TENSOR_DIMS(2, 3, 7, 10), TENSOR_FLOAT16), 4), 2, 3,
                 4, 5);
    ASSERT_FAILS(tensor_image_resize(bytes("[[[0]]]"), 0, 2), TENSOR_ERROR_ARGUMENT,
                 "the height must be from 1");
    ASSERT_FAILS(tensor_image_random_resized_crop(bytes("[[[0]]]"), 1, 1,
                                                  &(tensor_random_resized_crop_options){.min_ratio = 2}),
                 TENSOR_ERROR_ARGUMENT, "the ratio must run upward");
    PASS();
}

TEST values_are_scaled_and_normalised(void) {
    tensor_t *image = bytes("[[[0, 255]], [[51, 102]]]"), *unit = tensor_image_to_float(image);
    ASSERT_CLOSE("[[[-1, 1]], [[0, 2]]]", TENSOR_FLOAT32,
                 tensor_image_normalize(unit, doubles("[0.5, 0.2]"), doubles("[0.5, 0.1]")), 1e-6);
    ASSERT_TENSOR("[[[0, 1]], [[0.2, 0.4]]]", TENSOR_FLOAT32, unit);
    ASSERT_FAILS(tensor_image_normalize(image, floats("0"), floats("1")), TENSOR_ERROR_DTYPE,
                 "to_float first");
    ASSERT_FAILS(tensor_image_normalize(unit, floats("0"), floats("[1, 0]")), TENSOR_ERROR_ARGUMENT,
                 "std is 0");
    ASSERT_FAILS(tensor_image_normalize(unit, floats("[1, 2, 3]"), floats("1")), TENSOR_ERROR_SHAPE,
                 "2 channels");
    PASS();
}

SUITE(images) {
    isolate_tests();
    RUN_TEST(a_folder_lists_in_torchvisions_order);
    RUN_TEST(every_image_comes_as_rgb);
    RUN_TEST(a_bad_folder_says_what_is_wrong);
    RUN_TEST(a_loop_of_links_is_refused);
    RUN_TEST(a_workers_error_names_the_file);
    RUN_TEST(a_mismatch_names_both_files);
    RUN_TEST(a_folder_survives_running_out_of_memory);
    RUN_TEST(crops_and_flips);
    RUN_TEST(resizing_averages_over_a_triangle);
    RUN_TEST(values_are_scaled_and_normalised);
}

TEST_PROGRAM(images)
