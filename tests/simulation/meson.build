# It stands in for the system's clocks, and fixes its own addresses, in ways that only Linux has.
if not (has_net and has_lua and has_sqlite and host_machine.system() == 'linux')
  subdir_done()
endif

simulation = executable(
  'simulation',
  files(
    '../net/entries.c',
    '../net/websocket_client.c',
    '../signal/validate.c',
    'charts.c',
    'clients.c',
    'database.c',
    'deriving.c',
    'environment.c',
    'faults.c',
    'game.c',
    'ledger.c',
    'links.c',
    'main.c',
    'mods.c',
    'playing.c',
    'process.c',
    'resources.c',
    'saving.c',
    'script.c',
    'server.c',
    'sight.c',
    'summary.c',
    'supervisor.c',
    'timing.c',
    'trials.c',
    'views.c',
  ),
  c_args: [
    '-DRULES_PATH="@0@"'.format(meson.current_source_dir() / 'rules.lua'),
    '-DMOSS_PATH="@0@"'.format(meson.current_source_dir() / 'moss.lua'),
  ],
  link_args: '-Wl,--wrap=rename,--wrap=uv_random',
  dependencies: [test_dep, quiver_net_static_dep, quiver_lua_static_dep, quiver_sqlite_static_dep, failing_allocator_dep],
)
test('simulation', simulation, suite: 'simulation', protocol: 'tap', timeout: 300)
