/* Predicts house prices with a linear model, for Kaggle's competition on the Ames housing data. */
#include "../common/curve.h"
#include "../common/program.h"
#include "../common/progress.h"
#include "encode.h"
#include "submission.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>

enum { FOLDS = 5, BATCH_SIZE = 64 };
enum { TRAINING, HELD_OUT, AS_DOUBLE, AS_HALF, AS_SCALED_HALF, ERRORS };

static const char usage[] =
    "Usage: house_prices [options] TRAIN.csv TEST.csv\n"
    "Trains a linear model on Kaggle's house prices, scores it on five folds, and prices the test houses.\n"
    "\n"
    "  --epochs N          passes over the data (100)\n"
    "  --rate X            Adam's learning rate (5)\n"
    "  --seed N            for the weights and the batches (0)\n"
    "  --submission PATH   where the prices go (submission.csv)\n"
    "  --curve PATH        where the loss curve goes (house_prices.svg)\n"
    "  --help              show this\n";

typedef struct {
    int epochs, seed;
    double rate;
    const char *sold_path, *unsold_path, *submission_path, *curve_path;
} settings;

typedef struct {
    tensor_t *features, *prices;
} houses;

static settings parse_arguments(int argc, char **argv) {
    static const struct option options[] = {
        {"epochs", required_argument, NULL, 'e'},
        {"rate", required_argument, NULL, 'r'},
        {"seed", required_argument, NULL, 's'},
        {"submission", required_argument, NULL, 'o'},
        {"curve", required_argument, NULL, 'c'},
        {"help", no_argument, NULL, 'h'},
        {NULL, 0, NULL, 0},
    };
    settings chosen = {
        .epochs = 100, .rate = 5, .submission_path = "submission.csv", .curve_path = "house_prices.svg"};
    int option;
    while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1 && option != '?') {
        switch (option) {
        case 'e': chosen.epochs = whole_option("--epochs", 1); break;
        case 'r': chosen.rate = number_option("--rate", 0); break;
        case 's': chosen.seed = whole_option("--seed", 0); break;
        case 'o': chosen.submission_path = optarg; break;
        case 'c': chosen.curve_path = optarg; break;
        default: fputs(usage, stdout); exit(EXIT_SUCCESS);
        }
    }
    if (option == '?' || argc - optind != 2) {
        fputs(usage, stderr);
        exit(EXIT_MISUSE);
    }
    chosen.sold_path = argv[optind];
    chosen.unsold_path = argv[optind + 1];
    return chosen;
}

static bool check_spares_input(const settings *chosen, const char *input) {
    const char *outputs[] = {chosen->submission_path, chosen->curve_path};
    for (int i = 0; i < 2; i++)
        if (are_one_file(input, outputs[i]))
            return fail(TENSOR_ERROR_ARGUMENT, "\"%s\" is an input, and would be overwritten", outputs[i]);
    return true;
}

/* ---- Scoring ---- */

/* The competition's measure. */
static double log_rmse(const tensor_t *predicted, const tensor_t *prices) {
    tensor_t *positive = tensor_maximum(tensor_double(predicted), tensor_scalar(1));
    return sqrt(tensor_item(tensor_mse_loss(tensor_log(positive), tensor_log(tensor_double(prices)))));
}

/* The error of a copy of the model that is cast to `dtype`, and gives prices in units of `unit`. */
static double error_as(tensor_dtype dtype, double unit, const tensor_module *model, houses some) {
    tensor_t *weight = tensor_module_get(model, "weight"), *bias = tensor_module_get(model, "bias");
    tensor_module *copy = tensor_nn_linear(tensor_size(weight, 1), 1, true);
    tensor_dict *state = tensor_dict_new();
    tensor_dict_set(state, "weight", tensor_div(weight, tensor_scalar(unit)));
    tensor_dict_set(state, "bias", tensor_div(bias, tensor_scalar(unit)));
    tensor_module_load_state_dict(copy, state, true);
    tensor_t *units = tensor_module_forward(tensor_module_to(copy, dtype), tensor_to(some.features, dtype));
    return log_rmse(tensor_mul(tensor_double(units), tensor_scalar(unit)), some.prices);
}

/* ---- Training ---- */

typedef struct {
    const settings *chosen;
    progress bar;
    int models_trained;
    tensor_dict *curves;
} session;

static void take_step(tensor_module *model, tensor_optim *adam, const tensor_dict *batch) {
    tensor_scope temporaries = tensor_scope_begin();
    tensor_t *predicted = tensor_module_forward(model, tensor_dict_get(batch, "features"));
    tensor_optim_zero_grad(adam);
    if (tensor_backward(tensor_mse_loss(predicted, tensor_dict_get(batch, "price")))) tensor_optim_step(adam);
    tensor_scope_end(temporaries);
}

/* Adds the error on `watched` after each epoch to the curve called `name`. */
static tensor_module *train(session *run, const char *name, houses training, houses watched) {
    tensor_dict *columns = tensor_dict_new();
    tensor_dict_set(columns, "features", training.features);
    tensor_dict_set(columns, "price", training.prices);
    tensor_loader *loader =
        tensor_loader_new(tensor_dataset_from_tensors(columns),
                          &(tensor_loader_options){.batch_size = BATCH_SIZE, .shuffle = true});
    tensor_module *model = tensor_nn_linear(tensor_size(training.features, 1), 1, true);
    tensor_optim *adam = tensor_optim_adam(tensor_module_parameters(model), run->chosen->rate);

    for (int epoch = 0; epoch < run->chosen->epochs && !tensor_error(); epoch++) {
        tensor_scope temporaries = tensor_scope_begin();
        for (tensor_dict *batch; tensor_loader_next(loader, &batch) == 1; tensor_release(batch))
            take_step(model, adam, batch);
        double error = log_rmse(tensor_module_forward(model, watched.features), watched.prices);
        tensor_dict_append(run->curves, name, tensor_scalar(error));
        progress_show(&run->bar, (run->models_trained + (epoch + 1.0) / run->chosen->epochs) / (FOLDS + 1),
                      "%-10s  epoch %3d  log-RMSE %.4f", name, epoch + 1, error);
        tensor_scope_end(temporaries);
    }
    run->models_trained++;
    return model;
}

