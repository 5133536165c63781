/* Checks the lists of types that a server is given, and observes those that go out. */
#include <quiver/json.h>
#include <quiver/world.h>
#include <stdlib.h>

#include "base/text.h"
#include "internal.h"
#include "net/server.h"

static size_t count_of(const qv_type *const *types) {
    size_t count = 0;
    while (types && types[count]) count++;
    return count;
}

/* If a zero value can be written as JSON, the type lists its fields. */
static qv_status check_type(server *s, const qv_type *type, qv_fault *fault) {
    if (!qv__is_utf8(type->name, strlen(type->name)))
        return qv__set_fault(fault, QV_MISUSE, "the name %s is not UTF-8", type->name);
    qv_to_json_desc desc = {{type, NULL}, .fault = fault, .site = s->desc.site};
    json_t *zero = qv_to_json_using(s->world, &desc);
    json_decref(zero);
    return zero ? QV_OK : qv_last_status(s->world) == QV_NO_MEMORY ? QV_NO_MEMORY : QV_MISUSE;
}

static qv_status add_outgoing(server *s, const qv_type *type, audience to, qv_fault *fault) {
    if (type->role == QV_ROLE_DATA)
        return qv__set_fault(fault, QV_MISUSE, "%s is no component, state, relation or event",
                             type->name);
    for (size_t i = 0; i < s->outgoing_count; i++) {
        if (strcmp(s->outgoing[i].type->name, type->name) == 0)
            return qv__set_fault(fault, QV_MISUSE,
                                 "%s is twice in .shared, .owner_only and .groups", type->name);
    }
    qv_status status = check_type(s, type, fault);
    if (status) return status;
    outgoing_type *t = &s->outgoing[s->outgoing_count++];
    *t =
        (outgoing_type){.server = s, .type = type, .version = qv__version_of(type), .audience = to};
    qv__write_json(&t->quoted_name, json_string(type->name));
    return t->quoted_name.failed ? qv__set_fault(fault, QV_NO_MEMORY, "out of memory") : QV_OK;
}

static const qv_type *const *listed_for(const server *s, audience to) {
    const qv_server_desc *d = &s->desc;
    return to == TO_ROOM    ? d->shared
           : to == TO_OWNER ? d->owner_only
                            : d->groups[to - TO_GROUP].types;
}

static qv_status check_groups(server *s, qv_fault *fault) {
    s->audience_count = TO_GROUP;
    for (uint32_t i = 0; i < QV_MAX_GROUPS; i++) {
        const qv_server_group *g = &s->desc.groups[i];
        if (!g->relation && !g->types) continue;
        if (!g->relation || g->relation->role != QV_ROLE_RELATION || !g->relation->exclusive) {
            return qv__set_fault(fault, QV_MISUSE, "a group needs an exclusive relation, not %s",
                                 g->relation ? g->relation->name : "none");
        }
        s->desc.groups[s->audience_count++ - TO_GROUP] = *g;
    }
    return QV_OK;
}

static qv_status add_outgoing_lists(server *s, bool components, qv_fault *fault) {
    qv_status status = QV_OK;
    for (audience to = 0; to < s->audience_count; to++) {
        for (const qv_type *const *type = listed_for(s, to); type && *type && !status; type++) {
            qv_role role = (*type)->role;
            if ((role != QV_ROLE_EVENT && role != QV_ROLE_RELATION) == components)
                status = add_outgoing(s, *type, to, fault);
        }
    }
    return status;
}

static qv_status add_input(server *s, const qv_type *type, qv_fault *fault) {
    if (type->role != QV_ROLE_EVENT)
        return qv__set_fault(fault, QV_MISUSE, "%s is in .inputs, and is no event", type->name);
    for (size_t i = 0; i < s->input_count; i++) {
        if (strcmp(s->inputs[i]->name, type->name) == 0)
            return qv__set_fault(fault, QV_MISUSE, "%s is twice in .inputs", type->name);
    }
    s->inputs[s->input_count++] = type;
    return check_type(s, type, fault);
}

qv_status qv__check_type_lists(server *s, qv_fault *fault) {
    const qv_server_desc *d = &s->desc;
    size_t inputs = count_of(d->inputs);
    qv_status status = check_groups(s, fault);
    if (status) return status;
    size_t outgoing = 0;
    for (audience to = 0; to < s->audience_count; to++) outgoing += count_of(listed_for(s, to));
    s->outgoing = calloc(outgoing + 1, sizeof *s->outgoing);
    s->inputs = calloc(inputs + 1, sizeof *s->inputs);
    if (!s->outgoing || !s->inputs) return qv__set_fault(fault, QV_NO_MEMORY, "out of memory");

    s->outgoing_count = s->input_count = 0;
    status = add_outgoing_lists(s, true, fault);
    s->component_count = s->outgoing_count;
    if (!status) status = add_outgoing_lists(s, false, fault);
    for (size_t i = 0; i < inputs && !status; i++) status = add_input(s, d->inputs[i], fault);
    return status;
}

void qv__hold_listed_types(const server *s, qv_world *w, int step) {
    for (size_t i = 0; i < s->outgoing_count; i++) qv__hold_type(w, s->outgoing[i].type, step);
    for (size_t i = 0; i < s->input_count; i++) qv__hold_type(w, s->inputs[i], step);
    for (audience to = TO_GROUP; to < s->audience_count; to++)
        qv__hold_type(w, s->desc.groups[to - TO_GROUP].relation, step);
    if (s->desc.position) qv__hold_type(w, s->desc.position, step);
}

static void mark_changed(qv_world *w, const qv_notice *n, void *user) {
    qv__mark_changed(user, n->entity);
}

static qv_observer observe_component(qv_world *w, outgoing_type *t) {
    return qv_observe(w, .name = "server: changes", .run = mark_changed, .user = t,
                      .priority = INT16_MAX, .mirror = true,
                      .on = {{.kind = QV_ADD, .type = t->type},
                             {.kind = QV_CHANGE, .type = t->type},
                             {.kind = QV_REMOVE, .type = t->type}});
}

static void mark_link_changed(qv_world *w, const qv_notice *n, void *user) {
    qv__mark_link_changed(user, n->entity, n->target);
}

static qv_observer observe_relation(qv_world *w, outgoing_type *t) {
    return qv_observe(w, .name = "server: links", .run = mark_link_changed, .user = t,
                      .priority = INT16_MAX, .mirror = true,
                      .on = {{.kind = QV_LINK, .type = t->type},
                             {.kind = QV_RELINK, .type = t->type},
                             {.kind = QV_UNLINK, .type = t->type}});
}

/* Last, so that clients hear an event as amended, and not at all if it is stopped. */
static qv_observer observe_event(qv_world *w, outgoing_type *t) {
    return qv_observe(w, .name = "server: events", .run = qv__queue_event, .user = t,
                      .priority = INT16_MIN, .mirror = true,
                      .on = {{.kind = QV_EMIT, .type = t->type}});
}

qv_status qv__observe_outgoing(server *s) {
    for (size_t i = 0; i < s->outgoing_count; i++) {
        outgoing_type *t = &s->outgoing[i];
        t->observer = (i < s->component_count              ? observe_component
                       : t->type->role == QV_ROLE_RELATION ? observe_relation
                                                           : observe_event)(s->world, t);
        if (!t->observer.id) return qv_last_status(s->world);
    }
    return QV_OK;
}
