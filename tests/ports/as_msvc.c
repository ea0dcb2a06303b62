/* Has clang, with mingw-w64's headers and -fms-extensions, read the branches that are meant for MSVC. */
#include <errno.h>
#include <fcntl.h>
#include <float.h>
#include <inttypes.h>
#include <io.h>
#include <limits.h>
#include <math.h>
#include <process.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#undef __GNUC__
#undef __clang__
#undef __MINGW32__
#undef __declspec
#undef __forceinline
#define __INTRIN_H /* clang has the intrinsics built in */
#define _MSC_VER 1939
#define __attribute__(list) MSVC_has_no_attributes

#define TENSOR_IMPLEMENTATION
#include "tensor.h"
