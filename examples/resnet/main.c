/* Classifies pictures with ResNet-18, from the file that Hugging Face publishes. docs/vision.md shows how. */
#include "../common/program.h"
#include "labels.h"
#include "model.h"
#include "picture.h"

#include <err.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "Usage: resnet [options] FOLDER PICTURE...\n"
    "Prints the likeliest classes of each JPEG or PNG. FOLDER holds model.safetensors, as Hugging Face\n"
    "publishes it for timm/resnet18.a1_in1k.\n"
    "\n"
    "  --dtype NAME         float32, bfloat16, float16 or float64 (float32)\n"
    "  --labels PATH        the names of the classes, one on each line; without it, only their numbers\n"
    "  --top N              how many classes to print (5)\n"
    "  --save-logits PATH   write a row of logits for each picture, as .npy; NaN for one that failed\n"
    "  --help               show this\n";

typedef struct {
    tensor_dtype dtype;
    int top;
    const char *labels_path, *logits_path, *folder;
    char **pictures;
    int picture_count;
} settings;

static settings parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"dtype", required_argument, NULL, 'd'}, {"labels", required_argument, NULL, 'l'},
        {"top", required_argument, NULL, 't'},   {"save-logits", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},        {NULL, 0, NULL, 0},
    };
    settings chosen = {.dtype = TENSOR_FLOAT32, .top = 5};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'd': chosen.dtype = dtype_option(); break;
        case 'l': chosen.labels_path = optarg; break;
        case 't': chosen.top = whole_option("--top", 1); break;
        case 'o': chosen.logits_path = optarg; break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || argc - optind < 2) {
        if (option != '?') warnx("give a folder and at least one picture");
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    chosen.folder = argv[optind];
    chosen.pictures = argv + optind + 1;
    chosen.picture_count = argc - optind - 1;
    return chosen;
}

static tensor_module *load_model(const settings *chosen) {
    char path[FILENAME_MAX];
    if (snprintf(path, sizeof path, "%s/model.safetensors", chosen->folder) >= (int)sizeof path)
        errx(EXIT_FAILURE, "the folder's path is too long");
    size_t cache_limit = tensor_set_cache_limit(0); /* what loading frees is of no more use */
    tensor_set_default_dtype(chosen->dtype);
    tensor_module *model = tensor_module_eval(resnet18_load(path));
    tensor_set_default_dtype(TENSOR_FLOAT32);
    tensor_set_cache_limit(cache_limit);
    if (!model) errx(EXIT_FAILURE, "%s is not a folder with ResNet-18: %s", chosen->folder, tensor_error());
    return model;
}

static void print_likeliest(const char *path, const tensor_t *logits, int64_t top, char **labels) {
    tensor_t *chances = tensor_softmax(tensor_float(logits), 0);
    tensor_ranked best =
        tensor_topk(chances, top < tensor_numel(logits) ? top : tensor_numel(logits), 0, true);
    puts(path);
    for (int64_t i = 0; i < tensor_numel(best.values); i++) {
        int64_t number = tensor_at_int(best.indices, TENSOR_DIMS(i));
        printf("%7.2f%% %5lld%s%s\n", 100 * tensor_at(best.values, TENSOR_DIMS(i)), (long long)number,
               labels ? "  " : "", labels ? labels[number] : "");
    }
}

/* A picture that fails is reported, and the others go on. */
static bool classify_all(tensor_module *model, const settings *chosen) {
    int64_t classes = tensor_numel(tensor_module_get(model, "fc.bias"));
    char **labels = chosen->labels_path ? labels_read(chosen->labels_path, classes) : NULL;
    tensor_t *all_logits = tensor_full(TENSOR_DIMS(chosen->logits_path ? chosen->picture_count : 0, classes),
                                       NAN, TENSOR_FLOAT32);
    bool succeeded = true;
    for (int i = 0; i < chosen->picture_count; i++) {
        tensor_scope picture = tensor_scope_begin();
        tensor_t *input = tensor_to(picture_prepare(picture_read(chosen->pictures[i])), chosen->dtype);
        tensor_t *logits = tensor_select(tensor_module_forward(model, tensor_unsqueeze(input, 0)), 0, 0);
        if (logits) print_likeliest(chosen->pictures[i], logits, chosen->top, labels);
        if (chosen->logits_path) tensor_copy_(tensor_select(all_logits, 0, i), logits);
        if (fflush(stdout) != 0) err(EXIT_FAILURE, "cannot write the classes");
        if (exit_status("resnet") != EXIT_SUCCESS) succeeded = false;
        tensor_clear_error();
        tensor_scope_end(picture);
    }
    labels_free(labels, classes);
    if (chosen->logits_path) tensor_save_npy(chosen->logits_path, all_logits);
    return exit_status("resnet") == EXIT_SUCCESS && succeeded;
}

int main(int argc, char **argv) {
    settings chosen = parse_arguments(argc, argv);
    tensor_set_grad_enabled(false);
    tensor_scope program = tensor_scope_begin();
    bool succeeded = classify_all(load_model(&chosen), &chosen);
    tensor_scope_end(program);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
