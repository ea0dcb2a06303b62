// libtorch as a contestant. It includes only the operators that it calls, which saves most of the compile
// time.
#include "contestant.h"

#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/linear.h>
#include <torch/version.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace {

using op_function = at::Tensor (*)(const at::Tensor *x);

#define OP(name, call)                                  \
    {                                                   \
#name, [](const at::Tensor *x) { return call; } \
    }
const std::map<std::string, op_function> &ops() {
    static const std::map<std::string, op_function> table = {
        OP(matmul, x[0].matmul(x[1])),
        OP(linear, at::linear(x[0], x[1], x[2])),
        OP(add, x[0].add(x[1])),
        OP(view, x[0].view(-1)),
        OP(exp, x[0].exp()),
        OP(tanh, x[0].tanh()),
        OP(half, x[0].to(at::kHalf)),
        OP(sum, x[0].sum()),
        OP(softmax, x[0].softmax(-1)),
        OP(argmax, x[0].argmax()),
        OP(contiguous, x[0].contiguous()),
        OP(sort, std::get<0>(x[0].sort(std::optional<bool>(true), -1, false))),
    };
    return table;
}

op_function current;
at::Tensor operands[BENCH_MAX_INPUTS];

} // namespace

const char *contestant_name(void) {
    static const std::string name = "libtorch " TORCH_VERSION " (" + at::get_cpu_capability() + " kernels)";
    return name.c_str();
}

bool contestant_prepare(const bench_case *work, const bench_array *inputs, int input_count, int threads) {
    at::set_num_threads(threads);
    for (int i = 0; i < input_count; i++) {
        at::IntArrayRef shape(inputs[i].shape, inputs[i].dims), strides(inputs[i].strides, inputs[i].dims);
        operands[i] =
            at::from_blob(inputs[i].data, shape, strides, work->is_double ? at::kDouble : at::kFloat).clone();
    }
    auto found = ops().find(work->op);
    current = found == ops().end() ? nullptr : found->second;
    return current != nullptr;
}

void contestant_run(int64_t calls) {
    while (calls-- > 0)
        current(operands);
}

double *contestant_result(int64_t *count) {
    at::Tensor result = current(operands).to(at::kDouble).contiguous();
    *count = result.numel();
    auto *values = static_cast<double *>(std::malloc(result.nbytes()));
    if (values) std::memcpy(values, result.data_ptr(), result.nbytes());
    return values;
}
