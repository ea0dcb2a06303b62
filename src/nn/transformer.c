/* TransformerEncoderLayer, and a stack of them. */
#include "autograd/api/mode.h"
#include "nn/api/attention.h"
#include "nn/api/layers.h"
#include "nn/api/norms.h"
#include "nn/own_forward.h"
#include "ops/api/activations.h"
#include "ops/api/arithmetic.h"
#include "ops/api/random.h"

#define TENSOR_DEFAULT_FEEDFORWARD 2048
#define TENSOR_DEFAULT_TRANSFORMER_DROPOUT 0.1

typedef struct {
    tensor_transformer_layer_options options;
    int64_t d_model, heads;
} tensor_encoder_layer_settings;

typedef struct {
    const tensor_t *mask, *key_padding_mask;
    bool is_causal;
} tensor_encoder_masks;

static tensor_t *tensor_through_child(const tensor_module *m, const char *name, const tensor_t *input) {
    return tensor_module_forward(tensor_module_get_submodule(m, name), input);
}

static tensor_t *tensor_attention_sublayer(const tensor_module *m, const tensor_t *x,
                                           const tensor_encoder_masks *masks) {
    tensor_attention_options options = {false, masks->is_causal};
    tensor_attention_result attended =
        tensor_nn_multihead_attention_forward(tensor_module_get_submodule(m, "self_attn"), x, x, x,
                                              masks->key_padding_mask, false, masks->mask, &options);
    return tensor_through_child(m, "dropout1", attended.output);
}

static tensor_t *tensor_feedforward_sublayer(const tensor_module *m, const tensor_t *x,
                                             tensor_transformer_activation activation) {
    tensor_t *hidden = tensor_through_child(m, "linear1", x);
    hidden = activation == TENSOR_TRANSFORMER_GELU ? tensor_gelu(hidden) : tensor_relu(hidden);
    hidden = tensor_through_child(m, "linear2", tensor_through_child(m, "dropout", hidden));
    return tensor_through_child(m, "dropout2", hidden);
}

static tensor_t *tensor_run_encoder_layer(const tensor_module *m, const void *settings, const tensor_t *x,
                                          const tensor_encoder_masks *masks) {
    const tensor_transformer_layer_options *options =
        &((const tensor_encoder_layer_settings *)settings)->options;
    if (options->norm_first) {
        x = tensor_add(x, tensor_attention_sublayer(m, tensor_through_child(m, "norm1", x), masks));
        return tensor_add(
            x, tensor_feedforward_sublayer(m, tensor_through_child(m, "norm2", x), options->activation));
    }
    x = tensor_through_child(m, "norm1", tensor_add(x, tensor_attention_sublayer(m, x, masks)));
    return tensor_through_child(m, "norm2",
                                tensor_add(x, tensor_feedforward_sublayer(m, x, options->activation)));
}

static tensor_t *tensor_run_encoder(const tensor_module *m, const void *settings, const tensor_t *x,
                                    const tensor_encoder_masks *masks) {
    (void)settings;
    const tensor_module *list = tensor_module_get_submodule(m, "layers");
    const tensor_module_body *layers = tensor_module_open(list);
    tensor_forward_frame frame; /* puts "layers" in the path that an error gives */
    if (!layers || !tensor_forward_begin(&frame, list)) return NULL;
    tensor_t *current = tensor_same(x);
    for (size_t i = 0; current && i < layers->members.count; i++) {
        if (layers->members.entries[i].role != TENSOR_ROLE_CHILD) continue;
        tensor_t *next = tensor_nn_transformer_encoder_layer_forward(
            (tensor_module *)layers->members.entries[i].value, current, masks->mask, masks->key_padding_mask,
            masks->is_causal);
        tensor_release(current);
        current = next;
    }
    tensor_forward_end(&frame, current != NULL);
    bool has_norm = tensor_table_find(&tensor_module_open(m)->members, "norm", strlen("norm")) != NULL;
    return has_norm ? tensor_through_child(m, "norm", current) : current;
}

typedef tensor_t *tensor_encoder_fn(const tensor_module *m, const void *settings, const tensor_t *x,
                                    const tensor_encoder_masks *masks);

static tensor_t *tensor_call_encoder(tensor_encoder_fn *run, const char *type_name, tensor_module *m,
                                     const tensor_t *x, tensor_encoder_masks masks) {
    const void *settings = tensor_layer_settings(m, type_name);
    tensor_forward_frame frame;
    if (!settings || !tensor_valid(x) || !tensor_forward_begin(&frame, m)) return NULL;
    x = tensor_hooked_input(m, x);
    tensor_t *output = x ? tensor_hooked_output(m, x, run(m, settings, x, &masks)) : NULL;
    tensor_forward_end(&frame, output != NULL);
    return output;
}

tensor_t *tensor_nn_transformer_encoder_layer_forward(tensor_module *layer, const tensor_t *src,
                                                      const tensor_t *src_mask,
                                                      const tensor_t *src_key_padding_mask, bool is_causal) {
    tensor_encoder_masks masks = {src_mask, src_key_padding_mask, is_causal};
    return TENSOR_CALL(
        tensor_call_encoder(tensor_run_encoder_layer, "TransformerEncoderLayer", layer, src, masks));
}

tensor_t *tensor_nn_transformer_encoder_forward(tensor_module *encoder, const tensor_t *src,
                                                const tensor_t *mask, const tensor_t *src_key_padding_mask,
                                                bool is_causal) {
    tensor_encoder_masks masks = {mask, src_key_padding_mask, is_causal};
    return TENSOR_CALL(tensor_call_encoder(tensor_run_encoder, "TransformerEncoder", encoder, src, masks));
}

