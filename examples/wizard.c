/* A set-up wizard. Its pages are states, Back is the machine's history, and each page slides in
 * by a tween: a routine that runs alone, on the world's clock. With --dot it prints its chart. */
#include <quiver/quiver.h>
#include <stdio.h>
#include <string.h>

#define FRAME QV_MS(50)

QV_EVENT_TAG(Next);
QV_EVENT_TAG(Customise);

typedef struct {
    double offset; /* of the page, in pixels */
    qv_task slide;
} View;

typedef struct {
    double *value;
    double from, to, seconds, elapsed;
} Tween;

static void tween(qv_routine *r, void *locals, void *user) {
    Tween *t = locals;
    QV_BEGIN(r);
    while (t->elapsed < t->seconds) {
        double left = 1 - t->elapsed / t->seconds;
        *t->value = t->to + (t->from - t->to) * left * left;
        QV_YIELD(r);
        t->elapsed += qv_routine_dt(r);
    }
    QV_END(r);
}

/* Cancelled or not, a tween leaves its value at the end. */
static void finish_tween(qv_routine *r, void *locals, void *user) {
    const Tween *t = locals;
    *t->value = t->to;
    if (qv_routine_cancelled(r)) printf(" (slide cut short)");
}

/* Every page is bundled with this part. */
static void slide_in(qv_machine *m, void *data, void *user) {
    View *view = data;
    view->slide =
        qv_task_start(qv_machine_world(m), .frame = FRAME,
                      .body = {.run = tween,
                               QV_LOCALS(Tween, {&view->offset, .from = 320, .seconds = 0.2}),
                               .cleanup = finish_tween});
}

static void stop_sliding(qv_machine *m, void *view, void *user) {
    qv_task_cancel(qv_machine_world(m), ((View *)view)->slide);
}

static const qv_state_part sliding = {.enter = slide_in, .exit = stop_sliding};

static qv_chart *chart_wizard(void) {
    static const char *const pages[] = {"welcome", "licence", "folder", "components", "summary"};
    qv_chart_builder *wizard =
        qv_chart_begin(.name = "wizard",
                       QV_TRANSITIONS({"welcome", "licence", .event = qv_type_of(Next)},
                                      {"licence", "summary", .event = qv_type_of(Next)},
                                      {"licence", "folder", .event = qv_type_of(Customise)},
                                      {"folder", "components", .event = qv_type_of(Next)},
                                      {"components", "summary", .event = qv_type_of(Next)}));
    for (size_t i = 0; i < sizeof pages / sizeof *pages; i++) {
        qv_chart_add_state(wizard, &(qv_state_desc){.name = pages[i], QV_PARTS(&sliding)});
    }
    return qv_chart_finish(wizard);
}

static void click(qv_machine *wizard, const char *button, int frames_to_watch) {
    printf("%-9s", button);
    if (strcmp(button, "next") == 0) qv_machine_send(wizard, Next);
    if (strcmp(button, "customise") == 0) qv_machine_send(wizard, Customise);
    if (strcmp(button, "back") == 0) qv_machine_back(wizard);

    printf(" %s:", qv_machine_current(wizard));
    const View *view = qv_machine_data(wizard);
    for (int i = 0; i < frames_to_watch; i++) {
        printf(" %.0f", view->offset);
        qv_clock_advance(qv_machine_world(wizard), FRAME);
        qv_loop_step(qv_machine_world(wizard), NULL);
    }
    putchar('\n');
}

static bool click_through(qv_chart *chart) {
    qv_world *w = qv_world_create(NULL);
    if (!w) return false;
    qv_loop_open(w, .manual_clock = true);
    View view = {0};
    qv_machine *wizard = qv_machine_create(chart, .world = w, .data = &view);
    if (wizard) {
        click(wizard, "open", 5);
        click(wizard, "next", 5);
        click(wizard, "next", 2);
        click(wizard, "back", 5);
        click(wizard, "customise", 5);
        for (int i = 0; i < 2; i++) click(wizard, "next", 5);
        for (int i = 0; i < 5; i++) click(wizard, "back", 5);
    }
    bool ran = qv_machine_destroy(wizard) == QV_OK;
    qv_world_destroy(w);
    return ran;
}

static bool print_dot(const qv_chart *chart) {
    char text[2048];
    return qv_chart_dot(chart, text, sizeof text) < sizeof text && fputs(text, stdout) != EOF;
}

int main(int argc, char **argv) {
    bool wants_dot = argc == 2 && strcmp(argv[1], "--dot") == 0;
    if (argc > 1 && !wants_dot) {
        fputs("Usage: wizard [--dot]\n", stderr);
        return 2;
    }
    qv_chart *chart = chart_wizard();
    bool succeeded = chart && (wants_dot ? print_dot(chart) : click_through(chart));
    qv_chart_release(chart);
    return succeeded ? 0 : 1;
}
