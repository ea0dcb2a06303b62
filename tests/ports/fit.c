/* A program that fits a line, built with TENSOR_STATIC. It needs no files and no threads, so it also suits a
 * microcontroller. -DFIT=name makes it a function, for a program with several copies of the library. */
#define TENSOR_IMPLEMENTATION
#include "tensor.h"

#ifndef FIT
#define FIT main
#elif defined(__cplusplus)
extern "C" int FIT(void);
#endif

/* Gives 0 if it finds the slope, and if this copy has seen no error before. It then leaves one behind. */
int FIT(void) {
    tensor_scope program = tensor_scope_begin();
    tensor_t *x = tensor_literal("[[-1], [0], [1], [2]]", TENSOR_FLOAT32);
    tensor_t *y = tensor_literal("[[-2], [1], [4], [7]]", TENSOR_FLOAT32);
    tensor_module *line = tensor_nn_linear(1, 1, true);
    tensor_optim *sgd = tensor_optim_sgd(tensor_module_parameters(line), 0.1);
    for (int step = 0; step < 200; step++) {
        tensor_scope temporaries = tensor_scope_begin();
        tensor_optim_zero_grad(sgd);
        if (tensor_backward(tensor_mse_loss(tensor_module_forward(line, x), y))) tensor_optim_step(sgd);
        tensor_scope_end(temporaries);
    }
    double slope = tensor_item(tensor_module_get(line, "weight"));
    bool is_right = tensor_error_count() == 0 && slope > 2.999 && slope < 3.001;
    is_right = is_right && tensor_item(tensor_isnan(tensor_literal("nan", TENSOR_FLOAT32))) == 1 &&
               tensor_item_int(tensor_to(tensor_literal("nan", TENSOR_FLOAT64), TENSOR_INT64)) == 0;
    tensor_fail(TENSOR_ERROR_ARGUMENT, "which no other copy may see");
    tensor_scope_end(program);
    return !is_right;
}
