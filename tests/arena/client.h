/* Runs the arena program that $ARENA names, and talks to it. Every wait fails the test if it is
 * not over in a generous time. */
#ifndef QV_TESTS_ARENA_CLIENT_H
#define QV_TESTS_ARENA_CLIENT_H

#include <stdbool.h>
#include <sys/types.h>

#include "support/test.h"

typedef struct {
    pid_t pid;
    int output; /* both stdout and stderr */
    int port;
} Arena;

#define launch(...) launch_with((const char *const[]){"arena", __VA_ARGS__, NULL})
Arena launch_with(const char *const *arguments);

/* A server on a free loopback port, with its clock at this speed. */
Arena serve(const char *speed);
Arena await_listening(Arena arena);

/* Waits for it to exit, and gives its status. With sanitizers, a leak makes that non-zero. */
int exit_status(Arena *arena);

/* Sends Ctrl-C, and checks that it exits with 0 and has nothing more to say. */
void interrupt(Arena *arena);

/* Each gives a socket: just connected, welcomed, or in a room. */
int dial(const Arena *arena);
int connect_to(const Arena *arena);
int join(const Arena *arena, const char *room, const char *name);

void send_text(int fd, const char *text);

/* The next line, good until the next read; or NULL at the end. */
const char *read_line(int fd);

/* Skips to a line that holds `text`, and gives it. */
const char *expect(int fd, const char *text);

/* Sends a line, and gives the "ok" or "error: ..." that answers it. */
const char *command(int fd, const char *line);

/* Closes with a reset, as a crashed client's machine would. */
void vanish(int fd);

#endif
