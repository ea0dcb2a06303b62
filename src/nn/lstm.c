/* The LSTM layer: its parameters, the layouts of its input, and the stack of sweeps. A 16-bit layer computes
 * in float32, so that rounding does not build up in the cell from step to step. */
#include "ops/lstm.h"
#include "nn/api/recurrent.h"
#include "nn/module.h"
#include "ops/api/arithmetic.h"
#include "ops/api/copy.h"
#include "ops/api/creation.h"
#include "ops/api/join.h"
#include "ops/api/layers.h"
#include "ops/api/views.h"

typedef struct {
    tensor_lstm_options options;
    int64_t input_size, hidden_size;
    int directions;
    int64_t sweeps; /* one for each layer and direction, numbered as the first axis of a state is */
} tensor_lstm_settings;

/* The parameters of a sweep, in PyTorch's order. */
typedef enum { TENSOR_WEIGHT_IH, TENSOR_WEIGHT_HH, TENSOR_BIAS_IH, TENSOR_BIAS_HH } tensor_lstm_part;

typedef struct {
    char name[sizeof "weight_ih_l2147483647_reverse"];
    tensor_dims shape;
} tensor_lstm_parameter;

static tensor_lstm_parameter tensor_describe_lstm_parameter(const tensor_lstm_settings *lstm, int64_t sweep,
                                                            int part) {
    static const char *const stems[] = {"weight_ih", "weight_hh", "bias_ih", "bias_hh"};
    int layer = (int)(sweep / lstm->directions);
    int64_t features = layer == 0 ? lstm->input_size : lstm->directions * lstm->hidden_size;
    tensor_lstm_parameter parameter = {"", {part < TENSOR_BIAS_IH ? 2 : 1, {4 * lstm->hidden_size}}};
    parameter.shape.at[1] = part == TENSOR_WEIGHT_IH ? features : lstm->hidden_size;
    snprintf(parameter.name, sizeof parameter.name, "%.9s_l%u%s", stems[part], (unsigned)layer,
             sweep % lstm->directions ? "_reverse" : "");
    return parameter;
}

/* One forward. Its tensors are in the compute dtype, with the steps first and with a batch axis. */
typedef struct {
    const tensor_module *module;
    const tensor_lstm_settings *lstm;
    const tensor_t *input; /* as the user gave it */
    tensor_t *sequence;    /* what the next layer reads */
    tensor_t *h0, *c0;
    tensor_t **h, **c; /* what each sweep ends with */
} tensor_lstm_pass;

/* Checked at each use, since anything may have been registered in its place. */
static tensor_t *tensor_lstm_weight(const tensor_lstm_pass *pass, int64_t sweep, tensor_lstm_part part) {
    tensor_lstm_parameter expected = tensor_describe_lstm_parameter(pass->lstm, sweep, part);
    const tensor_t *weight = tensor_module_get(pass->module, expected.name);
    if (!tensor_all_valid(TENSOR_LIST(pass->input, weight)) ||
        !tensor_check_layer_dtype(pass->input, "the input", weight))
        return NULL;
    if (!tensor_dims_equal(&tensor_array_of(weight)->shape, &expected.shape))
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "%s is %s, but must be %s", expected.name,
                           tensor_shape_text(weight), tensor_dims_text(&expected.shape));
    return tensor_type_as(weight, pass->sequence);
}

/* Returns its output, and leaves its final state in the pass. */
static tensor_t *tensor_lstm_direction(const tensor_lstm_pass *pass, int64_t sweep) {
    tensor_t *operands[TENSOR_LSTM_OPERANDS], *results[TENSOR_LSTM_RESULTS];
    operands[TENSOR_LSTM_INPUT] = pass->sequence;
    operands[TENSOR_LSTM_WEIGHT_IH] = tensor_lstm_weight(pass, sweep, TENSOR_WEIGHT_IH);
    operands[TENSOR_LSTM_WEIGHT_HH] = tensor_lstm_weight(pass, sweep, TENSOR_WEIGHT_HH);
    operands[TENSOR_LSTM_BIAS] = pass->lstm->options.no_bias
                                     ? TENSOR_NONE
                                     : tensor_add(tensor_lstm_weight(pass, sweep, TENSOR_BIAS_IH),
                                                  tensor_lstm_weight(pass, sweep, TENSOR_BIAS_HH));
    operands[TENSOR_LSTM_H0] = tensor_select(pass->h0, 0, sweep);
    operands[TENSOR_LSTM_C0] = tensor_select(pass->c0, 0, sweep);
    for (int i = 0; i < TENSOR_LSTM_OPERANDS; i++)
        if (!operands[i]) return NULL;

    bool reverse = sweep % pass->lstm->directions != 0;
    if (!tensor_lstm_sweep(operands, reverse, results)) return NULL;
    pass->h[sweep] = tensor_select(results[TENSOR_LSTM_OUTPUT], 0, reverse ? 0 : -1);
    pass->c[sweep] = results[TENSOR_LSTM_CELL];
    return results[TENSOR_LSTM_OUTPUT];
}

