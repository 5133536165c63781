if get_option('examples')
  arena_program = example_programs['arena']
  arena_tests = executable(
    'test-arena',
    files('client.c', 'rules.c', 'server.c') + (has_json ? files('../json/folder.c', 'data.c', 'replays.c') : []),
    dependencies: [test_dep, arena_rules_dep, arena_data_dep],
  )
  test(
    'arena',
    arena_tests,
    suite: 'arena',
    protocol: 'tap',
    env: test_env + {'ARENA': arena_program.full_path()},
    depends: arena_program,
    timeout: 300,
  )
endif
