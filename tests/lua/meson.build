if not has_lua
  subdir_done()
endif

lua_folder = declare_dependency(compile_args: '-DSOURCE_FOLDER="@0@"'.format(meson.current_source_dir()))
lua_tests = files('changed_types.c', 'editing.c', 'files.c', 'fixture.c', 'host.c', 'out_of_memory.c', 'random_game.c')
suites += {'lua': [lua_tests, [quiver_lua_static_dep, failing_allocator_dep, lua_folder]]}

test(
  'lua-cases',
  executable('test-lua-cases', 'cases.c', 'fixture.c', dependencies: [test_dep, quiver_lua_static_dep]),
  args: files(
    'cases/changed_types.lua',
    'cases/charts.lua',
    'cases/derived.lua',
    'cases/edits.lua',
    'cases/grids.lua',
    'cases/links.lua',
    'cases/list_fields.lua',
    'cases/order.lua',
    'cases/reload.lua',
    'cases/routines.lua',
    'cases/sandbox.lua',
    'cases/signals.lua',
    'cases/states.lua',
    'cases/time.lua',
    'cases/trials.lua',
    'cases/values.lua',
  ),
  suite: 'lua',
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)

# The stock interpreter cannot load a sanitized module.
command_env = {'QUIVER': cli.full_path()}
command_depends = [cli]
if get_option('b_sanitize') == 'none'
  command_env += {'MODULE': lua_module.full_path()}
  command_depends += lua_module
endif
if get_option('examples')
  command_env += {'ARENA': example_programs['arena'].full_path()}
  command_depends += example_programs['arena']
endif
test(
  'lua-command',
  find_program('check'),
  env: command_env,
  depends: command_depends,
  suite: 'lua',
  protocol: 'tap',
  timeout: 300,
)
test(
  'lua-testing',
  find_program('testing'),
  env: {'QUIVER': cli.full_path(), 'ZONE': has_net ? 'yes' : ''},
  depends: cli,
  suite: 'lua',
  protocol: 'tap',
  timeout: 300,
)