static tensor_t *tensor_lstm_initial_state(const tensor_lstm_pass *pass, const tensor_t *given,
                                           const char *name) {
    if (!pass->sequence) return NULL;
    tensor_dims shape =
        TENSOR_DIMS(pass->lstm->sweeps, tensor_size(pass->sequence, 1), pass->lstm->hidden_size);
    if (given == TENSOR_NONE) return tensor_new_zeros(pass->sequence, shape);
    if (!tensor_all_valid(TENSOR_LIST(pass->input, given)) ||
        !tensor_check_same_dtype(given, name, pass->input, "the input"))
        return NULL;
    tensor_dims expected = shape;
    bool is_batched = tensor_dim(pass->input) == 3;
    if (!is_batched) tensor_dims_remove(&expected, 1);
    if (!tensor_dims_equal(&tensor_array_of(given)->shape, &expected))
        return TENSOR_FAIL(
            TENSOR_ERROR_SHAPE, "%s is %s, but must be %s: [layers * directions, %shidden_size]", name,
            tensor_shape_text(given), tensor_dims_text(&expected), is_batched ? "batch, " : "");
    return tensor_reshape(tensor_type_as(given, pass->sequence), shape);
}

static tensor_t *tensor_lstm_first_sequence(const tensor_lstm_pass *pass) {
    const tensor_t *input = pass->input;
    if (!tensor_check_layer_dtype(input, "the input", tensor_module_get(pass->module, "weight_ih_l0")))
        return NULL;
    bool batch_first = pass->lstm->options.batch_first;
    int dimensions = tensor_dim(input);
    if ((dimensions != 2 && dimensions != 3) || tensor_size(input, -1) != pass->lstm->input_size)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE,
                           "the input is %s, but must be [%s, %" PRId64 "] or [steps, %" PRId64 "]",
                           tensor_shape_text(input), batch_first ? "batch, steps" : "steps, batch",
                           pass->lstm->input_size, pass->lstm->input_size);
    if (tensor_size(input, dimensions == 3 && batch_first) == 0)
        return TENSOR_FAIL(TENSOR_ERROR_SHAPE, "the input %s has no steps", tensor_shape_text(input));

    if (dimensions == 2)
        input = tensor_unsqueeze(input, 1);
    else if (batch_first)
        input = tensor_transpose(input, 0, 1);
    return tensor_contiguous(tensor_to(input, tensor_compute_dtype(tensor_dtype_of(pass->input))));
}

/* Back in the input's dtype, and without a batch axis if it has none. */
static tensor_t *tensor_lstm_as_input(const tensor_lstm_pass *pass, const tensor_t *result) {
    return tensor_type_as(tensor_dim(pass->input) == 2 ? tensor_squeeze_dim(result, 1) : result, pass->input);
}

static tensor_lstm_result tensor_run_lstm(const tensor_module *m, const tensor_t *input, const tensor_t *h0,
                                          const tensor_t *c0) {
    tensor_lstm_result result = {NULL, NULL, NULL};
    const tensor_lstm_settings *lstm = (const tensor_lstm_settings *)tensor_module_open(m)->user;
    tensor_lstm_pass pass = {m, lstm, input, NULL, NULL, NULL, NULL, NULL};
    pass.sequence = tensor_lstm_first_sequence(&pass);
    pass.h0 = tensor_lstm_initial_state(&pass, h0, "h0");
    pass.c0 = tensor_lstm_initial_state(&pass, c0, "c0");
    pass.h = (tensor_t **)tensor_scratch(2 * lstm->sweeps, sizeof *pass.h);
    if (!pass.h0 || !pass.c0 || !pass.h) return result;
    pass.c = pass.h + lstm->sweeps;

    for (int64_t sweep = 0; sweep < lstm->sweeps; sweep += lstm->directions) {
        if (sweep > 0)
            pass.sequence =
                tensor_dropout(pass.sequence, lstm->options.dropout, tensor_module_is_training(m));
        tensor_t *output = tensor_lstm_direction(&pass, sweep);
        if (lstm->directions == 2)
            output = tensor_cat(TENSOR_LIST(output, tensor_lstm_direction(&pass, sweep + 1)), 2);
        if (!output) return result;
        pass.sequence = output;
    }

    tensor_list h = {(size_t)lstm->sweeps, pass.h}, c = {(size_t)lstm->sweeps, pass.c};
    result.output = tensor_lstm_as_input(&pass, pass.sequence);
    if (tensor_dim(input) == 3 && lstm->options.batch_first)
        result.output = tensor_transpose(result.output, 0, 1);
    result.h = tensor_lstm_as_input(&pass, tensor_stack(h, 0));
    result.c = tensor_lstm_as_input(&pass, tensor_stack(c, 0));
    return result;
}

