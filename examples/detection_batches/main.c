/* Batches images of different sizes, each with its own number of boxes, as a detector needs them. A small
 * model then learns which cells of a grid lie in a box, which it can only do if the boxes follow the images.
 */
#include "../common/curve.h"
#include "../common/program.h"
#include "../common/progress.h"
#include "scenes.h"

#include <getopt.h>
#include <stdlib.h>

enum { SIDE = 300, CELL = 15, GRID = SIDE / CELL, HIDDEN = 8 };

static const char usage[] = "Usage: detection_batches [options]\n"
                            "Collates random scenes of different sizes into N x 3 x 300 x 300 with a list of "
                            "boxes, and trains on them.\n"
                            "\n"
                            "  --steps N        batches to train on (60)\n"
                            "  --batch-size N   images in each (4)\n"
                            "  --workers N      threads that make them (2)\n"
                            "  --seed N         for the scenes and the weights (0)\n"
                            "  --curve PATH     where the loss curve goes (detection_batches.svg)\n"
                            "  --help           show this\n";

typedef struct {
    int steps, batch_size, workers, seed;
    const char *curve_path;
} settings;

static settings parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"steps", required_argument, NULL, 'n'},
        {"batch-size", required_argument, NULL, 'b'},
        {"workers", required_argument, NULL, 'w'},
        {"seed", required_argument, NULL, 's'},
        {"curve", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    settings chosen = {.steps = 60, .batch_size = 4, .workers = 2, .curve_path = "detection_batches.svg"};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'n': chosen.steps = whole_option("--steps", 1); break;
        case 'b': chosen.batch_size = whole_option("--batch-size", 1); break;
        case 'w': chosen.workers = whole_option("--workers", 0); break;
        case 's': chosen.seed = whole_option("--seed", 0); break;
        case 'c': chosen.curve_path = optarg; break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || optind != argc) {
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    return chosen;
}

/* ---- Batching ---- */

/* Resizes the images and stacks them. The boxes follow, and stay a list, as their numbers differ. */
static tensor_dict *collate(tensor_dict *const *samples, int64_t count, void *user) {
    (void)user;
    tensor_t *images = tensor_empty(TENSOR_DIMS(count, 3, SIDE, SIDE), TENSOR_FLOAT32);
    tensor_dict *batch = tensor_dict_new();
    tensor_dict_set(batch, "images", images);
    for (int64_t i = 0; i < count; i++) {
        tensor_t *image = tensor_image_to_float(tensor_dict_get(samples[i], "image"));
        tensor_copy_(tensor_select(images, 0, i), tensor_image_resize(image, SIDE, SIDE));

        int64_t height = tensor_size(image, 1), width = tensor_size(image, 2);
        tensor_t *sides =
            tensor_from_data((int64_t[]){width, height, width, height}, TENSOR_DIMS(4), TENSOR_INT64);
        tensor_t *shares = tensor_div(tensor_dict_get(samples[i], "boxes"), sides);
        tensor_dict_append(batch, "boxes", tensor_mul(shares, tensor_scalar(SIDE)));
        tensor_dict_append(batch, "sides", tensor_index(sides, ":2"));
    }
    return tensor_error() ? NULL : batch;
}

static void describe(const tensor_dict *batch) {
    char shape[64];
    tensor_snprint_dims(shape, sizeof shape, tensor_shape(tensor_dict_get(batch, "images")));
    printf("The first batch has images %s:\n", shape);
    for (int64_t i = 0; i < tensor_dict_length(batch, "boxes"); i++) {
        tensor_t *sides = tensor_dict_get_at(batch, "sides", i);
        tensor_snprint_dims(shape, sizeof shape, tensor_shape(tensor_dict_get_at(batch, "boxes", i)));
        printf("  one that was %g x %g, with boxes %s\n", tensor_at(sides, TENSOR_DIMS(0)),
               tensor_at(sides, TENSOR_DIMS(1)), shape);
    }
}

