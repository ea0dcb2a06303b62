/* The calls that the library makes to Windows. <windows.h> would fill the user's file with names such as
 * `near` and `Rectangle`, so they are declared here as it declares them, and it may come before or after. */
#ifndef TENSOR_BASE_WIN32_H
#define TENSOR_BASE_WIN32_H

#include "base/platform.h"

#ifdef _WIN32

#define TENSOR_WIN32_FOREVER 0xffffffffu

#ifdef _WIN64
typedef unsigned long long tensor_win32_word;
#else
typedef unsigned long tensor_win32_word;
#endif

/* Laid out as BY_HANDLE_FILE_INFORMATION. */
typedef struct {
    uint32_t attributes, times[6], volume, size_high, size_low, links, number_high, number_low;
} tensor_win32_file_information;

#ifndef _WINDOWS_
#ifdef __cplusplus
#define TENSOR_WIN32(type) extern "C" __declspec(dllimport) type __stdcall
#else
#define TENSOR_WIN32(type) __declspec(dllimport) type __stdcall
#endif

struct _BY_HANDLE_FILE_INFORMATION;
struct _SECURITY_ATTRIBUTES;
struct _RTL_SRWLOCK;
struct _RTL_CONDITION_VARIABLE;

/* clang-format off */
TENSOR_WIN32(unsigned long) GetLastError(void);
TENSOR_WIN32(int) CloseHandle(void *);
TENSOR_WIN32(unsigned long) WaitForSingleObject(void *, unsigned long);
TENSOR_WIN32(int) SwitchToThread(void);
TENSOR_WIN32(unsigned long) FlsAlloc(void (__stdcall *)(void *));
TENSOR_WIN32(int) FlsSetValue(unsigned long, void *);
TENSOR_WIN32(void) AcquireSRWLockExclusive(struct _RTL_SRWLOCK *);
TENSOR_WIN32(void) ReleaseSRWLockExclusive(struct _RTL_SRWLOCK *);
TENSOR_WIN32(int) SleepConditionVariableSRW(struct _RTL_CONDITION_VARIABLE *, struct _RTL_SRWLOCK *,
                                            unsigned long, unsigned long);
TENSOR_WIN32(void) WakeConditionVariable(struct _RTL_CONDITION_VARIABLE *);
TENSOR_WIN32(void) WakeAllConditionVariable(struct _RTL_CONDITION_VARIABLE *);
TENSOR_WIN32(void *) GetCurrentProcess(void);
TENSOR_WIN32(int) GetProcessAffinityMask(void *, tensor_win32_word *, tensor_win32_word *);
TENSOR_WIN32(unsigned long) GetActiveProcessorCount(unsigned short);
TENSOR_WIN32(int) MultiByteToWideChar(unsigned, unsigned long, const char *, int, wchar_t *, int);
TENSOR_WIN32(int) WideCharToMultiByte(unsigned, unsigned long, const wchar_t *, int, char *, int, const char *,
                                      int *);
TENSOR_WIN32(void *) CreateFileW(const wchar_t *, unsigned long, unsigned long, struct _SECURITY_ATTRIBUTES *,
                                 unsigned long, unsigned long, void *);
TENSOR_WIN32(unsigned long) GetFileType(void *);
TENSOR_WIN32(int) GetFileInformationByHandle(void *, struct _BY_HANDLE_FILE_INFORMATION *);
TENSOR_WIN32(int) MoveFileExW(const wchar_t *, const wchar_t *, unsigned long);
/* clang-format on */
#endif

#endif

#endif
