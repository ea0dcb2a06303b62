/* The MultiheadAttention layer. */
#include "nn/api/attention.h"
#include "nn/api/init.h"
#include "nn/api/layers.h"
#include "nn/own_forward.h"
#include "ops/api/creation.h"
#include "ops/arguments.h"
#include "ops/attention/blocks.h"
#include "ops/attention/multi_head.h"

typedef struct {
    tensor_multihead_attention_options options;
    int64_t embed_dim, heads;
} tensor_multihead_settings;

static const char *const tensor_separate_projections[] = {"q_proj_weight", "k_proj_weight", "v_proj_weight"};

static bool tensor_has_packed_projection(const tensor_multihead_settings *layer) {
    return layer->options.kdim == layer->embed_dim && layer->options.vdim == layer->embed_dim;
}

/* `call` comes with the forward's arguments, and gets the layer's own here. */
static tensor_attention_result tensor_run_multihead_layer(const tensor_module *m,
                                                          const tensor_multihead_settings *layer,
                                                          tensor_multi_head_call call) {
    bool is_packed = tensor_has_packed_projection(layer);
    tensor_t *weights[3];
    call.in_proj_weights.count = is_packed ? 1 : 3;
    call.in_proj_weights.at = weights;
    for (size_t i = 0; i < call.in_proj_weights.count; i++)
        weights[i] = tensor_module_get(m, is_packed ? "in_proj_weight" : tensor_separate_projections[i]);
    call.in_proj_bias = tensor_module_get(m, "in_proj_bias");
    call.bias_k = tensor_module_get(m, "bias_k");
    call.bias_v = tensor_module_get(m, "bias_v");
    call.out_proj_weight = tensor_module_get(m, "out_proj.weight");
    call.out_proj_bias = tensor_module_get(m, "out_proj.bias");
    call.heads = layer->heads;
    call.dropout = tensor_module_is_training(m) ? layer->options.dropout : 0;
    call.add_zero_attn = layer->options.add_zero_attn;
    call.batch_first = layer->options.batch_first;
    call.autocast = tensor_get_autocast();

    const tensor_t *query = call.inputs[0];
    tensor_attention_result failure = {NULL, NULL};
    if (!tensor_valid(query) ||
        (!call.autocast && !tensor_check_layer_dtype(query, "the query", weights[0])) ||
        !TENSOR_REQUIRE(tensor_dim(query) == 0 || tensor_size(query, -1) == layer->embed_dim,
                        TENSOR_ERROR_SHAPE, "the query is %s, but its last axis must be embed_dim, %" PRId64,
                        tensor_shape_text(query), layer->embed_dim))
        return failure;
    return tensor_run_multi_head(&call);
}

static tensor_multi_head_call tensor_unmasked_call(const tensor_t *query, const tensor_t *key,
                                                   const tensor_t *value) {
    tensor_multi_head_call call;
    memset(&call, 0, sizeof call);
    call.inputs[0] = query;
    call.inputs[1] = key;
    call.inputs[2] = value;
    call.key_padding_mask = call.attn_mask = TENSOR_NONE;
    return call;
}

static tensor_t *tensor_self_attention_forward(tensor_module *self, const tensor_t *input, void *settings) {
    const tensor_multihead_settings *layer = (const tensor_multihead_settings *)settings;
    tensor_multi_head_call call = tensor_unmasked_call(input, input, input);
    tensor_enter("tensor_module_forward");
    return (tensor_t *)tensor_leave(tensor_run_multihead_layer(self, layer, call).output);
}

/* Hooks see the query and the output. A key or value that is the query is replaced along with it. */
static tensor_attention_result tensor_run_hooked_multihead(tensor_module *m,
                                                           const tensor_multihead_settings *layer,
                                                           tensor_multi_head_call call) {
    const tensor_t *given = call.inputs[0], *query = tensor_hooked_input(m, given);
    for (int i = 0; i < 3; i++)
        if (tensor_is_same(call.inputs[i], given)) call.inputs[i] = query;
    tensor_attention_result result = tensor_run_multihead_layer(m, layer, call);
    result.output = tensor_hooked_output(m, query, result.output);
    if (!result.output) result.weights = NULL;
    return result;
}

