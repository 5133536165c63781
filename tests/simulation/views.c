/* What the program derives from the world with effects, computeds, a live list, a view,
 * aggregates, hooks and a mirror. Each is checked against a fresh look. */
#include <math.h>
#include <quiver/reflect.h>
#include <stdlib.h>
#include <string.h>

#include "simulation/faults.h"
#include "support/world.h"

/* It owns all the views, so removing it ends them. */
static QV_TAG(Window, .transient = true);

typedef struct {
    int hp;
} Bar;
static QV_COMPONENT(Bar, .transient = true);

typedef struct sprite {
    qv_entity entity;
    int hp;
    bool is_fast;
    qv_effect animation;
} sprite;

typedef struct banner {
    int bank, guests, pinned_hp;
    Phase phase;
    size_t hasted;
} banner;

/* A list as its watcher has heard of it. */
typedef struct shown_rows {
    qv_signal rows[MOST_ENTITIES];
    size_t count;
} shown_rows;

/* A view of the strong monsters that have enough gold, in order of that. */
typedef struct ranking {
    qv_signal least_gold, direction;
    qv_list rows;
    qv_signal count, total_hp, most_hp, mean_hp; /* the last fails if there are none */
    shown_rows shown;
    double shown_mean, shown_most; /* -1 if there are none */
} ranking;

typedef struct views {
    qv_signal hoard, pinned;
    qv_list strong;
    int shown_hoard, hooked_gold;
    banner banner;
    shown_rows shown;
    ranking ranking;
    sprite sprites[MOST_ENTITIES];
    bool has_failed; /* one of their own calls has */
} views;

static void note_failure(views *v, qv_status status) {
    if (status != QV_GONE && status != QV_ABSENT) v->has_failed |= !works(status);
}

ROWS(add_gold) {
    for (size_t i = 0; i < rows->count; i++) *(int *)user += qv_column(rows, Purse)[i].gold;
}

static void sum_hoard(qv_world *w, void *user) {
    int total = 0;
    note_failure(user, qv_query(w, .terms = {qv_reads(Purse), qv_reads(Monster)}, .run = add_gold,
                                .user = &total));
    note_failure(user, qv_set_result(w, int, total));
}

static void show_hoard(qv_world *w, void *user) {
    views *v = user;
    v->shown_hoard = qv_signal_get(w, v->hoard, int);
}

static banner look_at_banner(qv_world *w, const views *v) {
    const Purse *bank = qv_get(w, qv_find(w, "bank"), Purse);
    qv_entity e = qv_signal_get(w, v->pinned, qv_entity);
    const Monster *pinned = qv_get(w, e, Monster);
    banner b = {bank->gold, .pinned_hp = pinned ? pinned->hp : -100 - qv_alive(w, e),
                *qv_get(w, QV_WORLD, Phase), qv_count(w, Haste)};
    for (e = qv_first_child(w, room_numbered(w, 1)); e; e = qv_next_sibling(w, e)) b.guests++;
    return b;
}

static void show_banner(qv_world *w, void *user) {
    views *v = user;
    v->banner = look_at_banner(w, v);
}

static bool is_strong(qv_world *w, qv_entity e, void *user) {
    return qv_get(w, e, Monster)->hp > 2;
}

static int by_hp(qv_world *w, qv_entity a, qv_entity b, void *user) {
    return qv_get(w, a, Monster)->hp - qv_get(w, b, Monster)->hp;
}

static void patch_rows(qv_world *w, const qv_diff *diffs, size_t total, void *user) {
    shown_rows *v = user;
    for (const qv_diff *d = diffs; d < diffs + total; d++) {
        if (d->kind == QV_ROW_REMOVED || d->kind == QV_ROW_MOVED) {
            expect(d->from < v->count, "a watcher was told of a row that it lacks");
            memmove(v->rows + d->from, v->rows + d->from + 1,
                    (--v->count - d->from) * sizeof *v->rows);
        }
        if (d->kind == QV_ROW_INSERTED || d->kind == QV_ROW_MOVED) {
            expect(d->index <= v->count, "a watcher was told of a row past its end");
            memmove(v->rows + d->index + 1, v->rows + d->index,
                    (v->count++ - d->index) * sizeof *v->rows);
            v->rows[d->index] = d->row;
        }
    }
}

static bool is_rich(qv_world *w, const void *e, void *user) {
    return gold_of(w, *(const qv_entity *)e) >=
           qv_signal_get(w, ((ranking *)user)->least_gold, int);
}

static int by_gold(qv_world *w, const void *a, const void *b, void *user) {
    int more = gold_of(w, *(const qv_entity *)a) - gold_of(w, *(const qv_entity *)b);
    return more * qv_signal_get(w, ((ranking *)user)->direction, int);
}

static double hp_of(qv_world *w, const void *e, void *user) {
    return qv_get(w, *(const qv_entity *)e, Monster)->hp;
}

static void find_mean(qv_world *w, void *user) {
    const ranking *r = user;
    int64_t count = qv_signal_get(w, r->count, int64_t);
    if (count == 0) {
        qv_set_failure(w, QV_ABSENT, "there are none");
    } else {
        qv_set_result(w, double, qv_signal_get(w, r->total_hp, double) / (double)count);
    }
}

