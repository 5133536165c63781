/* What differs by compiler: hints that keep the hot paths straight, and what C11 lacks. Each has a
 * form in plain C11, which QV_PLAIN_C11 selects even where the other would do. */
#ifndef QV_BASE_COMPILER_H
#define QV_BASE_COMPILER_H

#include <assert.h>
#include <quiver/base.h>

#ifdef QV_GNU_

#define LIKELY(x) __builtin_expect(!!(x), 1)
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NOINLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define FALLTHROUGH __attribute__((fallthrough))
#define PACKED __attribute__((packed))
#define UNREACHABLE_CODE() __builtin_unreachable()
#define PREFETCH(at) __builtin_prefetch(at)
#define PREFETCH_TO_WRITE(at) __builtin_prefetch(at, 1)
#define STACK_ADDRESS() __builtin_frame_address(0)
#define IS_LITTLE_ENDIAN (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)

/* Makes the compiler forget where the variable's value came from. */
#define HIDE_VALUE(variable) __asm__("" : "+r"(variable))

/* For plain 32-bit integers, as a public struct cannot hold C11's atomics and still be C++. */
#define ATOMIC_LOAD(at) __atomic_load_n(at, __ATOMIC_RELAXED)
#define ATOMIC_ADD(at, amount) __atomic_add_fetch(at, amount, __ATOMIC_ACQ_REL)
#define ATOMIC_REPLACE(at, expected, value)                                                        \
    __atomic_compare_exchange_n(at, expected, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)

/* Of a 64-bit word, which for the first two must not be 0. */
#define TRAILING_ZEROS(word) ((uint32_t)__builtin_ctzll(word))
#define LEADING_ZEROS(word) ((uint32_t)__builtin_clzll(word))
#define ONES(word) ((uint32_t)__builtin_popcountll(word))

/* To MinGW, "printf" means Microsoft's, which has no %zu. _GNU_SOURCE selects MinGW's own. */
#if defined(__MINGW32__) && !defined(__clang__)
#define PRINTF_LIKE(string, first) __attribute__((format(gnu_printf, string, first)))
#else
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#endif

#ifdef __x86_64__
#define READ_CYCLE_COUNTER() __builtin_ia32_rdtsc()
#endif

#else

#include <stdatomic.h>
#include <stdlib.h>

#define LIKELY(x) (!!(x))
#define UNLIKELY(x) (!!(x))
#define ALWAYS_INLINE inline
#define NOINLINE
#define COLD
#define FALLTHROUGH ((void)0)
#define PACKED
#define UNREACHABLE_CODE() abort()
#define PREFETCH(at) ((void)(at))
#define PREFETCH_TO_WRITE(at) ((void)(at))
#define STACK_ADDRESS() (&(char){0})
#define IS_LITTLE_ENDIAN (*(const unsigned char *)&(uint16_t){1} == 1)
#define HIDE_VALUE(variable) ((void)0)
#define PRINTF_LIKE(string, first)

_Static_assert(sizeof(_Atomic uint32_t) == 4 && ATOMIC_INT_LOCK_FREE == 2,
               "a plain integer must be able to stand for an atomic one");
#define AS_ATOMIC(at) ((_Atomic uint32_t *)(at))
#define ATOMIC_LOAD(at) atomic_load_explicit(AS_ATOMIC(at), memory_order_relaxed)
#define ATOMIC_ADD(at, amount) qv__atomic_add(AS_ATOMIC(at), (uint32_t)(amount))
#define ATOMIC_REPLACE(at, expected, value)                                                        \
    atomic_compare_exchange_strong(AS_ATOMIC(at), expected, value)

static inline uint32_t qv__atomic_add(_Atomic uint32_t *at, uint32_t amount) {
    return atomic_fetch_add(at, amount) + amount;
}

#define TRAILING_ZEROS(word) qv__count_ones(~(word) & ((word)-1))
#define LEADING_ZEROS(word) qv__count_leading_zeros(word)
#define ONES(word) qv__count_ones(word)

/* Adds up the bits in pairs, then in fours, then in bytes. */
static inline uint32_t qv__count_ones(uint64_t word) {
    word -= word >> 1 & UINT64_MAX / 3;
    word = (word & UINT64_MAX / 5) + (word >> 2 & UINT64_MAX / 5);
    word = (word + (word >> 4)) & UINT64_MAX / 17;
    return (uint32_t)(word * (UINT64_MAX / 255) >> 56);
}

static inline uint32_t qv__count_leading_zeros(uint64_t word) {
    for (unsigned shift = 1; shift < 64; shift *= 2) word |= word >> shift;
    return qv__count_ones(~word);
}

#endif

/* Naming a weak function does not link it. Where there are none, the function is always linked. */
#if defined(QV_GNU_) && defined(__ELF__)
#define WEAK __attribute__((weak))
#define IS_LINKED(function) ((function) != NULL)
#else
#define WEAK QV_API
#define IS_LINKED(function) true
#endif

/* Microsoft's C library has this for C++ alone. */
#if defined(_MSC_VER) && !defined(__clang__)
typedef double max_align_t;
#endif

/* What the caller has checked, for the compiler to rely on. */
#define ASSUME(condition) ((condition) ? (void)0 : UNREACHABLE_CODE())

/* Checks one of the library's own invariants, in test builds only. */
#ifdef QV_ASSERTIONS
#define ASSERT(x) assert(x)
#else
#define ASSERT(x) ((void)sizeof(!(x)))
#endif

/* AddressSanitizer stops a program that uses poisoned memory. Without it these do nothing. */
#if defined(__has_feature)
#define HAS_FEATURE(name) __has_feature(name)
#else
#define HAS_FEATURE(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || HAS_FEATURE(address_sanitizer)
#include <sanitizer/asan_interface.h>
#define POISON(at, size) __asan_poison_memory_region(at, size)
#define UNPOISON(at, size) __asan_unpoison_memory_region(at, size)
#else
#define POISON(at, size) ((void)0)
#define UNPOISON(at, size) ((void)0)
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof(array)[0])
#define CONTAINER_OF(pointer, T, member) ((T *)(void *)((char *)(pointer)-offsetof(T, member)))

#endif
