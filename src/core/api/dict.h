/* ---- Dictionaries --------------------------------------------------------------------------------------
 *
 * Tensors by name, in the order in which the names were first set. A name is any string, and is copied. The
 * dictionary refers to the tensors themselves, not to copies. */
#ifndef TENSOR_CORE_API_DICT_H
#define TENSOR_CORE_API_DICT_H

#include "core/api/types.h"

typedef struct tensor_dict tensor_dict;

TENSOR_API tensor_dict *tensor_dict_new(void);
/* Replaces whatever the name held; the name keeps its position. */
TENSOR_API bool tensor_dict_set(tensor_dict *dict, const char *name, const tensor_t *t);
/* A missing name is an error, and so is one that holds several tensors. */
TENSOR_API tensor_t *tensor_dict_get(const tensor_dict *dict, const char *name);
TENSOR_API bool tensor_dict_contains(const tensor_dict *dict, const char *name);
/* A missing name is an error. Later names move up, which takes time in proportion to the count. */
TENSOR_API bool tensor_dict_remove(tensor_dict *dict, const char *name);

/* A name can hold a list, as a batch of differently sized samples needs. A single tensor is a list of one. */
TENSOR_API bool tensor_dict_append(tensor_dict *dict, const char *name, const tensor_t *t);
/* A negative index counts from the end. */
TENSOR_API tensor_t *tensor_dict_get_at(const tensor_dict *dict, const char *name, int64_t index);
/* The number of tensors under a name. */
TENSOR_API int64_t tensor_dict_length(const tensor_dict *dict, const char *name);

/* Several dictionaries in one, as a checkpoint needs. The first adds each name of `part` with `prefix` and a
 * dot before it, or adds none; a prefix that is in use is an error. The second gives those names back, in a
 * new dictionary; a prefix that is not in use is an error. */
TENSOR_API bool tensor_dict_add_dict(tensor_dict *dict, const char *prefix, const tensor_dict *part);
TENSOR_API tensor_dict *tensor_dict_get_dict(const tensor_dict *dict, const char *prefix);

/* The number of names. */
TENSOR_API int64_t tensor_dict_count(const tensor_dict *dict);
/* `position` is from 0 to the count less one. The text lasts as long as the dictionary has the name. */
TENSOR_API const char *tensor_dict_name(const tensor_dict *dict, int64_t position);

/* Metadata is text by key, apart from the tensors, and in order too. A safetensors file stores it. Both
 * strings are copied; a NULL `text` removes the key. */
TENSOR_API bool tensor_dict_set_metadata(tensor_dict *dict, const char *key, const char *text);
/* NULL, without an error, for a key that it lacks. The text lasts until the key is set again. */
TENSOR_API const char *tensor_dict_get_metadata(const tensor_dict *dict, const char *key);
TENSOR_API int64_t tensor_dict_metadata_count(const tensor_dict *dict);
TENSOR_API const char *tensor_dict_metadata_key(const tensor_dict *dict, int64_t position);

#endif