static tensor_t *tensor_encoder_layer_forward(tensor_module *self, const tensor_t *input, void *settings) {
    tensor_encoder_masks none = {TENSOR_NONE, TENSOR_NONE, false};
    return tensor_run_encoder_layer(self, settings, input, &none);
}

static tensor_t *tensor_encoder_forward(tensor_module *self, const tensor_t *input, void *settings) {
    tensor_encoder_masks none = {TENSOR_NONE, TENSOR_NONE, false};
    tensor_enter("tensor_module_forward");
    return (tensor_t *)tensor_leave(tensor_run_encoder(self, settings, input, &none));
}

static tensor_module *tensor_build_encoder_layer(const tensor_encoder_layer_settings *layer) {
    const tensor_transformer_layer_options *options = &layer->options;
    int64_t width = layer->d_model, hidden = options->dim_feedforward;
    double dropout = options->dropout.value;
    bool bias = !options->no_bias;
    tensor_multihead_attention_options attention = {dropout, !bias, false, false, 0, 0, options->batch_first};
    tensor_layer_norm_options norm = {options->layer_norm_eps, false, !bias};
    tensor_module *m =
        tensor_layer_new("TransformerEncoderLayer", tensor_encoder_layer_forward, layer, sizeof *layer);
    bool built = tensor_module_add_module(m, "self_attn",
                                          tensor_nn_multihead_attention(width, layer->heads, &attention)) &&
                 tensor_module_add_module(m, "linear1", tensor_nn_linear(width, hidden, bias)) &&
                 tensor_module_add_module(m, "dropout", tensor_nn_dropout(dropout)) &&
                 tensor_module_add_module(m, "linear2", tensor_nn_linear(hidden, width, bias)) &&
                 tensor_module_add_module(m, "norm1", tensor_nn_layer_norm(TENSOR_DIMS(width), &norm)) &&
                 tensor_module_add_module(m, "norm2", tensor_nn_layer_norm(TENSOR_DIMS(width), &norm)) &&
                 tensor_module_add_module(m, "dropout1", tensor_nn_dropout(dropout)) &&
                 tensor_module_add_module(m, "dropout2", tensor_nn_dropout(dropout));
    return built ? m : NULL;
}

static tensor_module *tensor_make_encoder_layer(int64_t d_model, int64_t heads,
                                                const tensor_transformer_layer_options *options) {
    tensor_encoder_layer_settings layer = {
        {0, {false, 0}, TENSOR_TRANSFORMER_RELU, 0, false, false, false}, d_model, heads};
    if (options) layer.options = *options;
    if (!layer.options.dim_feedforward) layer.options.dim_feedforward = TENSOR_DEFAULT_FEEDFORWARD;
    if (!layer.options.dropout.given) layer.options.dropout.value = TENSOR_DEFAULT_TRANSFORMER_DROPOUT;
    tensor_transformer_activation activation = layer.options.activation;
    if (!TENSOR_REQUIRE(activation == TENSOR_TRANSFORMER_RELU || activation == TENSOR_TRANSFORMER_GELU,
                        TENSOR_ERROR_ARGUMENT,
                        "the activation must be TENSOR_TRANSFORMER_RELU or TENSOR_TRANSFORMER_GELU, not %d",
                        (int)activation))
        return NULL;
    return tensor_build_encoder_layer(&layer);
}

tensor_module *tensor_nn_transformer_encoder_layer(int64_t d_model, int64_t nhead,
                                                   const tensor_transformer_layer_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_encoder_layer(d_model, nhead, options));
}

/* As PyTorch's deep copy, it leaves the generator where it was and frozen parameters frozen. */
static tensor_module *tensor_copy_encoder_layer(const tensor_module *original,
                                                const tensor_encoder_layer_settings *settings) {
    tensor_t *random_state = tensor_get_rng_state();
    tensor_module *copy = random_state ? tensor_build_encoder_layer(settings) : NULL;
    tensor_options placement = tensor_options_of(tensor_module_get(original, "linear1.weight"));
    if (!tensor_set_rng_state(random_state) || !placement ||
        !tensor_module_load_state_dict(tensor_module_to(copy, placement), tensor_module_state_dict(original),
                                       true))
        return NULL;
    tensor_dict *parameters = tensor_module_parameters(copy);
    for (int64_t i = 0; i < tensor_dict_count(parameters); i++) {
        const char *name = tensor_dict_name(parameters, i);
        const tensor_t *source = tensor_module_get(original, name);
        if (!source ||
            !tensor_requires_grad_(tensor_dict_get(parameters, name), tensor_requires_grad(source)))
            return NULL;
    }
    return parameters ? tensor_module_train(copy, tensor_module_is_training(original)) : NULL;
}

static tensor_module *tensor_make_encoder(const tensor_module *layer, int count) {
    const tensor_encoder_layer_settings *settings =
        (const tensor_encoder_layer_settings *)tensor_layer_settings(layer, "TransformerEncoderLayer");
    if (!settings ||
        !TENSOR_REQUIRE(count > 0, TENSOR_ERROR_ARGUMENT, "num_layers must be positive, not %d", count))
        return NULL;
    tensor_module *m = tensor_layer_new("TransformerEncoder", tensor_encoder_forward, &count, sizeof count);
    tensor_module *layers = tensor_module_new("ModuleList", NULL, NULL, NULL);
    for (int i = 0; i < count; i++) {
        char name[sizeof "-2147483648"];
        snprintf(name, sizeof name, "%d", i);
        if (!tensor_module_add_module(layers, name, tensor_copy_encoder_layer(layer, settings))) return NULL;
    }
    return tensor_module_add_module(m, "layers", layers) ? m : NULL;
}

tensor_module *tensor_nn_transformer_encoder(const tensor_module *encoder_layer, int num_layers) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_encoder(encoder_layer, num_layers));
}
