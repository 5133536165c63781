lua_dep = dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: ['>=5.4.4', '<5.5'], required: get_option('lua'))
has_lua = lua_dep.found() and cc.sizeof('void *') == 8
if not has_lua
  why = 'Lua 5.4 (5.4.4 or later) was not found'
  if get_option('lua').disabled()
    why = '-Dlua=disabled'
  elif lua_dep.found()
    why = 'they need 64-bit pointers'
    assert(not get_option('lua').enabled(), 'libquiver-lua needs 64-bit pointers')
  endif
  message('libquiver-lua and the quiver command are off: ' + why)
  subdir_done()
endif

lua_sources = files(
  'argument.c',
  'bond.c',
  'budget.c',
  'call.c',
  'chart.c',
  'class.c',
  'complaint.c',
  'derived.c',
  'entity.c',
  'event.c',
  'field.c',
  'handle.c',
  'hook.c',
  'layout.c',
  'list.c',
  'load.c',
  'machine.c',
  'member.c',
  'migrate.c',
  'module.c',
  'observer.c',
  'order.c',
  'owner.c',
  'pattern.c',
  'query.c',
  'routine.c',
  'sandbox.c',
  'script.c',
  'signal.c',
  'source.c',
  'startup.c',
  'state.c',
  'timer.c',
  'type.c',
  'view.c',
  'watch.c',
  'write.c',
)

lua_library = library(
  'quiver-lua',
  lua_sources,
  c_args: [strict_args, '-DQV_BUILDING_', cc.get_supported_arguments('-fno-plt')],
  include_directories: private_include,
  dependencies: [quiver_dep, lua_dep, uv_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

# The installed archive would bring in the shared core, beside the static one.
lua_objects = static_library('lua-objects', objects: lua_library.extract_all_objects(recursive: true), pic: true)

quiver_lua_dep = declare_dependency(link_with: lua_library, dependencies: [quiver_dep, lua_dep])
quiver_lua_static_dep = declare_dependency(link_with: lua_objects, dependencies: [quiver_static_dep, lua_dep])
meson.override_dependency('quiver-lua', quiver_lua_dep)

pkgconfig.generate(lua_library, description: 'Quiver: game rules in Lua', requires: core, libraries: lua_dep)

# The interpreter supplies Lua's own symbols, and looks in lib/ whatever the system's libdir is.
lua_module = shared_module(
  'quiver',
  name_prefix: '',
  name_suffix: 'so',
  objects: lua_library.extract_all_objects(recursive: true),
  dependencies: quiver_static_dep,
  install: true,
  install_dir: 'lib/lua/5.4',
)

install_data('quiver.lua', install_dir: get_option('datadir') / 'quiver/lua')
