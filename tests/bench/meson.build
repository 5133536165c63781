harness_dep = declare_dependency(
  include_directories: include_directories('.'),
  link_with: static_library('harness', 'harness.c'),
)

quiver_jobs = files(
  'quiver/bystanders.c',
  'quiver/changes.c',
  'quiver/derived.c',
  'quiver/entities.c',
  'quiver/events.c',
  'quiver/game.c',
  'quiver/link.c',
  'quiver/loop.c',
  'quiver/machines.c',
  'quiver/near.c',
  'quiver/signals.c',
  'quiver/skirmish.c',
  'quiver/systems.c',
  'quiver/undo.c',
  'quiver/units.c',
)

# What the optional libraries' jobs link, on the static side and on the shared.
static_deps = []
shared_deps = []
if has_net
  audience_sources = files('../net/websocket_client.c', 'audience.c')
  quiver_jobs += files('quiver/server.c', 'quiver/zone.c') + audience_sources
  static_deps += quiver_net_static_dep
  shared_deps += quiver_net_dep
endif
if has_net and has_sqlite
  quiver_jobs += files('quiver/persist.c')
  static_deps += quiver_sqlite_static_dep
  shared_deps += quiver_sqlite_dep
endif
if has_nats
  broker_dep = declare_dependency(
    include_directories: '../../examples/cluster',
    link_with: static_library('broker', '../../examples/cluster/children.c'),
  )
  quiver_jobs += files('quiver/bridge.c')
  static_deps += [broker_dep, quiver_nats_static_dep]
  shared_deps += [broker_dep, quiver_nats_dep]
endif
if has_lua
  quiver_jobs += files('quiver/scripts.c')
  static_deps += quiver_lua_static_dep
  shared_deps += quiver_lua_dep
endif

bench_gtk_dep = dependency('gtk4', required: false, include_type: 'system')
has_songs = has_glib and bench_gtk_dep.found()
if has_songs
  quiver_jobs += files('quiver/views.c', 'songs.c')
  static_deps += [bench_gtk_dep, quiver_glib_static_dep]
  shared_deps += [bench_gtk_dep, quiver_glib_dep]
endif

add_languages('cpp', native: false)
quiver_jobs += files('quiver/cpp.cpp')

quiver_side = executable(
  'bench-quiver',
  quiver_jobs,
  override_options: 'cpp_std=c++17',
  dependencies: [harness_dep, static_deps, quiver_static_dep],
)
executable(
  'bench-shared',
  objects: quiver_side.extract_objects(quiver_jobs),
  link_language: 'cpp',
  dependencies: [harness_dep, shared_deps, quiver_dep, uv_dep, math_dep, thread_dep],
)

if has_json
  executable('measure-snapshot', 'snapshot.c', dependencies: quiver_json_static_dep)
endif

if has_songs and bench_gtk_dep.version().version_compare('>=4.8')
  todo_sources = files('todo.c')
  foreach name : ['row.c', 'style.c', 'todos.c', 'window.c']
    todo_sources += files('../../examples/todo' / name)
  endforeach
  executable(
    'measure-todo',
    todo_sources,
    include_directories: '../../examples',
    dependencies: [quiver_glib_static_dep, bench_gtk_dep],
  )
endif

# A peer in C is {name: [sources, dependencies]}.
peers = {
  'libuv': [files('libuv/loop.c'), [uv_dep, thread_dep]],
  'plain': [files('plain/grid.c', 'plain/link.c', 'plain/store.c'), [math_dep]],
  'switch': [files('switch/crowd.c'), []],
}
if has_net
  peers += {'lws': [files('lws/server.c') + audience_sources, [lws_dep, uv_dep, math_dep]]}
endif
if has_nats
  peers += {'natsc': [files('natsc/bridge.c'), [broker_dep, libnats_dep]]}
endif
if has_lua
  peers += {'pcall': [files('pcall/event.c'), [lua_dep]]}
endif
if has_songs
  peers += {'gtk': [files('gtk/views.c', 'songs.c'), [bench_gtk_dep]]}
endif

flecs_dep = dependency('flecs', method: 'pkg-config', required: false, include_type: 'system')
if not flecs_dep.found()
  flecs_dep = cc.find_library('flecs', has_headers: 'flecs.h', required: false)
endif
if flecs_dep.found()
  flecs_jobs = files(
    'flecs/bystanders.c',
    'flecs/core.c',
    'flecs/game.c',
    'flecs/link.c',
    'flecs/skirmish.c',
    'flecs/systems.c',
    'flecs/units.c',
  )
  peers += {'flecs': [flecs_jobs, [flecs_dep, math_dep, thread_dep]]}
endif

foreach name, peer : peers
  executable('bench-' + name, peer[0], dependencies: [harness_dep, peer[1]])
endforeach

entt_dep = dependency('entt', method: 'pkg-config', required: false, include_type: 'system')
if entt_dep.found() or meson.get_compiler('cpp').has_header('entt/entt.hpp')
  executable(
    'bench-entt',
    'entt/bystanders.cpp',
    'entt/changed.cpp', 'entt/core.cpp',
    'entt/game.cpp',
    'entt/skirmish.cpp',
    'entt/systems.cpp',
    cpp_args: '-Wno-unused-parameter',
    dependencies: [harness_dep, entt_dep],
    override_options: ['cpp_std=c++20'],
  )
endif

if get_option('tests')
  test(
    'bench',
    find_program('compare.py'),
    args: ['--programs', meson.current_build_dir(), '--check'],
    suite: 'bench',
    protocol: 'tap',
    timeout: 300,
  )
endif
