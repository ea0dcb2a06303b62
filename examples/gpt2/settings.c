/* The options, their defaults and their limits. */
#include "settings.h"
#include "../common/program.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: gpt2 [options] FOLDER PROMPT\n"
    "Continues a UTF-8 prompt with GPT-2. FOLDER holds config.json, model.safetensors, and either\n"
    "tokenizer.json or vocab.json and merges.txt. Put -- before a prompt that starts with a dash.\n"
    "\n"
    "  --dtype NAME         float32, bfloat16, float16 or float64 (float32)\n"
    "  --max-new-tokens N   stop after this many, or at the end of the text or the context (50)\n"
    "  --temperature X      below 1 keeps to likelier tokens, and 0 takes the likeliest (1)\n"
    "  --top-k N            draw from only this many tokens, or with 0 from all (50)\n"
    "  --top-p X            and from only the likeliest that make up this probability (1)\n"
    "  --seed N             for the draws (0)\n"
    "  --ids                print the tokens' numbers instead of their text\n"
    "  --save-logits PATH   write the logits behind each new token, as .npy\n"
    "  --help               show this\n";

settings settings_parse(int argc, char **argv) {
    static const struct option options[] = {
        {"dtype", required_argument, NULL, 'd'},
        {"max-new-tokens", required_argument, NULL, 'n'},
        {"temperature", required_argument, NULL, 't'},
        {"top-k", required_argument, NULL, 'k'},
        {"top-p", required_argument, NULL, 'p'},
        {"seed", required_argument, NULL, 's'},
        {"ids", no_argument, NULL, 'i'},
        {"save-logits", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    settings chosen = {
        .dtype = TENSOR_FLOAT32, .max_new_tokens = 50, .top_k = 50, .temperature = 1, .top_p = 1};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'd': chosen.dtype = dtype_option(); break;
        case 'n': chosen.max_new_tokens = whole_option("--max-new-tokens", 0); break;
        case 't': chosen.temperature = number_option("--temperature", 0); break;
        case 'k': chosen.top_k = whole_option("--top-k", 0); break;
        case 'p': chosen.top_p = number_option("--top-p", 0); break;
        case 's': chosen.seed = (uint64_t)whole_option("--seed", 0); break;
        case 'i': chosen.prints_ids = true; break;
        case 'o': chosen.logits_path = optarg; break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || argc - optind != 2) {
        if (option != '?') warnx("give a folder and one prompt, in quotes");
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    if (chosen.top_p > 1) errx(EXIT_MISUSE, "--top-p needs a probability, from 0 to 1, not %g", chosen.top_p);
    chosen.folder = argv[optind];
    chosen.prompt = argv[optind + 1];
    return chosen;
}
