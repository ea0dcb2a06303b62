/* Text as tensors of symbols, split for training and for two kinds of checking. */
#ifndef CORPUS_H
#define CORPUS_H

#include "tensor.h"

/* Stands for every character that is too rare for the alphabet. */
#define RARE_CHARACTER 0xFFFD

typedef struct {
    tensor_t *alphabet;   /* int32 [symbols]: the character of each, commonest first */
    tensor_t *training;   /* int32 [characters] */
    tensor_t *validation; /* int64 [length, passages]: decides when to stop */
    tensor_t *held_out;   /* the same, but with no say in training */
    int64_t characters;
    int64_t rare_kinds; /* the distinct characters that share RARE_CHARACTER */
    double
        bigram_entropy; /* of the whole text, in nats: the least loss that one character of context allows */
} corpus;

/* Joins UTF-8 files. Like the library's own calls, it explains a failure through tensor_error. */
bool corpus_read(corpus *text, char *const *paths, int count);
/* Moves its tensors. */
bool corpus_to(corpus *text, tensor_device device);

/* int64 [length, count]: passages from random places in the training text. */
tensor_t *corpus_batch(const corpus *text, int64_t length, int64_t count);

#endif
