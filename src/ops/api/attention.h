/* ---- Attention -----------------------------------------------------------------------------------------
 *
 * The scores of 16-bit tensors are float32. A query from which every key is masked gets weights of zero. */
#ifndef TENSOR_OPS_API_ATTENTION_H
#define TENSOR_OPS_API_ATTENTION_H

#include "core/api/types.h"

/* softmax(query @ key.mT / sqrt(width) + attn_mask) @ value. The operands are [..., queries, width],
 * [..., keys, width] and [..., keys, any], and their leading axes broadcast.
 *
 * `attn_mask` broadcasts to [..., queries, keys], or is TENSOR_NONE. A floating one is added, and a bool one
 * is true where a query MAY attend. With `is_causal`, query i sees only keys 0 to i, besides any mask.
 * `dropout_p` always applies: pass 0 outside training.
 *
 * Memory is linear in the lengths, in the backward pass too, unless that pass has create_graph. */
TENSOR_API tensor_t *tensor_scaled_dot_product_attention(const tensor_t *query, const tensor_t *key,
                                                         const tensor_t *value, const tensor_t *attn_mask,
                                                         double dropout_p, bool is_causal);

typedef struct {
    tensor_optional scale; /* 1 / sqrt(width) */
    bool enable_gqa; /* axis -3 holds heads, and each of the key and value serves several of the query */
} tensor_scaled_dot_product_attention_options;

TENSOR_API tensor_t *
tensor_scaled_dot_product_attention_with(const tensor_t *query, const tensor_t *key, const tensor_t *value,
                                         const tensor_t *attn_mask, double dropout_p, bool is_causal,
                                         const tensor_scaled_dot_product_attention_options *options);

typedef struct {
    bool no_average_attn_weights; /* the weights of each head, instead of their mean */
    bool is_causal;               /* query i sees only keys 0 to i; unlike in PyTorch, no mask is needed */
} tensor_attention_options;

/* On failure both are NULL. */
typedef struct {
    tensor_t *output;  /* shaped as the query */
    tensor_t *weights; /* [batch, queries, keys] or [batch, heads, queries, keys]; else TENSOR_NONE */
} tensor_attention_result;

/* The function behind tensor_nn_multihead_attention. The query, key and value are [length, batch, features],
 * or all lack the batch axis, as then do `key_padding_mask` and the weights. `in_proj_weights` holds one
 * packed matrix, or three: those of the query, key and value. Each bias and mask may be TENSOR_NONE.
 *
 * `key_padding_mask` is [batch, keys], and `attn_mask` [queries, keys] or [batch * heads, queries, keys]. A
 * floating one is added, and a bool one is true where a query may NOT attend. The weights and `attn_mask`
 * take memory for every pair of query and key; nothing else does. */
TENSOR_API tensor_attention_result tensor_multi_head_attention_forward(
    const tensor_t *query, const tensor_t *key, const tensor_t *value, int64_t num_heads,
    tensor_list in_proj_weights, const tensor_t *in_proj_bias, const tensor_t *bias_k, const tensor_t *bias_v,
    bool add_zero_attn, double dropout_p, const tensor_t *out_proj_weight, const tensor_t *out_proj_bias,
    const tensor_t *key_padding_mask, bool need_weights, const tensor_t *attn_mask,
    const tensor_attention_options *options);

#endif
