/* The network, and its weights as transformers saves them. */
#include "model.h"
#include "folder.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    tensor_t *weight, *bias;
} affine;

typedef struct {
    affine ln_1, c_attn, attn_proj, ln_2, c_fc, mlp_proj;
    tensor_t *keys, *values; /* the cache: [heads, positions, width] */
} block;

struct gpt2 {
    gpt2_config config;
    int64_t past; /* the tokens in the cache */
    tensor_t *wte, *wpe, *lm_head;
    affine ln_f;
    block h[];
};

/* ---- The network ---- */

static tensor_t *norm(const gpt2 *model, affine layer, const tensor_t *x) {
    return tensor_layer_norm(x, TENSOR_DIMS(model->config.n_embd), layer.weight, layer.bias,
                             model->config.layer_norm_epsilon);
}

/* GPT-2 keeps its weights as [in, out], the other way from nn.Linear. */
static tensor_t *project(affine layer, const tensor_t *x) {
    return tensor_addmm(layer.bias, x, layer.weight, 1, 1);
}

/* Writes the new positions into a cache, and gives all so far. */
static tensor_t *extend(tensor_t *cache, int64_t past, const tensor_t *fresh) {
    int64_t count = tensor_size(fresh, 1);
    tensor_copy_(tensor_narrow(cache, 1, past, count), fresh);
    return tensor_narrow(cache, 1, 0, past + count);
}

static tensor_t *attention(const gpt2 *model, const block *h, const tensor_t *x) {
    tensor_t *qkv = tensor_unflatten(project(h->c_attn, x), 1, TENSOR_DIMS(3, model->config.n_head, -1));
    qkv = tensor_permute(qkv, TENSOR_DIMS(1, 2, 0, 3)); /* [3, heads, tokens, width] */
    tensor_t *keys = extend(h->keys, model->past, tensor_select(qkv, 0, 1));
    tensor_t *values = extend(h->values, model->past, tensor_select(qkv, 0, 2));
    bool is_causal = model->past == 0; /* a later token is the last, and sees all */
    tensor_t *y = tensor_scaled_dot_product_attention(tensor_select(qkv, 0, 0), keys, values, TENSOR_NONE, 0,
                                                      is_causal);
    return project(h->attn_proj, tensor_flatten(tensor_transpose(y, 0, 1), 1, 2));
}

static tensor_t *mlp(const block *h, const tensor_t *x) {
    tensor_gelu_options gelu_new = {.approximate_tanh = true};
    return project(h->mlp_proj, tensor_gelu_with_(project(h->c_fc, x), &gelu_new));
}

tensor_t *gpt2_forward(gpt2 *model, const tensor_t *tokens) {
    int64_t count = tensor_numel(tokens);
    tensor_t *x =
        tensor_add(tensor_embedding(tokens, model->wte), tensor_narrow(model->wpe, 0, model->past, count));
    for (const block *h = model->h; h < model->h + model->config.n_layer; h++) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_add_(x, attention(model, h, norm(model, h->ln_1, x)));
        tensor_add_(x, mlp(h, norm(model, h->ln_2, x)));
        tensor_scope_end(temporaries);
    }
    model->past += count;
    tensor_t *last = norm(model, model->ln_f, tensor_select(x, 0, -1));
    return tensor_float(tensor_linear(last, model->lm_head, TENSOR_NONE));
}

void gpt2_rewind(gpt2 *model, int64_t tokens) {
    model->past = tokens;
}

/* ---- Loading ---- */

static int64_t whole_number(const json_t *config, const char *name, int64_t least) {
    const json_t *field = json_object_get(config, name);
    if (!json_is_integer(field) || json_integer_value(field) < least || json_integer_value(field) > INT32_MAX)
        errx(EXIT_FAILURE, "config.json needs \"%s\", a whole number from %lld to %d", name, (long long)least,
             INT32_MAX);
    return json_integer_value(field);
}

gpt2_config gpt2_read_config(const char *folder) {
    json_t *json = folder_json(folder, "config.json");
    require_setting("config.json", json, "model_type", "\"gpt2\"");
    require_setting("config.json", json, "activation_function", "\"gelu_new\"");
    require_setting("config.json", json, "scale_attn_weights", "true");
    require_setting("config.json", json, "scale_attn_by_inverse_layer_idx", "false");
    gpt2_config config = {
        .vocab_size = whole_number(json, "vocab_size", 1),
        .n_positions = whole_number(json, "n_positions", 1),
        .n_embd = whole_number(json, "n_embd", 1),
        .n_layer = whole_number(json, "n_layer", 1),
        .n_head = whole_number(json, "n_head", 1),
        .bos_token_id = whole_number(json, "bos_token_id", 0),
        .eos_token_id = whole_number(json, "eos_token_id", 0),
        .layer_norm_epsilon = json_number_value(json_object_get(json, "layer_norm_epsilon")),
    };
    config.n_inner = json_is_integer(json_object_get(json, "n_inner")) ? whole_number(json, "n_inner", 1)
                                                                       : 4 * config.n_embd;
    if (config.layer_norm_epsilon <= 0)
        errx(EXIT_FAILURE, "config.json needs a positive \"layer_norm_epsilon\"");
    if (config.n_embd % config.n_head)
        errx(EXIT_FAILURE, "in config.json, \"n_head\" must divide \"n_embd\"");
    json_decref(json);
    return config;
}

