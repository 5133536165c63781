#include "bots.h"

#include <stdio.h>
#include <string.h>
#include <uv.h>

#include "text/lines.h"

enum { ANN, BOB, CY, DEE, BOT_COUNT };

/* A bot sends its command, again and again if need be, until it has heard the cue. */
typedef struct {
    int bot;
    const char *command; /* NULL to wait */
    const char *cue;     /* NULL to go on once the command is answered */
} Step;

static const Step script[] = {
    {ANN, "join pit ann", NULL},
    {BOB, "join pit bob", NULL},
    {CY, "join pit cy", NULL},
    {DEE, "join attic dee", NULL},
    {ANN, "ready", NULL},
    {BOB, "ready", NULL},
    {CY, "ready", NULL},
    {ANN, NULL, "phase: playing"},
    {DEE, "look", "#attic phase: lobby"},
    {DEE, "quit", "goodbye"},

    {CY, "move e", NULL},
    {CY, "move e", NULL},
    {CY, "move e", NULL},
    {CY, "say nobody will look behind these barrels", NULL},
    {ANN, "move s", NULL},
    {ANN, "look", NULL},
    {ANN, "hit w", "a rat is killed"},
    {ANN, "move e", NULL},
    {ANN, "hit e", "cy is killed"},
    {ANN, "move e", "ann scores"},

    {BOB, "move s", NULL},
    {BOB, "move w", NULL},
    {BOB, "move w", NULL},
    {BOB, "move w", NULL},
    {BOB, "use thorns", NULL},
    {ANN, "use thorns", NULL},
    {ANN, "hit e", NULL},
    {ANN, NULL, "ann loses Thorns"},

    {ANN, "use rage", NULL},
    {ANN, "hit e", "wins with"},
};
enum { STEP_COUNT = sizeof script / sizeof script[0] };

typedef struct {
    uv_tcp_t socket;
    uv_connect_t connecting;
    LineReader reader;
    char input[1024];
} Bot;

/* Static, so the sockets outlast the world, which closes what is left on its loop. */
static struct {
    qv_world *world;
    Bot bots[BOT_COUNT];
    int welcomed;
    size_t step;
    bool cue_heard;
    bool *finished;
} play;

static void give_up(const char *why) {
    fprintf(stderr, "arena: the bots gave up at step %zu: %s\n", play.step + 1, why);
    play.step = STEP_COUNT;
    qv_loop_stop(play.world);
}

static void send_command(void) {
    const Step *step = &script[play.step];
    if (!step->command) return;
    uv_buf_t parts[] = {uv_buf_init((char *)step->command, strlen(step->command)),
                        uv_buf_init("\r\n", 2)};
    int written = uv_try_write((uv_stream_t *)&play.bots[step->bot].socket, parts, 2);
    if (written < 0) give_up(uv_strerror(written));
}

static void next_step(void) {
    play.cue_heard = false;
    if (++play.step < STEP_COUNT) {
        send_command();
    } else {
        *play.finished = true;
        qv_loop_stop(play.world);
    }
}

static void follow_script(const Step *step, const char *line) {
    if (step->cue && strstr(line, step->cue)) play.cue_heard = true;
    bool answered = !step->command || strcmp(line, "ok") == 0 || strcmp(line, "goodbye") == 0;
    if (strncmp(line, "error", 5) == 0) {
        give_up(line);
    } else if (answered && (play.cue_heard || !step->cue)) {
        next_step();
    } else if (answered) {
        send_command();
    }
}

static void on_line(char *line, size_t length, void *bot) {
    if (play.step == STEP_COUNT) return;
    if (play.welcomed < BOT_COUNT) {
        if (++play.welcomed == BOT_COUNT) send_command();
        return;
    }
    if (bot == &play.bots[ANN] && strcmp(line, "ok") != 0) puts(line);
    if (bot == &play.bots[script[play.step].bot]) follow_script(&script[play.step], line);
}

static void lend_input(uv_handle_t *socket, size_t suggested, uv_buf_t *buffer) {
    Bot *bot = socket->data;
    *buffer = uv_buf_init(bot->input, sizeof bot->input);
}

static void on_read(uv_stream_t *socket, ssize_t count, const uv_buf_t *buffer) {
    Bot *bot = socket->data;
    if (count > 0) lines_feed(&bot->reader, buffer->base, (size_t)count, on_line, bot);
    if (count < 0) uv_close((uv_handle_t *)socket, NULL);
}

static void on_connected(uv_connect_t *request, int error) {
    if (!error) error = uv_read_start(request->handle, lend_input, on_read);
    if (error && error != UV_ECANCELED) give_up(uv_strerror(error));
}

static void on_too_long(qv_world *w, const qv_timer_call *call, void *user) {
    give_up("the cue never came");
}

void bots_start(qv_world *w, int port, bool *finished) {
    play.world = w;
    play.finished = finished;
    qv_timer_start(w, .after = QV_SECONDS(100), .run = on_too_long);

    struct sockaddr_in address;
    uv_ip4_addr("127.0.0.1", port, &address);
    for (Bot *bot = play.bots; bot < play.bots + BOT_COUNT; bot++) {
        uv_tcp_init(qv_loop_uv(w), &bot->socket);
        bot->socket.data = bot;
        int error = uv_tcp_connect(&bot->connecting, &bot->socket, (struct sockaddr *)&address,
                                   on_connected);
        if (error) give_up(uv_strerror(error));
    }
}
