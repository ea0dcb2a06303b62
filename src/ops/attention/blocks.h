/* Attention on checked operands, a block of queries at a time. */
#ifndef TENSOR_OPS_ATTENTION_BLOCKS_H
#define TENSOR_OPS_ATTENTION_BLOCKS_H

#include "core/body.h"
#include "ops/arguments.h"

/* All have the same number of axes. The query has every leading axis in full, and the others broadcast to
 * those. The first three share a dtype, which is float32 or float64. On the CPU, where no gradient is wanted,
 * the key and value may have 16 bits beside a float32 query. */
enum {
    TENSOR_ATTENTION_QUERY, /* [..., queries, width] */
    TENSOR_ATTENTION_KEY,   /* [..., keys, width] */
    TENSOR_ATTENTION_VALUE, /* [..., keys, any] */
    TENSOR_ATTENTION_MASK,  /* broadcasts to [..., queries, keys], or TENSOR_NONE */
    TENSOR_ATTENTION_OPERANDS
};

typedef struct {
    double scale, dropout;
    bool is_causal;
} tensor_attention_rule;

TENSOR_HELPER bool tensor_check_mask_dtype(const tensor_t *mask, const char *name) {
    return TENSOR_REQUIRE(tensor_dtype_of(mask) & (TENSOR_BOOL | TENSOR_FLOATS), TENSOR_ERROR_DTYPE,
                          "%s is %s, but must be bool or floating: cast ones and zeros with tensor_bool",
                          name, tensor_dtype_text(mask));
}

/* [..., queries, any] */
TENSOR_PRIVATE tensor_t *tensor_attend(tensor_t *const *operands, tensor_attention_rule rule);
/* What tensor_attend multiplies the values by, whole: [..., queries, keys]. */
TENSOR_PRIVATE tensor_t *tensor_attention_weights(tensor_t *const *operands, tensor_attention_rule rule);

#endif
