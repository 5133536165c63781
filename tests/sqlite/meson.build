if not has_sqlite
  subdir_done()
endif

shared_sources = files('../json/folder.c', 'fixture.c')
suites += {
  'sqlite': [
    [shared_sources, files('faults.c', 'keeping.c', 'random_worlds.c', 'subtrees.c')],
    quiver_sqlite_static_dep,
  ],
}

test(
  'sqlite-out-of-memory',
  executable(
    'test-sqlite-out-of-memory',
    [shared_sources, files('out_of_memory.c')],
    dependencies: [test_dep, quiver_sqlite_static_dep, failing_allocator_dep],
  ),
  suite: ['sqlite', 'out_of_memory'],
  protocol: 'tap',
  env: test_env,
  timeout: 300,
)

if has_lua
  test(
    'sqlite-scripts',
    find_program('check'),
    depends: cli,
    env: {'QUIVER': cli.full_path()},
    suite: 'sqlite',
    protocol: 'tap',
    timeout: 300,
  )
endif
