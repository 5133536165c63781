undo_tests = files(
  '../machine/validate.c',
  '../react/validate.c',
  '../signal/validate.c',
  'blocks.c',
  'fixture.c',
  'machines.c',
  'properties.c',
  'random_game.c',
  'stacks.c',
  'timers.c',
  'trials.c',
)
if has_json
  undo_tests += files('../json/folder.c', 'journaled_machines.c', 'journals.c')
endif
suites += {'undo': [undo_tests, has_json ? [quiver_json_static_dep] : []]}
