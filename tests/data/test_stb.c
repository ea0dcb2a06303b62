/* The ready decoder, on real image files. */
#define _POSIX_C_SOURCE 200809L

#include <stb/stb_image.h>
#include <stb/stb_image_write.h>

#include "../scratch.h"

#include <unistd.h>

TEST pngs_of_any_channels_batch_as_rgb(void) {
    const char *names[] = {"all/a/1.png", "all/a/2.PNG", "all/b/3.png", "all/b/4.png"};
    const unsigned char pixels[] = {1, 2, 3, 4, 5, 6, 7, 8};
    for (int channels = 1; channels <= 4; channels++)
        ASSERT(stbi_write_png(scratch(names[channels - 1]), 2, 1, channels, pixels, 0));
    tensor_loader *loader =
        tensor_loader_new(tensor_dataset_image_folder(scratch("all"), tensor_decode_stb, NULL),
                          &(tensor_loader_options){.batch_size = 4, .num_workers = 2});
    tensor_dict *batch;
    ASSERT_EQ(1, tensor_loader_next(loader, &batch));
    ASSERT_TENSOR("[[[[1, 2]], [[1, 2]], [[1, 2]]], [[[1, 3]], [[1, 3]], [[1, 3]]],"
                  " [[[1, 4]], [[2, 5]], [[3, 6]]], [[[1, 5]], [[2, 6]], [[3, 7]]]]",
                  TENSOR_UINT8, tensor_dict_get(batch, "image"));
    ASSERT_TENSOR("[0, 0, 1, 1]", TENSOR_INT64, tensor_dict_get(batch, "label"));
    PASS();
}

TEST rows_come_from_the_top(void) {
    write_scratch("rows.ppm", "P6 2 2 255\nABCDEFGHIJKL");
    ASSERT_TENSOR("[[[65, 68], [71, 74]], [[66, 69], [72, 75]], [[67, 70], [73, 76]]]", TENSOR_UINT8,
                  tensor_decode_stb(scratch("rows.ppm"), NULL));
    PASS();
}

TEST a_bad_file_is_named(void) {
    write_scratch("page.jpg", "<html>Not found</html>");
    ASSERT_FAILS(tensor_decode_stb(scratch("page.jpg"), NULL), TENSOR_ERROR_FORMAT, "page.jpg\": ");
    ASSERT_FAILS(tensor_decode_stb(scratch("absent.jpg"), NULL), TENSOR_ERROR_IO, "cannot be opened");
    PASS();
}

TEST a_file_that_is_cut_short_is_refused(void) {
    enum { SIDE = 24 };
    unsigned char pixels[SIDE * SIDE * 3];
    for (int i = 0; i < COUNT_OF(pixels); i++)
        pixels[i] = (unsigned char)(i * i % 251);
    const char *names[] = {"cut.bmp", "cut.png", "cut.jpg", "cut.ppm"};
    ASSERT(stbi_write_bmp(scratch(names[0]), SIDE, SIDE, 3, pixels));
    ASSERT(stbi_write_png(scratch(names[1]), SIDE, SIDE, 3, pixels, 0));
    ASSERT(stbi_write_jpg(scratch(names[2]), SIDE, SIDE, 3, pixels, 95));
    const char header[] = "P6 24 24 255\n";
    write_scratch(names[3], header);
    ASSERT_EQ(0, truncate(scratch(names[3]), (off_t)(strlen(header) + sizeof pixels)));
    for (int i = 0; i < COUNT_OF(names); i++) {
        ASSERT_SHAPE(tensor_decode_stb(scratch(names[i]), NULL), 3, SIDE, SIDE);
        struct stat whole;
        ASSERT_EQ(0, stat(scratch(names[i]), &whole));
        ASSERT_EQ(0, truncate(scratch(names[i]), whole.st_size - 30));
        ASSERT_FAILS(tensor_decode_stb(scratch(names[i]), NULL), TENSOR_ERROR_FORMAT, names[i]);
    }
    ASSERT_FAILS(tensor_decode_stb(scratch(names[3]), NULL), TENSOR_ERROR_FORMAT, "ends too soon");
    PASS();
}

SUITE(stb) {
    isolate_tests();
    RUN_TEST(pngs_of_any_channels_batch_as_rgb);
    RUN_TEST(rows_come_from_the_top);
    RUN_TEST(a_bad_file_is_named);
    RUN_TEST(a_file_that_is_cut_short_is_refused);
}

TEST_PROGRAM(stb)
