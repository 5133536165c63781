/* Secrets that cannot be guessed. */
#ifndef QV_NET_TOKEN_H
#define QV_NET_TOKEN_H

#include <stdbool.h>

/* 128 bits from the operating system, in hex. */
typedef struct token {
    char text[33];
} token;

bool qv__token_make(token *t);

/* Takes the same time wherever they differ. */
bool qv__token_matches(const token *t, const char *given);

#endif