typedef struct {
    tensor_dict *tensors;
    const char *prefix; /* "transformer." if the file was saved with its head */
    char layer[sizeof "h.2147483647."];
    tensor_dtype dtype;
} checkpoint;

/* The tensor leaves the checkpoint, so that releasing it frees it. */
static tensor_t *take(const checkpoint *file, const char *name, const char *suffix, tensor_dims shape) {
    char path[100], found[100], expected[100];
    snprintf(path, sizeof path, "%s%s%s.%s", file->prefix, file->layer, name, suffix);
    if (!tensor_dict_contains(file->tensors, path)) errx(EXIT_FAILURE, "model.safetensors lacks %s", path);
    tensor_t *stored = tensor_dict_get(file->tensors, path);
    tensor_snprint_dims(found, sizeof found, tensor_shape(stored));
    tensor_snprint_dims(expected, sizeof expected, shape);
    if (strcmp(found, expected) != 0)
        errx(EXIT_FAILURE, "%s is %s in model.safetensors, but %s by config.json", path, found, expected);
    if (!tensor_is_floating_point(stored))
        errx(EXIT_FAILURE, "%s is %s in model.safetensors: a quantised model cannot be run", path,
             tensor_dtype_name(tensor_dtype_of(stored)));
    tensor_dict_remove(file->tensors, path);
    return stored;
}

static affine take_affine(const checkpoint *file, const char *name, tensor_dims shape) {
    tensor_dims outputs = TENSOR_DIMS(shape.at[shape.count - 1]);
    return (affine){take(file, name, "weight", shape), take(file, name, "bias", outputs)};
}

/* For one token, 16-bit weights are multiplied fastest if those of each output lie together. */
static affine take_projection(const checkpoint *file, const char *name, int64_t inputs, int64_t outputs) {
    tensor_dims shape = TENSOR_DIMS(inputs, outputs);
    if (file->dtype != TENSOR_BFLOAT16 && file->dtype != TENSOR_FLOAT16)
        return take_affine(file, name, shape);
    tensor_t *weight = tensor_empty_strided(shape, TENSOR_DIMS(1, inputs), file->dtype);
    tensor_t *stored = take(file, name, "weight", shape);
    tensor_copy_(weight, stored);
    tensor_release(stored);
    return (affine){weight, take(file, name, "bias", TENSOR_DIMS(outputs))};
}

static block take_block(const checkpoint *file, const gpt2_config *config, int64_t positions) {
    int64_t width = config->n_embd;
    tensor_dims cache = TENSOR_DIMS(config->n_head, positions, width / config->n_head);
    return (block){
        .ln_1 = take_affine(file, "ln_1", TENSOR_DIMS(width)),
        .c_attn = take_projection(file, "attn.c_attn", width, 3 * width),
        .attn_proj = take_projection(file, "attn.c_proj", width, width),
        .ln_2 = take_affine(file, "ln_2", TENSOR_DIMS(width)),
        .c_fc = take_projection(file, "mlp.c_fc", width, config->n_inner),
        .mlp_proj = take_projection(file, "mlp.c_proj", config->n_inner, width),
        .keys = tensor_empty(cache, file->dtype),
        .values = tensor_empty(cache, file->dtype),
    };
}

gpt2 *gpt2_load(const char *folder, gpt2_config config, tensor_dtype dtype, int64_t positions) {
    size_t cache_limit = tensor_set_cache_limit(0); /* what loading frees is of no more use */
    tensor_load_safetensors_options cast = {.dtype = dtype};
    checkpoint file = {tensor_load_safetensors_with(folder_path(folder, "model.safetensors"), &cast), "", "",
                       dtype};
    gpt2 *model = allocate(1, sizeof *model + (size_t)config.n_layer * sizeof(block));
    model->config = config;
    tensor_dims table = TENSOR_DIMS(config.vocab_size, config.n_embd);
    if (tensor_dict_contains(file.tensors, "lm_head.weight"))
        model->lm_head = take(&file, "lm_head", "weight", table);
    if (tensor_dict_contains(file.tensors, "transformer.wte.weight")) file.prefix = "transformer.";
    model->wte = take(&file, "wte", "weight", table);
    if (!model->lm_head) model->lm_head = model->wte;
    model->wpe = take(&file, "wpe", "weight", TENSOR_DIMS(config.n_positions, config.n_embd));
    model->ln_f = take_affine(&file, "ln_f", TENSOR_DIMS(config.n_embd));
    for (int i = 0; i < config.n_layer; i++) {
        snprintf(file.layer, sizeof file.layer, "h.%u.", (unsigned)i);
        model->h[i] = take_block(&file, &config, positions);
    }
    char beyond[100];
    snprintf(beyond, sizeof beyond, "%sh.%lld.ln_1.weight", file.prefix, (long long)config.n_layer);
    if (tensor_dict_contains(file.tensors, beyond))
        errx(EXIT_FAILURE, "model.safetensors has more layers than the %lld of config.json",
             (long long)config.n_layer);
    tensor_release(file.tensors);
    tensor_set_cache_limit(cache_limit);
    return model;
}

void gpt2_free(gpt2 *model) {
    free(model);
}
