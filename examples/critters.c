/* A million critters in one crowd. Each picks a mood, drifts to where that mood lives, and then
 * sings, cheers or sulks. On a terminal the histogram is live; elsewhere it runs at full speed and
 * prints the last frame. */
#include <quiver/quiver.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { RATE = 20, FRAMES = 10 * RATE, BAR_WIDTH = 50, FIELD_WIDTH = 6000 };

/* In the order of the chart's states. */
enum { PICK, DRIFT, SING, CHEER, SULK, STATE_COUNT };

typedef struct {
    uint32_t seed;
    int32_t x, goal;
    uint16_t speed, mood;
} Critter;

/* What every critter perceives. It changes only between steps. */
typedef struct {
    uint32_t rain; /* per cent */
} Weather;

static uint32_t roll(Critter *c, uint32_t bound) {
    c->seed = c->seed * 1664525U + 1013904223U;
    return (uint32_t)((uint64_t)c->seed * bound >> 32);
}

static void pick(const qv_members *members, void *user) {
    const Weather *weather = members->shared;
    Critter *all = members->data;
    for (size_t i = 0; i < members->count; i++) {
        Critter *c = &all[i];
        c->mood = roll(c, 100) < weather->rain ? SULK : roll(c, 3) ? SING : CHEER;
        c->goal = (c->mood - SING) * FIELD_WIDTH / 3 + (int32_t)roll(c, FIELD_WIDTH / 3);
        c->speed = (uint16_t)(40 + roll(c, 120));
        qv_members_jump(members, i, DRIFT);
    }
}

static void drift(const qv_members *members, void *user) {
    Critter *all = members->data;
    for (size_t i = 0; i < members->count; i++) {
        Critter *c = &all[i];
        int32_t way = c->goal - c->x;
        c->x += way < 0 ? -c->speed : c->speed;
        if (abs(way) <= c->speed) qv_members_jump(members, i, c->mood);
    }
}

/* The three moods have nothing to update, so critters in them cost nothing until their time
 * is up. */
static qv_chart *chart_critter(void) {
    return qv_chart_create(.name = "critter",
                           QV_STATES({.name = "pick", .update_many = pick},
                                     {.name = "drift", .update_many = drift}, {.name = "sing"},
                                     {.name = "cheer"}, {.name = "sulk"}),
                           QV_TRANSITIONS({.from = "sing", .to = "pick", .seconds = 1.5},
                                          {.from = "cheer", .to = "pick", .seconds = 1},
                                          {.from = "sulk", .to = "pick", .seconds = 2.5}));
}

static void draw(const qv_crowd *crowd, const Weather *weather) {
    static const char bar[BAR_WIDTH + 1] = "##################################################";
    size_t total = qv_crowd_count(crowd, NULL);
    printf("%zu critters, rain %2u%%\n", total, (unsigned)weather->rain);
    for (int state = 0; state < STATE_COUNT; state++) {
        const char *name = qv_chart_state_name(qv_crowd_chart(crowd), state);
        size_t count = qv_crowd_count(crowd, name);
        printf("%-5s %8zu |%-*.*s|\n", name, count, BAR_WIDTH, (int)(count * BAR_WIDTH / total),
               bar);
    }
}

typedef struct {
    qv_crowd *crowd;
    Weather weather;
    bool live;
} Meadow;

static void run_frame(qv_world *w, const qv_frame *frame, void *user) {
    Meadow *meadow = user;
    if (frame->number > FRAMES) return;
    meadow->weather.rain = (uint32_t)(80 * frame->number / FRAMES);
    clock_t began = clock();
    qv_crowd_step(meadow->crowd, frame->dt);
    double step_ms = (double)(clock() - began) * 1000 / CLOCKS_PER_SEC;

    if (meadow->live && frame->number > 1) printf("\033[%dA", STATE_COUNT + 2); /* cursor up */
    if (meadow->live || frame->number == FRAMES) draw(meadow->crowd, &meadow->weather);
    if (meadow->live) printf("step %7.1f ms\n", step_ms);
    if (frame->number == FRAMES) qv_loop_stop(w);
}

static bool populate(Meadow *meadow, uint32_t count) {
    qv_chart *chart = chart_critter();
    meadow->crowd =
        qv_crowd_create(chart, .data_size = sizeof(Critter), .shared = &meadow->weather);
    qv_chart_release(chart);
    for (uint32_t i = 0; i < count; i++) {
        Critter c = {.seed = i * 2654435761U};
        c.x = (int32_t)roll(&c, FIELD_WIDTH);
        if (!qv_crowd_join(meadow->crowd, &c).id) return false;
    }
    return true;
}

static bool run(Meadow *meadow) {
    qv_world *w = qv_world_create(NULL);
    if (!w) return false;
    qv_loop_open(w, .manual_clock = !meadow->live);
    qv_system_add(w, .tick = qv_tick_start(w, .rate = RATE), .run = run_frame, .user = meadow);
    if (meadow->live) qv_loop_run(w);
    for (int i = 0; !meadow->live && i < FRAMES; i++) {
        qv_clock_advance(w, QV_SECONDS(1) / RATE);
        qv_loop_step(w, NULL);
    }
    qv_world_destroy(w);
    return true;
}

int main(int argc, char **argv) {
    char *end = "";
    long count = argc > 1 ? strtol(argv[1], &end, 10) : 1000000;
    if (argc > 2 || *end || count < 1 || count > QV_MAX_MEMBERS) {
        fprintf(stderr, "Usage: critters [COUNT], from 1 to %d\n", QV_MAX_MEMBERS);
        return 2;
    }
    Meadow meadow = {.live = isatty(STDOUT_FILENO)};
    bool succeeded = populate(&meadow, (uint32_t)count) && run(&meadow);
    qv_crowd_destroy(meadow.crowd);
    return succeeded ? 0 : 1;
}