static void show_ranking(qv_world *w, void *user) {
    ranking *r = user;
    const double *mean = qv_signal_try_get(w, r->mean_hp, double);
    r->shown_mean = mean ? *mean : -1;
    r->shown_most = mean ? qv_signal_get(w, r->most_hp, double) : -1;
}

static void open_ranking(qv_world *w, ranking *r, qv_list strong, qv_owner window) {
    r->least_gold = qv_signal_create(w, qv_value_of(int, 1), .owner = window);
    r->direction = qv_signal_create(w, qv_value_of(int, 1), .owner = window);
    r->rows = qv_list_view_create(w, strong, .filter = is_rich, .compare = by_gold, .user = r);
    r->count = qv_list_aggregate(w, r->rows, QV_COUNT);
    r->total_hp = qv_list_aggregate(w, r->rows, QV_SUM, .measure = hp_of);
    r->most_hp = qv_list_aggregate(w, r->rows, QV_MAXIMUM, .measure = hp_of);
    r->mean_hp = qv_computed_create(w, double, .run = find_mean, .user = r, .owner = window);
    qv_list_watch(w, r->rows, .run = patch_rows, .user = &r->shown);
    qv_effect_create(w, .run = show_ranking, .user = r, .owner = window);
}

HOOK(hook_in) { ((views *)user)->hooked_gold += qv_hooked(call, Purse)->gold; }
HOOK(hook_out) { ((views *)user)->hooked_gold -= qv_hooked(call, Purse)->gold; }

static sprite *sprite_of(views *v, qv_entity e) {
    for (sprite *s = v->sprites; s < v->sprites + MOST_ENTITIES; s++) {
        if (s->entity == e) return s;
    }
    return NULL;
}

static void animate(qv_world *w, void *user) {
    sprite *s = user;
    s->is_fast = qv_has(w, s->entity, Haste);
}

OBSERVER(draw) {
    views *v = user;
    sprite *s = sprite_of(v, n->entity);
    expect(!s == (n->kind == QV_ADD), "a mirror heard a notice of kind %d out of turn", n->kind);
    if (!s) {
        s = sprite_of(v, QV_NONE);
        s->entity = n->entity;
        s->animation = qv_effect_create(w, .run = animate, .user = s,
                                        .owner = qv_owned_by_component(n->entity, Monster));
        if (!s->animation.id) note_failure(v, qv_last_status(w));
    }
    if (n->kind == QV_REMOVE) {
        s->entity = QV_NONE;
        return;
    }
    s->hp = qv_after(n, Monster)->hp;
    note_failure(v, qv_set(w, n->entity, Bar, {s->hp}));
}

void open_views(game *g) {
    qv_world *w = g->world;
    views *v = g->views = calloc(1, sizeof *v);
    expect(v, "there is no memory");
    qv_set(w, QV_WORLD, Window);
    qv_owner window = qv_owned_by_component(QV_WORLD, Window);
    v->pinned = qv_signal_create(w, qv_value_of(qv_entity), .owner = window);
    v->hoard = qv_computed_create(w, int, .run = sum_hoard, .user = v, .owner = window);
    qv_effect_create(w, .run = show_hoard, .user = v, .owner = window);
    qv_effect_create(w, .run = show_banner, .user = v, .owner = window);
    v->strong = qv_live_list_create(w, .with = QV_TYPES(Monster), .filter = is_strong,
                                    .compare = by_hp, .owner = window);
    qv_list_watch(w, v->strong, .run = patch_rows, .user = &v->shown);
    open_ranking(w, &v->ranking, v->strong, window);
    qv_query(w, .terms = {qv_reads(Purse)}, .run = add_gold, .user = &v->hooked_gold);
    qv_hook(w, Purse, .insert = hook_in, .replace = hook_out, .remove = hook_out, .user = v,
            .owner = window);
    qv_observe(w, .on = {qv_on_add(Monster), qv_on_change(Monster), qv_on_remove(Monster)},
               .run = draw, .user = v, .mirror = true, .catch_up = true, .owner = window);
}

void close_views(game *g) { free(g->views); }

static void reopen_views(game *g) {
    for (size_t i = 0; i < MOST_ENTITIES; i++)
        qv_effect_dispose(g->world, g->views->sprites[i].animation);
    works(qv_remove(g->world, QV_WORLD, Window));
    close_views(g);
    open_views(g);
}

void repair_views(game *g) {
    retry_derived(g->world);
    if (g->views->has_failed || was_reported("a dependency")) reopen_views(g);
}

