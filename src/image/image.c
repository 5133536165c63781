/* Making an image, fact by fact, and freeing it. */
#include <quiver/reflect.h>
#include <stdio.h>

#include "executor/call_frame.h"
#include "executor/error_report.h"
#include "image/image_private.h"
#include "internal.h"
#include "loop/other_clocks.h"
#include "store/matcher.h"

enum { FIRST_BLOCK_ROWS = 4, LARGEST_BLOCK = 64 << 10 };

uint32_t qv__image_find(const qv_image *image, qv_entity e) {
    if (!qv__image_is_whole(image)) {
        const map_value *found = qv__map_find(&image->by_id, (map_key){1, e});
        return found ? (uint32_t)found->number : 0;
    }
    uint32_t number = qv__slot(e) < image->slot_count ? image->by_slot[qv__slot(e)] : 0;
    return number - 1 < image->entities.count && image->entities.ids[number - 1] == e ? number : 0;
}

qv_status qv__image_fault(qv_world *w, qv_fault *fault, const char *format, ...) {
    message m = {0};
    MESSAGE_ADD_REST(&m, format);
    if (!fault) return qv__report_at(w, qv__site_of_call(w), QV_INVALID, "%s", m.text);
    snprintf(fault->text, sizeof fault->text, "%.511s", m.text);
    return QV_INVALID;
}

qv_status qv__fill_fault(qv_fault *fault, qv_status status) {
    if (fault && status != QV_INVALID)
        snprintf(fault->text, sizeof fault->text, "%s", status ? qv_status_message(status) : "");
    return status;
}

qv_image *qv_image_create(qv_world *w) {
    qv_image *image = qv__alloc_zeroed(qv__allocator(w), sizeof *image);
    if (image) image->world = w;
    if (image) qv__chain_push(qv__images(w), &image->in_world);
    qv__set_last_status(w, image ? QV_OK : QV_NO_MEMORY);
    return image;
}

void qv__image_lend(qv_image *image, void (*await)(void *reader), void *reader) {
    image->await_reader = await;
    image->reader = reader;
}

void qv__free_fact(qv_world *w, const qv_fact *f) {
    const allocator *a = qv__allocator(w);
    if (f->value.data) qv_value_destroy(w, f->value.type, (void *)f->value.data);
    qv__free_aligned(a, (void *)f->value.data);
    qv__free(a, f->owner.patterns);
    qv__free(a, f->crowd);
    qv__free(a, f->state);
    qv__free(a, f->jump);
    qv__free(a, f->key);
    qv__free(a, f->tween.field);
}

void qv__free_column(qv_world *w, const image_column *c) {
    if (c->record->traits & TRAIT_OWNS_MEMORY) {
        EACH_ROW(r, c) qv_value_destroy(w, c->record->type, r.value);
    }
    for (value_block *s = c->first, *next; s; s = next) {
        next = s->next;
        qv__free(qv__allocator(w), s);
    }
}

void qv_image_destroy(qv_image *image) {
    if (!image) return;
    qv_world *w = image->world;
    const allocator *a = qv__allocator(w);
    qv__chain_remove(&image->in_world);
    EACH_COLUMN(c, image) qv__free_column(w, c);
    EACH_LINK_COLUMN(c, image) {
        qv__free_column(w, &c->values);
        qv__free(a, c->targets.ids);
    }
    qv__free(a, image->link_columns);
    for (uint32_t i = 0; i < image->fact_count; i++) qv__free_fact(w, &image->facts[i]);
    qv__free(a, image->entities.ids);
    qv__free(a, image->spares.ids);
    qv__free(a, image->successors.ids);
    qv__free(a, image->columns);
    qv__map_free(&image->column_by_record, a);
    for (uint32_t i = 0; i < image->page_count; i++) qv__free(a, image->pages[i]);
    qv__free(a, image->pages);
    qv__free(a, image->places);
    qv__free(a, image->facts);
    qv__free(a, image->by_slot);
    qv__map_free(&image->by_id, a);
    qv__free(a, image);
}

