/* tensor.h's side of the published models: the examples' own code, on the files in $MODELS. */
#include "../../examples/gpt2/folder.h"
#include "../../examples/gpt2/model.h"
#include "../../examples/resnet/model.h"
#include "ours.h"

#include <malloc.h>
#include <stdlib.h>

static gpt2 *language_model;
static tensor_module *network;

/* The text lasts until the next call. */
static const char *model_path(const char *name) {
    static char path[4096];
    const char *folder = getenv("MODELS");
    bench_require(folder != NULL, "MODELS must name the folder of the models");
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

/* ---- GPT-2: x[0] is the prompt, and x[1] the token after it ---- */

static void start_gpt2(void) {
    const char *folder = model_path("gpt2");
    gpt2_free(language_model);
    language_model =
        gpt2_load(folder, gpt2_read_config(folder), dtypes[arguments[0]], tensor_numel(x[0]) + 1);
}

static results read_prompt(void) {
    gpt2_rewind(language_model, 0);
    return (results){{gpt2_forward(language_model, x[0])}};
}

static void start_decoding(void) {
    start_gpt2();
    tensor_scope temporaries = tensor_scope_begin();
    read_prompt();
    tensor_scope_end(temporaries);
}

static results decode(void) {
    gpt2_rewind(language_model, tensor_numel(x[0]));
    return (results){{gpt2_forward(language_model, x[1])}};
}

/* A module with GPT-2's parameters. The file also has the attention masks, which are the only 4-D tensors. */
static void start_halving(void) {
    size_t cache_limit = tensor_set_cache_limit(0); /* a model is cast once, so no freed block waits for it */
    network = tensor_module_new("GPT2", NULL, NULL, NULL);
    tensor_scope loading = tensor_scope_begin();
    tensor_load_safetensors_options in_memory = {.no_mmap = true};
    tensor_dict *file = tensor_load_safetensors_with(model_path("gpt2/model.safetensors"), &in_memory);
    for (int64_t i = 0; i < tensor_dict_count(file); i++) {
        char name[100];
        snprintf(name, sizeof name, "%s", tensor_dict_name(file, i));
        tensor_t *weight = tensor_dict_get(file, name);
        for (char *letter = name; *letter; letter++)
            if (*letter == '.') *letter = '_';
        if (tensor_dim(weight) < 4) tensor_module_register_parameter(network, name, weight);
    }
    tensor_scope_end(loading);
    tensor_set_cache_limit(cache_limit);
    malloc_trim(0);
}

static results halve(void) {
    tensor_module_half(network);
    return (results){
        {tensor_module_get(network, "wpe_weight"), tensor_module_get(network, "h_11_mlp_c_fc_weight")}};
}

/* ---- ResNet-18 ---- */

static void start_resnet(void) {
    network = tensor_module_eval(resnet18_load(model_path("resnet18/model.safetensors")));
    tensor_set_grad_enabled(false);
}

static results classify(void) {
    return (results){{tensor_module_forward(network, x[0])}};
}

const op models[] = {
    {"gpt2_prompt", read_prompt, start_gpt2},
    {"gpt2_decode", decode, start_decoding},
    {"gpt2_half", halve, start_halving},
    {"resnet18", classify, start_resnet},
    {NULL, NULL, NULL},
};
