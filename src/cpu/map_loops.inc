/* The loops of all vector formulas, for one float type on one instruction set. */
#include "cpu/formulas/activations.inc"
#include "cpu/formulas/arithmetic.inc"
#include "cpu/formulas/maths.inc"

TENSOR_LIGHT_BEGIN
TENSOR_LOOPS(TENSOR_NAME(tensor_cheap_loops), TENSOR_MAPS(TENSOR_CHEAP_CASE))
TENSOR_LIGHT_END
TENSOR_LOOPS(TENSOR_NAME(tensor_costly_loops), TENSOR_MAPS(TENSOR_COSTLY_CASE))
