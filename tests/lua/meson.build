if not has_lua
  subdir_done()
endif

suites += {'lua': [files('files.c', 'host.c', 'rig.c'), [quiver_lua_static_dep]]}

test(
  'lua-cases',
  executable('test-lua-cases', 'cases.c', 'rig.c', dependencies: [test_dep, quiver_lua_static_dep]),
  args: files(
    'cases/order.lua',
    'cases/reload.lua',
    'cases/routines.lua',
    'cases/safety.lua',
    'cases/signals.lua',
    'cases/states.lua',
    'cases/values.lua',
  ),
  suite: 'lua',
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)
