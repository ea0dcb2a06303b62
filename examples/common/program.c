#define _POSIX_C_SOURCE 200809L

#include "program.h"

#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static double checked_option(const char *option, double least, bool is_whole) {
    char *end;
    double value = strtod(optarg, &end);
    if (end != optarg && !*end && value >= least && value <= INT_MAX && (!is_whole || value == floor(value)))
        return value;
    fprintf(stderr, "%s needs a %snumber from %g to %d, not \"%s\"\n", option, is_whole ? "whole " : "",
            least, INT_MAX, optarg);
    exit(EXIT_MISUSE);
}

double number_option(const char *option, double least) {
    return checked_option(option, least, false);
}

int whole_option(const char *option, int least) {
    return (int)checked_option(option, least, true);
}

tensor_dtype dtype_option(void) {
    static const tensor_dtype floating[] = {TENSOR_FLOAT32, TENSOR_BFLOAT16, TENSOR_FLOAT16, TENSOR_FLOAT64};
    for (size_t i = 0; i < sizeof floating / sizeof *floating; i++)
        if (strcmp(optarg, tensor_dtype_name(floating[i])) == 0) return floating[i];
    errx(EXIT_MISUSE, "--dtype needs float32, bfloat16, float16 or float64, not \"%s\"", optarg);
}

bool fail(tensor_status status, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    tensor_fail(status, message);
    return false;
}

int exit_status(const char *program) {
    if (!tensor_error()) return EXIT_SUCCESS;
    fflush(stdout);
    fprintf(stderr, "%s: %s\n", program, tensor_error());
    return EXIT_FAILURE;
}

bool are_one_file(const char *path, const char *other) {
    struct stat first, second;
    return stat(path, &first) == 0 && stat(other, &second) == 0 && !S_ISCHR(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

const char *folder_of(const char *path) {
    static char copy[FILENAME_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    return dirname(copy);
}

bool output_check(const char *path) {
    return access(path, W_OK) == 0 || (errno == ENOENT && access(folder_of(path), W_OK) == 0) ||
           fail(TENSOR_ERROR_IO, "cannot write \"%s\": %s", path, strerror(errno));
}

static const char *name_of(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Whether both paths will lead to one file, once it is made. */
static bool are_one_place(const char *path, const char *other) {
    if (access(path, F_OK) == 0) return are_one_file(path, other);
    char folder[FILENAME_MAX];
    snprintf(folder, sizeof folder, "%s", folder_of(path));
    return strcmp(name_of(path), name_of(other)) == 0 && are_one_file(folder, folder_of(other));
}

bool output_check_both(const char *path, const char *other) {
    if (!output_check(path) || !output_check(other)) return false;
    return !are_one_place(path, other) ||
           fail(TENSOR_ERROR_ARGUMENT, "\"%s\" would overwrite \"%s\": give two files", other, path);
}

FILE *output_open(const char *path) {
    FILE *file = fopen(path, "w");
    if (!file) fail(TENSOR_ERROR_IO, "cannot write \"%s\": %s", path, strerror(errno));
    return file;
}

bool output_close(FILE *file, const char *path) {
    bool was_written = !ferror(file);
    return (fclose(file) == 0 && was_written) ||
           fail(TENSOR_ERROR_IO, "cannot write \"%s\": %s", path, strerror(errno));
}
