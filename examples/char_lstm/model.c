/* The model's layers, its loss, and sampling from it. */
#include "model.h"
#include "corpus.h"

#include <wchar.h>
#include <wctype.h>

enum { EMBEDDING_WIDTH = 64, HIDDEN_SIZE = 256 };
static const double dropout = 0.1;
static const double temperature = 0.7; /* below 1, a sample keeps to likelier characters */

tensor_module *model_new(tensor_t *alphabet) {
    int64_t symbols = tensor_numel(alphabet);
    tensor_module *model = tensor_module_new("CharLSTM", NULL, NULL, NULL);
    bool built =
        tensor_module_register_buffer(model, "alphabet", alphabet, true) &&
        tensor_module_add_module(model, "embedding", tensor_nn_embedding(symbols, EMBEDDING_WIDTH, NULL)) &&
        tensor_module_add_module(model, "lstm", tensor_nn_lstm(EMBEDDING_WIDTH, HIDDEN_SIZE, NULL)) &&
        tensor_module_add_module(model, "head", tensor_nn_linear(HIDDEN_SIZE, symbols, true));
    return built ? tensor_module_to(model, tensor_device_of(alphabet)) : NULL;
}

/* Symbols [length, ...] to float32 logits [length, ..., symbols]. It continues from `state`, and updates it.
 */
static tensor_t *predict(tensor_module *model, const tensor_t *symbols, tensor_lstm_result *state) {
    tensor_t *embedded = tensor_module_forward(tensor_module_get_submodule(model, "embedding"), symbols);
    *state = tensor_nn_lstm_forward(tensor_module_get_submodule(model, "lstm"), embedded, state->h, state->c);
    tensor_t *features = tensor_dropout(state->output, dropout, tensor_module_is_training(model));
    return tensor_float(tensor_module_forward(tensor_module_get_submodule(model, "head"), features));
}

tensor_t *model_loss(tensor_module *model, const tensor_t *passages) {
    tensor_lstm_result state = {.h = TENSOR_NONE, .c = TENSOR_NONE};
    tensor_t *logits = predict(model, tensor_index(passages, ":-1"), &state);
    return tensor_cross_entropy(tensor_flatten(logits, 0, 1), tensor_ravel(tensor_index(passages, "1:")));
}

double model_evaluate(tensor_module *model, const tensor_t *passages) {
    tensor_scope scope = tensor_scope_begin();
    bool was_training = tensor_module_is_training(model), was_enabled = tensor_set_grad_enabled(false);
    double loss = tensor_item(model_loss(tensor_module_eval(model), passages));
    tensor_module_train(model, was_training);
    tensor_set_grad_enabled(was_enabled);
    tensor_scope_end(scope);
    return loss;
}

bool model_print_sample(tensor_module *model, const tensor_t *prompt, int count) {
    tensor_scope scope = tensor_scope_begin();
    bool was_enabled = tensor_set_grad_enabled(false);
    tensor_t *alphabet = tensor_module_get(tensor_module_eval(model), "alphabet");
    tensor_t *is_rare = tensor_eq(alphabet, tensor_scalar_int(RARE_CHARACTER));
    tensor_lstm_result state = {.h = TENSOR_NONE, .c = TENSOR_NONE};

    for (int i = 0; i < count && prompt; i++) {
        tensor_t *logits =
            tensor_div(tensor_select(predict(model, prompt, &state), 0, -1), tensor_scalar(temperature));
        tensor_masked_fill_(logits, is_rare, tensor_scalar(-1e30));
        prompt = tensor_multinomial(tensor_softmax(logits, 0), 1, false);
        wint_t character = (wint_t)tensor_item_int(tensor_take(alphabet, prompt));
        /* Other control characters would be commands to the terminal. */
        if (prompt && (!iswcntrl(character) || character == L'\n' || character == L'\t'))
            printf("%lc", character);
    }
    putchar('\n');
    tensor_set_grad_enabled(was_enabled);
    tensor_scope_end(scope);
    return prompt != NULL;
}

int64_t model_bytes(const tensor_module *model) {
    tensor_scope scope = tensor_scope_begin();
    tensor_dict *state = tensor_module_state_dict(model);
    int64_t bytes = 0;
    for (int64_t i = 0; i < tensor_dict_count(state); i++) {
        tensor_t *t = tensor_dict_get(state, tensor_dict_name(state, i));
        bytes += tensor_numel(t) * tensor_element_size(t);
    }
    tensor_scope_end(scope);
    return bytes;
}
