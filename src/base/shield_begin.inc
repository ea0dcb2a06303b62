/* Shields all up to shield_end.inc from the user's flags. Arithmetic is IEEE's: NaN, infinities and signed
 * zeros exist, nothing is reassociated, and each operation rounds to its type. */
#include "base/platform.h"

#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#define TENSOR_FAST_MATH
#endif

#if defined(__clang__) && \
    (defined(__x86_64__) || defined(__i386__) || (defined(__aarch64__) && __clang_major__ >= 16))
/* From version 17, clang takes it that no function is passed NaN or an infinity, and no pragma stops that. */
#if __FINITE_MATH_ONLY__ && __clang_major__ >= 17
#error "this clang cannot keep NaN under -ffast-math: add -fno-fast-math after it, for this one file"
#endif
#if defined(__i386__) && !defined(__SSE2_MATH__)
#error "the x87 does not round each result to its type: add -msse2"
#endif
#define TENSOR_CONTROLS_FLOATS
#elif defined(__clang__) && defined(TENSOR_FAST_MATH)
#error "this clang cannot undo -ffast-math on this processor: add -fno-fast-math after it, for this one file"
#elif defined(_MSC_VER) && !defined(__clang__)
#define TENSOR_CONTROLS_FLOATS
#endif

#ifdef TENSOR_CONTROLS_FLOATS
#pragma float_control(precise, on, push)
/* `precise` leaves clang's calls and negations marked as fast. Strict operations pay those marks no heed. */
#if defined(__clang__) && defined(TENSOR_FAST_MATH)
#pragma float_control(except, on)
#endif
#elif defined(__GNUC__) && !defined(__clang__)
#pragma GCC push_options
#ifdef TENSOR_FAST_MATH
#pragma GCC optimize("no-fast-math", "no-allow-store-data-races")
#endif
#ifdef TENSOR_PRIVATE_MINDS_NAN
/* See linkage.h. On a variable the attribute is ignored. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
#define static TENSOR_PRIVATE_MINDS_NAN static
#endif
/* The x87 keeps more digits than the type has, until the compiler happens to store them. */
#if defined(__i386__) && !defined(__SSE2_MATH__)
#ifdef TENSOR_PRIVATE_MINDS_NAN
#error "gcc cannot undo -ffast-math on the x87: add -msse2 -mfpmath=sse"
#endif
#pragma GCC target("sse2", "fpmath=sse")
#endif
#endif

/* On 64-bit Windows, gcc keeps wide vectors on a stack that it aligns to only 16 bytes (its bug 54412), so
 * the assembler is told to make every such move an unaligned one. */
#if defined(_WIN64) && defined(TENSOR_X86_KERNELS) && !defined(__clang__)
#define TENSOR_RESPELL(from, to) ".macro " #from " operands:vararg\n" #to " \\operands\n.endm\n"
/* clang-format off */
__asm__(".ifndef .Ltensor_moves_unaligned\n.set .Ltensor_moves_unaligned, 1\n"
        TENSOR_RESPELL(vmovaps, vmovups) TENSOR_RESPELL(vmovapd, vmovupd) TENSOR_RESPELL(vmovdqa, vmovdqu)
        TENSOR_RESPELL(vmovdqa32, vmovdqu32) TENSOR_RESPELL(vmovdqa64, vmovdqu64) ".endif");
/* clang-format on */
#endif

/* Under some flags clang declines to unroll a loop as the kernels ask, which costs only speed. */
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wpass-failed"
#endif

/* MSVC's /sdl makes an error of standard calls such as getenv and strerror. */
#ifdef _MSC_VER
#pragma warning(push)
#pragma warning(disable : 4996)
#endif

/* In C++ these are inline functions, which <math.h> has already compiled under the user's flags. */
#ifdef TENSOR_FAST_MATH
#pragma push_macro("isnan")
#pragma push_macro("isinf")
#pragma push_macro("isfinite")
#undef isnan
#undef isinf
#undef isfinite
#define isnan(x) __builtin_isnan(x)
#define isinf(x) __builtin_isinf(x)
#define isfinite(x) __builtin_isfinite(x)
#endif
