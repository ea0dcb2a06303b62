/* A folder for the files that a suite writes. Define _POSIX_C_SOURCE as 200809L before any include. */
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include "support.h"

#include <sys/stat.h>

static char scratch_root[] = "/tmp/tensor-test-XXXXXX";

static inline void remove_scratch(void) {
    char command[64];
    snprintf(command, sizeof command, "rm -rf %s", scratch_root);
    if (system(command) != 0) perror(command); /* NOLINT(cert-env33-c): the command is the test's own */
}

/* The path of `name` there, with the folders above it made. Four can be in use at once. */
static inline const char *scratch(const char *name) {
    static char paths[4][512];
    static int turn;
    if (turn == 0 && (!mkdtemp(scratch_root) || atexit(remove_scratch) != 0)) abort();
    char *path = paths[turn++ % 4];
    snprintf(path, sizeof *paths, "%s/%s", scratch_root, name);
    for (char *slash = strchr(path + sizeof scratch_root, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return path;
}

static inline void write_scratch(const char *name, const char *text) {
    FILE *file = fopen(scratch(name), "wb");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0) abort();
}

/* Its start, or "" if there is no such file. It lasts until the next call. */
static inline const char *read_scratch(const char *name) {
    static char text[1 << 16];
    FILE *file = fopen(scratch(name), "rb");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file) fclose(file);
    return text;
}

#endif
