// A type's *form* is the C layout by which files, clients and scripts see it. A type is *native* if
// that is its own layout. Any other is written out to its form, and read back from it.
#ifndef QUIVER_CPP_FORM_HPP
#define QUIVER_CPP_FORM_HPP

#include <memory>
#include <quiver/cpp/reflect.hpp>
#include <quiver/items.h>
#include <string>
#include <vector>

namespace qv::detail {

template <class T>
constexpr bool is_trivial =
    std::is_trivially_copy_constructible_v<T> &&std::is_trivially_destructible_v<T>;

template <class T> constexpr bool is_entity = std::is_same_v<T, entity>;

// A form that has been written borrows from its object, and from this.
struct form_memory {
    std::vector<std::unique_ptr<char[]>> lists;
    bool is_too_long = false;
};

// Each has the members of `native_form`, a `kind`, and a `type()` that describes one element.
template <class T, marking How = marking::none, class = void> struct form {
    static_assert(never<T>, "list this member's type with QV_REFLECT, or mark it QV_TRANSIENT");
};

template <class T, bool Borrows = false> struct native_form {
    static constexpr bool is_native = true;
    static constexpr bool borrows = Borrows; // it may hold a const char *
    static constexpr size_t size = sizeof(T), align = alignof(T), count = 0;

    static void write(const T &from, char *to, form_memory &) { std::memcpy(to, &from, size); }
    static void read(qv_world *, const char *from, T &to) {
        std::memcpy(static_cast<void *>(&to), from, size);
    }
};

// One whose form is the C type `Shown`.
template <class Shown> struct converted_form {
    static constexpr bool is_native = false, borrows = false;
    static constexpr size_t size = sizeof(Shown), align = alignof(Shown), count = 0;

    static void put(Shown shown, char *to) { std::memcpy(to, &shown, size); }
    static Shown take(const char *from) {
        Shown shown;
        std::memcpy(&shown, from, size);
        return shown;
    }
};

template <class T> constexpr qv_kind kind_of() {
    if constexpr (std::is_enum_v<T>) {
        return kind_of<std::underlying_type_t<T>>();
    } else if constexpr (std::is_integral_v<T>) {
        return std::is_same_v<T, bool> ? QV_KIND_BOOL
               : std::is_signed_v<T>   ? QV_KIND_INT
                                       : QV_KIND_UINT;
    } else {
        return std::is_same_v<T, float> || std::is_same_v<T, double> ? QV_KIND_FLOAT
                                                                     : QV_KIND_STRUCT;
    }
}

template <class T> constexpr qv_type bare_type(size_t size = sizeof(T), size_t align = alignof(T)) {
    qv_type type{};
    type.name = name_of<T>.data();
    type.kind = kind_of<T>();
    type.size = static_cast<uint32_t>(size);
    type.align = static_cast<uint32_t>(align);
    return type;
}

template <class Form> constexpr qv_field field_of(const char *name, size_t offset) {
    qv_field field{};
    field.name = name;
    field.kind = Form::kind;
    field.offset = static_cast<uint32_t>(offset);
    field.size = static_cast<uint32_t>(Form::size / (Form::count ? Form::count : 1));
    field.count = static_cast<uint32_t>(Form::count);
    if constexpr (Form::kind == QV_KIND_STRUCT || Form::kind == QV_KIND_ENUM ||
                  Form::kind == QV_KIND_LIST)
        field.type = Form::type();
    return field;
}

constexpr qv_field transient_field(const char *name, size_t offset, size_t size) {
    qv_field field{};
    field.name = name;
    field.offset = static_cast<uint32_t>(offset);
    field.size = static_cast<uint32_t>(size);
    return field;
}

// Native types are described while compiling

template <class Member> using form_of = form<typename Member::type, Member::how>;

template <class T, bool Transient> constexpr auto list_native_fields() {
    std::array<qv_field, std::tuple_size_v<members_of<T>> + 1> fields{};
    size_t count = 0;
    each_member<T>([&](auto m) {
        using M = decltype(m);
        [[maybe_unused]] size_t offset = m.offset(static_cast<T *>(nullptr));
        if constexpr (Transient && M::how == marking::transient) {
            fields[count++] = transient_field(m.name, offset, sizeof(typename M::type));
        } else if constexpr (!Transient && M::how != marking::transient) {
            fields[count++] = field_of<form_of<M>>(m.name, offset);
        }
    });
    return fields;
}

template <class T, bool Transient>
inline constexpr auto native_fields = list_native_fields<T, Transient>();
template <class T> inline constexpr auto constant_list = qv_reflect_enum(tag<T>{});
template <class T> inline constexpr T constant_default{};
template <class T> using constant_default_of = std::bool_constant<(static_cast<void>(T{}), true)>;

template <class T> constexpr qv_type describe_native() {
    qv_type type = bare_type<T>();
    if constexpr (has<constants_of, T>) type.constants = constant_list<T>.data();
    if constexpr (is_reflected<T>) {
        type.fields = native_fields<T, false>.data();
        type.transient_fields = native_fields<T, true>.data();
        if constexpr (!std::is_trivially_default_constructible_v<T> && has<constant_default_of, T>)
            type.defaults = &constant_default<T>;
    }
    return type;
}

template <class T> inline qv_type native_type = describe_native<T>();

template <class T> constexpr const qv_type *native_or_imported() {
    if constexpr (is_imported<T>) {
        return qv_import(tag<T>{});
    } else {
        return &native_type<T>;
    }
}

// Single values

template <class T, marking How>
struct form<T, How, std::enable_if_t<std::is_arithmetic_v<T>>> : native_form<T> {
    static constexpr qv_kind kind = How == marking::entity ? QV_KIND_ENTITY : kind_of<T>();
    static_assert(How != marking::none || kind != QV_KIND_UINT || sizeof(T) < sizeof(qv_entity),
                  "mark a member of 64 unsigned bits with QV_ENTITY or QV_UNSIGNED");

