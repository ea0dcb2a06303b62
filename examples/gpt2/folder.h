/* The files of a model's folder. Here and in the rest of the program, a failure prints its cause and exits.
 */
#ifndef GPT2_FOLDER_H
#define GPT2_FOLDER_H

#include <jansson.h>
#include <stdbool.h>

bool folder_has(const char *folder, const char *name);
/* The path of a file that can be read. The text lasts until the next call. */
const char *folder_path(const char *folder, const char *name);
/* A file that holds a JSON object. */
json_t *folder_json(const char *folder, const char *name);
/* Refuses a field of `object` that is there and is not the JSON `expected`. `file` names it in the error. */
void require_setting(const char *file, const json_t *object, const char *name, const char *expected);

/* calloc, which exits if it fails. */
void *allocate(size_t count, size_t size);

#endif
