/* The fashion_mnist example, on a part of Debian's files and on damaged ones. */
#define _POSIX_C_SOURCE 200809L

#include "../data/example.h"

#include <unistd.h>
#include <zlib.h>

static double accuracy(void) {
    const char *line = strstr(output, "Test accuracy: ");
    return line ? strtod(line + strlen("Test accuracy: "), NULL) : NAN;
}

#define PROGRAM "\"$EXAMPLES/fashion_mnist\""

/* As run_example does. */
static int run_mpirun(const char *arguments) {
    char command[1024];
    snprintf(command, sizeof command, "cd %s && mpirun %s > log 2>&1", scratch(""), arguments);
    int status = system(command); /* NOLINT(cert-env33-c): the command is the test's own */
    snprintf(output, sizeof output, "%.16000s", read_scratch("log"));
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* Guessing gets 10%. */
TEST it_learns_from_a_tenth_of_the_images(void) {
    ASSERTm(output, run_example("fashion_mnist", "--limit 6000 --epochs 1 --batch-size 50 --save m") == 0);
    ASSERTm(output, accuracy() > 80);
    ASSERT_SAYS("100%  epoch 1");
    ASSERT_EQ(49, occurrences(strstr(read_scratch("fashion_mnist.svg"), "class='curve'"), "L"));
    ASSERT_SHAPE(tensor_dict_get(tensor_load_safetensors(scratch("m")), "5.weight"), 10, 128);
    PASS();
}

TEST it_learns_under_mpirun_and_reports_once(void) {
    ASSERTm(output, run_mpirun("-n 2 " PROGRAM " --limit 6001 --epochs 1 --batch-size 50 --workers 2") == 0);
    ASSERTm(output, accuracy() > 80 && accuracy() < 95);
    ASSERT_EQ(1, occurrences(output, "% of 6001 images"));
    ASSERT_EQ(1, occurrences(output, "100%"));
    PASS();
}

/* `mode` is zlib's, where T leaves it uncompressed. */
static void write_idx(const char *name, const char *mode, int axes, int stated, int items, int value) {
    gzFile file = gzopen(scratch(name), mode);
    unsigned char header[] = {0, 0, 8, (unsigned char)axes, 0, 0, 0, (unsigned char)stated, 0, 0, 0, 28, 0,
                              0, 0, 28};
    gzwrite(file, header, 4 + 4 * (unsigned)axes);
    for (int i = 0; i < items * (axes == 3 ? 28 * 28 : 1); i++)
        gzputc(file, value);
    gzclose(file);
}

static bool refuses(const char *words) {
    bool has_refused = run_example("fashion_mnist", "--data set") == 1 && strstr(output, words);
    if (!has_refused) puts(output);
    return has_refused;
}

TEST it_names_the_file_at_fault(void) {
    const char *labels = "set/t10k-labels-idx1-ubyte.gz";
    write_idx("set/train-images-idx3-ubyte", "wT", 3, 4, 4, 200);
    write_idx("set/train-labels-idx1-ubyte.gz", "w", 1, 4, 4, 9);
    write_idx("set/t10k-images-idx3-ubyte.gz", "w", 3, 2, 2, 200);
    ASSERT(refuses("cannot open set/t10k-labels-idx1-ubyte.gz: No such file"));
    write_scratch(labels, "<html>Not found</html>");
    ASSERT(refuses("t10k-labels-idx1-ubyte.gz: it is no IDX file of labels"));
    write_idx(labels, "w", 1, 2, 1, 9);
    ASSERT(refuses("t10k-labels-idx1-ubyte.gz: unexpected end of file"));
    write_idx(labels, "w", 1, 2, 3, 9);
    ASSERT(refuses("longer than its header says"));
    write_idx(labels, "w", 1, 3, 3, 9);
    ASSERT(refuses("have 2 images, but 3 labels"));
    write_idx(labels, "w", 1, 2, 2, 10);
    ASSERT(refuses("a label above 9"));

    write_idx(labels, "w", 1, 2, 2, 9);
    ASSERTm(output, run_example("fashion_mnist", "--data set") == 0);
    ASSERT_SAYS("of 2 images");
    struct stat about;
    ASSERT(stat(scratch(labels), &about) == 0 && truncate(scratch(labels), about.st_size - 6) == 0);
    ASSERT(refuses("t10k-labels-idx1-ubyte.gz: unexpected end of file"));
    PASS();
}

TEST one_process_without_files_ends_them_all(void) {
    ASSERTm(output, run_mpirun("-n 1 " PROGRAM " : -n 1 " PROGRAM " --data absent") == 1);
    ASSERT_SAYS("cannot open absent/train-images");
    ASSERT_SAYS("but rank 1 calls tensor_distributed_finalize");
    PASS();
}

TEST it_guards_its_outputs(void) {
    ASSERT_EQ(1, run_example("fashion_mnist", "--save absent/model"));
    ASSERT_SAYS("cannot write \"absent/model\"");
    ASSERT_EQ(0, occurrences(output, "epoch"));
    ASSERT_EQ(1, run_example("fashion_mnist", "--limit 8 --save both --curve ./both"));
    ASSERT_SAYS("\"./both\" would overwrite \"both\"");
    ASSERT_EQ(0, occurrences(output, "epoch"));
    PASS();
}

TEST it_explains_itself(void) {
    ASSERT_EQ(0, run_example("fashion_mnist", "--help"));
    ASSERT_SAYS("Usage: [mpirun");
    ASSERT_EQ(2, run_example("fashion_mnist", "--epochs 0"));
    ASSERT_SAYS("--epochs needs a whole number");
    PASS();
}

SUITE(fashion_mnist) {
    isolate_tests();
    RUN_TEST(it_learns_from_a_tenth_of_the_images);
    RUN_TEST(it_learns_under_mpirun_and_reports_once);
    RUN_TEST(it_names_the_file_at_fault);
    RUN_TEST(one_process_without_files_ends_them_all);
    RUN_TEST(it_guards_its_outputs);
    RUN_TEST(it_explains_itself);
}

TEST_PROGRAM(fashion_mnist)
