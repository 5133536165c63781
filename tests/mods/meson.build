if not (has_json and has_lua) or host_machine.system() == 'windows'
  subdir_done()
endif

# Two versions of one plugin. They find the library in the program that loads them.
fire_plugins = []
foreach version : ['1', '2']
  fire_plugins += shared_module(
    'fire' + version,
    'fire_plugin.c',
    c_args: '-DVERSION=' + version,
    include_directories: public_include,
    dependencies: thread_dep,
  )
endforeach
fire_args = ['-DFIRE_1="@0@"'.format(fire_plugins[0].full_path()), '-DFIRE_2="@0@"'.format(fire_plugins[1].full_path())]

mods_sources = files(
  '../json/folder.c',
  '../lua/fixture.c',
  'game.c',
  'journals.c',
  'out_of_memory.c',
  'plugins.c',
  'saves.c',
  'scripts.c',
)
mods_deps = [test_dep, failing_allocator_dep, quiver_json_static_dep, quiver_lua_static_dep]
if has_net
  mods_sources += files('../net/game.c', '../net/websocket_client.c', 'servers.c')
  mods_deps += quiver_net_static_dep
endif
if has_sqlite
  mods_sources += files('databases.c')
  mods_deps += quiver_sqlite_static_dep
endif
test(
  'mods',
  executable(
    'test-mods',
    mods_sources,
    c_args: fire_args,
    link_whole: core_static,
    export_dynamic: true,
    dependencies: mods_deps,
  ),
  depends: fire_plugins,
  suite: 'mods',
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)
