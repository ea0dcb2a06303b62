/* GPT-2, for inference on one text. */
#ifndef GPT2_MODEL_H
#define GPT2_MODEL_H

#include "tensor.h"

/* The fields of config.json, by their names there. */
typedef struct {
    int64_t vocab_size, n_positions, n_embd, n_inner, n_layer, n_head, bos_token_id, eos_token_id;
    double layer_norm_epsilon;
} gpt2_config;

gpt2_config gpt2_read_config(const char *folder);

typedef struct gpt2 gpt2;

/* With a cache for `positions` tokens. Its tensors belong to the caller's scope. */
gpt2 *gpt2_load(const char *folder, gpt2_config config, tensor_dtype dtype, int64_t positions);
void gpt2_free(gpt2 *model);

/* Reads tokens, and gives float32 logits for the next. The first call takes any number, and later ones one.
 */
tensor_t *gpt2_forward(gpt2 *model, const tensor_t *tokens);
/* Forgets all but the first `tokens` that it has read. */
void gpt2_rewind(gpt2 *model, int64_t tokens);

#endif
