/* The program behind `make run`, on files as users have them. */
#define _POSIX_C_SOURCE 200809L
#include "support.h"

#include <sys/wait.h>

static char program[1024], text_path[1024], model_path[1024], output[16384];

/* Runs it for two steps, and gives its exit status. */
static int run(const char *arguments) {
    char command[4096];
    snprintf(command, sizeof command, "'%s' --steps 2 --save '%s' %s 2>&1", program, model_path, arguments);
    FILE *pipe = popen(command, "r"); /* NOLINT(cert-env33-c): the command is the test's own */
    if (!pipe) return -1;
    output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
    int status = pclose(pipe);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static int run_on(const char *start, const char *line, int repeats) {
    FILE *file = fopen(text_path, "wb");
    if (!file) return -1;
    fputs(start, file);
    for (int i = 0; i < repeats; i++)
        fputs(line, file);
    fclose(file);
    char quoted[sizeof text_path + 2];
    snprintf(quoted, sizeof quoted, "'%s'", text_path);
    int status = run(quoted);
    remove(text_path);
    return status;
}

#define ASSERT_SAYS(words) ASSERTm(output, strstr(output, words))

TEST trains_casts_saves_and_samples(void) {
    /* After "é", which is half of the text, come two characters equally often: the entropy is log(2) / 2. */
    ASSERTm(output, run_on("", "é中é😀", 5000) == 0);
    ASSERT_SAYS("20000 characters, 3 symbols");
    ASSERT_SAYS("0.3466");
    ASSERT_SAYS("100%  step     2");
    ASSERT_EQ(NULL, strchr(output, '\r'));
    const char *sample = strstr(output, "model:\n\n");
    ASSERT(sample);
    int characters = 0;
    for (sample += strlen("model:\n\n"); *sample != '\n'; characters++) {
        size_t length = !strncmp(sample, "é", 2)    ? 2
                        : !strncmp(sample, "中", 3) ? 3
                        : !strncmp(sample, "😀", 4)  ? 4
                                                    : 0;
        ASSERT(length > 0);
        sample += length;
    }
    ASSERT_EQ(500, characters);

    tensor_dict *saved = tensor_load_safetensors(model_path);
    ASSERT_EQ(TENSOR_FLOAT16, tensor_dtype_of(tensor_dict_get(saved, "lstm.weight_hh_l0")));
    ASSERT_TENSOR("[233, 20013, 128512]", TENSOR_INT32, tensor_dict_get(saved, "alphabet"));
    PASS();
}

TEST reads_a_file_from_windows_as_the_clean_one(void) {
    ASSERTm(output, run_on("\xef\xbb\xbf", "abc\r\n", 250) == 0);
    ASSERT_SAYS("1000 characters, 4 symbols");
    PASS();
}

TEST folds_a_huge_alphabet(void) {
    static char ideographs[3 * 3000 + 1];
    for (size_t i = 0; i < 3000; i++)
        snprintf(ideographs + 3 * i, 4, "\xe5%c%c", (char)(0x80 | i >> 6), (char)(0x80 | (i & 63)));
    ASSERTm(output, run_on("", ideographs, 1) == 0);
    ASSERT_SAYS("2048 symbols (the 953 rarest characters share one)");
    PASS();
}

TEST explains_a_file_that_will_not_do(void) {
    ASSERT_EQ(1, run_on("", "", 0));
    ASSERT_SAYS("my text.txt is empty");
    ASSERT_EQ(1, run_on("", "tiny", 1));
    ASSERT_SAYS("it has 4 characters, and needs 1000");
    ASSERT_EQ(1, run_on("one\ntwo\n", "caf\xe9 au lait\n", 200));
    ASSERT_SAYS("is not UTF-8 text, at line 3");
    ASSERT_EQ(1, run("no-such-file"));
    ASSERT_SAYS("cannot open no-such-file");
    ASSERT_EQ(1, run("."));
    ASSERT_SAYS("directory");
    PASS();
}

TEST explains_its_options(void) {
    ASSERT_EQ(0, run("--help"));
    ASSERT_SAYS("--seconds");
    ASSERT_EQ(2, run(""));
    ASSERT_SAYS("Usage:");
    ASSERT_EQ(2, run("--steps many text"));
    ASSERT_SAYS("--steps needs a whole number");
    PASS();
}

SUITE(char_lstm) {
    isolate_tests();
    RUN_TEST(trains_casts_saves_and_samples);
    RUN_TEST(reads_a_file_from_windows_as_the_clean_one);
    RUN_TEST(folds_a_huge_alphabet);
    RUN_TEST(explains_a_file_that_will_not_do);
    RUN_TEST(explains_its_options);
}

GREATEST_MAIN_DEFS();

/* The program is built beside the tests, in ../examples. */
int main(int argc, char **argv) {
    const char *slash = strrchr(argv[0], '/');
    int folder = slash ? (int)(slash + 1 - argv[0]) : 0;
    snprintf(program, sizeof program, "%.*s../examples/char_lstm", folder, argv[0]);
    snprintf(text_path, sizeof text_path, "%.*smy text.txt", folder, argv[0]);
    snprintf(model_path, sizeof model_path, "%.*schar_lstm.safetensors", folder, argv[0]);
    GREATEST_MAIN_BEGIN();
    RUN_SUITE(char_lstm);
    GREATEST_MAIN_END();
}
