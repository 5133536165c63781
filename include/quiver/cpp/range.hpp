// Range-for over the library's listings.
#ifndef QUIVER_CPP_RANGE_HPP
#define QUIVER_CPP_RANGE_HPP

#include <utility>

namespace qv::detail {

// A cursor has `bool next()`, which moves to its first item or a later one, and `get()`.
template <class Cursor> class range {
    Cursor start_;

  public:
    struct finish {};

    struct iterator {
        Cursor cursor;
        bool is_on_item;

        decltype(auto) operator*() const { return cursor.get(); }
        bool operator!=(finish) const { return is_on_item; }
        bool operator==(finish) const { return !is_on_item; }

        iterator &operator++() {
            is_on_item = cursor.next();
            return *this;
        }
    };

    explicit range(Cursor start) : start_(std::move(start)) {}
    iterator begin() const { return ++iterator{start_, false}; }
    finish end() const { return {}; }
};

} // namespace qv::detail

#endif
