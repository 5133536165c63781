#include "base/platform.h"

#include <stdio.h>
#include <stdlib.h>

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

bool qv__read_environment(const char *name, char *value, size_t size) {
    wchar_t wide_name[64], wide[4096];
    if (!MultiByteToWideChar(CP_UTF8, 0, name, -1, wide_name, COUNT_OF(wide_name))) return false;
    DWORD length = GetEnvironmentVariableW(wide_name, wide, COUNT_OF(wide));
    return length > 0 && length < COUNT_OF(wide) &&
           WideCharToMultiByte(CP_UTF8, 0, wide, -1, value, (int)size, NULL, NULL);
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

bool qv__read_environment(const char *name, char *value, size_t size) {
#ifdef __GLIBC__
    const char *found = secure_getenv(name);
#else
    const char *found = getenv(name);
#endif
    return found && *found && (size_t)snprintf(value, size, "%s", found) < size;
}
#endif
