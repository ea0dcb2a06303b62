/* The command line. */
#ifndef GPT2_SETTINGS_H
#define GPT2_SETTINGS_H

#include "tensor.h"

typedef struct {
    const char *folder, *prompt;
    const char *logits_path; /* or NULL */
    tensor_dtype dtype;
    int64_t max_new_tokens, top_k;
    double temperature, top_p;
    uint64_t seed;
    bool prints_ids;
} settings;

/* Exits after --help, and with status 2 after a mistake. */
settings settings_parse(int argc, char **argv);

#endif