static void check_list(qv_world *w, const views *v, const qv_entity *monsters, size_t total) {
    size_t strong = 0;
    for (size_t i = 0; i < total; i++) strong += is_strong(w, monsters[i], NULL);
    expect(v->shown.count == strong, "the watcher has %zu rows of %zu", v->shown.count, strong);
    expect(qv_list_count(w, v->strong) == strong, "the live list has the wrong length");
    qv_entity before = QV_NONE;
    for (size_t i = 0; i < strong; i++) {
        qv_entity e = qv_list_get(w, v->strong, i, qv_entity);
        expect(qv_has(w, e, Monster) && is_strong(w, e, NULL), "row %zu does not belong", i);
        int order = before ? by_hp(w, before, e, NULL) : -1;
        expect(order < 0 || (order == 0 && before < e), "row %zu is out of order", i);
        expect(v->shown.rows[i].id == qv_list_row(w, v->strong, i).id,
               "the watcher has another row");
        before = e;
    }
}

static void check_ranking(qv_world *w, ranking *r, qv_list strong) {
    size_t count = 0;
    double total = 0, most = -1;
    for (size_t i = 0; i < qv_list_count(w, strong); i++) {
        qv_entity e = qv_list_get(w, strong, i, qv_entity);
        if (!is_rich(w, &e, r)) continue;
        size_t place = 0;
        for (size_t j = 0; j < qv_list_count(w, strong); j++) {
            qv_entity other = qv_list_get(w, strong, j, qv_entity);
            int order = by_gold(w, &other, &e, r);
            place += is_rich(w, &other, r) && (order ? order < 0 : j < i);
        }
        uint64_t row = qv_list_row(w, strong, i).id;
        expect(qv_list_row(w, r->rows, place).id == row, "row %zu of the view is wrong", place);
        expect(r->shown.rows[place].id == row, "the view's watcher has another row");
        count++;
        total += hp_of(w, &e, NULL);
        if (hp_of(w, &e, NULL) > most) most = hp_of(w, &e, NULL);
    }
    expect(qv_list_count(w, r->rows) == count && r->shown.count == count,
           "the view has the wrong length");
    double mean = count ? total / (double)count : -1;
    expect(fabs(r->shown_mean - mean) < 1e-9 && r->shown_most == most, "an aggregate is stale");
}

static void check_sprites(qv_world *w, views *v, const qv_entity *monsters, size_t total) {
    size_t drawn = 0;
    for (size_t i = 0; i < MOST_ENTITIES; i++) drawn += v->sprites[i].entity != QV_NONE;
    expect(drawn == total, "the mirror has %zu sprites for %zu monsters", drawn, total);
    for (const qv_entity *e = monsters; e < monsters + total; e++) {
        const sprite *s = sprite_of(v, *e);
        const Bar *bar = qv_get(w, *e, Bar);
        int hp = qv_get(w, *e, Monster)->hp;
        expect(s && s->hp == hp && bar && bar->hp == hp, "the mirror is stale");
        expect(s->is_fast == qv_has(w, *e, Haste), "a monster's effect is stale");
    }
}

/* The script checks its own views, and counts each time that they all pass. */
static void check_script(qv_world *w) {
    const qv_type *label = qv_find_type(w, "Label");
    qv_set_value(w, QV_WORLD, label, NULL);
    qv_broadcast(w, Audit);
    expect(*(const int *)qv_get_value(w, QV_WORLD, label) == 1, "the script was not audited once");
}

void check_views(game *g) {
    qv_world *w = g->world;
    views *v = g->views;
    qv_entity monsters[MOST_ENTITIES], purses[MOST_ENTITIES];
    size_t total = find_all(w, qv_type_of(Monster), monsters);
    int hoard = 0, gold = 0;
    for (size_t i = 0; i < total; i++) hoard += gold_of(w, monsters[i]);
    for (size_t i = find_all(w, qv_type_of(Purse), purses); i--;) gold += gold_of(w, purses[i]);
    expect(v->shown_hoard == hoard, "the effect shows %d gold of %d", v->shown_hoard, hoard);
    expect(qv_signal_get(w, v->hoard, int) == hoard, "the computed is stale");
    expect(v->hooked_gold == gold, "the hooks have counted %d gold of %d", v->hooked_gold, gold);

    banner is = look_at_banner(w, v), was = v->banner;
    expect(is.bank == was.bank && is.guests == was.guests && is.pinned_hp == was.pinned_hp &&
               is.phase == was.phase && is.hasted == was.hasted,
           "the banner's effect is stale");
    check_list(w, v, monsters, total);
    check_ranking(w, &v->ranking, v->strong);
    check_sprites(w, v, monsters, total);
    check_script(w);
}

CHECK(views_are_fresh) { check_views(g); }

ACTION(pin_a_monster, 2) {
    qv_entity monsters[MOST_ENTITIES];
    size_t total = find_all(g->world, qv_type_of(Monster), monsters);
    qv_entity e = total ? monsters[roll((uint32_t)total)] : QV_NONE;
    return attempt(qv_signal_set(g->world, g->views->pinned, qv_entity, e)) && e;
}

ACTION(search_or_sort_the_ranking, 2) {
    const ranking *r = &g->views->ranking;
    if (roll(2)) return attempt(qv_signal_set(g->world, r->least_gold, int, (int)roll(12)));
    return attempt(qv_signal_set(g->world, r->direction, int, (int)roll(3) - 1));
}

ACTION(reopen_the_window, 1) {
    reopen_views(g);
    return true;
}
