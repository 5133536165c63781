// Queries, whose terms are the parameters of their bodies.
#ifndef QUIVER_CPP_QUERY_HPP
#define QUIVER_CPP_QUERY_HPP

#include <quiver/cpp/entity.hpp>

namespace qv {

// A change set. As an option, it narrows a query to the entities that it lists.
class changes : public detail::handle<qv_changes>, public detail::option {
  public:
    using handle::handle;

    status cancel() const { return change(qv_changes_cancel); }
    size_t size() const { return ask(qv_changes_count); }
    void operator()(qv_query_desc &desc) const { desc.changed = id(); }
};

namespace detail {

// One parameter of a body, over one run of rows.
template <class Parameter, class = void> class column {
    using pointee = std::remove_pointer_t<std::remove_reference_t<Parameter>>;
    using T = std::remove_const_t<pointee>;
    static_assert(role_of<T>(QV_ROLE_COMPONENT) != QV_ROLE_RELATION,
                  "name a relation with qv::with");

    static constexpr bool is_optional = std::is_pointer_v<Parameter>;
    static constexpr bool edits =
        (is_optional || std::is_reference_v<Parameter>)&&!std::is_const_v<pointee> && !is_tag<T>;

    qv_world *world_;
    stored<T> *values_;

    decltype(auto) at(size_t row) const {
        if constexpr (edits || is_tag<T>) {
            return lend<T>(world_, is_tag<T> ? nullptr : values_ + row);
        } else {
            return read<T>(world_, values_ + row);
        }
    }

  public:
    static void add_to(qv_query_desc &desc) {
        add_term(desc, {type_of<T>(), edits ? QV_ACCESS_EDIT : QV_ACCESS_READ, is_optional});
    }

    column(qv_world *w, const qv_rows *rows)
        : world_(w), values_(static_cast<stored<T> *>(
                         const_cast<void *>(qv_column_at_(rows, type_of<T>(), nullptr)))) {}

    decltype(auto) operator[](size_t row) const {
        if constexpr (is_optional) {
            return values_ ? std::addressof(at(row)) : nullptr;
        } else {
            return at(row);
        }
    }
};

template <class Parameter>
class column<Parameter, std::enable_if_t<is_entity<std::decay_t<Parameter>>>> {
    qv_world *world_;
    const qv_rows *rows_;

  public:
    static void add_to(qv_query_desc &) {}
    column(qv_world *w, const qv_rows *rows) : world_(w), rows_(rows) {}
    entity operator[](size_t row) const { return {world_, qv_row_entity(rows_, row)}; }
};

template <class F, class List> struct query;

template <class F, class... Parameters> struct query<F, types<Parameters...>> {
    F &body;
    const char *site;
    status failure = QV_OK;

    status run(qv_world *w, qv_query_desc &desc) {
        (column<Parameters>::add_to(desc), ...);
        desc.run = visit;
        desc.user = this;
        desc.site = site;
        status ended = qv_query_using(w, &desc);
        return failure && ended != QV_CLOSED ? failure : ended;
    }

    static void visit(qv_world *w, const qv_rows *rows, void *user) noexcept {
        query &self = *static_cast<query *>(user);
        if (self.failure) return;
        self.failure = guarded(w, {"a query's body", nullptr, self.site}, [&] {
            loop(self.body, rows->count, column<Parameters>(w, rows)...);
        });
    }

    static void loop(F &body, size_t count, column<Parameters>... columns) {
        for (size_t row = 0; row < count; row++) body(columns[row]...);
    }
};

template <class World> class querying {
  public:
    // w.each([](qv::entity e, Position &p, const Velocity &v, const Haste *h) {...}) edits by a T
    // &, and reads by a const T & or a T. A pointer is optional. An exception ends the query.
    template <class F>
    status each(F &&body, options<qv_query_desc> desc = {}, site where = site::here()) const {
        using list = typename parameters<std::decay_t<F>>::list;
        return query<F, list>{body, site_text<F>(where)}.run(raw(), desc);
    }

    template <class T> size_t count() const { return qv_count_values(raw(), type_of<T>()); }

    template <class T> changes track_changes(options<qv_changes_desc> desc = {}) const {
        desc.type = type_of<T>();
        return {raw(), qv_changes_create_using(raw(), &desc)};
    }

  private:
    qv_world *raw() const { return static_cast<const World &>(*this).c_world(); }
};

} // namespace detail
} // namespace qv

#endif