static qv_status add_id(const allocator *a, id_list *some, qv_entity e) {
    if (!RESERVE(a, some->ids, some->capacity, (size_t)some->count + 1)) return QV_NO_MEMORY;
    some->ids[some->count++] = e;
    return QV_OK;
}

static image_column *column_for(qv_image *image, type_record *r) {
    const allocator *a = qv__allocator(image->world);
    map_value *number = qv__map_ensure(&image->column_by_record, a, qv__key(r, 0));
    if (!number) return NULL;
    if (!number->number) {
        if (!RESERVE(a, image->columns, image->column_capacity, image->column_count + 1))
            return NULL;
        image->columns[image->column_count] = (image_column){.record = r};
        number->number = ++image->column_count;
    }
    return &image->columns[number->number - 1];
}

static bool add_block(const allocator *a, image_column *c) {
    const qv_type *type = c->record->type;
    size_t row_size = sizeof(qv_entity) + type->size;
    uint32_t rows = c->last ? c->last->capacity : type->size > SMALL_VALUE ? 1 : FIRST_BLOCK_ROWS;
    if (c->last && rows * row_size < LARGEST_BLOCK) rows *= 2;
    value_block *s = qv__alloc(a, sizeof *s + rows * row_size + type->align);
    if (!s) return false;
    *s = (value_block){.capacity = rows, .values = qv__align_up(s->ids + rows, type->align)};
    *(c->last ? &c->last->next : &c->first) = s;
    c->last = s;
    return true;
}

qv_status qv__add_to_column(qv_world *w, image_column *c, qv_entity e, const void *value) {
    bool has_room = c->last && c->last->count < c->last->capacity;
    if (!has_room && !add_block(qv__allocator(w), c)) return QV_NO_MEMORY;
    value_block *last = c->last;
    void *place = last->values + (size_t)last->count * c->record->pool.size;
    bool is_plain = value && !(c->record->traits & TRAIT_OWNS_MEMORY);
    if (is_plain) qv__copy_bytes(place, value, c->record->pool.size);
    qv_status status = is_plain ? QV_OK : qv_value_copy(w, c->record->type, place, value);
    if (!status) last->ids[last->count++] = e;
    return status;
}

static qv_status add_value(qv_image *image, type_record *r, const qv_fact *f) {
    image_column *c = column_for(image, r);
    if (!c) return QV_NO_MEMORY;
    if (f->kind == QV_FACT_TYPE) return QV_OK;
    return qv__add_to_column(image->world, c, f->entity, f->value.data);
}

static qv_status add_about_type(qv_image *image, const qv_fact *f, qv_fault *fault) {
    qv_world *w = image->world;
    type_record *r;
    qv_status status = qv__record_for(w, f->value.type, 0, "qv_image_add", &r);
    if (status) return status;
    if (r->traits & TRAIT_NO_COMPONENT)
        return qv__image_fault(w, fault, "%s is no component", r->name);
    if (r->type->transient || r->traits & TRAIT_READ_ONLY) return QV_OK;
    if (f->kind != QV_FACT_PLACE) return add_value(image, r, f);

    if (!(r->traits & (TRAIT_STATE | TRAIT_BUILT_IN))) {
        return qv__image_fault(w, fault, "%s is no state, and has no order to be placed in",
                               r->name);
    }
    if (!RESERVE(qv__allocator(w), image->places, image->place_capacity,
                 (size_t)image->place_count + 1)) {
        return QV_NO_MEMORY;
    }
    image->places[image->place_count++] = (place_fact){f->entity, r};
    return QV_OK;
}

static link_column *link_column_for(qv_image *image, type_record *r) {
    const allocator *a = qv__allocator(image->world);
    link_column *c = qv__find_link_column(image, r);
    if (c || !qv__map_reserve(&image->column_by_record, a, 1) ||
        !RESERVE(a, image->link_columns, image->link_column_capacity, image->link_column_count + 1))
        return c;
    c = &image->link_columns[image->link_column_count++];
    *c = (link_column){.values.record = r};
    qv__map_ensure(&image->column_by_record, a, qv__key(r, 0))->number = image->link_column_count;
    return c;
}

