/* The library of every port: included before its implementation is asked for, and again afterwards. */
#include "tensor.h"

#include "pose.h"

#define TENSOR_IMPLEMENTATION
#include "tensor.h"

#include "tensor.h" /* NOLINT(readability-duplicate-include) */
