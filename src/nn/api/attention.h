/* ---- Attention layers ----------------------------------------------------------------------------------
 *
 * Sequences are [length, batch, features], [batch, length, features] if batch_first, or [length, features].
 * Masks are those of tensor_multi_head_attention_forward: a bool one is true where a query may NOT attend.
 * Through tensor_module_forward, each layer lets its input attend to all of itself. */
#ifndef TENSOR_NN_API_ATTENTION_H
#define TENSOR_NN_API_ATTENTION_H

#include "nn/api/module.h"
#include "ops/api/attention.h"

typedef struct {
    double dropout; /* of the weights */
    bool no_bias;
    bool add_bias_kv;   /* one more key and value, which are learnt */
    bool add_zero_attn; /* one more, of zeros */
    int64_t kdim, vdim; /* the features of the key and value; embed_dim */
    bool batch_first;
} tensor_multihead_attention_options;

TENSOR_API tensor_module *tensor_nn_multihead_attention(int64_t embed_dim, int64_t num_heads,
                                                        const tensor_multihead_attention_options *options);
TENSOR_API tensor_attention_result tensor_nn_multihead_attention_forward(
    tensor_module *attention, const tensor_t *query, const tensor_t *key, const tensor_t *value,
    const tensor_t *key_padding_mask, bool need_weights, const tensor_t *attn_mask,
    const tensor_attention_options *options);

typedef enum { TENSOR_TRANSFORMER_RELU, TENSOR_TRANSFORMER_GELU } tensor_transformer_activation;

typedef struct {
    int64_t dim_feedforward; /* 2048 */
    tensor_optional dropout; /* 0.1 */
    tensor_transformer_activation activation;
    double layer_norm_eps; /* 1e-5 */
    bool batch_first, norm_first, no_bias;
} tensor_transformer_layer_options;

TENSOR_API tensor_module *
tensor_nn_transformer_encoder_layer(int64_t d_model, int64_t nhead,
                                    const tensor_transformer_layer_options *options);
/* Unlike in PyTorch, `is_causal` needs no mask. */
TENSOR_API tensor_t *tensor_nn_transformer_encoder_layer_forward(tensor_module *layer, const tensor_t *src,
                                                                 const tensor_t *src_mask,
                                                                 const tensor_t *src_key_padding_mask,
                                                                 bool is_causal);

/* Copies of `encoder_layer`, with its values, dtype and device, as "layers.0" and so on. For a final norm,
 * add a child named "norm" with tensor_module_add_module. */
TENSOR_API tensor_module *tensor_nn_transformer_encoder(const tensor_module *encoder_layer, int num_layers);
TENSOR_API tensor_t *tensor_nn_transformer_encoder_forward(tensor_module *encoder, const tensor_t *src,
                                                           const tensor_t *mask,
                                                           const tensor_t *src_key_padding_mask,
                                                           bool is_causal);

#endif