static qv_status add_link(qv_image *image, const qv_fact *f, qv_fault *fault) {
    qv_world *w = image->world;
    const qv_type *type = f->value.type;
    if (type && type->role != QV_ROLE_RELATION)
        return qv__image_fault(w, fault, "%s is no relation", type->name);
    type_record *r;
    qv_status status = qv__relation_for(w, type, "qv_image_add", QV_NONE, QV_NONE, &r);
    if (status || r->type->transient) return status;
    link_column *c = link_column_for(image, r);
    status = c ? add_id(qv__allocator(w), &c->targets, f->target) : QV_NO_MEMORY;
    if (status) return status;
    status = qv__add_to_column(w, &c->values, f->entity, f->value.data);
    if (status) c->targets.count--;
    return status;
}

static qv_status add_page(qv_image *image, const qv_page *given, qv_fault *fault) {
    qv_world *w = image->world;
    if (!given) return qv__image_fault(w, fault, "a page's fact has no page");
    uint32_t length = PAGE_ROWS;
    while (length > 0 && !given->entities[length - 1]) length--;
    uint32_t type_count = 0;
    while (given->types && given->types[type_count]) type_count++;

    size_t size = sizeof(saved_page) + length * sizeof(qv_entity) +
                  (2 * (size_t)type_count + 1) * sizeof(void *);
    saved_page *p =
        RESERVE(qv__allocator(w), image->pages, image->page_capacity, (size_t)image->page_count + 1)
            ? qv__alloc_zeroed(qv__allocator(w), size)
            : NULL;
    if (!p) return QV_NO_MEMORY;
    image->pages[image->page_count++] = p;
    p->number = given->number;
    p->takes_new = given->takes_new;
    p->length = length;
    p->pools = (pool **)(p->entities + length);
    p->types = (const qv_type **)(p->pools + type_count);
    for (uint32_t i = 0; i < length; i++) {
        p->entities[i] = given->entities[i];
        if (given->unsorted[i]) qv__set_bit(p->unsorted, i);
    }
    for (; p->type_count < type_count; p->type_count++) {
        type_record *r;
        qv_status status = qv__record_for(w, given->types[p->type_count], 0, "qv_image_add", &r);
        if (status) return status;
        p->types[p->type_count] = r->type;
        p->pools[p->type_count] = &r->pool;
    }
    return QV_OK;
}

static qv_status check_owner(qv_world *w, const qv_owner *owner, qv_fault *fault) {
    if (owner->kind == QV_OWNER_NONE || owner->kind == QV_OWNER_ENTITY) return QV_OK;
    const qv_type *type = owner->type;
    if (owner->kind == QV_OWNER_LINK && type && type->role == QV_ROLE_RELATION) return QV_OK;
    if (owner->kind > QV_OWNER_SCOPE || !type)
        return qv__image_fault(w, fault,
                               "an owner must be an entity, a component, a link or a scope");
    if (owner->kind == QV_OWNER_COMPONENT) return QV_OK;
    if (type->role != QV_ROLE_STATE) return qv__image_fault(w, fault, "%s is no state", type->name);
    const char *wrong = qv__matcher_fault(owner->patterns, type);
    return wrong ? qv__image_fault(w, fault, "in a scope of %s, %s", type->name, wrong) : QV_OK;
}

