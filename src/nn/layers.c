/* The simple layers, and what all layers share. */
#include "nn/api/layers.h"
#include "nn/api/activations.h"
#include "nn/module.h"
#include "ops/api/activations.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/layers.h"
#include "ops/api/product.h"
#include "ops/api/random.h"
#include "ops/api/views.h"
#include "ops/arguments.h"
#include "ops/autocast.h"

bool tensor_check_layer_dtype(const tensor_t *t, const char *name, const tensor_t *weight) {
    if (!tensor_valid(t) || !tensor_valid(weight)) return false;
    tensor_dtype given = tensor_dtype_of(t), own = tensor_dtype_of(weight);
    if (given == own || (tensor_get_autocast() && !((given | own) & ~TENSOR_AUTOCAST_DTYPES))) return true;
    const tensor_dtype_traits *theirs = tensor_traits(given), *ours = tensor_traits(own);
    if (!(given & TENSOR_FLOATS))
        return TENSOR_REFUSE(TENSOR_ERROR_DTYPE, "%s is %s but the layer is %s: cast %s with %s", name,
                             theirs->name, ours->name, name, ours->cast);
    return TENSOR_REFUSE(TENSOR_ERROR_DTYPE,
                         "%s is %s but the layer is %s: cast %s with %s, or the module with tensor_module_%s",
                         name, theirs->name, ours->name, name, ours->cast, theirs->cast + strlen("tensor_"));
}

bool tensor_add_uniform_parameter(tensor_module *m, const char *name, tensor_dims shape, int64_t fan_in) {
    double bound = fan_in > 0 ? 1 / sqrt((double)fan_in) : 0;
    return tensor_module_register_parameter(
        m, name, tensor_uniform_(tensor_empty(shape, TENSOR_DEFAULT), -bound, bound));
}

static tensor_t *tensor_sequential_forward(tensor_module *self, const tensor_t *input, void *settings) {
    (void)settings;
    const tensor_table *members = &tensor_module_open(self)->members;
    tensor_t *current = tensor_same(input);
    for (size_t i = 0; current && i < members->count; i++) {
        if (members->entries[i].role != TENSOR_ROLE_CHILD) continue;
        tensor_t *next = tensor_module_forward((tensor_module *)members->entries[i].value, current);
        tensor_release(current);
        current = next;
    }
    return current;
}

static tensor_module *tensor_make_sequential(tensor_module_list layers) {
    if (!TENSOR_REQUIRE(layers.at || layers.count == 0, TENSOR_ERROR_ARGUMENT, "the list of layers is NULL"))
        return NULL;
    tensor_module *m = tensor_layer_new("Sequential", tensor_sequential_forward, NULL, 0);
    for (size_t i = 0; i < layers.count; i++) {
        char name[sizeof "18446744073709551615"];
        snprintf(name, sizeof name, "%zu", i);
        if (!tensor_module_add_module(m, name, layers.at[i])) return NULL;
    }
    return m;
}

tensor_module *tensor_nn_sequential(tensor_module_list layers) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_sequential(layers));
}

static tensor_t *tensor_linear_forward(tensor_module *self, const tensor_t *input, void *settings) {
    (void)settings;
    const tensor_t *weight = tensor_module_get(self, "weight");
    if (!TENSOR_LAYER_CHECK(tensor_check_layer_dtype(input, "the input", weight))) return NULL;
    return tensor_linear(input, weight, tensor_module_get(self, "bias"));
}

static tensor_module *tensor_make_linear(int64_t in_features, int64_t out_features, bool bias) {
    tensor_module *m = tensor_layer_new("Linear", tensor_linear_forward, NULL, 0);
    if (!tensor_add_uniform_parameter(m, "weight", TENSOR_DIMS(out_features, in_features), in_features))
        return NULL;
    bool has_bias_entry =
        bias ? tensor_add_uniform_parameter(m, "bias", TENSOR_DIMS(out_features), in_features)
             : tensor_module_register_parameter(m, "bias", TENSOR_NONE);
    return tensor_describe(has_bias_entry ? m : NULL,
                           "in_features=%" PRId64 ", out_features=%" PRId64 ", bias=%s", in_features,
                           out_features, tensor_bool_repr(bias));
}

