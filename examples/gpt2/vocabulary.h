/* A tokenizer's tables, from either set of files that transformers saves. */
#ifndef GPT2_VOCABULARY_H
#define GPT2_VOCABULARY_H

#include <jansson.h>

enum { BYTES = 256 };

typedef struct {
    json_t *tokens;         /* by spelling */
    json_t *ranks;          /* by merge: "left right" */
    json_t *added;          /* tokens by their plain text, which is never split or merged */
    const char **spellings; /* by token */
} vocabulary;

/* Reads tokenizer.json, or without one vocab.json, merges.txt and any added_tokens.json. */
vocabulary vocabulary_read(const char *folder);
void vocabulary_free(vocabulary *self);

#endif
