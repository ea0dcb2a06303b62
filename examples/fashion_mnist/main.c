/* Trains a small convolutional network on Fashion-MNIST, in one process or in all that mpirun starts. */
#define TENSOR_MPI

#include "../common/curve.h"
#include "../common/program.h"
#include "../common/progress.h"
#include "idx.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

/* The curve has the mean loss of each such share of the training. */
enum { CURVE_POINTS = 50 };

static const char usage[] =
    "Usage: [mpirun -n PROCESSES] fashion_mnist [options]\n"
    "Trains a small convolutional network on Fashion-MNIST, and prints its accuracy on the test images.\n"
    "\n"
    "  --data FOLDER    the four IDX files, gzipped or not (/usr/share/datasets/fashion-mnist)\n"
    "  --epochs N       passes over the training images (2)\n"
    "  --limit N        use only the first N training images and the first N test images\n"
    "  --batch-size N   images in a step, which the processes divide among them (128)\n"
    "  --lr RATE        AdamW's highest rate (0.005)\n"
    "  --workers N      threads that make batches, in each process (1)\n"
    "  --seed N         for the weights and the order (0)\n"
    "  --curve PATH     where the loss curve goes (fashion_mnist.svg)\n"
    "  --save PATH      write the model as safetensors\n"
    "  --help           show this\n";

typedef struct {
    int epochs, limit, batch_size, workers, seed;
    double lr;
    const char *folder, *curve_path, *model_path;
} settings;

static settings parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"data", required_argument, NULL, 'd'},
        {"epochs", required_argument, NULL, 'e'},
        {"limit", required_argument, NULL, 'n'},
        {"batch-size", required_argument, NULL, 'b'},
        {"lr", required_argument, NULL, 'r'},
        {"workers", required_argument, NULL, 'w'},
        {"seed", required_argument, NULL, 's'},
        {"curve", required_argument, NULL, 'c'},
        {"save", required_argument, NULL, 'o'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    settings chosen = {.epochs = 2,
                       .batch_size = 128,
                       .workers = 1,
                       .lr = 0.005,
                       .folder = "/usr/share/datasets/fashion-mnist",
                       .curve_path = "fashion_mnist.svg"};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'd': chosen.folder = optarg; break;
        case 'e': chosen.epochs = whole_option("--epochs", 1); break;
        case 'n': chosen.limit = whole_option("--limit", 1); break;
        case 'b': chosen.batch_size = whole_option("--batch-size", 1); break;
        case 'r': chosen.lr = number_option("--lr", 0); break;
        case 'w': chosen.workers = whole_option("--workers", 0); break;
        case 's': chosen.seed = whole_option("--seed", 0); break;
        case 'c': chosen.curve_path = optarg; break;
        case 'o': chosen.model_path = optarg; break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || optind != argc) {
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    return chosen;
}

/* ---- Data and model ---- */

/* The first layers standardise what they get, so pixels from 0 to 1 will do. */
static tensor_dict *to_float(tensor_dict *sample, void *user) {
    (void)user;
    tensor_t *image = tensor_image_to_float(tensor_dict_get(sample, "image"));
    return tensor_dict_set(sample, "image", image) ? sample : NULL;
}

static tensor_dataset *open_part(const settings *chosen, const char *part) {
    tensor_dataset *images = tensor_dataset_from_tensors(idx_read_part(chosen->folder, part));
    if (chosen->limit > 0 && chosen->limit < tensor_dataset_length(images))
        images = tensor_dataset_subset(images, tensor_arange(0, chosen->limit, 1, TENSOR_INT64));
    return tensor_dataset_map(images, to_float, NULL, NULL);
}

/* Pooling comes first, which leaves the norm and the ReLU a quarter of the work. */
static tensor_module *halving_block(int64_t in, int64_t out) {
    tensor_conv_options same = {.same_padding = true, .no_bias = true};
    return tensor_nn_sequential(TENSOR_MODULES(tensor_nn_conv2d(in, out, TENSOR_DIMS(3), &same),
                                               tensor_nn_max_pool2d(TENSOR_DIMS(2), NULL),
                                               tensor_nn_batch_norm2d(out, NULL), tensor_nn_relu()));
}

static tensor_module *network(void) {
    tensor_module *first = halving_block(1, 16);
    tensor_module *second = halving_block(16, 32);
    tensor_module *hidden = tensor_nn_linear((int64_t)32 * (SIDE / 4) * (SIDE / 4), 128, true);
    tensor_module *last = tensor_nn_linear(128, CLASSES, true);
    return tensor_nn_sequential(
        TENSOR_MODULES(first, second, tensor_nn_flatten(1, -1), hidden, tensor_nn_relu(), last));
}

/* ---- Training ---- */

/* Up for a fifth of the steps, and then down to nothing. */
static double one_cycle(int64_t step, void *steps) {
    double done = ((double)step + 0.5) / (double)*(const int64_t *)steps;
    return fmax(0, fmin(done / 0.2, (1 - done) / 0.8));
}

/* Gives the loss over the batches of all processes. */
static double take_step(tensor_module *model, tensor_optim *optimizer, const tensor_dict *batch) {
    tensor_scope temporaries = tensor_scope_begin();
    tensor_t *logits = tensor_module_forward(model, tensor_dict_get(batch, "image"));
    tensor_t *loss = tensor_cross_entropy(logits, tensor_dict_get(batch, "label"));
    tensor_optim_zero_grad(optimizer);
    bool has_stepped = tensor_backward(loss) && tensor_distributed_average_gradients(model) &&
                       tensor_optim_step(optimizer) &&
                       tensor_distributed_all_reduce(loss, TENSOR_DISTRIBUTED_AVG);
    double mean = has_stepped ? tensor_item(loss) : NAN;
    tensor_scope_end(temporaries);
    return mean;
}

