/* GPT-2's byte-level BPE. It needs a UTF-8 locale. */
#ifndef GPT2_TOKENIZER_H
#define GPT2_TOKENIZER_H

#include "tensor.h"

typedef struct tokenizer tokenizer;

tokenizer *tokenizer_load(const char *folder);
void tokenizer_free(tokenizer *self);

/* int64 [tokens]. An added token in the text, such as "<|endoftext|>", is that one token. */
tensor_t *tokenizer_encode(const tokenizer *self, const char *text);

/* Prints a token's text. A character may span tokens, so its first bytes wait for the rest, and bytes that
 * are no character print as U+FFFD. tokenizer_finish gives up on any that still wait. */
void tokenizer_print(tokenizer *self, int64_t token);
void tokenizer_finish(tokenizer *self);

#endif
