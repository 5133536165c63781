if not has_net
  subdir_done()
endif

net_tests = files(
  '../json/sample.c',
  'entries.c',
  'files.c',
  'game.c',
  'mirrors.c',
  'requests.c',
  'restarts.c',
  'out_of_memory_listening.c',
  'processes.c',
  'refusals.c',
  'sessions.c',
  'trials.c',
  'views.c',
  'visibility.c',
  'websocket_client.c',
)
net_deps = [quiver_net_static_dep, failing_allocator_dep]
if has_lua
  net_tests += files('scripts.c')
  net_deps += quiver_lua_static_dep
endif
if has_sqlite
  net_tests += files('../json/folder.c', 'storing.c')
  net_deps += quiver_sqlite_static_dep
endif
suites += {'net': [net_tests, net_deps]}

# A server with no sockets under it. The fuzzer uses it too.
scripted_client_sources = files('../json/sample.c', 'entries.c', 'fake_http_server.c', 'game.c', 'websocket_client.c', 'scripted_clients.c')
test(
  'net-out-of-memory',
  executable(
    'test-net-out-of-memory',
    scripted_client_sources + files('../json/folder.c', 'out_of_memory.c'),
    dependencies: [test_dep, quiver_net_static_dep, failing_allocator_dep],
  ),
  suite: 'net',
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)
