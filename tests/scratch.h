/* A folder for the files that a suite writes. Define _POSIX_C_SOURCE as 200809L before any include. */
#ifndef TESTS_SCRATCH_H
#define TESTS_SCRATCH_H

#include "support.h"

#ifdef _WIN32
#include <direct.h>
#include <io.h>
#include <windows.h>

#define REMOVE_FOLDER "rd /s /q"
static char scratch_root[] = "tensor-test-XXXXXX";

/* Two can be in use at once. */
static inline const wchar_t *widen(const char *text) {
    static _Thread_local wchar_t texts[2][512];
    static _Thread_local int turn;
    wchar_t *wide = texts[turn++ % 2];
    return MultiByteToWideChar(CP_UTF8, 0, text, -1, wide, COUNT_OF(*texts)) ? wide : L"";
}

/* fopen, for a path in UTF-8. */
static inline FILE *open_path(const char *path, const char *mode) {
    return _wfopen(widen(path), widen(mode));
}

#define make_folder(path) _wmkdir(widen(path))
#define make_scratch_root() (_mktemp(scratch_root) && make_folder(scratch_root) == 0)
#else
#include <sys/stat.h>

#define REMOVE_FOLDER "rm -rf"
static char scratch_root[] = "/tmp/tensor-test-XXXXXX";

#define open_path(path, mode) fopen(path, mode)
#define make_folder(path) mkdir(path, 0700)
#define make_scratch_root() mkdtemp(scratch_root)
#endif

/* Emscripten's files are in memory. */
static inline void remove_scratch(void) {
#ifndef __EMSCRIPTEN__
    char command[64];
    snprintf(command, sizeof command, REMOVE_FOLDER " %s", scratch_root);
    if (system(command) != 0) perror(command); /* NOLINT(cert-env33-c): the command is the test's own */
#endif
}

/* The path of `name` there, with the folders above it made. Four can be in use at once. */
static inline const char *scratch(const char *name) {
    static char paths[4][512];
    static int turn;
    if (turn == 0 && (!make_scratch_root() || atexit(remove_scratch) != 0)) abort();
    char *path = paths[turn++ % 4];
    snprintf(path, sizeof *paths, "%s/%s", scratch_root, name);
    for (char *slash = strchr(path + sizeof scratch_root, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        make_folder(path);
        *slash = '/';
    }
    return path;
}

static inline void write_scratch(const char *name, const char *text) {
    FILE *file = open_path(scratch(name), "wb");
    if (!file || fputs(text, file) < 0 || fclose(file) != 0) abort();
}

/* Its start, or "" if there is no such file. It lasts until the next call. */
static inline const char *read_scratch(const char *name) {
    static char text[1 << 16];
    FILE *file = open_path(scratch(name), "rb");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file) fclose(file);
    return text;
}

#endif
