/* Trains with AdamW for a given time, and shows how it goes. */
#include "train.h"
#include "../common/progress.h"
#include "model.h"

#include <math.h>

enum {
    BATCH_SIZE = 32,
    BATCH_LENGTH = 64,
    STEP_CHARACTERS = BATCH_SIZE * BATCH_LENGTH,
    CHECK_INTERVAL = 50, /* in steps; less for a short text, which is checked at each pass */
    PATIENCE = 200       /* steps without a better validation loss */
};
static const double peak_rate = 0.01, weight_decay = 0.1, gradient_limit = 1;

typedef struct {
    long step;
    double seconds, done; /* `done` is the share of the budget that is spent */
    double loss;          /* smoothed over recent steps */
    progress bar;
} run_state;

static void show(run_state *run, bool is_last) {
    if (is_last) progress_force(&run->bar);
    progress_show(&run->bar, run->done, "step %5ld  loss %6.3f  %7.0f chars/s", run->step, run->loss,
                  (double)run->step * STEP_CHARACTERS / run->seconds);
    if (is_last) progress_break(&run->bar);
}

static double take_step(tensor_module *model, tensor_optim *optimizer, const corpus *text, double rate) {
    tensor_scope temporaries = tensor_scope_begin();
    tensor_t *loss = model_loss(model, corpus_batch(text, BATCH_LENGTH + 1, BATCH_SIZE));
    tensor_optim_zero_grad(optimizer);
    tensor_optim_set(optimizer, TENSOR_LR, rate);
    if (tensor_backward(loss) && tensor_clip_grad_norm_(tensor_module_parameters(model), gradient_limit))
        tensor_optim_step(optimizer);
    double value = tensor_item(loss);
    tensor_scope_end(temporaries);
    return value;
}

static bool copy_weights(tensor_module *to, const tensor_module *from) {
    tensor_dict *state = tensor_module_state_dict(from);
    bool copied = tensor_module_load_state_dict(to, state, true);
    tensor_release(state);
    return copied;
}

bool train(tensor_module *model, const corpus *text, budget limit) {
    tensor_optim *optimizer = tensor_optim_adamw(tensor_module_parameters(model), peak_rate);
    tensor_optim_set(optimizer, TENSOR_WEIGHT_DECAY, weight_decay);
    tensor_module *best = model_new(text->alphabet);
    double best_loss = INFINITY, start = seconds_now();
    long best_step = 0,
         interval = (long)fmin(CHECK_INTERVAL, ceil((double)text->characters / STEP_CHARACTERS));
    run_state run = {0};

    for (bool is_last = false; !is_last && !tensor_error();) {
        /* The rate holds for two thirds of the budget, and then falls to nothing. */
        double loss = take_step(model, optimizer, text, peak_rate * fmin(1, 3 * (1 - run.done)));
        run.step++;
        run.loss += (loss - run.loss) * fmax(0.1, 1 / (double)run.step);
        run.seconds = seconds_now() - start;
        run.done =
            fmin(1, limit.steps > 0 ? (double)run.step / (double)limit.steps : run.seconds / limit.seconds);

        if (run.done == 1 || run.step % interval == 0) {
            double validation_loss = model_evaluate(model, text->validation);
            if (validation_loss < best_loss && copy_weights(best, model)) {
                best_loss = validation_loss;
                best_step = run.step;
            }
            is_last = run.done == 1 || run.step - best_step >= PATIENCE;
        }
        show(&run, is_last);
    }
    if (tensor_error()) return false;
    if (best_step < run.step)
        printf("Keeping the weights of step %ld, which did best on unseen text.\n", best_step);
    return copy_weights(model, best) && tensor_module_zero_grad(model);
}
