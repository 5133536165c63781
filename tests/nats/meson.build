if not has_nats
  subdir_done()
endif

real_broker_dep = declare_dependency(
  sources: files('../../examples/cluster/children.c', 'types.c'),
  include_directories: '../../examples/cluster',
  dependencies: [quiver_nats_static_dep, uv_dep],
)
killable_node = executable(
  'nats-killable-node',
  'killable_node.c',
  dependencies: real_broker_dep,
  link_args: '-Wl,--wrap=qv__stream_hear',
)
test(
  'nats',
  executable(
    'test-nats',
    files('events.c', 'journals.c', 'kills.c', 'moves.c', 'out_of_memory_connecting.c', 'outages.c', 'requests.c', 'real_broker.c', 'security.c', 'trials.c'),
    dependencies: [test_dep, libnats_dep, real_broker_dep, failing_allocator_dep],
  ),
  suite: 'nats',
  protocol: 'tap',
  env: test_env + {'KILLABLE_NODE': killable_node.full_path()},
  depends: killable_node,
  timeout: 600,
)

# Bridges with no nats.c under them. The fuzzer uses them too.
scripted_node_sources = files('scripted_nodes.c', 'fake_broker.c', 'types.c')
test(
  'nats-out-of-memory',
  executable(
    'test-nats-out-of-memory',
    scripted_node_sources + files('out_of_memory.c'),
    dependencies: [test_dep, quiver_nats_static_dep, failing_allocator_dep],
  ),
  suite: ['nats', 'out_of_memory'],
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)

if get_option('examples')
  test('cluster', find_program('cluster'), args: example_programs['cluster'], suite: 'nats', protocol: 'tap', timeout: 300)
endif
