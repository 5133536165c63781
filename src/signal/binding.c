/* A binding is an effect that remembers which value of the model the view stands for. */
#include <float.h>
#include <math.h>
#include <quiver/binding.h>

#include "signal/signal.h"
#include "store/value.h"
#include "world/gate.h"

typedef struct binding {
    qv_binding_desc desc;
    node *effect;
    type_record *model, *view;
    qv_signal valid;
    box *in_view;  /* a value of the model's type, or NULL if the view must be given one */
    uint64_t seen; /* the model's stamp at the time */
    bool showing;
    bool is_typed; /* `in_view` came from the view */
    chain among_invalid;
} binding;

/* Gives QV_ABSENT if the value does not convert. */
static qv_status convert(qv_world *w, const binding *b, qv_convert_fn *custom, qv_value from,
                         const type_record *to, box **out) {
    bool copies = !custom && from.type == to->type;
    qv_status status = qv__box_create(w, to, copies ? from.data : NULL, out);
    if (status || copies) return status;
    if (custom) {
        nested_scope outer = qv__scope_begin(w, QV_MISUSE);
        status = custom(w, from.data, qv__box_value(*out), b->desc.user) ? QV_OK : QV_ABSENT;
        qv__scope_end(w, outer);
    } else {
        status = qv__convert(w, from, to->type, qv__box_value(*out));
    }
    if (status) qv__box_discard(w, *out);
    return status;
}

static void remember(qv_world *w, binding *b, box *value) {
    if (b->in_view) qv__box_discard(w, b->in_view);
    b->in_view = value;
    b->is_typed = false;
}

static void show_again(qv_world *w, node *effect) {
    remember(w, effect->user, NULL);
    qv__invalidate(w, effect);
}

static qv_status set_valid(qv_world *w, binding *b, bool valid) {
    qv__chain_remove(&b->among_invalid);
    if (!valid) qv__chain_push(&qv__graph(w)->invalid_bindings, &b->among_invalid);
    node *n = qv__find_signal(w, b->valid);
    return n ? qv__signal_store(w, n, &valid) : QV_STALE;
}

/* A number that `.write` converts, and the model converts back, is off by the rounding of both. An
 * offset such as 273.15 makes that large beside a small number. */
static bool differs_by_rounding(const binding *b, const node *model) {
    const qv_type *type = b->model->type;
    if (!b->is_typed || !b->desc.write || type->kind != QV_KIND_FLOAT) return false;
    double typed = qv__read_float(qv__box_value(b->in_view), type->size);
    double error = fabs(qv__read_float(qv__node_value(model), type->size) - typed);
    double epsilon = type->size == sizeof(float) ? (double)FLT_EPSILON : DBL_EPSILON;
    return error <= epsilon * (8 * fabs(typed) + 1024) &&
           (typed == 0 || error <= fabs(typed) / 1000);
}

static bool is_in_view(qv_world *w, const binding *b, const node *model) {
    if (!b->in_view) return false;
    if (differs_by_rounding(b, model)) return true;
    if (!qv__type_comparable(b->model->type)) return model->stamp == b->seen;
    return qv__node_equals(w, model, qv__box_value(b->in_view));
}

static void call_with(qv_world *w, const binding *b, qv_take_fn *take, box *value) {
    bool is_outside = take == b->desc.write && qv__is_called_from_outside(w);
    nested_scope outer = qv__scope_begin(w, QV_OK);
    outside_scope outside = qv__outside_begin(w, is_outside);
    take(w, qv__box_value(value), b->desc.user);
    qv__outside_end(w, outside);
    qv__scope_end(w, outer);
}

static qv_status show(qv_world *w, binding *b, const node *model) {
    qv_value value = {b->model->type, qv__node_value(model)};
    box *copy, *converted;
    remember(w, b, NULL);
    qv_status status = qv__box_create(w, b->model, value.data, &copy);
    if (status) return status;
    status = convert(w, b, b->desc.to_view, value, b->view, &converted);
    if (status) {
        qv__box_discard(w, copy);
        return status;
    }
    qv__box_discard(w, converted);
    remember(w, b, copy);
    b->seen = model->stamp;
    b->showing = true;
    call_with(w, b, b->desc.show, converted);
    b->showing = false;
    return set_valid(w, b, true);
}

static void follow_model(qv_world *w, void *user) {
    binding *b = user;
    node *model = qv__find_signal(w, b->desc.model);
    if (!model) {
        qv__node_end(w, b->effect);
    } else if (qv__follow_signal(w, model) && !is_in_view(w, b, model)) {
        qv_status status = show(w, b, model);
        if (status == QV_NO_MEMORY) qv__run_lacks_memory(w);
        if (status == QV_ABSENT && !b->desc.to_view) {
            qv__report_at(w, b->desc.site, QV_MISUSE,
                          "%s: this %s does not fit in a %s; give the binding a .to_view",
                          qv__node_label(b->effect).name, b->model->name, b->view->name);
        }
    }
}

static void free_binding(qv_world *w, void *user) {
    binding *b = user;
    remember(w, b, NULL);
    qv__chain_remove(&b->among_invalid);
    qv__end_signal(w, b->valid);
    qv__release(w, b->desc.release, b->desc.user);
    qv__free(qv__allocator(w), b);
}

static binding *find(const qv_world *w, qv_binding handle) {
    return qv__node_details(qv__find_effect(w, (qv_effect){handle.id}), free_binding);
}

