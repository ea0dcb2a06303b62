/* ==== The implementation: every part, layer by layer. Nothing below is public. ======================== */

/* clang-format off */
/* base */
#include "base/platform.c"
#include "base/error.c"
#include "base/system_memory.c"
#include "base/memory.c"
#include "base/object.c"
#include "base/machine.c"
#include "base/pool.c"

/* core */
#include "core/dtype.c"
#include "core/number.c"
#include "core/array.c"
#include "core/plan.c"
#include "core/backend.c"
#include "core/storage.c"
#include "core/options.c"
#include "core/body.c"
#include "core/inspect.c"

/* core: lines */
#include "core/lines.c"

/* core: dictionaries */
#include "core/table.c"
#include "core/dict.c"

/* cpu: vectors, casts and copies */
#include "cpu/convert.c"
#include "cpu/copy.c"

/* cpu: elementwise */
#include "cpu/map_loops.c"
#include "cpu/map.c"

/* cpu: reductions and ordering */
#include "cpu/reduce/tile.c"
#include "cpu/reduce/fold.c"
#include "cpu/reduce/reduce.c"
#include "cpu/reduce/scan.c"
#include "cpu/reduce/softmax.c"
#include "cpu/reduce/rank.c"
#include "cpu/reduce/search.c"

/* cpu: products */
#include "cpu/product/loops.c"
#include "cpu/product/move.c"
#include "cpu/product/schedule.c"
#include "cpu/product/gemm.c"

/* cpu: indexing */
#include "cpu/index/indices.c"
#include "cpu/index/gather.c"
#include "cpu/index/scatter.c"
#include "cpu/index/compact.c"

/* cpu: sequences and random numbers */
#include "cpu/sequence.c"
#include "cpu/twister.c"
#include "cpu/draw.c"

/* cpu: fused kernels */
#include "cpu/fused/lstm.c"
#include "cpu/fused/update.c"
#include "cpu/backend.c"

/* autograd */
#include "autograd/graph.c"
#include "autograd/mode.c"
#include "autograd/hooks.c"
#include "autograd/schedule.c"
#include "autograd/engine.c"

/* ops: recording, copies and views */
#include "ops/record.c"
#include "ops/view_history.c"
#include "ops/output.c"
#include "ops/copy.c"
#include "ops/elements.c"
#include "ops/reshape.c"
#include "ops/axes.c"
#include "ops/slices.c"
#include "ops/split.c"
#include "ops/gradients.c"
#include "ops/function.c"

/* ops: creation */
#include "ops/creation.c"
#include "ops/literal.c"
#include "ops/ranges.c"
#include "ops/generator.c"
#include "ops/random.c"
#include "ops/sampling.c"

/* ops: elementwise */
#include "ops/elementwise/map.c"
#include "ops/elementwise/derivatives.c"
#include "ops/elementwise/arithmetic.c"
#include "ops/elementwise/bounds.c"
#include "ops/elementwise/compare.c"
#include "ops/elementwise/exponential.c"
#include "ops/elementwise/trigonometry.c"
#include "ops/elementwise/rounding.c"
#include "ops/elementwise/rectifiers.c"
#include "ops/elementwise/activations.c"
#include "ops/elementwise/user.c"

/* ops: reductions and ordering */
#include "ops/reduce/axes.c"
#include "ops/reduce/derivatives.c"
#include "ops/reduce/sum.c"
#include "ops/reduce/extremes.c"
#include "ops/reduce/variance.c"
#include "ops/reduce/norm.c"
#include "ops/reduce/scan.c"
#include "ops/reduce/diff.c"
#include "ops/reduce/softmax.c"
#include "ops/reduce/sort.c"
#include "ops/reduce/unique.c"
#include "ops/reduce/search.c"
#include "ops/reduce/histogram.c"

/* ops: products */
#include "ops/product/launch.c"
#include "ops/product/multiply.c"
#include "ops/product/matrix.c"
#include "ops/product/contract.c"
#include "ops/product/outer.c"
#include "ops/product/equation.c"
#include "ops/product/einsum.c"

/* ops: joining and indexing */
#include "ops/index/operands.c"
#include "ops/index/picks.c"
#include "ops/index/reduce_picks.c"
#include "ops/index/slices.c"
#include "ops/index/gather.c"
#include "ops/index/embedding.c"
#include "ops/index/mask.c"
#include "ops/index/parse.c"
#include "ops/index/subscript.c"
#include "ops/index/join.c"
#include "ops/index/flip.c"
#include "ops/index/repeat.c"
#include "ops/index/grid.c"
#include "ops/index/pad.c"
#include "ops/index/pixels.c"
#include "ops/index/triangle.c"
#include "ops/index/inlay.c"

/* io */
#include "base/cursor.c"
#include "io/text.c"
#include "io/print.c"
#include "io/file.c"
#include "io/npy.c"
#include "io/json.c"
#include "io/safetensors.c"
#include "io/dlpack.c"

/* nn and optim, with the ops of layers and losses */
#include "ops/batch_norm.c"
#include "ops/dropout.c"
#include "ops/losses.c"
#include "ops/lstm.c"
#include "nn/module.c"
#include "nn/walk.c"
#include "nn/forward.c"
#include "nn/cast.c"
#include "nn/state.c"
#include "nn/layers.c"
#include "nn/batch_norm.c"
#include "nn/lstm.c"
#include "optim/optim.c"
#include "optim/step.c"
#include "optim/clip.c"

/* clang-format on */