tensor_module *tensor_nn_linear(int64_t in_features, int64_t out_features, bool bias) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_linear(in_features, out_features, bias));
}

static tensor_t *tensor_embedding_forward(tensor_module *self, const tensor_t *input, void *settings) {
    return tensor_embedding_with(input, tensor_module_get(self, "weight"),
                                 (const tensor_embedding_options *)settings);
}

static tensor_module *tensor_describe_embedding(tensor_module *m, int64_t count, int64_t width,
                                                const tensor_embedding_options *options) {
    m = tensor_describe(m, "%" PRId64 ", %" PRId64, count, width);
    if (!options) return m;
    if (options->padding_idx.given) {
        int64_t row = (int64_t)options->padding_idx.value;
        m = tensor_describe(m, "padding_idx=%" PRId64, row < 0 ? row + count : row);
    }
    if (options->max_norm.given) m = tensor_describe_float(m, "max_norm", options->max_norm.value);
    if (options->norm_type.given && options->norm_type.value != 2)
        m = tensor_describe_float(m, "norm_type", options->norm_type.value);
    return options->scale_grad_by_freq ? tensor_describe(m, "scale_grad_by_freq=True") : m;
}

static tensor_module *tensor_make_embedding(int64_t count, int64_t width,
                                            const tensor_embedding_options *options) {
    bool has_padding = options && options->padding_idx.given;
    double row = has_padding ? options->padding_idx.value : 0;
    if (has_padding && !(row >= -(double)count && row < (double)count && row == floor(row))) {
        tensor_raise(TENSOR_ERROR_INDEX, "padding_idx %g is not one of the %" PRId64 " rows", row, count);
        return NULL;
    }
    tensor_module *m = tensor_layer_new("Embedding", tensor_embedding_forward, options, sizeof *options);
    tensor_t *weight = tensor_randn(TENSOR_DIMS(count, width), TENSOR_DEFAULT);
    if (has_padding && !tensor_zero_(tensor_select(weight, 0, (int64_t)row))) return NULL;
    if (!tensor_module_register_parameter(m, "weight", weight)) return NULL;
    return tensor_describe_embedding(m, count, width, options);
}

tensor_module *tensor_nn_embedding(int64_t count, int64_t width, const tensor_embedding_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_embedding(count, width, options));
}

static tensor_t *tensor_dropout_forward(tensor_module *self, const tensor_t *input, void *settings) {
    return tensor_dropout(input, *(const double *)settings, tensor_module_is_training(self));
}

static tensor_t *tensor_dropout1d_forward(tensor_module *self, const tensor_t *input, void *settings) {
    return tensor_dropout1d(input, *(const double *)settings, tensor_module_is_training(self));
}

static tensor_t *tensor_dropout2d_forward(tensor_module *self, const tensor_t *input, void *settings) {
    return tensor_dropout2d(input, *(const double *)settings, tensor_module_is_training(self));
}

static tensor_module *tensor_make_dropout(const char *type_name, tensor_forward_fn *forward, double p) {
    if (!tensor_check_fraction(p, "p")) return NULL;
    return tensor_describe_float(tensor_layer_new(type_name, forward, &p, sizeof p), "p", p);
}

tensor_module *tensor_nn_dropout(double p) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_dropout("Dropout", tensor_dropout_forward, p));
}

tensor_module *tensor_nn_dropout1d(double p) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_dropout("Dropout1d", tensor_dropout1d_forward, p));
}

tensor_module *tensor_nn_dropout2d(double p) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_dropout("Dropout2d", tensor_dropout2d_forward, p));
}
