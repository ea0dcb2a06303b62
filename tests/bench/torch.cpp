// libtorch as a contestant. It includes only the operators that it calls, which saves most of the compile
// time.
#include "contestant.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/core/Tensor.h>
#include <ATen/ops/_fused_adam.h>
#include <ATen/ops/batch_norm.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/conv2d.h>
#include <ATen/ops/cross_entropy_loss.h>
#include <ATen/ops/empty_strided.h>
#include <ATen/ops/gelu.h>
#include <ATen/ops/layer_norm.h>
#include <ATen/ops/linear.h>
#include <ATen/ops/lstm.h>
#include <ATen/ops/max_pool2d.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/InferenceMode.h>
#include <c10/core/impl/alloc_cpu.h>
#include <torch/csrc/autograd/autograd.h>
#include <torch/version.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

namespace {

using at::Tensor;
using tensors = std::vector<Tensor>;
using results = std::array<Tensor, BENCH_MAX_OUTPUTS>;

constexpr std::array<at::ScalarType, BENCH_DTYPES> dtypes = {
    at::kFloat, at::kDouble, at::kHalf, at::kBFloat16, at::kLong, at::kByte, at::kBool};

tensors x;
int64_t arguments[BENCH_MAX_ARGUMENTS];
int variant;

// ---- Training: x holds the batch, the targets and then the parameters ----

struct {
    tensors parameters, averages, squares, steps, statistics;
} training;

void start_training(const std::string &op) {
    training.parameters.assign(x.begin() + 2, x.end());
    for (Tensor &parameter : training.parameters) {
        if (variant == 1 && parameter.dim() == 4) parameter = parameter.to(at::MemoryFormat::ChannelsLast);
        training.averages.push_back(at::zeros_like(parameter));
        training.squares.push_back(at::zeros_like(parameter));
        training.steps.push_back(at::zeros({}));
        if (parameter.dim() == 4)
            training.statistics.insert(training.statistics.end(),
                                       {at::zeros(parameter.size(0)), at::ones(parameter.size(0))});
        parameter.requires_grad_();
    }
    std::copy(training.parameters.begin(), training.parameters.end(), x.begin() + 2);
    if (op == "train_cnn" && variant == 1) x[0] = x[0].to(at::MemoryFormat::ChannelsLast);
    if (op == "train_lstm" && variant == 1) at::globalContext().setUserEnabledMkldnn(false);
}

// The kernel of Python's Adam(fused=True), which torch::optim::Adam does not use.
Tensor descend(const Tensor &loss) {
    loss.backward();
    at::NoGradGuard no_grad;
    tensors gradients;
    for (Tensor &parameter : training.parameters)
        gradients.push_back(std::move(parameter.mutable_grad()));
    for (Tensor &step : training.steps)
        ++*step.data_ptr<float>();
    at::_fused_adam_(training.parameters, gradients, training.averages, training.squares, {}, training.steps,
                     1e-3, 0.9, 0.999, 0, 1e-8, false, false);
    return loss;
}

Tensor perceptron(const Tensor &input, const Tensor *weights) {
    return at::linear(at::linear(input, weights[0], weights[1]).relu_(), weights[2], weights[3]);
}

Tensor recurrent() {
    Tensor zeros = at::zeros({1, x[0].size(1), x[3].size(1)});
    Tensor output = std::get<0>(at::lstm(x[0], {zeros, zeros}, {&x[2], 4}, true, 1, 0, true, false, false));
    return at::linear(output.flatten(0, 1), x[6], x[7]);
}

Tensor halve(const Tensor &input, const Tensor *weights, const Tensor *statistics) {
    Tensor pooled = at::max_pool2d(at::conv2d(input, weights[0], {}, 1, at::IntArrayRef{1}), 2);
    return at::batch_norm(pooled, weights[1], weights[2], statistics[0], statistics[1], true, 0.1, 1e-5,
                          false)
        .relu_();
}

Tensor convolutional() {
    const Tensor *statistics = training.statistics.data();
    return perceptron(halve(halve(x[0], &x[2], statistics), &x[5], statistics + 2).flatten(1), &x[8]);
}

// ---- Operators ----

results both(std::tuple<Tensor, Tensor> pair) {
    return {std::move(std::get<0>(pair)), std::move(std::get<1>(pair))};
}

results gradients(const Tensor &output, const tensors &inputs, const tensors &output_gradients) {
    tensors found = torch::autograd::grad({output}, inputs, output_gradients);
    results all;
    std::move(found.begin(), found.end(), all.begin());
    return all;
}

Tensor layer_norm() {
    return at::layer_norm(x[0], x[0].size(-1), x[1], x[2]);
}

// Where the processor has no 16-bit arithmetic, going through float32 is much faster.
Tensor narrow_matmul() {
    if (variant == 0) return x[0].matmul(x[1]);
    return x[0].to(at::kFloat).matmul(x[1].to(at::kFloat)).to(x[0].scalar_type());
}

Tensor to_planes() {
    Tensor planes = x[0].permute({0, 3, 1, 2});
    if (variant == 0) return planes.contiguous().to(at::kFloat);
    return planes.to(at::kFloat, false, false, at::MemoryFormat::Contiguous);
}

Tensor chain() {
    Tensor y = x[0];
    for (int64_t i = 0; i < arguments[0]; i++)
        y = y.add(x[0]);
    return y.sum();
}

struct op {
    int variants;
    results (*call)();
};

// clang-format off
#define OP(name, variants, ...) {#name, {variants, [] { return results{__VA_ARGS__}; }}}
// clang-format on
const std::map<std::string, op> ops = {
    OP(add, 1, x[0].add(x[1])),
    OP(mul, 1, x[0].mul(x[1])),
    OP(div, 1, x[0].div(x[1])),
    OP(view, 1, x[0].view(-1)),
    OP(exp, 1, x[0].exp()),
    OP(log, 1, x[0].log()),
    OP(sin, 1, x[0].sin()),
    OP(tanh, 1, x[0].tanh()),
    OP(sigmoid, 1, x[0].sigmoid()),
    OP(gelu, 1, at::gelu(x[0])),
    OP(to, 1, x[0].to(dtypes[arguments[0]])),
    OP(contiguous, 1, x[0].contiguous()),
    OP(to_planes, 2, to_planes()),
    OP(cat, 1, at::cat(x, arguments[0])),
    OP(masked_select, 2, variant == 0 ? x[0].masked_select(x[1]) : x[0].index({x[1]})),
    OP(sum, 1, x[0].sum(arguments[0])),
    OP(mean, 1, x[0].mean(arguments[0])),
    OP(max, 1, both(x[0].max(arguments[0]))),
    OP(argmax, 2, variant == 0 ? x[0].argmax(arguments[0]) : std::get<1>(x[0].max(arguments[0]))),
    OP(softmax, 1, x[0].softmax(arguments[0])),
    OP(softmax_backward, 1, gradients(x[0].softmax(arguments[0]), {x[0]}, {x[1]})),
    OP(layer_norm, 1, layer_norm()),
    OP(layer_norm_backward, 1, gradients(layer_norm(), {x[0], x[1], x[2]}, {x[3]})),
    OP(cross_entropy, 1, at::cross_entropy_loss(x[0], x[1])),
    OP(cross_entropy_backward, 1, gradients(at::cross_entropy_loss(x[0], x[1]), {x[0]}, {})),
    OP(chain_backward, 1, gradients(chain(), {x[0]}, {})),
    OP(sort, 1, both(x[0].sort())),
    OP(topk, 1, both(x[0].topk(arguments[0]))),
    OP(randn, 1, at::randn(arguments[0])),
    OP(gather, 1, x[0].gather(arguments[0], x[1])),
    OP(index_add, 1, x[0].index_add(arguments[0], x[1], x[2])),
    OP(matmul, 1, x[0].matmul(x[1])),
    OP(narrow_matmul, 2, narrow_matmul()),
    OP(train_linear, 1, descend(at::mse_loss(at::linear(x[0], x[2], x[3]), x[1]))),
    OP(train_mlp, 1, descend(at::cross_entropy_loss(perceptron(x[0], &x[2]), x[1]))),
    OP(train_lstm, 2, descend(at::cross_entropy_loss(recurrent(), x[1]))),
    OP(train_cnn, 2, descend(at::cross_entropy_loss(convolutional(), x[1]))),
};

// ---- Memory: all that passes through the allocator of tensors ----

struct counting_allocator final : at::Allocator {
    static inline std::mutex lock;
    static inline auto &sizes = *new std::map<void *, int64_t>; // tensors are still freed at exit

