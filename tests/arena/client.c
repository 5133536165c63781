#include "arena/client.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_SECONDS = 30 };

Arena launch_with(const char *const *arguments) {
    const char *program = getenv("ARENA");
    int ends[2];
    assert_non_null(program);
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    pid_t pid = fork();
    if (pid == 0) {
        alarm(2 * PATIENCE_SECONDS); /* so that a failed test leaves no server behind */
        dup2(ends[1], STDOUT_FILENO);
        dup2(ends[1], STDERR_FILENO);
        if (program) execv(program, (char *const *)arguments);
        _exit(127);
    }
    assert_true(pid > 0);
    close(ends[1]);
    return (Arena){.pid = pid, .output = ends[0]};
}

Arena serve(const char *speed) { return await_listening(launch("--serve", "--speed", speed)); }

Arena await_listening(Arena arena) {
    const char *line = expect(arena.output, "listening on 127.0.0.1 port ");
    arena.port = (int)strtol(strrchr(line, ' '), NULL, 10);
    expect(arena.output, "Play with");
    return arena;
}

int exit_status(Arena *arena) {
    while (read_line(arena->output)) continue;
    close(arena->output);
    int status;
    assert_int_equal(waitpid(arena->pid, &status, 0), arena->pid);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

void interrupt(Arena *arena) {
    kill(arena->pid, SIGINT);
    const char *line = read_line(arena->output);
    if (line) fail_msg("the server said: %s", line);
    assert_int_equal(exit_status(arena), 0);
}

int dial(const Arena *arena) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(arena->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){.tv_sec = PATIENCE_SECONDS},
               sizeof(struct timeval));
    assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
    return fd;
}

int connect_to(const Arena *arena) {
    int fd = dial(arena);
    expect(fd, "Welcome");
    return fd;
}

int join(const Arena *arena, const char *room, const char *name) {
    char line[100];
    snprintf(line, sizeof line, "join %s %s", room, name);
    int fd = connect_to(arena);
    assert_string_equal(command(fd, line), "ok");
    return fd;
}

void send_text(int fd, const char *text) {
    assert_int_equal(send(fd, text, strlen(text), MSG_NOSIGNAL), strlen(text));
}

const char *read_line(int fd) {
    static char line[4096];
    for (size_t length = 0; length < sizeof line; length++) {
        assert_int_equal(poll(&(struct pollfd){fd, POLLIN, 0}, 1, PATIENCE_SECONDS * 1000), 1);
        if (read(fd, &line[length], 1) != 1) return NULL;
        if (line[length] != '\n') continue;
        line[length] = '\0';
        return line;
    }
    fail_msg("%s", "a line is too long");
    return NULL;
}

const char *expect(int fd, const char *text) {
    for (const char *line; (line = read_line(fd));) {
        if (strstr(line, text)) return line;
    }
    fail_msg("never heard \"%s\"", text);
    return "";
}

const char *command(int fd, const char *line) {
    send_text(fd, line);
    send_text(fd, "\n");
    for (const char *answer; (answer = read_line(fd));) {
        if (strcmp(answer, "ok") == 0 || strncmp(answer, "error: ", 7) == 0) return answer;
    }
    return "hung up";
}

void vanish(int fd) {
    setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(fd);
}
