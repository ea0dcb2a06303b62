/* The loops of all vector formulas, for one float type on one instruction set. */
#include "cpu/formulas/activations.inc"
#include "cpu/formulas/arithmetic.inc"
#include "cpu/formulas/maths.inc"

TENSOR_MAPS(TENSOR_DEFINE_VECTOR_LOOP)

static tensor_map_loop_fn *const TENSOR_NAME(tensor_vector_loops)[] = {TENSOR_MAPS(TENSOR_LIST_VECTOR_LOOP)};
