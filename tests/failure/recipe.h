/* Arguments as words, so that they can be listed, varied one aspect at a time, and printed.
 *
 *     int8 [2,0] =nan +grad       a tensor: its dtype, shape, every element, and a trait
 *     float32 [2] *3 /NULL        a list: its length, and a word that applies only to its last tensor
 *     -2^31                       a number; "max" and "min" are those of int64
 *
 * The first character of a word says which aspect it sets. */
#ifndef TESTS_FAILURE_RECIPE_H
#define TESTS_FAILURE_RECIPE_H

#include "tensor.h"

typedef enum { MAIN_WORD, SHAPE, FILL, TRAIT, LENGTH, LAST, ASPECT_COUNT } aspect;

/* A word ends at a space or a NUL. An aspect that is not set is NULL. */
typedef struct {
    const char *words[ASPECT_COUNT];
} recipe;

#define FOR_EACH_WORD(word, text) \
    for (const char *word = *(text) ? (text) : NULL; word; word = word_after(word))

/* NULL after the last. */
const char *word_after(const char *word);
int word_length(const char *word);
bool word_is(const char *word, const char *text);
void apply_word(recipe *to, const char *word);
void apply_words(recipe *to, const char *text);

int64_t integer_of(const char *word);
/* "[count=17]" gives that count, and "[ones=16]" so many sizes of 1. */
tensor_dims dims_of(const char *word);
/* Also NULL, NONE, a `dict` in the place of a tensor, and a `scalar`. */
tensor_t *tensor_of(const recipe *from);

#endif