tensor_attention_result tensor_nn_multihead_attention_forward(tensor_module *attention, const tensor_t *query,
                                                              const tensor_t *key, const tensor_t *value,
                                                              const tensor_t *key_padding_mask,
                                                              bool need_weights, const tensor_t *attn_mask,
                                                              const tensor_attention_options *options) {
    tensor_enter(__func__);
    tensor_multi_head_call call = tensor_unmasked_call(query, key, value);
    call.key_padding_mask = key_padding_mask;
    call.need_weights = need_weights;
    call.attn_mask = attn_mask;
    call.options = options;
    tensor_attention_result result = {NULL, NULL};
    const void *layer = tensor_layer_settings(attention, "MultiheadAttention");
    tensor_forward_frame frame;
    if (layer && tensor_forward_begin(&frame, attention)) {
        result = tensor_run_hooked_multihead(attention, (const tensor_multihead_settings *)layer, call);
        tensor_forward_end(&frame, result.output != NULL);
    }
    return tensor_leave_attention(result);
}

static bool tensor_add_projection(tensor_module *m, const char *name, int64_t rows, int64_t columns) {
    tensor_t *weight =
        tensor_nn_init_xavier_uniform_(tensor_empty(TENSOR_DIMS(rows, columns), TENSOR_DEFAULT), 1);
    return tensor_module_register_parameter(m, name, weight);
}

static bool tensor_add_input_projections(tensor_module *m, const tensor_multihead_settings *layer) {
    int64_t width = layer->embed_dim, features[] = {width, layer->options.kdim, layer->options.vdim};
    if (tensor_has_packed_projection(layer))
        return tensor_add_projection(m, "in_proj_weight", 3 * width, width);
    for (int i = 0; i < 3; i++)
        if (!tensor_add_projection(m, tensor_separate_projections[i], width, features[i])) return false;
    return true;
}

static tensor_t *tensor_learnt_position(const tensor_multihead_settings *layer) {
    if (!layer->options.add_bias_kv) return TENSOR_NONE;
    tensor_t *position = tensor_empty(TENSOR_DIMS(1, 1, layer->embed_dim), TENSOR_DEFAULT);
    return tensor_nn_init_xavier_normal_(position, 1);
}

static tensor_module *tensor_make_multihead(int64_t embed_dim, int64_t heads,
                                            const tensor_multihead_attention_options *options) {
    tensor_multihead_settings layer = {{0, false, false, false, 0, 0, false}, embed_dim, heads};
    if (options) layer.options = *options;
    if (!layer.options.kdim) layer.options.kdim = embed_dim;
    if (!layer.options.vdim) layer.options.vdim = embed_dim;
    if (!TENSOR_REQUIRE(embed_dim > 0 && heads > 0 && embed_dim % heads == 0, TENSOR_ERROR_ARGUMENT,
                        "the features must be a positive multiple of the heads, but are %" PRId64
                        " for %" PRId64,
                        embed_dim, heads) ||
        !tensor_check_fraction(layer.options.dropout, "dropout"))
        return NULL;

    /* PyTorch draws the output's projection first, with a bias that it then zeroes. */
    bool bias = !layer.options.no_bias;
    tensor_module *out = tensor_nn_linear(embed_dim, embed_dim, bias);
    tensor_module *m =
        tensor_layer_new("MultiheadAttention", tensor_self_attention_forward, &layer, sizeof layer);
    bool built = tensor_module_add_module(m, "out_proj", out) &&
                 (!bias || tensor_module_register_parameter(
                               out, "bias", tensor_zeros(TENSOR_DIMS(embed_dim), TENSOR_DEFAULT))) &&
                 tensor_add_input_projections(m, &layer) &&
                 tensor_module_register_parameter(
                     m, "in_proj_bias",
                     bias ? tensor_zeros(TENSOR_DIMS(3 * embed_dim), TENSOR_DEFAULT) : TENSOR_NONE) &&
                 tensor_module_register_parameter(m, "bias_k", tensor_learnt_position(&layer)) &&
                 tensor_module_register_parameter(m, "bias_v", tensor_learnt_position(&layer));
    return tensor_describe(built ? m : NULL,
                           "embed_dim=%" PRId64 ", num_heads=%" PRId64 ", dropout=%s, batch_first=%s",
                           embed_dim, heads, tensor_float_repr(layer.options.dropout),
                           tensor_bool_repr(layer.options.batch_first));
}

tensor_module *tensor_nn_multihead_attention(int64_t embed_dim, int64_t num_heads,
                                             const tensor_multihead_attention_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_multihead(embed_dim, num_heads, options));
}
