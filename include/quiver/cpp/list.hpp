// Keyed lists, their views and their aggregates.
#ifndef QUIVER_CPP_LIST_HPP
#define QUIVER_CPP_LIST_HPP

#include <cmath>
#include <quiver/cpp/signal.hpp>
#include <quiver/list.h>

namespace qv {

// The index of a key that is not there.
inline constexpr size_t no_index = QV_LIST_END;

// As a qv_diff.
template <class T> struct diff {
    qv_diff_kind kind;
    size_t index, from;
    readable<T> row;
};

namespace detail {

// Either function may be nullptr. One that throws refuses the row, or leaves the two in their
// order.
template <class T, class Filter, class Less> struct view_functions {
    Filter filter;
    Less less;

    static bool passes(qv_world *w, const void *item, void *user) noexcept {
        bool does = false;
        closure<view_functions>::run(w, user,
                                     [&](view_functions &f) { does = f.filter(read<T>(w, item)); });
        return does;
    }

    static int compare(qv_world *w, const void *a, const void *b, void *user) noexcept {
        int order = 0;
        closure<view_functions>::run(w, user, [&](view_functions &f) {
            const T &x = read<T>(w, a), &y = read<T>(w, b);
            order = f.less(x, y) ? -1 : f.less(y, x) ? 1 : 0;
        });
        return order;
    }
};

template <class T, class F> double measure(qv_world *w, const void *item, void *user) noexcept {
    double number = NAN;
    closure<F>::run(w, user, [&](F &f) { number = static_cast<double>(f(read<T>(w, item))); });
    return number;
}

} // namespace detail

// Any list, for reading. Reads are tracked, as a signal's are.
template <class T> class list_view : public detail::handle<qv_list> {
    using view_options = options<qv_list_view_desc>;
    using aggregate_options = options<qv_list_aggregate_desc>;

    struct cursor {
        list_view rows;
        size_t index;

        bool next() { return ++index < rows.size(); }
        decltype(auto) get() const { return rows[index]; }
    };

  public:
    using handle::handle;

    size_t size() const { return ask(qv_list_count); }
    bool empty() const { return size() == 0; }
    typename readable<T>::result operator[](size_t index) const { return row(index).get(); }

    readable<T> row(size_t index) const {
        return {c_world(), c_world() ? qv_list_row(c_world(), id(), index) : qv_signal{}};
    }

    auto begin() const { return detail::range(cursor{*this, no_index}).begin(); }
    auto end() const { return typename detail::range<cursor>::finish{}; }

    // The index of the item with this one's key, or qv::no_index.
    size_t find(const T &item) const {
        detail::argument<T> given(c_world(), item);
        if (!c_world() || given.failure()) return no_index;
        return qv_list_find_value(c_world(), id(), type_of<T>(), given.data());
    }

    // Views, which keep themselves. `less` is as for std::sort.

    template <class Filter>
    list_view filter(Filter keep, view_options desc = {}, site where = site::here()) const {
        return view(std::move(keep), nullptr, desc, where);
    }

    template <class Less>
    list_view sorted(Less less, view_options desc = {}, site where = site::here()) const {
        return view(nullptr, std::move(less), desc, where);
    }

    template <class Filter, class Less>
    list_view view(Filter keep, Less less, view_options desc = {},
                   site where = site::here()) const {
        using functions = detail::view_functions<T, Filter, Less>;
        if (!c_world()) return {};
        desc.source = id();
        if constexpr (!std::is_null_pointer_v<Filter>) desc.filter = functions::passes;
        if constexpr (!std::is_null_pointer_v<Less>) desc.compare = functions::compare;
        detail::closure<functions>::give(desc, {std::move(keep), std::move(less)}, where);
        return {c_world(), qv_list_view_create_using(c_world(), &desc)};
    }

    // Aggregates, of the number that a function gives for each item

    template <class F>
    readable<double> sum(F number, aggregate_options desc = {}, site where = site::here()) const {
        return aggregate(QV_SUM, std::move(number), desc, where);
    }

    template <class F>
    readable<double> minimum(F number, aggregate_options desc = {},
                             site where = site::here()) const {
        return aggregate(QV_MINIMUM, std::move(number), desc, where);
    }

    template <class F>
    readable<double> maximum(F number, aggregate_options desc = {},
                             site where = site::here()) const {
        return aggregate(QV_MAXIMUM, std::move(number), desc, where);
    }

    // (const qv::diff<T> &) for each row at first, and then for each change.
    template <class F>
    effect watch(F run, options<qv_list_watch_desc> desc = {}, site where = site::here()) const {
        if (!c_world()) return {};
        desc.list = id();
        desc.run = [](qv_world *w, const qv_diff *diffs, size_t count, void *user) {
            for (const qv_diff *d = diffs; d < diffs + count; d++)
                detail::closure<F>::run(w, user, [&](F &f) {
                    f(diff<T>{d->kind, d->index, d->from, {w, d->row}});
                });
        };
        detail::closure<F>::give(desc, std::move(run), where);
        return {c_world(), qv_list_watch_using(c_world(), &desc)};
    }

    status cancel() const { return change(qv_list_dispose); }

  private:
    template <class F>
    readable<double> aggregate(qv_aggregate_kind kind, F number, qv_list_aggregate_desc &desc,
                               site where) const {
        if (!c_world()) return {};
        desc.list = id();
        desc.kind = kind;
        desc.measure = detail::measure<T, F>;
        detail::closure<F>::give(desc, std::move(number), where);
        return {c_world(), qv_list_aggregate_using(c_world(), &desc)};
    }
};

template <class T> class list : public list_view<T> {
  public:
    using list_view<T>::list_view;

    // Of integers, enums, strings or entities, which are their own keys.
    explicit list(world_ref w, options<qv_list_desc> desc = {}) {
        static_assert(!detail::is_reflected<T>, "name the key: qv::list<Song> songs(w, &Song::id)");
        create(w, std::is_same_v<T, std::string> ? type_of<T>()->fields->name : nullptr, desc);
    }

    // Of reflected structs: qv::list<Song> songs(w, &Song::id).
    template <class Key, class Owner>
    list(world_ref w, Key Owner::*key, options<qv_list_desc> desc = {}) {
        static_assert(detail::is_reflected<T>, "list the items' members with QV_REFLECT");
        const char *field = nullptr;
        detail::each_member<T>([&](auto m) {
            if constexpr (std::is_same_v<decltype(m.pointer), Key Owner::*>)
                if (m.pointer == key) field = m.name;
        });
        create(w, field, desc);
    }

    status push_back(T item) const { return insert(no_index, std::move(item)); }

    status insert(size_t index, T item) const {
        return detail::pass<T>(this->c_world(), std::move(item), [&](const void *data) {
            return this->change(qv_list_insert_value, index, type_of<T>(), data);
        });
    }

    // Replaces the item that has the same key.
    status update(T item) const {
        return detail::pass<T>(this->c_world(), std::move(item), [&](const void *data) {
            return this->change(qv_list_update_value, type_of<T>(), data);
        });
    }

    status erase(size_t index) const { return this->change(qv_list_remove, index); }
    status move(size_t from, size_t to) const { return this->change(qv_list_move, from, to); }

    // Makes it hold just these. Watchers hear the fewest moves.
    status assign(const std::vector<T> &items) const {
        std::vector<detail::argument<T>> given;
        std::vector<detail::stored<T>> values;
        given.reserve(items.size());
        for (const T &item : items) {
            const auto &one = given.emplace_back(this->c_world(), item);
            if (one.failure()) return one.failure();
            values.push_back(*static_cast<const detail::stored<T> *>(one.data()));
        }
        return this->change(qv_list_assign_values, type_of<T>(), values.data(), values.size());
    }

  private:
    void create(qv_world *w, const char *key, qv_list_desc &desc) {
        desc.type = type_of<T>();
        desc.key = key;
        *this = {w, qv_list_create_using(w, &desc)};
    }
};

// The entities that have all of these components, in the order of their ids.
template <class... T>
list_view<entity> live_list(world_ref w, options<qv_live_list_desc> desc = {}) {
    desc.with = detail::type_list<T...>();
    return {w.c_world(), qv_live_list_create_using(w, &desc)};
}

} // namespace qv

#endif