    static constexpr const qv_type *type() {
        return kind == QV_KIND_ENTITY ? qv_type_of(qv_entity) : native_or_imported<T>();
    }
};

template <class T, marking How>
struct form<T, How, std::enable_if_t<std::is_enum_v<T>>> : native_form<T> {
    static constexpr qv_kind kind =
        has<constants_of, T> || is_imported<T> ? QV_KIND_ENUM : kind_of<T>();
    static constexpr const qv_type *type() { return native_or_imported<T>(); }
};

template <marking How> struct form<const char *, How> : native_form<const char *, true> {
    static constexpr qv_kind kind = QV_KIND_STRING;
};

template <size_t N, marking How> struct form<char[N], How> : native_form<char[N]> {
    static constexpr qv_kind kind = QV_KIND_CHARS;
};

template <class T, marking How>
struct form<
    T, How,
    std::enable_if_t<std::is_class_v<T> && is_imported<T> && !is_reflected<T> && !is_entity<T>>>
    : native_form<T, true> {
    static constexpr qv_kind kind = QV_KIND_STRUCT;
    static constexpr const qv_type *type() { return qv_import(tag<T>{}); }
};

template <marking How> struct form<std::string, How> : converted_form<const char *> {
    static constexpr qv_kind kind = QV_KIND_STRING;
    static constexpr const qv_type *type() { return qv_type_of(qv_string); }

    static void write(const std::string &from, char *to, form_memory &) { put(from.c_str(), to); }

    // The form ends at a zero byte, so text that it leaves as it was is kept whole.
    static void read(qv_world *, const char *from, std::string &to) {
        const char *text = take(from) ? take(from) : "";
        if (std::strcmp(text, to.c_str()) != 0) to = text;
    }
};

template <class Entity, marking How>
struct form<Entity, How, std::enable_if_t<is_entity<Entity>>> : converted_form<qv_entity> {
    static constexpr qv_kind kind = QV_KIND_ENTITY;
    static constexpr const qv_type *type() { return qv_type_of(qv_entity); }