static qv_status check_action(qv_world *w, const qv_fact *f, qv_fault *fault) {
    const qv_type *type = f->value.type;
    const char *name = type ? type->name : "NULL";
    if (f->action == QV_TIMER_SEND) {
        bool is_event = type && type->role == QV_ROLE_EVENT;
        return is_event ? QV_OK : qv__image_fault(w, fault, "%s is no event", name);
    }
    if (f->action > QV_TIMER_TWEEN) return qv__image_fault(w, fault, "a timer's action is unknown");
    if (f->action == QV_TIMER_TWEEN &&
        (!qv_ease_name(f->tween.ease) || !isfinite(f->tween.to - f->tween.from) ||
         f->exact_time > END_OF_TIME || (type && type->role == QV_ROLE_STATE) ||
         type == qv_type_of(qv_parent) || type == qv_type_of(qv_name)))
        return qv__image_fault(w, fault, "a tween of %s is not one that can be started", name);
    if (!f->entity || (f->action == QV_TIMER_DESPAWN && f->entity == QV_WORLD))
        return qv__image_fault(w, fault, "a timed change has no entity that it can change");
    if (f->action == QV_TIMER_DESPAWN) return QV_OK;
    bool is_component = type && (type->role == QV_ROLE_COMPONENT || type->role == QV_ROLE_STATE);
    return is_component ? QV_OK : qv__image_fault(w, fault, "%s is no component", name);
}

static qv_status check_other_clock(qv_world *w, const qv_fact *f, qv_fault *fault) {
    bool is_its_id = f->key ? f->clock.id == qv__id_of_clock_name(f->key)
                            : f->clock.id > REAL_TIME && f->clock.id < NAMED_CLOCK;
    if (!is_its_id) return qv__image_fault(w, fault, "a clock's id does not fit its name");
    if (!(f->rate >= 0 && f->rate <= LARGEST_SCALE))
        return qv__image_fault(w, fault, "a clock's scale is not from 0 to a million");
    if (f->exact_time > END_OF_TIME ||
        (double)f->exact_every * fmax(f->rate, 1) > (double)END_OF_TIME)
        return qv__image_fault(w, fault, "a clock is past 146 years");
    return QV_OK;
}

static qv_status check_alone(qv_world *w, const qv_fact *f, qv_fault *fault) {
    if (f->exact_time < 0 || f->exact_every < 0)
        return qv__image_fault(w, fault, "a time is negative");
    if (f->kind == QV_FACT_MEMBER && !f->crowd) {
        return qv__image_fault(w, fault,
                               "a crowd with entities needs a name of its own to be saved");
    }
    if (f->lead < -END_OF_TIME || f->lead > END_OF_TIME ||
        (f->kind == QV_FACT_CLOCK && f->number >= NAMED_CLOCK / 2))
        return qv__image_fault(w, fault, "the main clock's lead or count is out of range");
    if ((f->kind == QV_FACT_DETAIL || f->kind == QV_FACT_EXTRA) && !f->key)
        return qv__image_fault(w, fault, "a detail or an extra has no key");
    qv_status status = f->kind == QV_FACT_TIMER         ? check_action(w, f, fault)
                       : f->kind == QV_FACT_OTHER_CLOCK ? check_other_clock(w, f, fault)
                                                        : QV_OK;
    if (status) return status;
    if (f->kind == QV_FACT_TICK && (f->number | f->dropped) >> 53)
        return qv__image_fault(w, fault, "a tick's count is too high");
    return check_owner(w, &f->owner, fault);
}

static bool keep_text(const allocator *a, const char **kept, const char *text) {
    *kept = text ? qv__copy_string(a, text) : NULL;
    return *kept || !text;
}

qv_status qv__copy_fact(qv_world *w, qv_fact *kept, const qv_fact *f) {
    const allocator *a = qv__allocator(w);
    *kept = *f;
    kept->value = (qv_value){0};
    kept->timer = (qv_timer){0};
    kept->page = NULL;
    kept->owner.patterns = NULL;
    kept->crowd = kept->state = kept->jump = kept->key = kept->tween.field = NULL;
    if (!keep_text(a, &kept->crowd, f->crowd) || !keep_text(a, &kept->state, f->state) ||
        !keep_text(a, &kept->jump, f->jump) || !keep_text(a, &kept->key, f->key) ||
        !keep_text(a, &kept->tween.field, f->tween.field)) {
        return QV_NO_MEMORY;
    }
    if (f->owner.kind == QV_OWNER_SCOPE) {
        kept->owner.patterns = qv__matcher_copy(f->owner.patterns, a);
        if (!kept->owner.patterns) return QV_NO_MEMORY;
    }
    if (f->kind == QV_FACT_PLACE) kept->value.type = f->value.type;
    bool has_type =
        f->kind == QV_FACT_TIMER ? f->action != QV_TIMER_DESPAWN : f->kind == QV_FACT_DETAIL;
    if (!has_type || !f->value.type) return QV_OK;

    type_record *r;
    qv_status status = qv__record_for(w, f->value.type, 0, "qv_image_add", &r);
    if (status) return status;
    kept->value.type = r->type;
    if (f->kind == QV_FACT_TIMER && f->action >= QV_TIMER_REMOVE) return QV_OK;
    void *copy = qv__alloc_aligned(a, r->type->size, r->type->align);
    status = copy ? qv_value_copy(w, r->type, copy, f->value.data) : QV_NO_MEMORY;
    if (status) qv__free_aligned(a, copy);
    kept->value.data = status ? NULL : copy;
    return status;
}