    static void release(void *block) {
        std::lock_guard<std::mutex> held(lock);
        bench_count_memory(-sizes[block]);
        sizes.erase(block);
        c10::free_cpu(block);
    }
    at::DataPtr allocate(size_t bytes) override {
        std::lock_guard<std::mutex> held(lock);
        void *block = c10::alloc_cpu(bytes);
        bench_count_memory(sizes[block] = static_cast<int64_t>(bytes));
        return {block, block, release, at::kCPU};
    }
    at::DeleterFnPtr raw_deleter() const override {
        return release;
    }
    void copy_data(void *to, const void *from, size_t bytes) const override {
        default_copy_data(to, from, bytes);
    }
} counter;

results (*current)();
std::optional<c10::InferenceMode> inference;

} // namespace

const char *contestant_describe(void) {
    static const std::string text = TORCH_VERSION ", " + at::get_cpu_capability() + " kernels";
    return text.c_str();
}

int contestant_prepare(const bench_work *work) {
    auto found = ops.find(work->op);
    if (found == ops.end()) return 0;
    current = found->second.call;
    variant = work->variant;
    std::copy_n(work->arguments, BENCH_MAX_ARGUMENTS, arguments);
    x.clear();
    training = {};
    if (bench_counts_memory()) c10::SetCPUAllocator(&counter);
    at::set_num_threads(work->threads);
    at::manual_seed(0);
    at::globalContext().setUserEnabledMkldnn(true);

    bool trains = found->first.starts_with("train_");
    inference.reset();
    if (!trains && !work->with_autograd) inference.emplace();
    for (const bench_array &input : c10::ArrayRef(work->inputs, work->input_count)) {
        at::IntArrayRef shape(input.shape, input.dims), strides(input.strides, input.dims);
        x.push_back(at::empty_strided(shape, strides, dtypes[input.dtype]));
        std::memcpy(x.back().data_ptr(), input.data, input.bytes);
        if (work->with_autograd && x.back().is_floating_point()) x.back().requires_grad_();
    }
    if (trains) start_training(found->first);
    return found->second.variants;
}

void contestant_run(int64_t calls) {
    while (calls-- > 0)
        current();
}

void contestant_send_results(void) {
    for (const Tensor &result : current()) {
        if (!result.defined()) break;
        Tensor dense = result.contiguous();
        auto dtype = std::find(dtypes.begin(), dtypes.end(), dense.scalar_type()) - dtypes.begin();
        bench_send_result(static_cast<bench_dtype>(dtype), dense.data_ptr(), dense.nbytes());
    }
}
