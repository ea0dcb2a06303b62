#define _POSIX_C_SOURCE 200809L
#include "objects.h"

#include <stdlib.h>
#include <sys/stat.h>

void write_fixtures(void) {
    FILE *image =
        mkdir("images", 0700) == 0 && mkdir("images/cat", 0700) == 0 ? fopen("images/cat/1.png", "wb") : NULL;
    if (!image || fclose(image) != 0) abort();
}

tensor_t *decode_blank(const char *path, void *user) {
    (void)path, (void)user;
    return tensor_zeros(TENSOR_DIMS(1, 2, 2), TENSOR_UINT8);
}

static tensor_t *leave_gradient(const tensor_t *grad, void *user) {
    (void)grad, (void)user;
    return TENSOR_NONE;
}

tensor_t *halves(tensor_dims shape) {
    return tensor_full(shape, 0.5, TENSOR_FLOAT32);
}

static tensor_module *transformer_layer(void) {
    return tensor_nn_transformer_encoder_layer(2, 1,
                                               &(tensor_transformer_layer_options){.dim_feedforward = 2});
}

static tensor_module *module_named(const char *word) {
    if (word_is(word, "linear")) return tensor_nn_linear(2, 2, true);
    if (word_is(word, "sequential"))
        return tensor_nn_sequential(TENSOR_MODULES(tensor_nn_linear(2, 2, false), tensor_nn_tanh()));
    if (word_is(word, "batch_norm")) return tensor_nn_batch_norm1d(2, NULL);
    if (word_is(word, "container")) return tensor_module_new("Container", NULL, NULL, NULL);
    if (word_is(word, "rnn")) return tensor_nn_rnn(2, 2, NULL);
    if (word_is(word, "gru")) return tensor_nn_gru(2, 2, NULL);
    if (word_is(word, "lstm")) return tensor_nn_lstm(2, 2, NULL);
    if (word_is(word, "rnn_cell")) return tensor_nn_rnn_cell(2, 2, true, TENSOR_RNN_TANH);
    if (word_is(word, "gru_cell")) return tensor_nn_gru_cell(2, 2, true);
    if (word_is(word, "lstm_cell")) return tensor_nn_lstm_cell(2, 2, true);
    if (word_is(word, "attention")) return tensor_nn_multihead_attention(2, 1, NULL);
    if (word_is(word, "layer")) return transformer_layer();
    return word_is(word, "encoder") ? tensor_nn_transformer_encoder(transformer_layer(), 1) : NULL;
}

/* Those of the module "linear", with gradients. */
static tensor_dict *parameters(void) {
    tensor_dict *dict = tensor_dict_new();
    for (int is_bias = 0; is_bias < 2; is_bias++) {
        tensor_dims shape = is_bias ? TENSOR_DIMS(2) : TENSOR_DIMS(2, 2);
        tensor_t *parameter = tensor_requires_grad_(halves(shape), true);
        tensor_set_grad(parameter, halves(shape));
        tensor_dict_set(dict, is_bias ? "bias" : "weight", parameter);
    }
    tensor_dict_set_metadata(dict, "weight", "text");
    return dict;
}

static tensor_optim *latest_optim;

void forget_objects(void) {
    latest_optim = NULL;
}

static tensor_optim *optim_named(const char *word) {
    if (word_is(word, "adam")) return latest_optim = tensor_optim_adam(parameters(), 0.1);
    if (word_is(word, "sgd")) return latest_optim = tensor_optim_sgd(parameters(), 0.1);
    return word_is(word, "rmsprop") ? latest_optim = tensor_optim_rmsprop(parameters(), 0.1) : NULL;
}

tensor_optim *shared_optim(void) {
    return latest_optim ? latest_optim : optim_named("adam");
}

