/* The implementation after the system's headers, whose macros take names such as `I`, `complex` and `near`.
 * With -DHEADERS_LAST they come after it instead. */
#ifdef HEADERS_LAST
#define TENSOR_IMPLEMENTATION
#include "tensor.h"
#endif

#include <assert.h>
#include <complex.h>
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <immintrin.h>
#include <iso646.h>
#include <locale.h>
#include <setjmp.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdnoreturn.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <time.h>
#include <uchar.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#ifdef _WIN32
#include <winsock2.h>

#include <windows.h>
#else
#include <arpa/inet.h>
#include <dlfcn.h>
#include <elf.h>
#include <malloc.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <regex.h>
#include <sched.h>
#include <search.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>
#include <syslog.h>
#include <termios.h>
#include <tgmath.h>
#include <threads.h>
#endif

#ifndef HEADERS_LAST
#define TENSOR_IMPLEMENTATION
#include "tensor.h"
#endif
