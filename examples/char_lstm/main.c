/* Trains a character-level LSTM on text, casts it to half precision, saves it, loads it again and lets it
 * write. `make run` builds and starts it; `make run DEVICE=cuda` defines ON_GPU and adds gpu.cu. */
#include "../common/program.h"
#include "corpus.h"
#include "model.h"
#include "train.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

enum { SAMPLE_LENGTH = 500 };

static const char usage[] = "Usage: char_lstm [options] FILE...\n"
                            "Trains a character-level LSTM on UTF-8 text of at least 1,000 characters.\n"
                            "\n"
                            "  --seconds N   train for this long (25)\n"
                            "  --steps N     or for this many steps, which makes the run repeatable\n"
                            "  --seed N      for the weights, the batches and the sample (0)\n"
                            "  --save PATH   where the model goes (char_lstm.safetensors)\n"
                            "  --help        show this\n";

typedef struct {
    budget limit;
    uint64_t seed;
    const char *save_path;
} settings;

/* Leaves optind at the first file. */
static settings parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"seconds", required_argument, NULL, 't'}, {"steps", required_argument, NULL, 'n'},
        {"seed", required_argument, NULL, 'r'},    {"save", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    settings chosen = {.limit.seconds = 25, .save_path = "char_lstm.safetensors"};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 't': chosen.limit.seconds = number_option("--seconds", 0.1); break;
        case 'n': chosen.limit.steps = whole_option("--steps", 1); break;
        case 'r': chosen.seed = (uint64_t)whole_option("--seed", 0); break;
        case 'o': chosen.save_path = optarg; break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || optind == argc) {
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    return chosen;
}

/* TENSOR_DEFAULT, with an error, if there is no GPU for a program that wants one. */
static tensor_device open_device(void) {
#ifdef ON_GPU
    return tensor_cuda_init() ? TENSOR_CUDA : TENSOR_DEFAULT;
#else
    return TENSOR_CPU;
#endif
}

static void describe(const corpus *text) {
    int threads = tensor_get_num_threads();
    printf("Text:    %lld characters, %lld symbols", (long long)text->characters,
           (long long)tensor_numel(text->alphabet));
    if (text->rare_kinds) printf(" (the %lld rarest characters share one)", (long long)text->rare_kinds);
    if (tensor_device_of(text->training) == TENSOR_CUDA)
        printf("\nMachine: cuda:0\n\n");
    else
        printf("\nMachine: %s kernels, %d thread%s\n\n", tensor_cpu_capability(), threads,
               threads == 1 ? "" : "s");
}

static double report(const char *label, tensor_module *model, const corpus *text) {
    double loss = model_evaluate(model, text->held_out);
    printf("%-16s %13.4f %10lld\n", label, loss, (long long)model_bytes(model));
    return loss;
}

static bool run(const settings *chosen, char *const *paths, int count) {
    corpus text;
    tensor_device device = open_device();
    if (!device || !corpus_read(&text, paths, count) || !corpus_to(&text, device)) return false;
    describe(&text);
    tensor_manual_seed(chosen->seed);
    tensor_module *model = model_new(text.alphabet);
    if (!model || !train(model, &text, chosen->limit)) return false;

    printf("\n%-16s %13s %10s\n", "", "held-out loss", "bytes");
    printf("%-16s %13.4f\n", "bigram entropy", text.bigram_entropy);
    double full = report("float32", model, &text);
    double half = report("float16", tensor_module_half(model), &text);

    tensor_module *reloaded = tensor_module_half(model_new(tensor_zeros_like(text.alphabet, TENSOR_DEFAULT)));
    if (!tensor_save_safetensors(chosen->save_path, tensor_module_state_dict(model)) ||
        !tensor_module_load_state_dict(reloaded, tensor_load_safetensors(chosen->save_path), true))
        return false;
    report("reloaded", reloaded, &text);
    printf("\nLosses are in nats a character. Half precision changed the loss by %.4f%%.\n",
           full > 0 ? 100 * fabs(half - full) / full : 0);
    printf("Saved %s. A sample from the reloaded model:\n\n", chosen->save_path);
    return model_print_sample(reloaded, tensor_select(text.held_out, 1, 0), SAMPLE_LENGTH);
}

int main(int argc, char **argv) {
    settings chosen = parse_arguments(argc, argv);
    tensor_scope program = tensor_scope_begin();
    if (output_check(chosen.save_path)) run(&chosen, argv + optind, argc - optind);
    tensor_scope_end(program);
    return exit_status("char_lstm");
}
