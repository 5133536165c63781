if has_json
  json_tests = files(
    'faults.c',
    'files.c',
    'folder.c',
    'journals.c',
    'no_memory.c',
    'prefabs.c',
    'realm.c',
    'restoring.c',
    'sample.c',
    'values.c',
  )
  fixtures = declare_dependency(compile_args: '-DFIXTURES="@0@"'.format(meson.current_source_dir()))
  suites += {'json': [json_tests, [quiver_json_static_dep, famine_dep, fixtures]]}
endif
