/* What the libFuzzer targets share. */
#ifndef QV_TESTS_FUZZ_H
#define QV_TESTS_FUZZ_H

#include "support/world.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

/* The path of a file that holds the bytes, until the next call. */
const char *file_of(const uint8_t *bytes, size_t size);

/* Destroys a world whose errors are expected, and checks that nothing leaked. */
void discard_world(qv_world *w);

#endif
