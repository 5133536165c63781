/* A form in the terminal, stepped from the program's own frame loop. Without a terminal it takes
 * its keys from the standard input, and prints the form as they leave it. */
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <termios.h>
#include <unistd.h>

#include "keys.h"
#include "screen.h"

static struct termios usual_mode;

/* Safe in a signal handler. */
static void restore_terminal(void) {
    static const char leave_screen[] = "\033[?1049l";
    tcsetattr(STDIN_FILENO, TCSANOW, &usual_mode);
    if (write(STDOUT_FILENO, leave_screen, sizeof leave_screen - 1) < 0) return;
}

static void on_terminated(int number) {
    restore_terminal();
    _exit(128 + number);
}

static bool take_terminal(void) {
    if (!isatty(STDOUT_FILENO) || tcgetattr(STDIN_FILENO, &usual_mode) != 0) return false;
    struct termios raw = usual_mode;
    raw.c_lflag &= ~(tcflag_t)(ECHO | ICANON | IEXTEN | ISIG);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = on_terminated}, NULL);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    fputs("\033[?1049h\033[2J", stdout);
    return true;
}

static void redraw(qv_world *w, void *form) { draw_form(w, form, true); }

/* Each frame steps the world, and sleeps until a key comes or the world is next due. */
static void run_frames(qv_world *w, Form *form) {
    for (Keys keys = {0}; !keys.quit;) {
        qv_time timeout;
        qv_loop_step(w, &timeout);
        struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
        if (poll(&input, 1, timeout == QV_NEVER ? -1 : (int)(timeout / QV_MS(1)) + 1) < 1) continue;

        unsigned char bytes[256];
        ssize_t count = read(STDIN_FILENO, bytes, sizeof bytes);
        if (count == 0 || (count < 0 && errno != EINTR && errno != EAGAIN)) return;
        for (ssize_t i = 0; i < count && !keys.quit; i++) keys_take(w, form, &keys, bytes[i]);
    }
}

int main(int argc, char **argv) {
    if (argc > 1) {
        fputs("Usage: settings\nIt takes no options; the keys are shown under the form.\n", stderr);
        return 2;
    }
    qv_world *w = qv_world_create(NULL);
    if (!w) return 1;
    static Form form;
    form_open(w, &form);

    bool on_terminal = take_terminal();
    if (on_terminal) qv_effect_create(w, .run = redraw, .user = &form);
    run_frames(w, &form);
    if (on_terminal) restore_terminal();
    draw_form(w, &form, false);
    qv_world_destroy(w);
}
