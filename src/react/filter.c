#include "react/filter.h"

#include <quiver/entity.h>

#include "react/agenda.h"
#include "react/call.h"
#include "store/matcher.h"

enum { MOST_TYPES = 64 };

typedef struct filter_terms {
    subject **without;
    subject *with[]; /* then `without`, then the filter's name */
} filter_terms;

static size_t count_types(const qv_type *const *types) {
    size_t count = 0;
    while (types && count <= MOST_TYPES && types[count]) count++;
    return count;
}

bool qv__sorts_before(const subject *x, const subject *y) {
    int order = strcmp(x->name, y->name);
    return order ? order < 0 : x->index < y->index;
}

static void insert_sorted(subject **sorted, size_t count, subject *s) {
    for (; count > 0 && qv__sorts_before(s, sorted[count - 1]); count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = s;
}

/* Fills in both lists, one after the other, and gives how many places that took. */
static qv_status resolve(qv_world *w, const qv_type *const *with, const qv_type *const *without,
                         subject *lists[MOST_TYPES + 2], size_t *length) {
    const qv_type *const *types[] = {with, without};
    if (count_types(with) + count_types(without) > MOST_TYPES) {
        return qv__mistake(w, "a filter names more than %d types", MOST_TYPES);
    }
    *length = 0;
    for (size_t side = 0; side < COUNT_OF(types); side++) {
        size_t count = count_types(types[side]);
        for (size_t i = 0; i < count; i++) {
            subject *s;
            qv_status status =
                qv__subject_for(w, types[side][i], TRAIT_NO_COMPONENT, "a filter", &s);
            if (status) return status;
            for (size_t earlier = 0; earlier < *length + i; earlier++) {
                if (lists[earlier] == s)
                    return qv__mistake(w, "a filter names %s twice", types[side][i]->name);
            }
            insert_sorted(lists + *length, i, s);
        }
        *length += count;
        lists[(*length)++] = NULL;
    }
    return QV_OK;
}

qv_status qv__subject_lists(qv_world *w, const qv_type *const *with_types,
                            const qv_type *const *without_types, subject ***with,
                            subject ***without) {
    subject *lists[MOST_TYPES + 2];
    size_t length = 0;
    qv_status status = resolve(w, with_types, without_types, lists, &length);
    if (status) return status;
    *with = qv__alloc(qv__allocator(w), length * sizeof lists[0]);
    if (!*with) return QV_NO_MEMORY;
    memcpy(*with, lists, length * sizeof lists[0]);
    *without = *with + count_types(with_types) + 1;
    return QV_OK;
}

static bool has(const subject *s, uint32_t slot) {
    return s->incoming || qv__pool_has(&s->pool, slot);
}

bool qv__fits(subject *const *with, subject *const *without, uint32_t slot) {
    while (*with && has(*with, slot)) with++;
    if (*with) return false;
    while (*without && !has(*without, slot)) without++;
    return !*without;
}

bool qv__filter_fits(const subject *filter, uint32_t slot) {
    const filter_terms *terms = filter->details;
    return qv__fits(terms->with, terms->without, slot);
}

subject *qv__filter_lead(const subject *filter) {
    return ((const filter_terms *)filter->details)->with[0];
}

static bool has_terms(const subject *filter, subject *const *lists, size_t length) {
    const filter_terms *terms = filter->details;
    size_t same = 0;
    while (same < length && terms->with[same] == lists[same]) same++;
    return same == length;
}

/* Its name reads "Burning Wet !Immune". */
static filter_terms *make_terms(qv_world *w, subject *const *lists, size_t length,
                                const char **name) {
    message text = {0};
    size_t with_count = 0;
    while (lists[with_count]) with_count++;
    for (size_t i = 0; i < length; i++) {
        if (lists[i])
            qv__message_add(&text, "%s%s", i > with_count ? " !" : i ? " " : "", lists[i]->name);
    }
    filter_terms *terms =
        qv__alloc(qv__allocator(w), sizeof *terms + length * sizeof lists[0] + text.length + 1);
    if (!terms) return NULL;
    memcpy(terms->with, lists, length * sizeof lists[0]);
    terms->without = terms->with + with_count + 1;
    *name = memcpy(terms->with + length, text.text, text.length + 1);
    return terms;
}

static subject *make_filter(qv_world *w, subject *const *lists, size_t length) {
    for (size_t i = 0; i < length; i++) {
        subject *s = lists[i];
        if (s && !RESERVE(qv__allocator(w), s->filters, s->filter_capacity, s->filter_count + 1))
            return NULL;
    }
    const char *name;
    filter_terms *terms = make_terms(w, lists, length, &name);
    subject *filter = terms ? qv__subject_create(w, name) : NULL;
    if (!filter) {
        qv__free(qv__allocator(w), terms);
        return NULL;
    }
    filter->details = terms;
    w->has_filters = true;
    for (size_t i = 0; i < length; i++) {
        if (!lists[i]) continue;
        insert_sorted(lists[i]->filters, lists[i]->filter_count++, filter);
        lists[i]->traits |= TRAIT_FILTERED;
    }
    return filter;
}

qv_status qv__filter_for(qv_world *w, const qv_type *const *with, const qv_type *const *without,
                         subject **out) {
    subject *lists[MOST_TYPES + 2] = {0};
    size_t length = 0;
    qv_status status = resolve(w, with, without, lists, &length);
    if (status) return status;
    for (uint32_t i = 0; lists[0] && i < lists[0]->filter_count; i++) {
        *out = lists[0]->filters[i];
        if (has_terms(*out, lists, length)) return QV_OK;
    }
    *out = make_filter(w, lists, length);
    return *out ? QV_OK : QV_NO_MEMORY;
}

static qv_status add_notice(qv_world *w, subject *filter, qv_entity e, bool fits, list **notices) {
    task *t;
    qv_status status = qv__task_create(w, fits ? QV_MATCH : QV_UNMATCH, filter, e, 0, &t);
    if (!status) qv__ring_append(notices, &t->step.link);
    return status;
}

qv_status qv__find_matches(qv_world *w, subject *s, qv_entity e, bool adding, list **notices) {
    qv_status status = QV_OK;
    for (uint32_t i = 0; i < s->filter_count && !status; i++) {
        subject *filter = s->filters[i];
        if (!filter->heard) continue;
        bool fits_without = qv__filter_fits(filter, qv__slot(e));
        s->incoming = true;
        bool fits_with = qv__filter_fits(filter, qv__slot(e));
        s->incoming = false;
        if (fits_with != fits_without)
            status = add_notice(w, filter, e, fits_with == adding, notices);
    }
    return status;
}

static void mark_incoming(list *writes, bool incoming) {
    list *link = writes;
    do {
        subject *s = qv__task_of(link)->subject;
        s->incoming = incoming && !(s->traits & TRAIT_GATED);
    } while ((link = link->next) != writes);
}

qv_status qv__find_first_matches(qv_world *w, list *writes, list **notices) {
    qv_status status = QV_OK;
    mark_incoming(writes, true);
    list *link = writes;
    do {
        const task *write = qv__task_of(link);
        for (uint32_t i = 0; i < write->subject->filter_count && !status; i++) {
            subject *filter = write->subject->filters[i];
            if (filter->heard && qv__filter_lead(filter) == write->subject &&
                qv__filter_fits(filter, qv__slot(write->notice.entity))) {
                status = add_notice(w, filter, write->notice.entity, true, notices);
            }
        }
    } while ((link = link->next) != writes);
    mark_incoming(writes, false);
    return status;
}

qv_status qv__check_condition(qv_world *w, const qv_condition *condition, const char *where,
                              subject **out) {
    qv_status status = qv__subject_for(w, condition->type, TRAIT_NO_COMPONENT, where, out);
    if (status) return status;
    const char *fault = qv__matcher_fault(condition->patterns, condition->type);
    return fault ? qv__mistake(w, "%s, on %s: %s", where, condition->type->name, fault) : QV_OK;
}

bool qv__value_fits(qv_world *w, const qv_pattern *patterns, const void *value) {
    aside saved = qv__aside_begin(w, QV_MISUSE);
    bool fits = qv__matcher_fits(patterns, value);
    qv__aside_end(w, saved);
    return fits;
}

bool qv_holds(qv_world *w, qv_condition condition) {
    const void *value = qv_get_value(w, condition.entity, condition.type);
    subject *s;
    return value && !qv__check_condition(w, &condition, "qv_holds", &s) &&
           qv__value_fits(w, condition.patterns, value);
}