/* ---- Training ---- */

/* Whether the middle of each cell lies in a box, with shape [images, GRID, GRID]. */
static tensor_t *cells_in_boxes(const tensor_dict *batch) {
    int64_t count = tensor_dict_length(batch, "boxes");
    tensor_t *covered = tensor_empty(TENSOR_DIMS(count, GRID, GRID), TENSOR_BOOL);
    tensor_t *middles = tensor_arange(CELL / 2.0, SIDE, CELL, TENSOR_FLOAT32);
    for (int64_t i = 0; i < count; i++) {
        tensor_t *boxes = tensor_dict_get_at(batch, "boxes", i);
        tensor_t *within = tensor_logical_and(tensor_ge(middles, tensor_index(boxes, ":, :2, None")),
                                              tensor_lt(middles, tensor_index(boxes, ":, 2:, None")));
        tensor_t *inside =
            tensor_logical_and(tensor_index(within, ":, 0, None, :"), tensor_index(within, ":, 1, :, None"));
        tensor_copy_(tensor_select(covered, 0, i), tensor_any_dim(inside, TENSOR_DIMS(0), false));
    }
    return covered;
}

/* A logit for each cell, from its mean colour. */
static tensor_t *score_cells(tensor_module *model, const tensor_t *images) {
    tensor_t *cells = tensor_view(images, TENSOR_DIMS(-1, 3, GRID, CELL, GRID, CELL));
    tensor_t *colours =
        tensor_permute(tensor_mean_dim(cells, TENSOR_DIMS(3, 5), false), TENSOR_DIMS(0, 2, 3, 1));
    return tensor_squeeze_dim(tensor_module_forward(model, colours), -1);
}

static bool train(const settings *chosen) {
    tensor_manual_seed((uint64_t)chosen->seed);
    tensor_loader_options options = {
        .batch_size = chosen->batch_size, .num_workers = chosen->workers, .collate = collate};
    tensor_loader *loader =
        tensor_loader_new(scenes_new((int64_t)chosen->steps * chosen->batch_size), &options);
    tensor_module *hidden = tensor_nn_linear(3, HIDDEN, true), *last = tensor_nn_linear(HIDDEN, 1, true);
    tensor_module *model = tensor_nn_sequential(TENSOR_MODULES(hidden, tensor_nn_relu(), last));
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(model), 0.1);
    tensor_dict *curves = tensor_dict_new();
    progress bar = {0};

    int step = 0;
    for (tensor_dict *batch; !tensor_error() && tensor_loader_next(loader, &batch) == 1;
         tensor_release(batch)) {
        tensor_scope temporaries = tensor_scope_begin();
        if (step++ == 0) describe(batch);
        tensor_t *logits = score_cells(model, tensor_dict_get(batch, "images")),
                 *truth = cells_in_boxes(batch);
        tensor_t *loss = tensor_binary_cross_entropy_with_logits(logits, tensor_float(truth));
        tensor_optim_zero_grad(adam);
        if (tensor_backward(loss)) tensor_optim_step(adam);

        tensor_t *right = tensor_eq(tensor_gt(logits, tensor_scalar(0)), truth);
        tensor_dict_append(curves, "training", tensor_detach(loss));
        progress_show(&bar, (double)step / chosen->steps, "step %3d  loss %.4f  cells right %.1f%%", step,
                      tensor_item(loss), 100 * tensor_item(tensor_mean(tensor_float(right))));
        tensor_scope_end(temporaries);
    }
    progress_break(&bar);
    return !tensor_error() && curve_save(chosen->curve_path, "Binary cross-entropy", "step", curves);
}

int main(int argc, char **argv) {
    settings chosen = parse_arguments(argc, argv);
    tensor_scope program = tensor_scope_begin();
    if (output_check(chosen.curve_path) && train(&chosen)) printf("Wrote %s\n", chosen.curve_path);
    tensor_scope_end(program);
    return exit_status("detection_batches");
}