static tensor_scheduler *scheduler_named(const char *word) {
    if (word_is(word, "step_lr")) return tensor_optim_step_lr(shared_optim(), 2, 0.5);
    if (word_is(word, "cosine_lr")) return tensor_optim_cosine_annealing_lr(shared_optim(), 2, 0);
    if (!word_is(word, "sequential_lr")) return NULL;
    tensor_scheduler *stages[] = {scheduler_named("step_lr"), scheduler_named("cosine_lr")};
    return tensor_optim_sequential_lr(shared_optim(), stages, 2, (const int64_t[]){1});
}

static tensor_dict *dict_named(const char *word) {
    if (word_is(word, "parameters")) return parameters();
    if (word_is(word, "no_names")) return tensor_dict_new();
    if (word_is(word, "scheduler_state")) return tensor_scheduler_state_dict(scheduler_named("step_lr"));
    if (word_is(word, "scaler_state")) return tensor_grad_scaler_state_dict(tensor_grad_scaler_new(NULL));
    if (word_is(word, "optim_state")) {
        tensor_optim *optim = optim_named("adam");
        return tensor_optim_step(optim) ? tensor_optim_state_dict(optim) : NULL;
    }
    if (!word_is(word, "lists") && !word_is(word, "nested")) return NULL;
    tensor_dict *dict = parameters();
    if (word_is(word, "nested")) tensor_dict_add_dict(dict, "part", parameters());
    if (word_is(word, "lists")) tensor_dict_append(dict, "weight", halves(TENSOR_DIMS(3)));
    return dict;
}

static tensor_dict *with_entry_changed(tensor_dict *dict, const recipe *from) {
    if (!dict || tensor_dict_count(dict) == 0 || (!from->words[SHAPE] && !from->words[FILL])) return dict;
    int64_t position = from->words[LENGTH] ? integer_of(from->words[LENGTH] + 1) : 0;
    const char *name = tensor_dict_name(dict, position % tensor_dict_count(dict));
    tensor_t *old = tensor_dict_get_at(dict, name, 0);
    recipe changed = *from;
    changed.words[MAIN_WORD] = tensor_dtype_name(tensor_dtype_of(old));
    tensor_t *entry = tensor_of(&changed);
    if (!from->words[SHAPE]) entry = tensor_clone(tensor_expand_as(entry, old));
    tensor_dict_set(dict, name, entry);
    return dict;
}

static tensor_dataset *dataset_named(const char *word) {
    if (word_is(word, "columns")) return tensor_dataset_from_tensors(parameters());
    if (word_is(word, "folder")) return tensor_dataset_image_folder("images", decode_blank, NULL);
    if (!word_is(word, "subset") && !word_is(word, "no_rows")) return NULL;
    return tensor_dataset_subset(dataset_named("columns"),
                                 tensor_literal(word_is(word, "subset") ? "[1, 0]" : "[]", TENSOR_INT64));
}

static void *other_object_named(const char *word) {
    if (word_is(word, "in_order")) return tensor_sampler_sequential(2);
    if (word_is(word, "shuffled")) return tensor_sampler_random(2, NULL);
    if (word_is(word, "generator")) return tensor_generator_new();
    if (word_is(word, "scaler")) return tensor_grad_scaler_new(NULL);
    if (word_is(word, "loader")) return tensor_loader_new(dataset_named("columns"), NULL);
    if (word_is(word, "rng_state")) return tensor_get_rng_state();
    if (word_is(word, "hook"))
        return tensor_register_hook(tensor_dict_get(parameters(), "bias"), leave_gradient, NULL, NULL);
    if (!word_is(word, "used_scaler")) return NULL;
    tensor_grad_scaler *scaler = tensor_grad_scaler_new(NULL);
    tensor_grad_scaler_step(scaler, optim_named("sgd"));
    return scaler;
}

void *object_of(const recipe *from) {
    const char *word = from->words[MAIN_WORD];
    void *object = module_named(word);
    if (!object) object = optim_named(word);
    if (!object) object = scheduler_named(word);
    if (!object) object = with_entry_changed(dict_named(word), from);
    if (!object) object = dataset_named(word);
    if (!object) object = other_object_named(word);
    return object || tensor_error() ? object : tensor_of(from);
}