static bool train(tensor_module *model, tensor_dataset *images, const settings *chosen, tensor_dict *curves) {
    int rank = tensor_distributed_get_rank(), processes = tensor_distributed_get_world_size();
    tensor_distributed_sampler_options order = {.seed = (uint64_t)chosen->seed};
    tensor_loader_options options = {
        .batch_size = (chosen->batch_size - 1) / processes + 1,
        .num_workers = chosen->workers,
        .sampler = tensor_sampler_distributed(tensor_dataset_length(images), processes, rank, &order),
    };
    tensor_loader *loader = tensor_loader_new(images, &options);
    int64_t steps = chosen->epochs * tensor_loader_length(loader), step = 0;
    tensor_optim *adamw = tensor_optim_adamw(tensor_module_parameters(model), chosen->lr);
    tensor_scheduler *schedule = tensor_optim_lambda_lr(adamw, one_cycle, &steps, NULL);

    progress bar = {0};
    double total = 0, counted = 0;
    for (int epoch = 1; epoch <= chosen->epochs; epoch++) {
        for (tensor_dict *batch; !tensor_error() && tensor_loader_next(loader, &batch) == 1;
             tensor_release(batch)) {
            total += take_step(model, adamw, batch);
            tensor_scheduler_step(schedule);
            double loss = total / ++counted;
            step++;
            if (rank == 0 && !tensor_error())
                progress_show(&bar, (double)step / (double)steps, "epoch %d  loss %.4f", epoch, loss);
            if (step * CURVE_POINTS / steps == (step - 1) * CURVE_POINTS / steps) continue;
            tensor_dict_append(curves, "training", tensor_scalar(loss));
            total = counted = 0;
        }
    }
    progress_break(&bar);
    return !tensor_error();
}

/* Each process judges every so many images, so none is counted twice. */
static double accuracy(tensor_module *model, tensor_dataset *images, const settings *chosen) {
    int64_t count = tensor_dataset_length(images);
    tensor_t *share = tensor_index(tensor_arange(0, (double)count, 1, TENSOR_INT64), "%d::%d",
                                   tensor_distributed_get_rank(), tensor_distributed_get_world_size());
    tensor_loader_options options = {.batch_size = chosen->batch_size, .num_workers = chosen->workers};
    tensor_loader *loader = tensor_loader_new(tensor_dataset_subset(images, share), &options);
    tensor_t *right = tensor_zeros(TENSOR_NO_DIMS, TENSOR_INT64);
    tensor_module_eval(model);
    tensor_set_grad_enabled(false);
    for (tensor_dict *batch; tensor_loader_next(loader, &batch) == 1; tensor_release(batch)) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_t *logits = tensor_module_forward(model, tensor_dict_get(batch, "image"));
        tensor_t *guesses = tensor_argmax_dim(logits, 1, false);
        tensor_add_(right, tensor_sum(tensor_eq(guesses, tensor_dict_get(batch, "label"))));
        tensor_scope_end(temporaries);
    }
    if (!tensor_error()) tensor_distributed_all_reduce(right, TENSOR_DISTRIBUTED_SUM);
    return tensor_item(right) / (double)count;
}

static bool check_outputs(const settings *chosen) {
    if (chosen->model_path) return output_check_both(chosen->model_path, chosen->curve_path);
    return output_check(chosen->curve_path);
}

static void run(const settings *chosen) {
    if (tensor_distributed_get_rank() == 0 && !check_outputs(chosen)) return;
    tensor_dataset *training = open_part(chosen, "train");
    tensor_dataset *test = training ? open_part(chosen, "t10k") : NULL;
    if (!test) return;
    tensor_manual_seed((uint64_t)chosen->seed);
    tensor_module *model = network();
    tensor_dict *curves = tensor_dict_new();
    /* The second broadcast is for the norms' statistics, which each process gathers by itself. */
    if (!tensor_distributed_broadcast_module(model, 0) || !train(model, training, chosen, curves) ||
        !tensor_distributed_broadcast_module(model, 0))
        return;

    double share_right = accuracy(model, test, chosen);
    if (tensor_error() || tensor_distributed_get_rank() != 0) return;
    printf("Test accuracy: %.2f%% of %lld images\n", 100 * share_right,
           (long long)tensor_dataset_length(test));
    if (chosen->model_path && tensor_save_safetensors(chosen->model_path, tensor_module_state_dict(model)))
        printf("Wrote %s\n", chosen->model_path);
    if (curve_save(chosen->curve_path, "Cross-entropy", "stretch of training", curves))
        printf("Wrote %s\n", chosen->curve_path);
}

int main(int argc, char **argv) {
    settings chosen = parse_arguments(argc, argv);
    tensor_scope program = tensor_scope_begin();
    if (tensor_distributed_init()) run(&chosen);
    tensor_scope_end(program);
    /* Before finalizing, since mpirun ends the others as soon as one process has left with an error. */
    int status = exit_status("fashion_mnist");
    if (tensor_error_status() == TENSOR_ERROR_MEMORY) return status; /* the others may be in mid-call */
    return tensor_distributed_finalize() ? status : exit_status("fashion_mnist");
}
