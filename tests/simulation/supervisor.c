/* Starts the process, kills it when a fault says so, and starts it again. */
#include <alloca.h>
#include <arpa/inet.h>
#include <dirent.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulation/simulation.h"

/* It stops itself, so that the kill comes at the same place in every run. */
void await_kill(void) {
    for (;;) raise(SIGSTOP);
}

/* Lua seeds its hashes from an address on the stack, which the arguments and the environment would
 * otherwise move. */
static void run_on_aligned_stack(void) {
    enum { ALIGNMENT = 1 << 20 };
    volatile char *padding = alloca((uintptr_t)__builtin_frame_address(0) % ALIGNMENT + 1);
    padding[0] = 0;
    run_process();
}

/* Gives whether it ended as it should. */
static bool run_one_process(void) {
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run_on_aligned_stack();
    }
    int status;
    expect(child > 0 && waitpid(child, &status, WUNTRACED) == child, "no process can be started");
    if (WIFSTOPPED(status)) {
        explain("killed");
        the->kills++;
        kill(child, SIGKILL);
        return waitpid(child, &status, 0) == child;
    }
    if (WIFSIGNALED(status))
        printf("# step %" PRIu64 ", %s: %s\n", the->step, the->action, strsignal(WTERMSIG(status)));
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

/* A socket that is bound and does not listen keeps the port for us, and lets our server use it. */
static int reserve_port(void) {
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int holder = socket(AF_INET, SOCK_STREAM, 0);
    expect(holder >= 0 && bind(holder, (struct sockaddr *)&at, sizeof at) == 0 &&
               setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
               getsockname(holder, (struct sockaddr *)&at, &(socklen_t){sizeof at}) == 0,
           "there is no port to be had");
    the->port = ntohs(at.sin_port);
    return holder;
}

/* In a child, as the supervisor's own heap must be the same for every seed. */
static void remove_folder(const char *folder) {
    pid_t child = fork();
    if (child == 0) {
        DIR *files = opendir(folder);
        for (const struct dirent *file; files && (file = readdir(files));)
            unlinkat(dirfd(files), file->d_name, 0);
        _exit(rmdir(folder));
    }
    waitpid(child, NULL, 0);
}

bool supervise(void) {
    char folder[] = "/tmp/quiver-simulation-XXXXXX";
    expect(mkdtemp(folder) && chdir(folder) == 0, "there is no folder to work in");
    int holder = reserve_port();
    bool is_well = true;
    while (is_well && !the->has_ended) is_well = run_one_process();
    close(holder);
    if (is_well || !the->verbose) remove_folder(folder);
    if (!is_well && the->verbose) printf("# its files are in %s\n", folder);
    return is_well;
}
