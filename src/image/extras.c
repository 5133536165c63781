#include "image/extras.h"

#include <stdio.h>

#include "base/text.h"
#include "machine/crowd/crowd.h"

typedef struct extras_part {
    part part;
    extra_source *oldest;
    checkpoint_lister *list_checkpoint;
    bool is_checkpoint;
    qv_image *set_aside;
    uint64_t changes;
} extras_part;

static extras_part *part_of(const qv_world *w) { return (extras_part *)qv__part(w, PART_EXTRAS); }

static void free_part(qv_world *w, part *self) { qv__free(qv__allocator(w), self); }

extra_source *qv__oldest_extra_source(const qv_world *w) {
    return part_of(w) ? part_of(w)->oldest : NULL;
}

/* Or the link at the end. */
static extra_source **link_to(const qv_world *w, const extra_source *source) {
    extra_source **link = &part_of(w)->oldest;
    while (*link && *link != source) link = &(*link)->next;
    return link;
}

static bool ensure_part(qv_world *w) {
    if (part_of(w)) return true;
    extras_part *p = qv__alloc_zeroed(qv__allocator(w), sizeof *p);
    if (!p) return false;
    p->part.free = free_part;
    qv__attach_part(w, PART_EXTRAS, &p->part);
    return true;
}

qv_status qv__set_checkpoint_lister(qv_world *w, checkpoint_lister *lister) {
    if (!ensure_part(w)) return QV_NO_MEMORY;
    part_of(w)->list_checkpoint = lister;
    return QV_OK;
}

void qv__use_checkpoint(qv_world *w, bool is_in_use) { part_of(w)->is_checkpoint = is_in_use; }
bool qv__is_checkpoint(const qv_world *w) { return part_of(w) && part_of(w)->is_checkpoint; }

qv_image **qv__set_aside_place(qv_world *w, bool makes) {
    return part_of(w) || (makes && ensure_part(w)) ? &part_of(w)->set_aside : NULL;
}

bool qv__has_extra_source(const qv_world *w, const char *name) {
    const extra_source *source = part_of(w) ? part_of(w)->oldest : NULL;
    while (source && strcmp(source->name, name) != 0) source = source->next;
    return source;
}

void qv__note_extras_changed(qv_world *w) {
    if (part_of(w)) part_of(w)->changes++;
}

uint64_t qv__count_of_extras_changes(const qv_world *w) {
    return part_of(w) ? part_of(w)->changes : 0;
}

qv_status qv__add_extra_source(qv_world *w, extra_source *source) {
    if (!ensure_part(w)) return QV_NO_MEMORY;
    source->next = NULL;
    *link_to(w, NULL) = source;
    qv__note_extras_changed(w);
    return QV_OK;
}

void qv__remove_extra_source(qv_world *w, extra_source *source) {
    if (part_of(w) && *link_to(w, source)) *link_to(w, source) = source->next;
    qv__note_extras_changed(w);
}

static map_key hash_key(const char *source, const char *key) {
    const char *parts[] = {source ? source : "", source ? ": " : "", key};
    map_key hash = {1, UINT64_C(0xCBF29CE484222325)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        hash.a += strlen(parts[i]);
        hash.b = qv__hash_bytes(hash.b, parts[i], strlen(parts[i]));
    }
    return hash;
}

const qv_fact *qv__saved_extra(const extra_list *extras, const char *key) {
    const map_value *found = qv__map_find(&extras->saved, hash_key(extras->source, key));
    return found ? found->pointer : NULL;
}

/* While an image keeps its ids, they do not yet mean to a source what its own do. */
const qv_fact *qv__next_saved_extra(const extra_list *extras, const qv_fact *after,
                                    const char **key) {
    const qv_image *image = extras->image;
    size_t start = extras->source ? strlen(extras->source) + strlen(": ") : 0;
    for (size_t i = after ? (size_t)(after - image->facts) + 1 : 0;
         image && !image->keeps_ids && i < image->fact_count; i++) {
        const qv_fact *f = &image->facts[i];
        if (f->kind != QV_FACT_EXTRA || strlen(f->key) < start) continue;
        *key = f->key + start;
        if (qv__saved_extra(extras, *key) == f) return f;
    }
    return NULL;
}

listed_extra *qv__find_extra(const extra_list *extras, const char *key) {
    const map_value *found = qv__map_find(&extras->by_key, hash_key(NULL, key));
    return found ? &extras->items[found->number - 1] : NULL;
}

const char *qv__key_of_timer(const extra_list *extras, qv_timer timer) {
    const map_value *found =
        extras ? qv__map_find(&extras->by_timer, (map_key){1, timer.id}) : NULL;
    return found ? extras->items[found->number - 1].it.key : NULL;
}

static char *whole_key(const extra_list *extras, const char *key) {
    const char *source = extras->source;
    size_t size = (source ? strlen(source) : 0) + strlen(key) + sizeof ": ";
    char *text = qv__alloc(qv__allocator(extras->world), size);
    if (text) snprintf(text, size, "%s%s%s", source ? source : "", source ? ": " : "", key);
    return text;
}