    static void write(const Entity &from, char *to, form_memory &) { put(from.id(), to); }
    static void read(qv_world *w, const char *from, Entity &to) { to = Entity(w, take(from)); }
};

// Arrays and vectors

template <class Item> struct items_form {
    static_assert(Item::count == 0 && Item::kind != QV_KIND_LIST && Item::kind != QV_KIND_CHARS,
                  "put an array or a vector in a struct before making it the item of another");

    template <class Items> static void write(const Items &from, char *to, form_memory &memory) {
        for (const auto &item : from) Item::write(item, std::exchange(to, to + Item::size), memory);
    }

    template <class Items> static void read(qv_world *w, const char *from, Items &to) {
        for (auto &item : to) Item::read(w, std::exchange(from, from + Item::size), item);
    }
};

template <class Item, size_t N> struct array_form : items_form<Item> {
    static constexpr bool is_native = Item::is_native, borrows = Item::borrows;
    static constexpr size_t size = N * Item::size, align = Item::align, count = N;
    static constexpr qv_kind kind = Item::kind;
    static constexpr const qv_type *type() { return Item::type(); }
};

template <class T, size_t N, marking How> struct form<T[N], How> : array_form<form<T, How>, N> {};
template <class T, size_t N, marking How>
struct form<std::array<T, N>, How> : array_form<form<T, How>, N> {};

template <class T, marking How> struct form<std::vector<T>, How> : converted_form<qv_items> {
    static_assert(!std::is_same_v<T, bool>, "list a std::vector<uint8_t> in place of this");
    using item = form<T, How>;

    static constexpr bool borrows = item::borrows;
    static constexpr qv_kind kind = QV_KIND_LIST;
    static constexpr const qv_type *type() { return item::type(); }

    static void write(const std::vector<T> &from, char *to, form_memory &memory) {
        qv_items list{};
        if (from.size() > QV_MAX_ITEMS || from.size() * item::size > QV_MAX_ITEM_BYTES) {
            memory.is_too_long = true;
        } else if (!from.empty()) {
            list.count = static_cast<uint32_t>(from.size());
            list.items = const_cast<T *>(from.data());
        }
        if (list.count && !item::is_native) {
            list.items =
                memory.lists.emplace_back(std::make_unique<char[]>(list.count * item::size)).get();
            items_form<item>::write(from, static_cast<char *>(list.items), memory);
        }
        put(list, to);
    }

    static void read(qv_world *w, const char *from, std::vector<T> &to) {
        to.resize(take(from).count);
        items_form<item>::read(w, static_cast<const char *>(take(from).items), to);
    }
};

// Structs

template <class T> struct struct_survey {
    bool is_native = is_trivial<T> && std::is_standard_layout_v<T>, borrows = false;
    size_t end = 0, align = 1, most_bytes = 0;
    std::array<size_t, std::tuple_size_v<members_of<T>>> offsets{};
};

constexpr size_t round_up(size_t size, size_t align) { return (size + align - 1) / align * align; }

template <class T> constexpr struct_survey<T> survey() {
    struct_survey<T> found;
    size_t i = 0;
    each_member<T>([&](auto m) {
        using M = decltype(m);
        found.most_bytes += round_up(sizeof(typename M::type), alignof(T));
        if constexpr (M::how != marking::transient) {
            using part = form_of<M>;
            found.is_native = found.is_native && part::is_native;
            found.borrows = found.borrows || part::borrows;
            found.offsets[i] = round_up(found.end, part::align);
            found.end = found.offsets[i++] + part::size;
            if (part::align > found.align) found.align = part::align;
        }
    });
    return found;
}

// An object's form, which is good while the object stays as it is.
template <class Form> struct written_form {
    alignas(Form::align) char bytes[Form::size]{};
    form_memory memory;

    template <class T> explicit written_form(const T &object) {
        Form::write(object, bytes, memory);
    }
};

template <class T> struct native_struct : native_form<T, survey<T>().borrows> {
    static constexpr const qv_type *type() { return native_or_imported<T>(); }
};

template <class T> struct converted_struct {
    static constexpr struct_survey<T> found = survey<T>();
    static_assert(!found.borrows,
                  "a struct that is not plain C needs std::string for its text, and "
                  "QV_REFLECT for the imported structs in it");
    static_assert(!std::is_aggregate_v<T> || sizeof(T) <= found.most_bytes,
                  "QV_REFLECT leaves out a member; list it, or mark it with QV_TRANSIENT");
    static_assert(found.end > 0, "QV_REFLECT needs a member that is not transient");

    static constexpr bool is_native = false, borrows = false;
    static constexpr size_t align = found.align, size = round_up(found.end, align), count = 0;

    // Gives `visit` each listed member, with its form and its offset in this one.
    template <class Visit> static void each_field(Visit &&visit) {
        size_t i = 0;
        each_member<T>([&](auto m) {
            if constexpr (decltype(m)::how != marking::transient)
                visit(m, form_of<decltype(m)>{}, found.offsets[i++]);
        });
    }

    static void write(const T &from, char *to, form_memory &memory) {
        each_field(
            [&](auto m, auto part, size_t at) { part.write(from.*m.pointer, to + at, memory); });
    }

    static void read(qv_world *w, const char *from, T &to) {
        each_field([&](auto m, auto part, size_t at) { part.read(w, from + at, to.*m.pointer); });
    }

    // It is never freed, as a world may be destroyed after any static object.
    static const qv_type *type() {
        static const description *const made = new description;
        return &made->type;
    }

  private:
    struct description {
        qv_type type = bare_type<T>(size, align);
        std::array<qv_field, std::tuple_size_v<members_of<T>> + 1> fields{};
        std::unique_ptr<const T> fresh;
        std::unique_ptr<const written_form<converted_struct>> defaults;

        description() {
            size_t i = 0;
            each_field([&](auto m, auto part, size_t at) {
                fields[i++] = field_of<decltype(part)>(m.name, at);
            });
            type.fields = fields.data();
            if constexpr (std::is_default_constructible_v<T>) {
                fresh = std::make_unique<T>();
                defaults = std::make_unique<written_form<converted_struct>>(*fresh);
                type.defaults = defaults->bytes;
            }
        }
    };
};

template <class T, marking How>
struct form<T, How, std::enable_if_t<is_reflected<T>>>
    : std::conditional_t<survey<T>().is_native, native_struct<T>, converted_struct<T>> {
    static constexpr qv_kind kind = QV_KIND_STRUCT;
};

} // namespace qv::detail

#endif
