/* A recurrent layer's parameters, the layouts of its input, and the stack of sweeps. A 16-bit layer computes
 * in float32, so that rounding does not build up in the state from step to step. */
#include "nn/recurrent.h"
#include "nn/own_forward.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/join.h"
#include "ops/api/layers.h"
#include "ops/api/views.h"
#include "ops/arguments.h"
#include "ops/lstm.h"

static int tensor_directions(const tensor_recurrent_settings *layer) {
    return layer->options.bidirectional ? 2 : 1;
}

/* One for each layer and direction, numbered as the first axis of a state is. */
static int64_t tensor_sweep_count(const tensor_recurrent_settings *layer) {
    return (int64_t)layer->options.num_layers * tensor_directions(layer);
}

static int64_t tensor_state_width(const tensor_recurrent_settings *layer) {
    return layer->options.proj_size ? layer->options.proj_size : layer->hidden_size;
}

typedef struct {
    bool exists;
    char name[sizeof "weight_ih_l2147483647_reverse"];
    tensor_dims shape;
} tensor_sweep_parameter;

static tensor_sweep_parameter tensor_describe_sweep_part(const tensor_recurrent_settings *layer,
                                                         int64_t sweep, int part) {
    static const char *const stems[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh", "weight_hr"};
    static const int gates[] = {1, 1, 3, 4}; /* by kind */
    int directions = tensor_directions(layer);
    int64_t width = tensor_state_width(layer);
    tensor_sweep_parameter parameter = {true, "", {2, {gates[layer->kind] * layer->hidden_size, width}}};
    if (part == TENSOR_WEIGHT_IH) {
        parameter.shape.at[1] = sweep < directions ? layer->input_size : directions * width;
    } else if (part == TENSOR_WEIGHT_HR) {
        parameter.exists = layer->options.proj_size != 0;
        parameter.shape = TENSOR_DIMS(width, layer->hidden_size);
    } else if (part != TENSOR_WEIGHT_HH) {
        parameter.exists = !layer->options.no_bias;
        parameter.shape.count = 1;
    }
    snprintf(parameter.name, sizeof parameter.name, layer->is_cell ? "%.9s" : "%.9s_l%u%s", stems[part],
             (unsigned)(sweep / directions), sweep % directions ? "_reverse" : "");
    return parameter;
}

/* One forward. Its tensors are in the compute dtype, with the steps first and with a batch axis. */
typedef struct {
    const tensor_module *module;
    const tensor_recurrent_settings *layer;
    const tensor_t *input; /* as the user gave it, but for autocast */
    bool is_batched;
    tensor_t *sequence; /* what the next layer reads */
    tensor_t *h0, *c0;
    tensor_t **h, **c; /* what each sweep ends with */
} tensor_recurrent_pass;

/* Checked at each use, since anything may have been registered in its place. */
static const tensor_t *tensor_sweep_weight(const tensor_recurrent_pass *pass, int64_t sweep, int part) {
    tensor_sweep_parameter expected = tensor_describe_sweep_part(pass->layer, sweep, part);
    if (!expected.exists) return TENSOR_NONE;
    const tensor_t *weight = tensor_layer_operand(tensor_module_get(pass->module, expected.name));
    if (!tensor_all_valid(TENSOR_LIST(pass->input, weight)) ||
        !tensor_check_layer_dtype(pass->input, "the input", weight))
        return NULL;
    if (!tensor_dims_equal(&tensor_array_of(weight)->shape, &expected.shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "%s is %s, but must be %s", expected.name,
                           tensor_shape_text(weight), tensor_dims_text(&expected.shape));
    return weight;
}

/* As tensor_unroll_sweep, for an LSTM without a projection. */
static tensor_t *tensor_fused_sweep(tensor_sweep *sweep, tensor_t *input) {
    tensor_t *const *parts = sweep->parts;
    tensor_t *bias = parts[TENSOR_BIAS_IH] == TENSOR_NONE
                         ? TENSOR_NONE
                         : tensor_add(parts[TENSOR_BIAS_IH], parts[TENSOR_BIAS_HH]);
    tensor_t *operands[] = {input,   parts[TENSOR_WEIGHT_IH], parts[TENSOR_WEIGHT_HH], bias, sweep->h,
                            sweep->c};
    tensor_t *results[TENSOR_LSTM_RESULTS];
    if (!bias || !tensor_lstm_sweep(operands, sweep->reverse, results)) return NULL;
    sweep->h = tensor_select(results[TENSOR_LSTM_OUTPUT], 0, sweep->reverse ? 0 : -1);
    sweep->c = results[TENSOR_LSTM_CELL];
    return results[TENSOR_LSTM_OUTPUT];
}

/* Returns its output, and leaves its final state in the pass. */
static tensor_t *tensor_run_sweep(const tensor_recurrent_pass *pass, int64_t index) {
    const tensor_recurrent_settings *layer = pass->layer;
    tensor_sweep sweep = {layer->kind,
                          index % tensor_directions(layer) != 0,
                          {NULL},
                          tensor_select(pass->h0, 0, index),
                          pass->c0 == TENSOR_NONE ? TENSOR_NONE : tensor_select(pass->c0, 0, index)};
    if (!pass->sequence || !sweep.h || !sweep.c) return NULL;
    for (int part = 0; part < TENSOR_SWEEP_PARTS; part++) {
        const tensor_t *weight = tensor_sweep_weight(pass, index, part);
        sweep.parts[part] = weight == TENSOR_NONE ? TENSOR_NONE : tensor_type_as(weight, pass->sequence);
        if (!sweep.parts[part]) return NULL;
    }
    tensor_t *output = layer->kind == TENSOR_CELL_LSTM && !layer->options.proj_size
                           ? tensor_fused_sweep(&sweep, pass->sequence)
                           : tensor_unroll_sweep(&sweep, pass->sequence);
    pass->h[index] = sweep.h;
    pass->c[index] = sweep.c;
    return output;
}

static tensor_t *tensor_initial_state(const tensor_recurrent_pass *pass, const tensor_t *given,
                                      const char *name, int64_t width) {
    const tensor_recurrent_settings *layer = pass->layer;
    tensor_dims shape = TENSOR_DIMS(tensor_sweep_count(layer), tensor_size(pass->sequence, 1), width);
    if (given == TENSOR_NONE) return tensor_new_zeros(pass->sequence, shape);
    given = tensor_layer_operand(given);
    if (!tensor_all_valid(TENSOR_LIST(pass->input, given)) ||
        !tensor_check_same_dtype(given, name, pass->input, "the input"))
        return NULL;
    tensor_dims expected = shape;
    if (!pass->is_batched) tensor_dims_remove(&expected, 1);
    if (layer->is_cell) tensor_dims_remove(&expected, 0);
    if (!tensor_dims_equal(&tensor_array_of(given)->shape, &expected))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "%s is %s, but must be %s: [%s%s%s]", name,
                           tensor_shape_text(given), tensor_dims_text(&expected),
                           layer->is_cell ? "" : "layers * directions, ", pass->is_batched ? "batch, " : "",
                           width == layer->hidden_size ? "hidden_size" : "proj_size");
    return tensor_reshape(tensor_type_as(given, pass->sequence), shape);
}

static tensor_t *tensor_first_sequence(tensor_recurrent_pass *pass) {
    const tensor_recurrent_settings *layer = pass->layer;
    const tensor_t *input = pass->input;
    if (!tensor_sweep_weight(pass, 0, TENSOR_WEIGHT_IH)) return NULL;
    int axes = tensor_dim(input) + layer->is_cell;
    if ((axes != 2 && axes != 3) || tensor_size(input, -1) != layer->input_size) {
        const char *batched = layer->options.batch_first ? "batch, steps" : "steps, batch";
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the input is %s, but must be [%s, %" PRId64 "] or [%s%" PRId64 "]",
                           tensor_shape_text(input), layer->is_cell ? "batch" : batched, layer->input_size,
                           layer->is_cell ? "" : "steps, ", layer->input_size);
    }
    pass->is_batched = axes == 3;
    if (layer->is_cell) input = tensor_unsqueeze(input, 0);
    if (!pass->is_batched)
        input = tensor_unsqueeze(input, 1);
    else if (layer->options.batch_first)
        input = tensor_transpose(input, 0, 1);
    if (tensor_size(input, 0) == 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the input %s has no steps", tensor_shape_text(pass->input));
    return tensor_contiguous(tensor_to(input, tensor_compute_dtype(tensor_dtype_of(pass->input))));
}

/* Back in the input's dtype, and without the axes that it lacks. */
static tensor_t *tensor_as_recurrent_input(const tensor_recurrent_pass *pass, const tensor_t *result) {
    if (!pass->is_batched) result = tensor_squeeze_dim(result, 1);
    return tensor_type_as(pass->layer->is_cell ? tensor_squeeze_dim(result, 0) : result, pass->input);
}

static bool tensor_run_sweeps(tensor_recurrent_pass *pass) {
    const tensor_recurrent_settings *layer = pass->layer;
    bool is_training = tensor_module_is_training(pass->module);
    for (int64_t sweep = 0; sweep < tensor_sweep_count(layer); sweep += tensor_directions(layer)) {
        if (sweep > 0) pass->sequence = tensor_dropout(pass->sequence, layer->options.dropout, is_training);
        tensor_t *output = tensor_run_sweep(pass, sweep);
        if (layer->options.bidirectional)
            output = tensor_cat(TENSOR_LIST(output, tensor_run_sweep(pass, sweep + 1)), 2);
        if (!output) return false;
        pass->sequence = output;
    }
    return true;
}

static tensor_lstm_result tensor_run_recurrent(const tensor_module *m, const tensor_recurrent_settings *layer,
                                               const tensor_t *input, const tensor_t *h0,
                                               const tensor_t *c0) {
    tensor_lstm_result failure = {NULL, NULL, NULL}, result = {TENSOR_NONE, NULL, TENSOR_NONE};
    tensor_recurrent_pass pass = {m,    layer, tensor_layer_operand(input), false, NULL, NULL, TENSOR_NONE,
                                  NULL, NULL};
    bool has_cell_state = layer->kind == TENSOR_CELL_LSTM;
    int64_t sweeps = tensor_sweep_count(layer);
    pass.sequence = tensor_first_sequence(&pass);
    if (!pass.sequence) return failure;
    pass.h0 = tensor_initial_state(&pass, h0, layer->is_cell ? "h" : "h0", tensor_state_width(layer));
    if (has_cell_state)
        pass.c0 = tensor_initial_state(&pass, c0, layer->is_cell ? "c" : "c0", layer->hidden_size);
    pass.h = (tensor_t **)tensor_scratch(2 * sweeps, sizeof *pass.h);
    if (!pass.h0 || !pass.c0 || !pass.h) return failure;
    pass.c = pass.h + sweeps;
    if (!tensor_run_sweeps(&pass)) return failure;

    tensor_list h = {(size_t)sweeps, pass.h}, c = {(size_t)sweeps, pass.c};
    if (!layer->is_cell) result.output = tensor_as_recurrent_input(&pass, pass.sequence);
    if (pass.is_batched && layer->options.batch_first) result.output = tensor_transpose(result.output, 0, 1);
    result.h = tensor_as_recurrent_input(&pass, tensor_stack(h, 0));
    if (has_cell_state) result.c = tensor_as_recurrent_input(&pass, tensor_stack(c, 0));
    return result.output && result.h && result.c ? result : failure;
}

static tensor_t *tensor_recurrent_forward(tensor_module *self, const tensor_t *input, void *settings) {
    const tensor_recurrent_settings *layer = (const tensor_recurrent_settings *)settings;
    tensor_enter("tensor_module_forward");
    tensor_lstm_result result = tensor_run_recurrent(self, layer, input, TENSOR_NONE, TENSOR_NONE);
    return (tensor_t *)tensor_leave(layer->is_cell ? result.h : result.output);
}

tensor_lstm_result tensor_call_recurrent(const char *name, const char *type_name, tensor_module *m,
                                         const tensor_t *input, const tensor_t *h0, const tensor_t *c0) {
    tensor_enter(name);
    tensor_lstm_result result = {NULL, NULL, NULL};
    const tensor_recurrent_settings *layer =
        (const tensor_recurrent_settings *)tensor_layer_settings(m, type_name);
    tensor_forward_frame frame;
    if (layer && tensor_forward_begin(&frame, m)) {
        input = tensor_hooked_input(m, input);
        tensor_lstm_result found = tensor_run_recurrent(m, layer, input, h0, c0);
        tensor_t **first = layer->is_cell ? &found.h : &found.output;
        *first = tensor_hooked_output(m, input, *first);
        if (*first) result = found;
        tensor_forward_end(&frame, result.h != NULL);
    }
    tensor_t *results[] = {result.output, result.h, result.c};
    tensor_leave_with(results, TENSOR_COUNT_OF(results));
    return result;
}

static bool tensor_check_recurrent_settings(const tensor_recurrent_settings *layer) {
    const tensor_lstm_options *options = &layer->options;
    return TENSOR_REQUIRE(layer->input_size > 0 && layer->hidden_size > 0, TENSOR_ERROR_ARGUMENT,
                          "input_size and hidden_size must be positive, not %" PRId64 " and %" PRId64,
                          layer->input_size, layer->hidden_size) &&
           TENSOR_REQUIRE(options->num_layers > 0, TENSOR_ERROR_ARGUMENT,
                          "num_layers must be positive, not %d", options->num_layers) &&
           TENSOR_REQUIRE(layer->hidden_size <= INT64_MAX / 4, TENSOR_ERROR_SHAPE,
                          "hidden_size %" PRId64 " is too large", layer->hidden_size) &&
           TENSOR_REQUIRE(
               options->proj_size >= 0 && options->proj_size < layer->hidden_size, TENSOR_ERROR_ARGUMENT,
               "proj_size must be from 0, for none, to below hidden_size %" PRId64 ", not %" PRId64,
               layer->hidden_size, options->proj_size) &&
           tensor_check_fraction(options->dropout, "dropout");
}

static tensor_module *tensor_describe_recurrent(tensor_module *m, const tensor_recurrent_settings *layer) {
    const tensor_lstm_options *options = &layer->options;
    m = tensor_describe(m, "%" PRId64 ", %" PRId64, layer->input_size, layer->hidden_size);
    if (options->proj_size) m = tensor_describe(m, "proj_size=%" PRId64, options->proj_size);
    if (options->num_layers != 1) m = tensor_describe(m, "num_layers=%d", options->num_layers);
    if (options->no_bias) m = tensor_describe(m, "bias=False");
    if (options->batch_first) m = tensor_describe(m, "batch_first=True");
    if (options->dropout != 0) m = tensor_describe_float(m, "dropout", options->dropout);
    if (options->bidirectional) m = tensor_describe(m, "bidirectional=True");
    return layer->kind == TENSOR_CELL_RELU ? tensor_describe(m, "nonlinearity=relu") : m;
}

tensor_module *tensor_make_recurrent(tensor_recurrent_settings settings) {
    if (settings.options.num_layers == 0) settings.options.num_layers = 1;
    if (!tensor_check_recurrent_settings(&settings)) return NULL;
    tensor_module *m =
        tensor_layer_new(settings.type_name, tensor_recurrent_forward, &settings, sizeof settings);
    for (int64_t sweep = 0; sweep < tensor_sweep_count(&settings); sweep++) {
        for (int part = 0; part < TENSOR_SWEEP_PARTS; part++) {
            tensor_sweep_parameter parameter = tensor_describe_sweep_part(&settings, sweep, part);
            if (parameter.exists &&
                !tensor_add_uniform_parameter(m, parameter.name, parameter.shape, settings.hidden_size))
                return NULL;
        }
    }
    return tensor_describe_recurrent(m, &settings);
}