bool qv__is_binding_of(const node *effect, const type_record *r) {
    const binding *b = effect->flags & NODE_ENDED ? NULL : qv__node_details(effect, free_binding);
    return b && (b->model == r || b->view == r);
}

static qv_status check_conversion(qv_world *w, const type_record *from, const type_record *to,
                                  qv_convert_fn *custom, const char *option) {
    if (custom || from == to || (qv__convertible(from->type) && qv__convertible(to->type)))
        return QV_OK;
    return qv__mistake(w, "a binding cannot turn %s into %s; give it a .%s", from->name, to->name,
                       option);
}

static qv_status start(qv_world *w, binding *b) {
    node *valid;
    qv_status status =
        qv__value_node_create(w, NODE_READ_ONLY, qv_value_of(bool, true), "qv_bind", &valid);
    if (status) return status;
    b->valid = qv__signal_handle(valid);
    qv_effect_desc effect = {follow_model, b, free_binding, b->desc.owner,
                             .name = b->desc.name ? b->desc.name : "a binding"};
    status = qv__log_new_node(w, valid);
    if (!status) status = qv__effect_create(w, &effect, NODE_BUILT_IN, &b->effect);
    if (status) qv__node_end(w, valid);
    return status;
}

static qv_status create(qv_world *w, const qv_binding_desc *desc, node **out) {
    if (!desc->show) return qv__mistake(w, "qv_bind: .show is NULL");
    const node *model = qv__find_signal(w, desc->model);
    if (!model) return QV_STALE;
    binding made = {.desc = *desc, .model = qv__node_record(w, model)};
    const qv_type *view = desc->view ? desc->view : made.model->type;
    qv_status status = qv__record_for(w, view, 0, "qv_bind", &made.view);
    if (!status) status = check_conversion(w, made.model, made.view, desc->to_view, "to_view");
    if (status) return status;

    binding *b = qv__alloc(qv__allocator(w), sizeof *b);
    if (!b) return QV_NO_MEMORY;
    *b = made;
    status = start(w, b);
    *out = b->effect;
    if (status) qv__free(qv__allocator(w), b);
    return status;
}

qv_binding qv_bind_using(qv_world *w, const qv_binding_desc *desc) {
    if (qv__is_missing(w, desc, "qv_bind")) return (qv_binding){0};
    node *n = NULL;
    qv_status status = qv__begin_at(w, desc->site);
    if (!status) status = create(w, desc, &n);
    return (qv_binding){qv__end_creating(w, status, n, desc->release, desc->user)};
}

static qv_status write_model(qv_world *w, binding *b, box *value) {
    if (!b->desc.write)
        return qv_signal_set_at_(w, b->desc.model, b->model->type, qv__box_value(value),
                                 qv__site_of_call(w));
    call_with(w, b, b->desc.write, value);
    return QV_OK;
}

static qv_status take_input(qv_world *w, binding *b, qv_value input) {
    if (input.type != b->view->type || !input.data) {
        return qv__mistake(w, "qv_binding_input: the view holds %s, not %s", b->view->name,
                           input.type && input.data ? input.type->name : "NULL");
    }
    if (b->showing) return QV_OK;
    box *value;
    qv_status status = check_conversion(w, b->view, b->model, b->desc.to_model, "to_model");

    /* Nothing else would take the input out of the view. */
    if (!status) status = qv__call_if_dropped(w, show_again, b->effect);
    if (!status) status = convert(w, b, b->desc.to_model, input, b->model, &value);
    if (status) return status == QV_ABSENT ? set_valid(w, b, false) : status;

    /* The effect looks even if the model stays as it was, for then the view is wrong. */
    remember(w, b, value);
    b->is_typed = true;
    qv__chain_remove(&b->among_invalid);
    qv__invalidate(w, b->effect);
    status = write_model(w, b, value);
    node *model = qv__find_signal(w, b->desc.model);
    if (model && !qv__make_current(w, model)) b->seen = model->stamp;
    return status ? status : set_valid(w, b, true);
}

qv_status qv_binding_input_at_(qv_world *w, qv_binding handle, const qv_type *type,
                               const void *value, const char *site) {
    binding *b = find(w, handle);
    if (!b) return QV_STALE;
    qv_status status = qv__begin_at(w, site);
    if (!status) status = take_input(w, b, (qv_value){type, value});
    return qv__end(w, status);
}

qv_status qv_binding_input_value(qv_world *w, qv_binding b, const qv_type *type,
                                 const void *value) {
    return qv_binding_input_at_(w, b, type, value, NULL);
}

qv_signal qv_binding_valid(qv_world *w, qv_binding handle) {
    const binding *b = find(w, handle);
    return b ? b->valid : (qv_signal){0};
}

qv_status qv_binding_refresh(qv_world *w, qv_binding handle) {
    binding *b = find(w, handle);
    if (!b) return QV_STALE;
    qv_status status = qv__begin(w);
    if (!status) status = qv__call_when_kept(w, show_again, b->effect);
    return qv__end(w, status);
}

void qv__reset_invalid_views(qv_world *w, node *signal) {
    for (chain *c = qv__graph(w)->invalid_bindings; c; c = c->next) {
        binding *b = CONTAINER_OF(c, binding, among_invalid);
        if (!(b->effect->flags & NODE_ENDED) && qv__depends_on(w, b->effect, signal))
            show_again(w, b->effect);
    }
}

qv_status qv_binding_dispose(qv_world *w, qv_binding handle) {
    return find(w, handle) ? qv_effect_dispose(w, (qv_effect){handle.id}) : QV_STALE;
}
