/* Sets of bits, in one word or in an array of them. */
#ifndef QV_BASE_BITS_H
#define QV_BASE_BITS_H

#include "base/compiler.h"

/* The word must not be 0. */
static inline uint32_t qv__lowest_bit(uint64_t word) { return TRAILING_ZEROS(word); }
static inline uint32_t qv__highest_bit(uint64_t word) { return 63 ^ LEADING_ZEROS(word); }

static inline uint32_t qv__bit_count(uint64_t word) { return ONES(word); }

/* A word with its first `count` bits set. `count` is from 1 to 64. */
static inline uint64_t qv__low_bits(uint32_t count) { return UINT64_MAX >> (64 - count); }

static inline bool qv__has_bit(const uint64_t *words, uint32_t bit) {
    return words[bit / 64] >> bit % 64 & 1;
}

static inline void qv__set_bit(uint64_t *words, uint32_t bit) {
    words[bit / 64] |= UINT64_C(1) << bit % 64;
}

static inline void qv__clear_bit(uint64_t *words, uint32_t bit) {
    words[bit / 64] &= ~(UINT64_C(1) << bit % 64);
}

/* The first bit from `from` on that is `wanted`, or `end` if none is. `end` is a multiple of 64. */
static inline uint32_t qv__next_bit(const uint64_t *words, uint32_t from, uint32_t end,
                                    bool wanted) {
    for (; from < end; from = (from | 63) + 1) {
        uint64_t word = (wanted ? words[from / 64] : ~words[from / 64]) >> from % 64;
        if (word) return from + qv__lowest_bit(word);
    }
    return end;
}

#endif
