# tests/run enables every feature, and then a missing GTK is an error.
dependency('gtk4', required: get_option('examples') and get_option('glib').enabled())

if get_option('examples') and has_todo
  test(
    'todo',
    find_program('../support/on-display'),
    args: executable('test-todo', 'driver.c', 'selections.c', 'spreadsheet.c', 'todomvc.c', dependencies: [test_dep, sheet_dep, todo_dep]),
    suite: 'todo',
    protocol: 'tap',
    env: test_env,
    timeout: 300,
  )
  test('todo-start', find_program('start'), args: example_programs['todo'], suite: 'todo', protocol: 'tap')
endif
