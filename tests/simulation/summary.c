#include <inttypes.h>
#include <jansson.h>
#include <quiver/reflect.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "simulation/simulation.h"

enum { MOST_LINES = 1024, LINE = 160 };

typedef struct listing {
    qv_world *world;
    summary *summary;
    int64_t now;
    size_t count;
    char lines[MOST_LINES][LINE];
} listing;

static void write_value(qv_world *w, qv_value value, char *text, size_t size) {
    json_t *json = value.data ? qv_to_json(w, value) : json_null();
    json_t *coins = json_object_get(json, "coins");
    if (coins) json_object_set(json, "gold", coins);
    json_object_del(json, "coins");
    json_object_del(json, "spare");
    json_dumpb(json, text, size - 1, JSON_SORT_KEYS | JSON_COMPACT | JSON_ENCODE_ANY);
    json_decref(json);
}

static const char *name_of(const qv_type *type) { return type ? type->name : "-"; }

static qv_status add_fact(const qv_fact *f, void *user) {
    listing *l = user;
    char value[LINE / 2] = "";
    expect(l->count < MOST_LINES, "the world has outgrown its summary");
    char *line = l->lines[l->count];
    const char *type = name_of(f->value.type);
    if (f->value.type) write_value(l->world, f->value, value, sizeof value);
    int id = snprintf(line, LINE, "%" PRIu64, f->entity);
    size_t left = LINE - (size_t)id;
    switch (f->kind) {
    case QV_FACT_CLOCK:
        l->now = f->exact_time;
        l->summary->paused = f->paused;
        snprintf(line, LINE, "paused: %d", f->paused);
        break;
    case QV_FACT_ENTITY: break;
    case QV_FACT_VALUE: snprintf(line + id, left, " has %.20s %s", type, value); break;
    case QV_FACT_LINK:
        snprintf(line + id, left, " is linked by %.20s to %" PRIu64 " %s", type, f->target, value);
        break;
    case QV_FACT_TIE: snprintf(line + id, left, " is tied to %" PRIu64, f->owner.id); break;
    case QV_FACT_MEMBER:
        snprintf(line + id, left, " is %.20s for %" PRId64, f->state, f->exact_time);
        break;
    case QV_FACT_DETAIL:
        if (the->has_database && strcmp(f->key, "due") == 0) return QV_OK; /* an order of visits */
        snprintf(line + id, left, " has %.20s %.20s %s", f->key, f->state ? f->state : "", value);
        break;
    case QV_FACT_TIMER:
        if (f->key && strstr(f->key, "mod moss"))
            return QV_OK; /* it stands still while that waits */
        snprintf(line + id, left, " awaits %d %.20s %s in %" PRId64, f->action, type, value,
                 f->exact_time - l->now);
        break;
    case QV_FACT_OTHER_CLOCK:
        snprintf(line, LINE, "%.60s shows %" PRId64 " at %g, paused: %d", f->key, f->exact_time,
                 f->rate, f->paused);
        break;
    default: return QV_OK;
    }
    l->count++;
    return QV_OK;
}

static int compare_lines(const void *a, const void *b) { return strcmp(a, b); }

void summarize(qv_world *w, summary *s) {
    static listing l;
    l.world = w;
    l.summary = s;
    l.count = 0;
    qv_status status = qv_describe(w, QV_WORLD, QV_TYPES(qv_client), add_fact, &l);
    expect(!status, "the world cannot be described: %s", qv_status_name(status));
    qsort(l.lines, l.count, LINE, compare_lines);
    size_t used = 0;
    for (size_t i = 0; i < l.count && used < sizeof s->text; i++)
        used += (size_t)snprintf(s->text + used, sizeof s->text - used, "%s\n", l.lines[i]);
    expect(used < sizeof s->text, "the world has outgrown its summary");
    s->serial = qv_get(w, QV_WORLD, Serial)->number;
    s->shape = shape_of_script(w);
}

void expect_same_text(const char *found, const char *wanted, const char *what) {
    size_t line = 0, i = 0;
    for (; found[i] && found[i] == wanted[i]; i++) {
        if (found[i] == '\n') line = i + 1;
    }
    if (found[i] == wanted[i]) return;
    explain("found:\n%s\nwanted:\n%s", found, wanted);
    found += line;
    wanted += line;
    fail_seed("%s: it has `%.*s` in place of `%.*s`", what, (int)strcspn(found, "\n"), found,
              (int)strcspn(wanted, "\n"), wanted);
}

void expect_summary(qv_world *w, const summary *wanted, const char *what) {
    static summary found;
    summarize(w, &found);
    expect_same_text(found.text, wanted->text, what);
}
