#include "react/subject.h"

#include <quiver/entity.h>

#include "react/call.h"
#include "react/registry.h"
#include "react/report.h"
#include "store/hierarchy.h"
#include "store/names.h"
#include "store/value.h"

static subject *allocate(qv_world *w, const char *name) {
    if (w->subject_count == MOST_SUBJECTS ||
        !RESERVE(qv__allocator(w), w->subjects, w->subject_capacity, w->subject_count + 1)) {
        return NULL;
    }
    subject *s = qv__alloc_zeroed(qv__allocator(w), sizeof *s);
    if (s) qv__subject_init(w, s, name);
    return s;
}

void qv__subject_init(qv_world *w, subject *s, const char *name) {
    s->world = w;
    s->name = name;
    s->traits = TRAIT_NO_COMPONENT | TRAIT_NO_EVENT;
    s->task_size = TASK_SIZE;
    s->index = w->subject_count;
}

subject *qv__subject_create(qv_world *w, const char *name) {
    subject *s = allocate(w, name);
    if (s) w->subjects[w->subject_count++] = s;
    return s;
}

void qv__subject_free(qv_world *w, subject *s) {
    const allocator *a = qv__allocator(w);
    qv__pool_free(&s->pool, a);
    for (size_t kind = 0; kind < NOTICE_KINDS; kind++)
        qv__table_free(&s->channels[kind].by_entity, a);
    qv__table_free(&s->callees, a);
    qv__table_free(&s->lanes, a);
    qv__table_free(&s->ties, a);
    qv__free(a, s->filters);
    qv__free_aligned(a, s->scratch);
    qv__free(a, s->details);
    qv__free(a, s->made_lists);
    if (s != &w->any) qv__free(a, s);
}

static uint32_t traits_of(const qv_type *type) {
    uint32_t traits = 0;
    if (type->role != QV_ROLE_COMPONENT && type->role != QV_ROLE_STATE)
        traits |= TRAIT_NO_COMPONENT;
    if (type->role != QV_ROLE_EVENT) traits |= TRAIT_NO_EVENT;
    if (type->role == QV_ROLE_STATE) traits |= TRAIT_GATED;
    if (type->size > 0 && qv__type_owns_memory(type)) traits |= TRAIT_OWNS_MEMORY;
    if (type->size > SMALL_VALUE || type->align > _Alignof(max_align_t)) traits |= TRAIT_BULKY;
    if (type == qv_type_of(qv_parent) || type == qv_type_of(qv_name)) traits |= TRAIT_BUILT_IN;
    if (type->skip_equal) traits |= TRAIT_SKIPS_EQUAL;
    if (type->bubbles) traits |= TRAIT_BUBBLES;
    return traits;
}

/* Adds the subject to the world, or frees it. */
static qv_status adopt(qv_world *w, subject *s, const qv_type *type) {
    s->scratch = qv__alloc_aligned(qv__allocator(w), 2 * (size_t)type->size + 1, type->align);
    if (!s->scratch) {
        qv__subject_free(w, s);
        return QV_NO_MEMORY;
    }
    memset(s->scratch, 0, type->size);
    s->limbo = (char *)s->scratch + type->size;
    s->type = type;
    s->name = type->name;
    s->traits = traits_of(type);
    qv__mark_overheard(w, s);

    size_t values = (type->role == QV_ROLE_EVENT ? 1 : 2) * (size_t)type->size;
    size_t slack = type->align > _Alignof(max_align_t) ? type->align : 0;
    s->task_size =
        (uint32_t)qv__round_up(TASK_SIZE + slack + values + !values, _Alignof(max_align_t));

    qv__pool_init(&s->pool, type->size, type->align);
    if (type == qv_type_of(qv_parent)) s->pool.index = &qv__hierarchy_index;
    if (type == qv_type_of(qv_name)) s->pool.index = &qv__name_index;
    w->subjects[w->subject_count++] = s;
    return QV_OK;
}

static qv_status check(qv_world *w, const qv_type *type) {
    message why = {0};
    return qv__type_check(type, w->value_limit, &why) ? QV_OK : qv__report(w, QV_MISUSE, &why);
}

static COLD qv_status meet(qv_world *w, const qv_type *type, const char *call) {
    if (!type) return qv__mistake(w, "%s: the type is NULL", call);
    if (qv__type_number(type) == RUN_TIME_TYPE) {
        return qv__mistake(w, "%s: type %s was made in another world", call, type->name);
    }
    qv_status status = check(w, type);
    if (status) return status;

    uint32_t number = qv__type_assign_number(type);
    uint32_t known = w->number_count;
    if (!RESERVE(qv__allocator(w), w->by_number, w->number_count, number + 1)) return QV_NO_MEMORY;
    for (uint32_t i = known; i < w->number_count; i++) w->by_number[i] = NULL;

    subject *s = allocate(w, NULL);
    status = s ? adopt(w, s, type) : QV_NO_MEMORY;
    if (!status) w->by_number[number] = s;
    return status;
}

qv_status qv__subject_for(qv_world *w, const qv_type *type, uint32_t unwanted, const char *call,
                          subject **out) {
    *out = qv__known(w, type);
    if (UNLIKELY(!*out)) {
        qv_status status = meet(w, type, call);
        if (status) return status;
        *out = w->by_number[qv__type_number(type)];
    }
    if (LIKELY(!((*out)->traits & unwanted))) return QV_OK;
    return qv__mistake(w, "%s: %s was not declared with %s", call, type->name,
                       unwanted == TRAIT_NO_EVENT ? "QV_EVENT"
                                                  : "QV_COMPONENT, QV_TAG or QV_STATE");
}

static qv_status make_type(qv_world *w, const qv_type *desc, const qv_type **out) {
    qv_status status = desc ? check(w, desc) : qv__bad_descriptor(w, "qv_type_create");
    if (status || !desc) return status;
    subject *s = allocate(w, NULL);
    if (!s) return QV_NO_MEMORY;
    s->made_type = *desc;
    s->made_type.number_ = RUN_TIME_TYPE;
    s->made_type.home_ = s;
    s->made_lists = qv__type_copy_lists(&s->made_type, qv__allocator(w));
    if (!s->made_lists) {
        qv__subject_free(w, s);
        return QV_NO_MEMORY;
    }
    status = adopt(w, s, &s->made_type);
    if (!status) *out = s->type;
    return status;
}

const qv_type *qv_type_create_sized(qv_world *w, const qv_type *given, size_t size) {
    qv_type spare;
    const qv_type *type = NULL;
    w->last_status = make_type(w, qv__descriptor(given, size, &spare, sizeof spare), &type);
    return type;
}