static tensor_t *tensor_lstm_output_forward(tensor_module *self, const tensor_t *input, void *settings) {
    (void)settings;
    tensor_enter("tensor_nn_lstm_forward");
    tensor_lstm_result result = tensor_run_lstm(self, input, TENSOR_NONE, TENSOR_NONE);
    return (tensor_t *)tensor_leave(result.h && result.c ? result.output : NULL);
}

tensor_lstm_result tensor_nn_lstm_forward(tensor_module *lstm, const tensor_t *input, const tensor_t *h0,
                                          const tensor_t *c0) {
    tensor_enter(__func__);
    tensor_lstm_result result = {NULL, NULL, NULL};
    const tensor_module_body *module = tensor_module_open(lstm);
    tensor_forward_frame frame;
    if (module &&
        TENSOR_REQUIRE(module->forward == tensor_lstm_output_forward, TENSOR_ERROR_ARGUMENT,
                       "the module is a %s, not an LSTM from tensor_nn_lstm", module->type_name) &&
        tensor_forward_begin(&frame, lstm)) {
        tensor_lstm_result found = tensor_run_lstm(lstm, input, h0, c0);
        if (found.output && found.h && found.c) result = found;
        tensor_forward_end(&frame, result.output != NULL);
    }
    tensor_t *results[] = {result.output, result.h, result.c};
    tensor_leave_with(results, TENSOR_COUNT_OF(results));
    return result;
}

static bool tensor_check_lstm_settings(const tensor_lstm_settings *lstm) {
    const tensor_lstm_options *options = &lstm->options;
    return TENSOR_REQUIRE(lstm->input_size > 0 && lstm->hidden_size > 0 && options->num_layers > 0,
                          TENSOR_ERROR_ARGUMENT,
                          "input_size, hidden_size and num_layers must be positive, not %" PRId64 ", %" PRId64
                          " and %d",
                          lstm->input_size, lstm->hidden_size, options->num_layers) &&
           TENSOR_REQUIRE(lstm->hidden_size <= INT64_MAX / 4, TENSOR_ERROR_SHAPE,
                          "hidden_size %" PRId64 " is too large", lstm->hidden_size) &&
           TENSOR_REQUIRE(options->dropout >= 0 && options->dropout <= 1, TENSOR_ERROR_ARGUMENT,
                          "dropout must be from 0 to 1, not %g", options->dropout);
}

static tensor_module *tensor_make_lstm(int64_t input_size, int64_t hidden_size,
                                       const tensor_lstm_options *options) {
    tensor_lstm_settings lstm = {{0, 0, false, false, false}, input_size, hidden_size, 0, 0};
    if (options) lstm.options = *options;
    if (lstm.options.num_layers == 0) lstm.options.num_layers = 1;
    if (!tensor_check_lstm_settings(&lstm)) return NULL;
    lstm.directions = lstm.options.bidirectional ? 2 : 1;
    lstm.sweeps = (int64_t)lstm.options.num_layers * lstm.directions;

    tensor_module *m = tensor_layer_new("LSTM", tensor_lstm_output_forward, &lstm, sizeof lstm);
    int last_part = lstm.options.no_bias ? TENSOR_WEIGHT_HH : TENSOR_BIAS_HH;
    for (int64_t sweep = 0; sweep < lstm.sweeps; sweep++) {
        for (int part = 0; part <= last_part; part++) {
            tensor_lstm_parameter parameter = tensor_describe_lstm_parameter(&lstm, sweep, part);
            if (!tensor_add_uniform_parameter(m, parameter.name, parameter.shape, hidden_size)) return NULL;
        }
    }
    return m;
}

tensor_module *tensor_nn_lstm(int64_t input_size, int64_t hidden_size, const tensor_lstm_options *options) {
    return TENSOR_CALL_AS(tensor_module, tensor_make_lstm(input_size, hidden_size, options));
}
