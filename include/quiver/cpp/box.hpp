// The library moves values with memcpy, so an object that is not plain C lives in a *box* on the
// heap, and never moves. The library's value is a pointer to that, after the object's form if its
// type is reflected.
//
// The library's copies of a value share one box. An edit is *lent* a box of its own, and the form
// catches up when the edit ends. A form that a script or a file has changed gets a new box.
#ifndef QUIVER_CPP_BOX_HPP
#define QUIVER_CPP_BOX_HPP

#include <atomic>
#include <optional>
#include <quiver/attachment_.h>
#include <quiver/cpp/form.hpp>
#include <quiver/reflect.h>

namespace qv::detail {

template <class T> struct box {
    T object;
    qv_world *world; // for reports
    std::atomic<size_t> holders{1};

    template <class... From>
    explicit box(qv_world *w, From &&...from) : object(std::forward<From>(from)...), world(w) {}
};

template <class T> struct box_release {
    void operator()(box<T> *held) const noexcept {
        if (held->holders.load(std::memory_order_acquire) == 1 ||
            held->holders.fetch_sub(1, std::memory_order_acq_rel) == 1)
            guarded(held->world, {"destroying", name_of<T>.data()}, [&] { delete held; });
    }
};

template <class T> using box_ptr = std::unique_ptr<box<T>, box_release<T>>;

// What the library's zeros stand for. It throws if T has no default.
template <class T> const T &default_of() {
    if constexpr (std::is_default_constructible_v<T>) {
        static const T *const fresh = new T();
        return *fresh;
    } else {
        static const std::optional<T> none;
        return none.value();
    }
}

// A lone string has a form too, so that it can be the key of a list.
struct string_form : form<std::string> {
    static const qv_type *type() {
        static constexpr qv_field fields[] = {field_of<form<std::string>>("text", 0), {}};
        static constexpr qv_type whole = [] {
            qv_type made = bare_type<std::string>(size, align);
            made.name = "string";
            made.fields = fields;
            return made;
        }();
        return &whole;
    }
};

template <class T> constexpr bool has_form = is_reflected<T> || std::is_same_v<T, std::string>;
template <class T>
using whole_form = std::conditional_t<std::is_same_v<T, std::string>, string_form, form<T>>;

template <class T, bool = has_form<T>> struct form_bytes {};
template <class T> struct form_bytes<T, true> {
    alignas(whole_form<T>::align) char fields[whole_form<T>::size];
};

template <class T> struct boxed_value : form_bytes<T> {
    box<T> *held; // null in the library's zeros, and in a form that has just been read
    bool is_lent;
};

template <class T> class boxing {
    using value = boxed_value<T>;
    using shown = written_form<whole_form<T>>;

    static constexpr activity copying{"copying", name_of<T>.data()};

  public:
    static const T &object(const void *from) {
        const box<T> *held = static_cast<const value *>(from)->held;
        return held ? held->object : default_of<T>();
    }

    // Gives the object to change. The library calls `sync` when that is over.
    static T &lend(qv_world *w, void *to) {
        value &v = *static_cast<value *>(to);
        if (!v.held || v.held->holders.load(std::memory_order_acquire) > 1) replace(v, clone(w, v));
        v.is_lent = true;
        return v.held->object;
    }

    static void sync(qv_world *w, void *changed, bool is_over) noexcept {
        value &v = *static_cast<value *>(changed);
        if constexpr (has_form<T>) {
            guarded(w, copying, [&] {
                if (!v.is_lent) return replace(v, current_box(w, v));
                value before = v;
                if (!show(w, v)) return qv_free_fields_(w, whole_form<T>::type(), before.fields);
                whole_form<T>::read(w, v.fields, v.held->object);
            });
        }
        if (is_over) v.is_lent = false;
    }

    static status check(qv_world *w, const form_memory &memory) {
        if (!memory.is_too_long) return QV_OK;
        return report(w, QV_FULL, copying, "failed", "a list is past 65536 items or 16 MiB");
    }

    static qv_type describe() {
        qv_type type = bare_type<T>(sizeof(value), alignof(value));
        type.copy = copy;
        type.destroy = destroy;
        type.sync_ = sync;
        if constexpr (has_form<T> || comparable<T>::value) type.equal = equal;
        if constexpr (has_form<T>) describe_form(type);
        return type;
    }

  private:
    static box_ptr<T> clone(qv_world *w, const value &v) {
        return box_ptr<T>(new box<T>(w, object(&v)));
    }

    static void replace(value &v, box_ptr<T> with) {
        box_ptr<T> old(std::exchange(v.held, with.release()));
    }

    static bool same_fields(const void *a, const void *b) {
        return qv_value_equal(nullptr, whole_form<T>::type(), a, b);
    }

    // A box whose object agrees with the form.
    static box_ptr<T> current_box(qv_world *w, const value &v) {
        bool is_current = v.held != nullptr;
        if constexpr (has_form<T>)
            is_current = v.held && same_fields(shown(v.held->object).bytes, &v);
        if (is_current) {
            v.held->holders.fetch_add(1, std::memory_order_relaxed);
            return box_ptr<T>(v.held);
        }
        box_ptr<T> made = clone(w, v);
        if constexpr (has_form<T>) whole_form<T>::read(w, v.fields, made->object);
        return made;
    }

    // Overwrites the form with one of the object's, which owns its strings and lists.
    static status show(qv_world *w, value &v) {
        shown fresh(v.held->object);
        if (status failure = check(w, fresh.memory)) return failure;
        if (status failure = qv_own_fields_(w, whole_form<T>::type(), fresh.bytes))
            return report(w, failure, copying, "failed", qv_status_message(failure));
        std::memcpy(v.fields, fresh.bytes, sizeof v.fields);
        return QV_OK;
    }

    static status copy(qv_world *w, void *to, const void *) noexcept {
        value &v = *static_cast<value *>(to);
        status failure = QV_OK;
        status thrown = guarded(w, copying, [&] {
            box_ptr<T> own = v.is_lent ? clone(w, v) : current_box(w, v);
            if constexpr (has_form<T>)
                failure = v.is_lent ? show(w, v) : qv_own_fields_(w, whole_form<T>::type(), to);
            if (!failure) v.held = own.release();
            v.is_lent = false;
        });
        return thrown ? thrown : failure;
    }

    static void destroy([[maybe_unused]] qv_world *w, void *ended) noexcept {
        if constexpr (has_form<T>) qv_free_fields_(w, whole_form<T>::type(), ended);
        box_ptr<T> held(static_cast<value *>(ended)->held);
    }

    static bool equal(const void *a, const void *b) noexcept {
        const box<T> *x = static_cast<const value *>(a)->held,
                     *y = static_cast<const value *>(b)->held;
        bool is_equal = !x == !y;
        if constexpr (has_form<T>) is_equal = is_equal && same_fields(a, b);
        if constexpr (comparable<T>::value) {
            if (!is_equal || !x || !y) return is_equal;
            is_equal = false;
            guarded(x->world, {"comparing", name_of<T>.data()},
                    [&] { is_equal = static_cast<bool>(x->object == y->object); });
        }
        return is_equal;
    }

    static void describe_form(qv_type &type) {
        const qv_type *fields = whole_form<T>::type();
        size_t end = 0;
        for (const qv_field *f = fields->fields; f->name; f++)
            end = f->offset + size_t{f->size} * (f->count ? f->count : 1);
        static const qv_field rest[] = {transient_field("box", end, sizeof(value) - end), {}};
        static value defaults;
        type.name = fields->name;
        type.fields = fields->fields;
        type.transient_fields = rest;
        if (!fields->defaults) return;
        [[maybe_unused]] static const void *filled =
            std::memcpy(defaults.fields, fields->defaults, fields->size);
        type.defaults = &defaults;
    }
};

} // namespace qv::detail

#endif
