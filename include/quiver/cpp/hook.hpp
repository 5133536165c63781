// Hooks. Each is offered (entity, const T &), and then the qv_hook_call.
#ifndef QUIVER_CPP_HOOK_HPP
#define QUIVER_CPP_HOOK_HPP

#include <quiver/cpp/entity.hpp>
#include <quiver/hook.h>

namespace qv {

class hook : public detail::handle<qv_hook> {
  public:
    using handle::handle;

    status cancel() const { return change(qv_hook_cancel); }
};

using hook_options = options<qv_hook_desc>;

namespace detail {

template <class World> class hooking {
  public:
    template <class T, class F>
    hook hook_add(F run, hook_options desc = {}, site where = site::here()) const {
        return add_hook<T>(desc, desc.add, std::move(run), where);
    }

    // It is given the old value.
    template <class T, class F>
    hook hook_replace(F run, hook_options desc = {}, site where = site::here()) const {
        return add_hook<T>(desc, desc.replace, std::move(run), where);
    }

    // After an add or a replace.
    template <class T, class F>
    hook hook_insert(F run, hook_options desc = {}, site where = site::here()) const {
        return add_hook<T>(desc, desc.insert, std::move(run), where);
    }

    template <class T, class F>
    hook hook_despawn(F run, hook_options desc = {}, site where = site::here()) const {
        return add_hook<T>(desc, desc.despawn, std::move(run), where);
    }

    template <class T, class F>
    hook hook_remove(F run, hook_options desc = {}, site where = site::here()) const {
        return add_hook<T>(desc, desc.remove, std::move(run), where);
    }

  private:
    template <class T, class F>
    hook add_hook(qv_hook_desc &desc, qv_hook_fn *&place, F run, site where) const {
        auto body = [f = std::move(run)](qv_world *w, const qv_hook_call *call) mutable {
            offer(f, entity(w, call->entity), read<T>(w, call->value), *call);
        };
        qv_world *w = static_cast<const World &>(*this).c_world();
        qv_hook made{};
        desc.type = type_of<T>();
        desc.handle = &made;
        place = callback<const qv_hook_call *>(desc, std::move(body), where);
        qv_hook_using(w, &desc);
        return {w, made};
    }
};

} // namespace detail
} // namespace qv

#endif