qv_status qv__add_extra(extra_list *extras, const extra_desc *it) {
    const allocator *a = qv__allocator(extras->world);
    bool has_room =
        RESERVE(a, extras->items, extras->capacity, (size_t)extras->count + 1) &&
        RESERVE(a, extras->timers, extras->timer_capacity, (size_t)extras->timer_count + 1) &&
        qv__map_reserve(&extras->by_key, a, 1) && qv__map_reserve(&extras->by_timer, a, 1);
    const char *key = has_room ? whole_key(extras, it->key) : NULL;
    if (!key) return QV_NO_MEMORY;
    listed_extra *e = &extras->items[extras->count++];
    *e = (listed_extra){*it, .saved = qv__saved_extra(extras, it->key)};
    e->it.key = key;
    extras->paired |= e->saved != NULL;
    qv__map_ensure(&extras->by_key, a, hash_key(NULL, key))->number = extras->count;
    if (!qv_timer_alive(extras->world, it->timer)) return QV_OK;
    e->it.number = 1;
    extras->timers[extras->timer_count++] = extras->count - 1;
    qv__map_ensure(&extras->by_timer, a, (map_key){1, it->timer.id})->number = extras->count;
    return QV_OK;
}

qv_status qv__add_live_extra(extra_list *extras, const char *key, const uint64_t *number) {
    qv_status status = qv__add_extra(extras, &(extra_desc){.key = key});
    if (!status) extras->items[extras->count - 1].live_number = number;
    return status;
}

static qv_status add_word(extra_list *extras, const char *key, void *word, bool restores) {
    const qv_fact *saved = restores ? qv__saved_extra(extras, key) : NULL;
    if (saved) memcpy(word, &saved->number, sizeof saved->number);
    extra_desc it = {.key = key};
    memcpy(&it.number, word, sizeof it.number);
    return qv__add_extra(extras, &it);
}

/* A crowd that runs on every few steps has counted some of them, and their time. */
static qv_status add_skipped_steps(extra_list *extras, qv_crowd *c, bool restores) {
    runner *r = &c->runner;
    extras->source = qv_crowd_name(c);
    if (r->options.every <= 1 || !extras->source) return QV_OK;
    qv_status status = add_word(extras, "skipped steps", &r->saved_updates, restores);
    if (!status) status = add_word(extras, "skipped time", &r->saved_dt, restores);
    if (!(r->saved_dt >= 0)) r->saved_dt = 0;
    return status;
}

static qv_status add_stepper(extra_list *extras, qv_crowd *c, bool restores) {
    static const char key[] = "steps";
    extras->source = qv_crowd_name(c);
    if (c->stepper.rate == 0 || !extras->source) return QV_OK;
    const qv_fact *saved = restores ? qv__saved_extra(extras, key) : NULL;
    qv_status status = saved && saved->number ? qv__crowd_start_stepping(c) : QV_OK;
    return status ? status : qv__add_extra(extras, &(extra_desc){key, .timer = c->stepper.timer});
}

static qv_status index_saved(extra_list *extras, const qv_image *image) {
    for (uint32_t i = 0; i < image->fact_count; i++) {
        qv_fact *f = &image->facts[i];
        if (f->kind != QV_FACT_EXTRA) continue;
        map_value *entry =
            qv__map_ensure(&extras->saved, qv__allocator(extras->world), hash_key(NULL, f->key));
        if (!entry) return QV_NO_MEMORY;
        entry->pointer = f;
    }
    return QV_OK;
}

static qv_status ask_crowds(extra_list *extras, bool restores) {
    qv_status status = QV_OK;
    EACH_CROWD(c, extras->world) {
        if (!status) status = add_skipped_steps(extras, c, restores);
        if (!status) status = add_stepper(extras, c, restores);
    }
    return status;
}

static qv_status ask_sources(extra_list *extras, bool restores) {
    qv_status status = QV_OK;
    extra_source *oldest = qv__oldest_extra_source(extras->world);
    const extra_source *unnamed = oldest;
    while (unnamed && qv__is_of_mod(unnamed->name)) unnamed = unnamed->next;
    for (extra_source *source = oldest; source && !status; source = source->next) {
        extras->source = source == unnamed ? NULL : source->name;
        status = source->list_extras(source, extras, restores);
    }
    return status;
}

qv_status qv__list_extras(qv_world *w, extra_list *extras, const qv_image *image, bool restores) {
    *extras = (extra_list){.world = w, .image = image};
    qv_status status = image ? index_saved(extras, image) : QV_OK;
    if (!status) status = ask_crowds(extras, restores);
    if (!status && qv__is_checkpoint(w)) status = part_of(w)->list_checkpoint(extras, restores);
    return status ? status : ask_sources(extras, restores);
}

qv_status qv__list_extras_of_crowds(qv_world *w, extra_list *extras) {
    *extras = (extra_list){.world = w};
    return ask_crowds(extras, false);
}

qv_status qv__list_extras_of_sources(qv_world *w, extra_list *extras) {
    *extras = (extra_list){.world = w};
    return ask_sources(extras, false);
}

void qv__free_extras(extra_list *extras) {
    const allocator *a = qv__allocator(extras->world);
    for (uint32_t i = 0; i < extras->count; i++) qv__free(a, extras->items[i].it.key);
    qv__free(a, extras->items);
    qv__free(a, extras->timers);
    qv__map_free(&extras->by_key, a);
    qv__map_free(&extras->by_timer, a);
    qv__map_free(&extras->saved, a);
}

qv_fact qv__fact_of_extra(const listed_extra *e) {
    const extra_desc *it = &e->it;
    return (qv_fact){QV_FACT_EXTRA, .key = it->key, .entity = it->entity ? it->entity : it->subject,
                     .number = e->live_number ? *e->live_number : it->number};
}

qv_status qv__describe_extras(const subset *v) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < v->extras->count && !status; i++)
        status = qv__tell(v, qv__fact_of_extra(&v->extras->items[i]));
    return status;
}
