/* The model of `make run` takes the same steps on a GPU as on the CPU. */
#include "on_gpu.h"

#include "../../examples/char_lstm/corpus.c"
#include "../../examples/char_lstm/model.c"

enum { STEPS = 3, SYMBOLS = 11, LENGTH = 6, BATCH = 4 };

/* The steps of train.c, on short passages. Dropout is off, since a GPU draws other numbers. */
static tensor_module *trained_on(tensor_device device, double *losses) {
    tensor_manual_seed(0);
    tensor_t *symbols =
        tensor_remainder(tensor_square(counting(TENSOR_DIMS(200), TENSOR_INT32)), tensor_scalar_int(SYMBOLS));
    tensor_t *passages = tensor_long(tensor_view(symbols, TENSOR_DIMS(20, 10)));
    corpus text = {counting(TENSOR_DIMS(SYMBOLS), TENSOR_INT32), symbols, passages, passages, 200, 0, 0};
    tensor_module *model = corpus_to(&text, device) ? tensor_module_eval(model_new(text.alphabet)) : NULL;
    tensor_optim *optimizer = tensor_optim_adamw(tensor_module_parameters(model), 0.01);
    for (int step = 0; step < STEPS; step++) {
        tensor_t *loss = model_loss(model, corpus_batch(&text, LENGTH + 1, BATCH));
        tensor_optim_zero_grad(optimizer);
        if (tensor_backward(loss) && tensor_clip_grad_norm_(tensor_module_parameters(model), 1))
            tensor_optim_step(optimizer);
        losses[step] = tensor_item(loss);
    }
    losses[STEPS] = model_evaluate(model, tensor_index(text.held_out, ":5, :2"));
    return model;
}

TEST takes_the_same_steps(void) {
    double expected[STEPS + 1], got[STEPS + 1];
    tensor_dict *on_cpu = tensor_module_parameters(trained_on(TENSOR_CPU, expected));
    tensor_dict *on_gpu = tensor_module_parameters(trained_on(TENSOR_CUDA, got));
    ASSERTm(tensor_error(), !tensor_error());
    ASSERT(expected[STEPS - 1] < 0.9 * expected[0]);
    for (int step = 0; step <= STEPS; step++)
        ASSERT_IN_RANGE(expected[step], got[step], 1e-4);

    /* Adam magnifies the rounding of a gradient that is nearly 0, so the weights are compared as a whole. */
    for (int64_t i = 0; i < tensor_dict_count(on_cpu); i++) {
        const char *name = tensor_dict_name(on_cpu, i);
        tensor_t *wanted = tensor_dict_get(on_cpu, name), *weights = tensor_dict_get(on_gpu, name);
        ASSERT_EQ(TENSOR_CUDA, tensor_device_of(weights));
        double distance = tensor_item(tensor_norm(tensor_sub(tensor_cpu(weights), wanted), 2));
        ASSERTm(name, distance < 1e-4 * tensor_item(tensor_norm(wanted, 2)));
    }
    PASS();
}

SUITE(char_lstm) {
    isolate_tests();
    RUN_TEST(takes_the_same_steps);
}

GPU_TEST_PROGRAM(char_lstm)
