/* Users' text: hashing it, checking and cutting its UTF-8, and making it safe to show. */
#ifndef QV_BASE_TEXT_H
#define QV_BASE_TEXT_H

#include <quiver/base.h>

#define HASH_START UINT64_C(0xCBF29CE484222325)

/* FNV-1a, going on from `hash`. Journals' checksums rest on it, so it cannot change. */
QV_API uint64_t qv__hash_bytes(uint64_t hash, const void *bytes, size_t size);
QV_API uint64_t qv__hash_text(const char *text);

/* Gives the start of `size` bytes of text, past the UTF-8 byte order mark if there is one. */
QV_API const char *qv__skip_bom(const char *text, size_t size);

/* Whether all `size` bytes are UTF-8, with no NUL among them. */
QV_API bool qv__is_utf8(const char *text, size_t size);

/* Whether up to `most` bytes of two texts are the same, but for the case of ASCII letters. */
QV_API bool qv__same_but_for_case(const char *a, const char *b, size_t most);

/* Copies as much as fits, with each byte that is a control character or is not UTF-8 written as
 * \xNN. Gives the length of the copy, which is terminated. `size` is at least 1. */
QV_API size_t qv__copy_as_line(char *to, size_t size, const char *text);

#endif