static tensor_t *rows_outside(const tensor_t *t, int64_t start, int64_t stop) {
    return tensor_cat(TENSOR_LIST(tensor_slice(t, 0, 0, start, 1), tensor_slice(t, 0, stop, INT64_MAX, 1)),
                      0);
}

static void score_fold(session *run, houses all, int fold, double unit, double errors[ERRORS]) {
    tensor_scope temporaries = tensor_scope_begin();
    int64_t count = tensor_size(all.prices, 0), start = count * fold / FOLDS,
            stop = count * (fold + 1) / FOLDS;
    houses held_out = {tensor_slice(all.features, 0, start, stop, 1),
                       tensor_slice(all.prices, 0, start, stop, 1)};
    houses rest = {rows_outside(all.features, start, stop), rows_outside(all.prices, start, stop)};
    char name[32];
    snprintf(name, sizeof name, "fold %d", fold + 1);
    tensor_module *model = train(run, name, rest, held_out);

    errors[TRAINING] = log_rmse(tensor_module_forward(model, rest.features), rest.prices);
    errors[HELD_OUT] = log_rmse(tensor_module_forward(model, held_out.features), held_out.prices);
    errors[AS_DOUBLE] = error_as(TENSOR_FLOAT64, 1, model, held_out);
    errors[AS_HALF] = error_as(TENSOR_FLOAT16, 1, model, held_out);
    errors[AS_SCALED_HALF] = error_as(TENSOR_FLOAT16, unit, model, held_out);
    tensor_scope_end(temporaries);
}

static void report(double errors[FOLDS][ERRORS], double unit) {
    printf("\n%-8s%10s%10s%10s%10s%16s\n", "log-RMSE", "training", "held out", "float64", "float16",
           "scaled float16");
    double means[ERRORS] = {0};
    for (int fold = 0; fold <= FOLDS; fold++) {
        printf(fold < FOLDS ? "fold %-3d" : "mean    ", fold + 1);
        for (int kind = 0; kind < ERRORS; kind++) {
            if (fold < FOLDS) means[kind] += errors[fold][kind] / FOLDS;
            printf("%*.6f", kind == AS_SCALED_HALF ? 16 : 10,
                   fold < FOLDS ? errors[fold][kind] : means[kind]);
        }
        putchar('\n');
    }
    printf(
        "\nThe last three columns score the held-out houses after a cast. float16 ends at 65504, so a "
        "higher\n"
        "price overflows to infinity. The scaled model has its weights divided by %g, which as a power of\n"
        "two loses nothing, and its prices are multiplied back outside float16.\n\n",
        unit);
}

static bool predict(const settings *chosen, const sheet *sold, const sheet *unsold) {
    tensor_t *prices = encode_prices(sold), *features = prices ? encode_features(sold, unsold) : NULL;
    if (!features) return false;
    if (sold->rows < FOLDS)
        return fail(TENSOR_ERROR_FORMAT, "\"%s\" needs at least %d houses, one for each fold", sold->path,
                    FOLDS);
    printf("%lld houses to learn from, %lld to price, %lld features\n", (long long)sold->rows,
           (long long)unsold->rows, (long long)tensor_size(features, 1));

    tensor_manual_seed((uint64_t)chosen->seed);
    houses all = {tensor_slice(features, 0, 0, sold->rows, 1), prices};
    session run = {.chosen = chosen, .curves = tensor_dict_new()};
    /* The dearest house costs at most 1024 units, which leaves float16 room above and below. */
    double unit = exp2(ceil(log2(tensor_item(tensor_max(prices)) / 1024))), errors[FOLDS][ERRORS];
    for (int fold = 0; fold < FOLDS; fold++)
        score_fold(&run, all, fold, unit, errors[fold]);
    tensor_module *model = train(&run, "all houses", all, all);
    progress_break(&run.bar);
    if (tensor_error()) return false;
    report(errors, unit);

    tensor_t *predicted = tensor_module_forward(model, tensor_slice(features, 0, sold->rows, INT64_MAX, 1));
    if (!submission_save(chosen->submission_path, unsold, tensor_maximum(predicted, tensor_scalar(1))))
        return false;
    return curve_save(chosen->curve_path,
                      "log-RMSE of each held-out fold, and of the final model's own houses", "epoch",
                      run.curves);
}

int main(int argc, char **argv) {
    settings chosen = parse_arguments(argc, argv);
    tensor_scope program = tensor_scope_begin();
    sheet sold = {0}, unsold = {0};
    if (check_spares_input(&chosen, chosen.sold_path) && check_spares_input(&chosen, chosen.unsold_path) &&
        output_check_both(chosen.submission_path, chosen.curve_path) &&
        sheet_read(&sold, chosen.sold_path, ID_COLUMN) &&
        sheet_read(&unsold, chosen.unsold_path, ID_COLUMN) && predict(&chosen, &sold, &unsold))
        printf("Wrote %s and %s\n", chosen.submission_path, chosen.curve_path);
    sheet_free(&sold);
    sheet_free(&unsold);
    tensor_scope_end(program);
    return exit_status("house_prices");
}
