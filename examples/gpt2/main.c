/* Continues a text with GPT-2, from the files that Hugging Face publishes. docs/sequences.md shows how. */
#include "model.h"
#include "settings.h"
#include "tokenizer.h"

#include <err.h>
#include <locale.h>
#include <stdlib.h>

/* With the same seed, it draws what transformers' generate draws. */
static tensor_t *choose_token(const tensor_t *logits, const settings *chosen) {
    if (chosen->temperature == 0) return tensor_argmax_dim(logits, 0, true);
    int64_t count = tensor_numel(logits);
    tensor_ranked best =
        tensor_topk(logits, chosen->top_k && chosen->top_k < count ? chosen->top_k : count, 0, true);
    tensor_t *behind = tensor_double(tensor_sub(best.values, tensor_max(best.values)));
    tensor_t *chances = tensor_softmax(tensor_div(behind, tensor_scalar(chosen->temperature)), 0);
    tensor_t *likelier = tensor_sub(tensor_cumsum(chances, 0), chances);
    tensor_masked_fill_(chances, tensor_gt(likelier, tensor_scalar(chosen->top_p)), tensor_scalar(0));
    tensor_t *weights =
        tensor_scatter(tensor_zeros_like(logits, TENSOR_DEFAULT), 0, best.indices, tensor_float(chances));
    return tensor_multinomial(weights, 1, false);
}

static void show(const tensor_t *tokens, tokenizer *text, const settings *chosen) {
    for (int64_t i = 0; i < tensor_numel(tokens); i++) {
        int64_t token = tensor_at_int(tokens, TENSOR_DIMS(i));
        if (chosen->prints_ids)
            printf("%lld\n", (long long)token);
        else
            tokenizer_print(text, token);
    }
    if (fflush(stdout) != 0) err(EXIT_FAILURE, "cannot write the text");
}

/* Adds up to `most` tokens to the prompt, and returns how many it added. */
static int64_t generate(tensor_t *prompt, int64_t most, gpt2_config config, tokenizer *text,
                        const settings *chosen) {
    gpt2 *model = gpt2_load(chosen->folder, config, chosen->dtype, tensor_numel(prompt) + most);
    tensor_t *history =
        tensor_empty(TENSOR_DIMS(chosen->logits_path ? most : 0, config.vocab_size), TENSOR_FLOAT32);
    if (*chosen->prompt) show(prompt, text, chosen);

    int64_t count = 0;
    for (tensor_t *unread = prompt; count < most;) {
        tensor_scope step = tensor_scope_begin();
        tensor_t *logits = gpt2_forward(model, unread);
        if (chosen->logits_path) tensor_copy_(tensor_select(history, 0, count), logits);
        unread = tensor_scope_return(step, choose_token(logits, chosen));
        if (tensor_item_int(unread) == config.eos_token_id) break;
        show(unread, text, chosen);
        count++;
    }
    if (chosen->logits_path) tensor_save_npy(chosen->logits_path, tensor_narrow(history, 0, 0, count));
    gpt2_free(model);
    return count;
}

static void run(const settings *chosen) {
    gpt2_config config = gpt2_read_config(chosen->folder);
    tokenizer *text = tokenizer_load(chosen->folder);
    tensor_t *prompt = *chosen->prompt ? tokenizer_encode(text, chosen->prompt)
                                       : tensor_full_int(TENSOR_DIMS(1), config.bos_token_id, TENSOR_INT64);
    int64_t room = config.n_positions - tensor_numel(prompt);
    if (room < 0)
        errx(EXIT_FAILURE, "the prompt has %lld tokens, but the model's context holds %lld: shorten it",
             (long long)tensor_numel(prompt), (long long)config.n_positions);

    bool fits = chosen->max_new_tokens <= room;
    int64_t count = generate(prompt, fits ? chosen->max_new_tokens : room, config, text, chosen);
    tokenizer_finish(text);
    if (!chosen->prints_ids) putchar('\n');
    fflush(stdout);
    if (!fits && count == room)
        warnx("stopped, as the context of %lld tokens is full", (long long)config.n_positions);
    tokenizer_free(text);
}

/* As an exception that nothing catches ends a Python script. */
static void exit_with(tensor_status status, const char *message, void *user) {
    (void)status, (void)user;
    errx(EXIT_FAILURE, "%s", message);
}

int main(int argc, char **argv) {
    settings chosen = settings_parse(argc, argv);
    if (!setlocale(LC_CTYPE, "C.UTF-8")) errx(EXIT_FAILURE, "this system lacks the locale C.UTF-8");
    tensor_set_error_handler(exit_with, NULL);
    tensor_manual_seed(chosen.seed);
    tensor_scope program = tensor_scope_begin();
    run(&chosen);
    tensor_scope_end(program);
    return EXIT_SUCCESS;
}
