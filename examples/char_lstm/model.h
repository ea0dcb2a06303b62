/* A model of the next character: an Embedding, an LSTM and a Linear. */
#ifndef MODEL_H
#define MODEL_H

#include "tensor.h"

/* The alphabet becomes a buffer, so a saved model needs nothing else to write text. The model is put on
 * the alphabet's device. */
tensor_module *model_new(tensor_t *alphabet);

/* The mean loss, in nats, of predicting each symbol of [length, passages] from those before it. */
tensor_t *model_loss(tensor_module *model, const tensor_t *passages);
/* The same as a number, without dropout or gradients. */
double model_evaluate(tensor_module *model, const tensor_t *passages);

/* Prints `count` characters of its own text, continuing `prompt`, a vector of symbols. */
bool model_print_sample(tensor_module *model, const tensor_t *prompt, int count);

/* What its parameters and buffers take. */
int64_t model_bytes(const tensor_module *model);

#endif
