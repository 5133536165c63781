/* A guard who patrols, gives chase and attacks, each as a coroutine, in a world with a thief.
 * Coroutines say what a state does over time, and transitions say what interrupts it. */
#include <quiver/quiver.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME 0.25

enum { SIGHT = 3, REACH = 1, FAR_POST = 6, FAR_AWAY = 100 };

typedef struct {
    int x, hp;
    const int *thief_x;
} Guard;

typedef struct {
    int damage;
} Wound;
QV_EVENT(Wound);

typedef struct {
    int x;
} GuardDied;
QV_EVENT(GuardDied);

static Guard *guard_of(qv_routine *r) { return qv_machine_data(qv_routine_machine(r)); }
static int gap(const Guard *g) { return abs(*g->thief_x - g->x); }
static void step_toward(Guard *g, int x) { g->x += (x > g->x) - (x < g->x); }

static void walk_to(qv_routine *r, void *locals, void *user) {
    const int *post = locals;
    Guard *g = guard_of(r);
    QV_BEGIN(r);
    while (g->x != *post) {
        QV_WAIT(r, 0.5);
        step_toward(g, *post);
    }
    printf("  reaches the post at %d\n", *post);
    QV_END(r);
}

static void patrol(qv_routine *r, void *locals, void *user) {
    QV_BEGIN(r);
    for (;;) {
        QV_CALL(r, {.run = walk_to, QV_LOCALS(int, FAR_POST)});
        QV_WAIT(r, 1);
        QV_CALL(r, {.run = walk_to, QV_LOCALS(int, 0)});
        QV_WAIT(r, 1);
    }
    QV_END(r);
}

static void chase(qv_routine *r, void *locals, void *user) {
    Guard *g = guard_of(r);
    QV_BEGIN(r);
    while (gap(g) > REACH) {
        if (gap(g) <= SIGHT) {
            step_toward(g, *g->thief_x);
            QV_YIELD(r);
            continue;
        }
        puts("  looks around");
        QV_WAIT_UNTIL_FOR(r, gap(g) <= SIGHT, 2);
        if (qv_timed_out(r)) QV_JUMP(r, "patrol");
    }
    QV_JUMP(r, "attack");
    QV_END(r);
}

static void attack(qv_routine *r, void *locals, void *user) {
    int *swings = locals;
    QV_BEGIN(r);
    while (gap(guard_of(r)) <= REACH) {
        printf("  swing %d\n", ++*swings);
        QV_WAIT(r, 1);
    }
    QV_JUMP(r, "chase");
    QV_END(r);
}

/* A cleanup runs however its routine ends, even when the guard dies in mid-swing. */
static void lower_sword(qv_routine *r, void *locals, void *user) { puts("  lowers the sword"); }

/* A parent's body goes on while its children come and go. */
static void bear_wounds(qv_routine *r, void *locals, void *user) {
    Guard *g = guard_of(r);
    QV_BEGIN(r);
    while (g->hp > 0) {
        QV_WAIT_EVENT(r, Wound);
        g->hp -= qv_heard(r, Wound)->damage;
        printf("  has %d hp\n", g->hp);
    }
    qv_machine_change(qv_routine_machine(r), "dead");
    QV_END(r);
}

static bool sees_thief(qv_machine *m, void *guard, void *user) { return gap(guard) <= SIGHT; }

static void publish_death(qv_machine *m, void *guard, void *user) {
    qv_broadcast(qv_machine_world(m), GuardDied, {((Guard *)guard)->x});
}

static void show_change(qv_machine *m, void *guard, const char *from, const char *to, void *user) {
    printf("  %s -> %s, at %d\n", from, to, ((Guard *)guard)->x);
}

static qv_chart *chart_guard(void) {
    return qv_chart_create(.name = "guard", .changed = show_change,
                           QV_STATES(
                               {.name = "alive", .body.run = bear_wounds},
                               {.name = "patrol", .parent = "alive", .body.run = patrol},
                               {.name = "chase", .parent = "alive", .body.run = chase},
                               {.name = "attack",
                                .parent = "alive",
                                .body = {.run = attack, QV_LOCALS(int, 0), .cleanup = lower_sword}},
                               {.name = "dead", .enter = publish_death}),
                           QV_TRANSITIONS({.from = "patrol", .to = "chase", .guard = sees_thief}));
}

static void sound_alarm(qv_world *w, const qv_notice *n, void *user) {
    printf("the alarm sounds: a guard is down at %d\n", qv_payload(n, GuardDied)->x);
}

static void play(qv_machine *guard, const char *scene, double seconds) {
    puts(scene);
    for (int frame = 0; frame < seconds / FRAME; frame++) qv_machine_update(guard, FRAME);
}

int main(void) {
    qv_world *w = qv_world_create(NULL);
    if (!w) return 1;
    qv_observe(w, .on = {qv_on_event(GuardDied)}, .run = sound_alarm);

    int thief_x = FAR_AWAY;
    Guard g = {.hp = 10, .thief_x = &thief_x};
    qv_chart *chart = chart_guard();
    qv_machine *guard = qv_machine_create(chart, .world = w, .data = &g);
    qv_chart_release(chart);

    play(guard, "all is quiet", 8);
    thief_x = 4;
    play(guard, "a thief climbs in", 4);
    qv_machine_send(guard, Wound, {4});
    thief_x = FAR_AWAY;
    play(guard, "the thief runs off", 4);
    thief_x = 7;
    play(guard, "the thief comes back", 3);
    qv_machine_send(guard, Wound, {6});

    qv_machine_destroy(guard);
    qv_world_destroy(w);
}
