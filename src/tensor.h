/* tensor.h: PyTorch's semantics in one C header. MIT licence, whose text ends this file.
 *
 * Define TENSOR_IMPLEMENTATION in one file of your program, and build with `cc -O2 app.c -lm`:
 *
 *     #define TENSOR_IMPLEMENTATION
 *     #include "tensor.h"
 *
 *     int main(void) {
 *         tensor_scope scope = tensor_scope_begin();
 *         tensor_t *x = tensor_literal("[[1, 2], [3, 4]]", TENSOR_FLOAT32 | TENSOR_REQUIRES_GRAD);
 *         tensor_backward(tensor_sum(tensor_matmul(x, tensor_T(x))));
 *         tensor_print(tensor_grad(x));
 *         tensor_scope_end(scope);
 *         return tensor_error() != NULL;
 *     }
 *
 * Unless its comment says otherwise, a call means what PyTorch's call of that name means:
 *
 *     torch.foo, x.foo, F.foo     tensor_foo, with PyTorch's argument order
 *     x.foo_, foo(out=)           tensor_foo_, tensor_foo_out(out, ...)
 *     the overload with dim       tensor_foo_dim
 *     rare keyword arguments      tensor_foo_with(..., &options); NULL or a zero field is the default
 *     nn.FooBar, optim.Foo        tensor_nn_foo_bar, tensor_optim_foo
 *     module.foo                  tensor_module_foo
 *
 * Scopes release what is made in them. A failed call returns NULL, and so does a call that is given NULL, so
 * a chain needs one check; tensor_error() says what went wrong. Nothing aborts or prints by itself.
 *
 * Switches, to define before every inclusion:
 *
 *     TENSOR_STATIC       every function is static, so the library is private to that file
 *     TENSOR_NO_THREADS   no thread pool, locks or thread-local storage; for programs with one thread
 *     TENSOR_NO_STDIO     nothing that opens a file or prints
 *     TENSOR_NO_SIMD      only the portable kernels
 *     TENSOR_DEBUG        using a released object is an error, and tensor_snprint_live_objects names leaks
 *     TENSOR_MPI          adds training across processes; link with MPI
 *     TENSOR_NCCL         with that, GPU tensors travel through NCCL
 *
 * The environment may set TENSOR_NUM_THREADS, and TENSOR_CPU_CAPABILITY (generic, avx2 and so on).
 *
 * Names that start with tensor_ or TENSOR_ are the library's. The declarations follow, each with its
 * contract; all that comes after them is private. */
#ifndef TENSOR_H
#define TENSOR_H

/* clang-format off */
#include "base/api/linkage.h"
#include "base/api/version.h"
#include "base/api/lifetime.h"
#include "base/api/errors.h"
#include "base/api/runtime.h"
#include "core/api/types.h"
#include "core/api/settings.h"

/* Making and reading tensors */
#include "ops/api/creation.h"
#include "ops/api/random.h"
#include "core/api/inspect.h"
#include "ops/api/elements.h"
#include "ops/api/copy.h"

/* Views, joining and indexing */
#include "ops/api/views.h"
#include "ops/api/join.h"
#include "ops/api/subscript.h"
#include "ops/api/index.h"
#include "ops/api/mask.h"
#include "ops/api/rearrange.h"

/* Elementwise ops */
#include "ops/api/arithmetic.h"
#include "ops/api/compare.h"
#include "ops/api/maths.h"
#include "ops/api/activations.h"
#include "ops/api/elementwise.h"

/* Reductions and ordering */
#include "ops/api/reductions.h"
#include "ops/api/scans.h"
#include "ops/api/order.h"

/* Products */
#include "ops/api/product.h"

/* Autograd */
#include "autograd/api/mode.h"
#include "ops/api/gradients.h"
#include "ops/api/function.h"

/* Dictionaries */
#include "core/api/dict.h"

/* Text, files and exchange */
#include "io/api/print.h"
#include "io/api/files.h"
#include "io/api/dlpack.h"

/* Modules and optimizers */
#include "ops/api/layers.h"
#include "ops/api/convolution.h"
#include "ops/api/pooling.h"
#include "ops/api/norms.h"
#include "ops/api/attention.h"
#include "ops/api/losses.h"
#include "nn/api/module.h"
#include "nn/api/layers.h"
#include "nn/api/activations.h"
#include "nn/api/convolution.h"
#include "nn/api/norms.h"
#include "nn/api/recurrent.h"
#include "nn/api/attention.h"
#include "nn/api/init.h"
#include "optim/api/optim.h"
#include "optim/api/schedule.h"
#include "ops/api/autocast.h"
#include "optim/api/scaler.h"

/* Data, and training across processes */
#include "data/api/dataset.h"
#include "data/api/sampler.h"
#include "data/api/loader.h"
#include "data/api/images.h"
#include "data/api/distributed.h"

/* The GPU */
#include "core/api/cuda.h"

/* clang-format on */

#endif

#if defined(TENSOR_IMPLEMENTATION) && !defined(TENSOR_IMPLEMENTED)
#define TENSOR_IMPLEMENTED
#include "implementation.c"
#endif

/* MIT License
 *
 * Copyright (c) 2026 The tensor.h authors
 *
 * Permission is hereby granted, free of charge, to any person obtaining a copy of this software and
 * associated documentation files (the "Software"), to deal in the Software without restriction, including
 * without limitation the rights to use, copy, modify, merge, publish, distribute, sublicense, and/or sell
 * copies of the Software, and to permit persons to whom the Software is furnished to do so, subject to the
 * following conditions:
 *
 * The above copyright notice and this permission notice shall be included in all copies or substantial
 * portions of the Software.
 *
 * THE SOFTWARE IS PROVIDED "AS IS", WITHOUT WARRANTY OF ANY KIND, EXPRESS OR IMPLIED, INCLUDING BUT NOT
 * LIMITED TO THE WARRANTIES OF MERCHANTABILITY, FITNESS FOR A PARTICULAR PURPOSE AND NONINFRINGEMENT. IN
 * NO EVENT SHALL THE AUTHORS OR COPYRIGHT HOLDERS BE LIABLE FOR ANY CLAIM, DAMAGES OR OTHER LIABILITY,
 * WHETHER IN AN ACTION OF CONTRACT, TORT OR OTHERWISE, ARISING FROM, OUT OF OR IN CONNECTION WITH THE
 * SOFTWARE OR THE USE OR OTHER DEALINGS IN THE SOFTWARE. */