static qv_status add_whole(qv_image *image, const qv_fact *f, qv_fault *fault) {
    qv_world *w = image->world;
    qv_status status = check_alone(w, f, fault);
    if (status) return status;
    if (f->kind == QV_FACT_CLOCK) {
        image->clock = (qv_fact){
            QV_FACT_CLOCK, .paused = f->paused, .exact_time = f->exact_time, .lead = f->lead,
            .number = f->number > image->clock.number ? f->number : image->clock.number};
        image->has_clock = true;
        return QV_OK;
    }
    if (!RESERVE(qv__allocator(w), image->facts, image->fact_capacity,
                 (size_t)image->fact_count + 1)) {
        return QV_NO_MEMORY;
    }
    qv_fact kept;
    status = qv__copy_fact(w, &kept, f);
    if (status) {
        qv__free_fact(w, &kept);
        return status;
    }
    image->facts[image->fact_count++] = kept;
    if (f->kind == QV_FACT_OTHER_CLOCK && !f->key && f->clock.id - REAL_TIME > image->clock.number)
        image->clock.number = f->clock.id - REAL_TIME;
    image->has_clock |=
        f->kind == QV_FACT_TICK || f->kind == QV_FACT_TIMER || f->kind == QV_FACT_OTHER_CLOCK;
    return QV_OK;
}

static qv_status add(qv_image *image, const qv_fact *f, qv_fault *fault) {
    const allocator *a = qv__allocator(image->world);
    image->checked = false;
    switch (f->kind) {
    case QV_FACT_ENTITY: return add_id(a, &image->entities, f->entity);
    case QV_FACT_SPARE: return add_id(a, &image->spares, f->entity);
    case QV_FACT_SUCCESSOR: return add_id(a, &image->successors, f->entity);
    case QV_FACT_RUN: image->run = f->number; return QV_OK;
    case QV_FACT_TYPE:
    case QV_FACT_VALUE:
    case QV_FACT_PLACE: return add_about_type(image, f, fault);
    case QV_FACT_LINK: return add_link(image, f, fault);
    case QV_FACT_PAGE: return add_page(image, f->page, fault);
    case QV_FACT_CLOCK:
    case QV_FACT_OTHER_CLOCK:
    case QV_FACT_TIE:
    case QV_FACT_MEMBER:
    case QV_FACT_DETAIL:
    case QV_FACT_EXTRA:
    case QV_FACT_TICK:
    case QV_FACT_TIMER: return add_whole(image, f, fault);
    }
    return qv__image_fault(image->world, fault, "a fact is of an unknown kind");
}

qv_status qv_image_add(qv_image *image, const qv_fact *f, qv_fault *fault) {
    if (qv__is_missing(image->world, f, "qv_image_add")) return qv__fill_fault(fault, QV_MISUSE);
    qv_fact fact = *f;
    fact.time = fact.every = 0;
    fact.exact_time = qv__exact_nanos(f->time, f->exact_time);
    fact.exact_every = qv__exact_nanos(f->every, f->exact_every);
    qv_status status = add(image, &fact, fault);
    return status ? qv__fill_fault(fault, status) : QV_OK;
}

qv_status qv__add_captured_fact(const qv_fact *f, void *image) { return add(image, f, NULL); }
