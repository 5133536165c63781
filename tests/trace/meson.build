suites += {'trace': [game_sources + files('causes.c', 'copies.c', 'crashes.c', 'exports.c', 'lasting.c', 'trace_text.c', 'ring.c'), []]}

if get_option('examples') and has_lua and has_json
  test(
    'trace-command',
    find_program('./check'),
    args: [cli, example_programs['first']],
    suite: 'trace',
    protocol: 'tap',
    timeout: 120,
  )
endif
