/* Cuts a stream of bytes into lines, however it was split on the way, in fixed memory. */
#ifndef ARENA_LINES_H
#define ARENA_LINES_H

#include <stdbool.h>
#include <stddef.h>

/* The server's lines quote the players', so they have more room. */
enum { LONGEST_COMMAND = 200, LONGEST_LINE = 256 };

typedef struct {
    size_t length;
    char text[LONGEST_LINE + 1];
} LineReader;

/* `line` is terminated, and has no LF, CRLF or byte order mark. One that was too long is cut to
 * about LONGEST_LINE. It may hold any bytes, NUL included. */
typedef void LineHandler(char *line, size_t length, void *user);

void lines_feed(LineReader *reader, const char *bytes, size_t count, LineHandler *handle,
                void *user);

#endif
