/* The library's side of the benchmark. It takes commands from bench.py, one a line, and answers each:
 *
 *     prepare OP DTYPE ROWS COLUMNS PATH   makes the inputs, and saves a sample of the result
 *     time CALLS                           answers with the seconds that so many calls take */
#include "tensor.h"

extern "C" {
#include "../../../examples/char_lstm/model.h"
}

#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>

using work = std::function<tensor_t *()>;

constexpr int64_t sample_size = 4096, symbols = 96;
constexpr int checked_steps = 3;

/* The same numbers as pattern() in bench.py. */
static tensor_t *pattern(int64_t count, int64_t salt, int64_t modulus) {
    tensor_t *numbers = tensor_arange_int(salt, salt + count, 1, TENSOR_CUDA);
    return tensor_remainder_(tensor_remainder_(tensor_square_(numbers), tensor_scalar_int(65521)),
                             tensor_scalar_int(modulus));
}

static tensor_t *input(tensor_dims shape, int64_t salt, tensor_dtype dtype) {
    tensor_scope scope = tensor_scope_begin();
    int64_t count = 1;
    for (int axis = 0; axis < shape.count; axis++)
        count *= shape.at[axis];
    tensor_t *numbers =
        tensor_div(tensor_sub_(pattern(count, salt, 255), tensor_scalar_int(127)), tensor_scalar(128));
    return tensor_scope_return(scope, tensor_view(tensor_to(numbers, dtype), shape));
}

static work op_named(const std::string &name, tensor_t *a, tensor_t *b) {
    const std::map<std::string, work> ops = {
        {"add", [=] { return tensor_add(a, b); }},
        {"add_row", [=] { return tensor_add(a, tensor_select(b, 0, 0)); }},
        {"exp", [=] { return tensor_exp(a); }},
        {"gelu", [=] { return tensor_gelu(a); }},
        {"half", [=] { return tensor_half(a); }},
        {"transpose", [=] { return tensor_contiguous(tensor_T(a)); }},
        {"sum", [=] { return tensor_sum(a); }},
        {"sum_rows", [=] { return tensor_sum_dim(a, TENSOR_DIMS(1), false); }},
        {"sum_columns", [=] { return tensor_sum_dim(a, TENSOR_DIMS(0), false); }},
        {"softmax", [=] { return tensor_softmax(a, 1); }},
        {"cumsum", [=] { return tensor_cumsum(a, 1); }},
        {"sort", [=] { return tensor_sort(a, 1, false).values; }},
        {"product", [=] { return tensor_mm(a, tensor_T(b)); }},
    };
    return ops.at(name);
}

/* The step of examples/char_lstm/train.c. The first few go without dropout, so that their losses can be
 * checked. */
static work training(int64_t length, int64_t batch, tensor_t **losses) {
    tensor_module *model = tensor_module_cuda(model_new(tensor_arange_int(0, symbols, 1, TENSOR_INT64)));
    tensor_dict *parameters = tensor_module_parameters(model);
    for (int64_t index = 0; index < tensor_dict_count(parameters); index++) {
        tensor_t *parameter = tensor_detach(tensor_dict_get(parameters, tensor_dict_name(parameters, index)));
        tensor_div_out(parameter, input(tensor_shape(parameter), 1000 * index, TENSOR_FLOAT32),
                       tensor_scalar(16));
    }
    tensor_t *passages =
        tensor_view(pattern((length + 1) * batch, 1000, symbols), TENSOR_DIMS(length + 1, batch));
    tensor_optim *optimizer = tensor_optim_adamw(parameters, 0.01);
    work step = [=] {
        tensor_t *loss = model_loss(model, passages);
        tensor_optim_zero_grad(optimizer);
        if (tensor_backward(loss) && tensor_clip_grad_norm_(parameters, 1)) tensor_optim_step(optimizer);
        tensor_item(loss);
        return loss;
    };
    tensor_module_eval(model);
    tensor_t *checked[checked_steps];
    for (tensor_t *&loss : checked)
        loss = tensor_detach(step());
    *losses = tensor_stack(tensor_list{checked_steps, checked}, 0);
    tensor_module_train(model, true);
    return step;
}

static tensor_dtype dtype_named(const std::string &name) {
    tensor_dtype dtype = TENSOR_FLOAT64;
    while (dtype > TENSOR_BOOL && name != tensor_dtype_name(dtype))
        dtype >>= 1;
    return dtype;
}

static work prepare() {
    std::string name, dtype, path;
    int64_t rows = 0, columns = 0;
    std::cin >> name >> dtype >> rows >> columns >> std::ws;
    std::getline(std::cin, path);
    tensor_t *result = nullptr;
    work run = name == "step" ? training(rows, columns, &result)
                              : op_named(name, input(TENSOR_DIMS(rows, columns), 1000, dtype_named(dtype)),
                                         input(TENSOR_DIMS(rows, columns), 2000, dtype_named(dtype)));
    tensor_t *flat = tensor_ravel(result ? result : run());
    tensor_t *sample = tensor_slice(flat, 0, 0, INT64_MAX, tensor_numel(flat) / sample_size | 1);
    tensor_save_npy(path.c_str(), tensor_cpu(tensor_double(sample)));
    return run;
}

static double seconds_for(const work &run, int64_t calls) {
    tensor_cuda_synchronize(TENSOR_CUDA);
    auto start = std::chrono::steady_clock::now();
    for (int64_t call = 0; call < calls; call++) {
        tensor_scope temporaries = tensor_scope_begin();
        run();
        tensor_scope_end(temporaries);
    }
    tensor_cuda_synchronize(TENSOR_CUDA);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main() {
    tensor_cuda_init();
    tensor_scope row = tensor_scope_begin();
    work run;
    int64_t calls = 0;
    for (std::string command; !tensor_error() && std::cin >> command;) {
        double answer = 0;
        if (command == "prepare") {
            tensor_scope_end(row);
            row = tensor_scope_begin();
            run = prepare();
        } else if (std::cin >> calls) {
            answer = seconds_for(run, calls);
        }
        if (!tensor_error()) std::cout << answer << std::endl;
    }
    tensor_scope_end(row);
    if (tensor_error()) std::cerr << tensor_error() << '\n';
    return tensor_error() != nullptr;
}
