/* Teaches the pretrained ResNet-18 the classes of a folder of pictures. Only its last layer learns, so each
 * picture goes through the rest just once. */
#include "../common/program.h"
#include "../common/progress.h"
#include "../resnet/model.h"
#include "../resnet/picture.h"
#include "output.h"

#include <err.h>
#include <getopt.h>
#include <stdlib.h>

/* Pictures that go through the network at once, and their features in a step. */
enum { PICTURE_BATCH = 8, FEATURE_BATCH = 64 };

static const char usage[] =
    "Usage: image_folder [options] MODEL PICTURES\n"
    "Fine-tunes the last layer of ResNet-18. The folder MODEL holds model.safetensors, as Hugging Face\n"
    "publishes it for timm/resnet18.a1_in1k. PICTURES holds a folder of JPEGs or PNGs for each class.\n"
    "\n"
    "  --output FOLDER   where model.safetensors, labels.txt and loss.svg go (fine_tuned)\n"
    "  --held-out SHARE  of the pictures, to judge by and not to train on (0.2)\n"
    "  --epochs N        passes over the others (30)\n"
    "  --lr RATE         Adam's rate (0.01)\n"
    "  --workers N       threads that read pictures (2)\n"
    "  --seed N          for the split, the weights and the order (0)\n"
    "  --help            show this\n";

typedef struct {
    int epochs, workers, seed;
    double held_out, lr;
    const char *model_folder, *picture_folder, *output_folder;
} settings;

static settings parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},  {"held-out", required_argument, NULL, 'v'},
        {"epochs", required_argument, NULL, 'e'},  {"lr", required_argument, NULL, 'r'},
        {"workers", required_argument, NULL, 'w'}, {"seed", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},          {NULL, 0, NULL, 0},
    };
    settings chosen = {
        .epochs = 30, .workers = 2, .held_out = 0.2, .lr = 0.01, .output_folder = "fine_tuned"};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'o': chosen.output_folder = optarg; break;
        case 'v': chosen.held_out = number_option("--held-out", 0); break;
        case 'e': chosen.epochs = whole_option("--epochs", 1); break;
        case 'r': chosen.lr = number_option("--lr", 0); break;
        case 'w': chosen.workers = whole_option("--workers", 0); break;
        case 's': chosen.seed = whole_option("--seed", 0); break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || argc - optind != 2) {
        if (option != '?') warnx("give the model's folder and the pictures' folder");
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    if (chosen.held_out >= 1) errx(EXIT_MISUSE, "--held-out needs a share below 1, such as 0.2");
    chosen.model_folder = argv[optind];
    chosen.picture_folder = argv[optind + 1];
    return chosen;
}

static tensor_t *decode(const char *name, void *user) {
    (void)user;
    return picture_prepare(picture_read(name));
}

/* What the model makes of each picture without its last layer, as "features", and its "label". */
static tensor_dict *extract_features(tensor_module *model, tensor_dataset *images, const settings *chosen) {
    int64_t count = tensor_dataset_length(images), done = 0;
    tensor_t *features = tensor_empty(TENSOR_DIMS(count, RESNET_FEATURES), TENSOR_FLOAT32);
    tensor_t *labels = tensor_empty(TENSOR_DIMS(count), TENSOR_INT64);
    tensor_module_add_module(model, "fc", tensor_nn_identity());
    tensor_module_requires_grad_(tensor_module_eval(model), false);
    tensor_loader_options options = {.batch_size = PICTURE_BATCH, .num_workers = chosen->workers};
    tensor_loader *loader = tensor_loader_new(images, &options);

    progress bar = {0};
    for (tensor_dict *batch; !tensor_error() && tensor_loader_next(loader, &batch) == 1;
         tensor_release(batch)) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_t *pictures = tensor_dict_get(batch, "image");
        int64_t size = tensor_size(pictures, 0);
        tensor_copy_(tensor_narrow(features, 0, done, size), tensor_module_forward(model, pictures));
        tensor_copy_(tensor_narrow(labels, 0, done, size), tensor_dict_get(batch, "label"));
        done += size;
        progress_show(&bar, (double)done / (double)count, "picture %lld", (long long)done);
        tensor_scope_end(temporaries);
    }
    progress_break(&bar);

    tensor_dict *columns = tensor_dict_new();
    tensor_dict_set(columns, "features", features);
    tensor_dict_set(columns, "label", labels);
    return tensor_error() ? NULL : columns;
}

/* Holds out that share of each class, rounded down, so that every class has pictures left to learn from. */
static tensor_t *choose_held_out(const tensor_t *labels, int64_t classes, double share) {
    tensor_t *is_held = tensor_zeros_like(labels, TENSOR_BOOL);
    for (int64_t label = 0; label < classes; label++) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_t *members = tensor_nonzero(tensor_eq(labels, tensor_scalar((double)label)));
        int64_t count = tensor_size(members, 0);
        tensor_t *picks =
            tensor_narrow(tensor_randperm(count, TENSOR_INT64), 0, 0, (int64_t)(share * (double)count));
        tensor_index_fill_(is_held, 0, tensor_index_select(tensor_select(members, 1, 0), 0, picks),
                           tensor_scalar(1));
        tensor_scope_end(temporaries);
    }
    return is_held;
}

