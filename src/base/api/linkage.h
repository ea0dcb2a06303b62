/* Standard headers, and the markers that every declaration uses. */
#ifndef TENSOR_BASE_API_LINKAGE_H
#define TENSOR_BASE_API_LINKAGE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifndef TENSOR_NO_STDIO
#include <stdio.h>
#endif

#if defined(TENSOR_STATIC) && defined(__GNUC__)
#define TENSOR_API static __attribute__((unused))
#elif defined(TENSOR_STATIC)
#define TENSOR_API static
#elif defined(__cplusplus)
#define TENSOR_API extern "C"
#else
#define TENSOR_API extern
#endif

/* Lets the compiler check the arguments that follow a printf-style format. */
#ifdef __GNUC__
#define TENSOR_FORMAT(position, first) __attribute__((format(printf, position, first)))
#else
#define TENSOR_FORMAT(position, first)
#endif

#endif
