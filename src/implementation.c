/* ==== The implementation: every part, layer by layer. Nothing below is public. ======================== */

/* clang-format off */
#include "base/shield_begin.inc"

/* base */
#include "base/platform.c"
#include "base/threads_posix.c"
#include "base/threads_win32.c"
#include "base/version.c"
#include "base/error.c"
#include "base/huge_pages.c"
#include "base/system_memory.c"
#include "base/memory.c"
#include "base/object.c"
#include "base/debug.c"
#include "base/machine.c"
#include "base/pool.c"
#include "base/cursor.c"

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
#include "core/table.c"
#include "core/windows.c"

/* cpu */
#include "cpu/move.c"
#include "cpu/stream.c"
#include "cpu/convert.c"
#include "cpu/copy.c"
#include "cpu/join.c"
#include "cpu/map_loops.c"
#include "cpu/map_runs.c"
#include "cpu/map_rows.c"
#include "cpu/map.c"
#include "cpu/sequence.c"
#include "cpu/twister.c"
#include "cpu/draw.c"
#include "cpu/backend.c"

/* cpu/reduce */
#include "cpu/reduce/tile.c"
#include "cpu/reduce/fold.c"
#include "cpu/reduce/integers.c"
#include "cpu/reduce/reduce.c"
#include "cpu/reduce/scan.c"
#include "cpu/reduce/softmax.c"
#include "cpu/reduce/cross_entropy.c"

/* cpu/norm */
#include "cpu/norm/columns.c"
#include "cpu/norm/runs.c"

/* cpu/order */
#include "cpu/order/keys.c"
#include "cpu/order/radix.c"
#include "cpu/order/rank.c"
#include "cpu/order/search.c"

/* cpu/product */
#include "cpu/product/loops.c"
#include "cpu/product/move.c"
#include "cpu/product/tiling.c"
#include "cpu/product/schedule.c"
#include "cpu/product/gemm.c"

/* cpu/index */
#include "cpu/index/indices.c"
#include "cpu/index/gather.c"
#include "cpu/index/scatter.c"
#include "cpu/index/compact.c"

/* cpu/fused */
#include "cpu/fused/lstm.c"
#include "cpu/fused/update.c"

/* cpu/window */
#include "cpu/window/convolve.c"
#include "cpu/window/max_pool.c"
#include "cpu/window/patches.c"
#include "cpu/window/stage.c"
#include "cpu/window/winograd.c"

/* autograd */
#include "autograd/graph.c"
#include "autograd/mode.c"
#include "autograd/hooks.c"
#include "autograd/schedule.c"
#include "autograd/engine.c"

/* ops: the paths that every small op takes */
#include "ops/record.c"
#include "ops/view_history.c"
#include "ops/output.c"
#include "ops/copy.c"
#include "ops/cast_in_place.c"
#include "ops/elements.c"
#include "ops/reshape.c"
#include "ops/axes.c"
#include "ops/slices.c"
#include "ops/creation.c"
#include "ops/autocast.c"
#include "ops/elementwise/map.c"
#include "ops/reduce/axes.c"
#include "ops/product/launch.c"
#include "ops/product/multiply.c"

/* The rest checks its arguments and calls the above. gcc compiles it in half the time at -Og, and a call through
 * it takes a few more instructions in a hundred. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__OPTIMIZE__) && !defined(__OPTIMIZE_SIZE__)
#define TENSOR_COMPILES_LIGHTLY
#pragma GCC push_options
#pragma GCC optimize("Og")
#endif

/* base and core: what no op waits for */
#include "base/cores.c"
#include "core/lines.c"
#include "core/dict.c"
#include "core/accelerator.c"
#include "core/capture.c"
#include "core/host.c"
#include "core/metadata.c"
#include "core/nested_dict.c"

/* ops */
#include "ops/split.c"
#include "ops/gradients.c"
#include "ops/function.c"
#include "ops/literal.c"
#include "ops/ranges.c"
#include "ops/generator.c"
#include "ops/random.c"
#include "ops/sampling.c"
#include "ops/dropout.c"
#include "ops/losses.c"
#include "ops/lstm.c"
#include "ops/sweep.c"
#include "ops/transfer.c"

/* ops/elementwise */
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

/* ops/reduce */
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

/* ops/product */
#include "ops/product/matrix.c"
#include "ops/product/contract.c"
#include "ops/product/outer.c"
#include "ops/product/equation.c"
#include "ops/product/einsum.c"

/* ops/index */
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

/* ops/attention */
#include "ops/attention/blocks.c"
#include "ops/attention/multi_head.c"
#include "ops/attention/scaled_dot_product.c"

/* ops/loss */
#include "ops/loss/binary.c"
#include "ops/loss/classes.c"
#include "ops/loss/distances.c"
#include "ops/loss/distributions.c"
#include "ops/loss/margins.c"
#include "ops/loss/regression.c"

/* ops/norm */
#include "ops/norm/batch.c"
#include "ops/norm/layer.c"
#include "ops/norm/operands.c"
#include "ops/norm/standardize.c"

/* ops/window */
#include "ops/window/avg_pool.c"
#include "ops/window/convolution.c"
#include "ops/window/convolve.c"
#include "ops/window/fold.c"
#include "ops/window/geometry.c"
#include "ops/window/interpolate.c"
#include "ops/window/max_pool.c"
#include "ops/window/resample.c"

/* io */
#include "io/text.c"
#include "io/print.c"
#include "io/file.c"
#include "io/file_posix.c"
#include "io/file_win32.c"
#include "io/npy.c"
#include "io/json.c"
#include "io/safetensors.c"
#include "io/dlpack.c"
#include "io/kinds.c"
#include "io/safetensors_save.c"
#include "io/sink.c"
#include "io/source.c"

/* nn */
#include "nn/module.c"
#include "nn/walk.c"
#include "nn/forward.c"
#include "nn/cast.c"
#include "nn/state.c"
#include "nn/layers.c"
#include "nn/batch_norm.c"
#include "nn/lstm.c"
#include "nn/activations.c"
#include "nn/convolution.c"
#include "nn/describe.c"
#include "nn/hooks.c"
#include "nn/init.c"
#include "nn/keys.c"
#include "nn/multihead_attention.c"
#include "nn/norms.c"
#include "nn/pooling.c"
#include "nn/recurrent.c"
#include "nn/rnn.c"
#include "nn/summary.c"
#include "nn/transformer.c"

/* optim */
#include "optim/optim.c"
#include "optim/step.c"
#include "optim/clip.c"
#include "optim/gradients.c"
#include "optim/optim_state.c"
#include "optim/replay.c"
#include "optim/saved.c"
#include "optim/scaler.c"
#include "optim/scheduler.c"
#include "optim/schedules.c"

/* data */
#include "data/batch.c"
#include "data/crew.c"
#include "data/dataset.c"
#include "data/image_folder.c"
#include "data/listing.c"
#include "data/loader.c"
#include "data/sampler.c"
#include "data/samples.c"
#include "data/split.c"
#include "data/transforms.c"
#include "data/world.c"
#include "data/exchange.c"
#include "data/nccl.c"
#include "data/collectives.c"

#ifdef TENSOR_COMPILES_LIGHTLY
#pragma GCC pop_options
#endif

#include "base/shield_end.inc"
/* clang-format on */