static tensor_dict *rows_where(const tensor_dict *columns, const tensor_t *mask) {
    tensor_t *rows = tensor_select(tensor_nonzero(mask), 1, 0);
    tensor_dict *part = tensor_dict_new();
    tensor_dict_set(part, "features", tensor_index_select(tensor_dict_get(columns, "features"), 0, rows));
    tensor_dict_set(part, "label", tensor_index_select(tensor_dict_get(columns, "label"), 0, rows));
    return part;
}

static tensor_t *loss_on(tensor_module *head, const tensor_dict *rows) {
    tensor_t *logits = tensor_module_forward(head, tensor_dict_get(rows, "features"));
    return tensor_cross_entropy(logits, tensor_dict_get(rows, "label"));
}

static void report(const char *part, tensor_module *head, const tensor_dict *rows) {
    tensor_t *labels = tensor_dict_get(rows, "label");
    if (tensor_numel(labels) <= 0) return;
    tensor_t *logits = tensor_module_forward(head, tensor_dict_get(rows, "features"));
    double right = tensor_item(tensor_sum(tensor_eq(tensor_argmax_dim(logits, 1, false), labels)));
    printf("%s: %.0f of %lld right\n", part, right, (long long)tensor_numel(labels));
}

static tensor_module *train_head(const tensor_dict *columns, int64_t classes, const settings *chosen,
                                 tensor_dict *curves) {
    tensor_t *is_held = choose_held_out(tensor_dict_get(columns, "label"), classes, chosen->held_out);
    tensor_dict *held = rows_where(columns, is_held);
    tensor_dict *training = rows_where(columns, tensor_logical_not(is_held));
    tensor_loader_options options = {.batch_size = FEATURE_BATCH, .shuffle = true};
    tensor_loader *loader = tensor_loader_new(tensor_dataset_from_tensors(training), &options);
    tensor_module *head = tensor_nn_linear(RESNET_FEATURES, classes, true);
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(head), chosen->lr);

    progress bar = {0};
    for (int epoch = 1; epoch <= chosen->epochs && !tensor_error(); epoch++) {
        tensor_scope this_epoch = tensor_scope_begin();
        for (tensor_dict *batch; tensor_loader_next(loader, &batch) == 1; tensor_release(batch)) {
            tensor_scope temporaries = tensor_scope_begin();
            tensor_optim_zero_grad(adam);
            if (tensor_backward(loss_on(head, batch))) tensor_optim_step(adam);
            tensor_scope_end(temporaries);
        }
        tensor_t *loss = tensor_detach(loss_on(head, training));
        tensor_dict_append(curves, "training", loss);
        if (tensor_item(tensor_any(is_held)) == 1)
            tensor_dict_append(curves, "held out", tensor_detach(loss_on(head, held)));
        progress_show(&bar, (double)epoch / chosen->epochs, "epoch %d  loss %.4f", epoch, tensor_item(loss));
        tensor_scope_end(this_epoch);
    }
    progress_break(&bar);
    if (tensor_error()) return NULL;
    report("Training", head, training);
    report("Held out", head, held);
    return head;
}

static bool fine_tune(const settings *chosen) {
    tensor_dataset *images = tensor_dataset_image_folder(chosen->picture_folder, decode, NULL);
    if (!images) return false;
    int64_t classes = tensor_dataset_class_count(images);
    if (classes < 2)
        return fail(TENSOR_ERROR_FORMAT,
                    "%s has only the class \"%s\": it needs a folder for each of two or more",
                    chosen->picture_folder, tensor_dataset_class_name(images, 0));
    path pretrained = path_in(chosen->model_folder, "model.safetensors");
    tensor_module *model = resnet18_load(pretrained.text);
    if (!model)
        errx(EXIT_FAILURE, "%s is not a folder with ResNet-18: %s", chosen->model_folder, tensor_error());
    if (!output_prepare(chosen->output_folder, chosen->model_folder, chosen->picture_folder, images))
        return false;

    printf("%lld pictures in %lld classes\n", (long long)tensor_dataset_length(images), (long long)classes);
    tensor_manual_seed((uint64_t)chosen->seed);
    tensor_dict *columns = extract_features(model, images, chosen), *curves = tensor_dict_new();
    return columns && tensor_module_add_module(model, "fc", train_head(columns, classes, chosen, curves)) &&
           output_save(chosen->output_folder, model, images, curves);
}

int main(int argc, char **argv) {
    settings chosen = parse_arguments(argc, argv);
    tensor_scope program = tensor_scope_begin();
    if (fine_tune(&chosen))
        printf("Wrote model.safetensors, labels.txt and loss.svg in %s\n", chosen.output_folder);
    tensor_scope_end(program);
    return exit_status("image_folder");
}
