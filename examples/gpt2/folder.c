/* Paths, JSON and memory, with the errors that a user can act on. */
#define _DEFAULT_SOURCE
#include "folder.h"

#include <err.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char *join(const char *folder, const char *name) {
    static char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", folder, name) >= (int)sizeof path)
        errx(EXIT_FAILURE, "the folder's path is longer than %d bytes", PATH_MAX);
    return path;
}

bool folder_has(const char *folder, const char *name) {
    return access(join(folder, name), F_OK) == 0;
}

const char *folder_path(const char *folder, const char *name) {
    const char *path = join(folder, name);
    if (access(path, R_OK) != 0)
        err(EXIT_FAILURE,
            "the folder needs config.json, model.safetensors, and either tokenizer.json or vocab.json and "
            "merges.txt, which `make models` fetches; cannot read %s",
            path);
    return path;
}

json_t *folder_json(const char *folder, const char *name) {
    const char *path = folder_path(folder, name);
    json_error_t error;
    json_t *object = json_load_file(path, 0, &error);
    if (!object) errx(EXIT_FAILURE, "%s, line %d: %s", path, error.line, error.text);
    if (!json_is_object(object)) errx(EXIT_FAILURE, "%s must hold a JSON object", path);
    return object;
}

void require_setting(const char *file, const json_t *object, const char *name, const char *expected) {
    json_t *field = json_object_get(object, name), *usual = json_loads(expected, JSON_DECODE_ANY, NULL);
    if (field && !json_equal(field, usual))
        errx(EXIT_FAILURE, "%s does not describe GPT-2: \"%s\" must be %s", file, name, expected);
    json_decref(usual);
}

void *allocate(size_t count, size_t size) {
    void *block = calloc(count ? count : 1, size);
    if (!block) errx(EXIT_FAILURE, "out of memory");
    return block;
}
