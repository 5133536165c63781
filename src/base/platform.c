#include "base/platform.h"

#include "base/time.h"

#ifdef _WIN32
#include <windows.h>

uint64_t qv__read_nanoseconds(void) {
    LARGE_INTEGER now, rate;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&rate);
    return (uint64_t)(now.QuadPart / rate.QuadPart * NANOS_PER_SECOND +
                      now.QuadPart % rate.QuadPart * NANOS_PER_SECOND / rate.QuadPart);
}

static uint64_t to_nanoseconds(FILETIME time) {
    return ((uint64_t)time.dwHighDateTime << 32 | time.dwLowDateTime) * 100;
}

uint64_t qv__read_processor_time(void) {
    FILETIME created, ended, kernel, user;
    if (!GetThreadTimes(GetCurrentThread(), &created, &ended, &kernel, &user)) return 0;
    return to_nanoseconds(kernel) + to_nanoseconds(user);
}

const char *qv__read_environment(const char *name) {
    static _Thread_local char value[LONGEST_PATH];
    wchar_t wide_name[64], wide[LONGEST_PATH];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, COUNT_OF(wide_name))) return NULL;
    DWORD length = GetEnvironmentVariableW(wide_name, wide, COUNT_OF(wide));
    if (length == 0 || length >= COUNT_OF(wide)) return NULL;
    return WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, sizeof value, NULL, NULL) ? value
                                                                                      : NULL;
}
#else
#include <time.h>

static uint64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)(now.tv_sec * NANOS_PER_SECOND + now.tv_nsec);
}

uint64_t qv__read_nanoseconds(void) { return read_clock(CLOCK_MONOTONIC); }

uint64_t qv__read_processor_time(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }

const char *qv__read_environment(const char *name) {
#ifdef __GLIBC__
    return secure_getenv(name);
#else
    return getenv(name);
#endif
}
#endif
