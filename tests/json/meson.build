if has_json
  suites += {'json': [files('sample.c', 'values.c'), [quiver_json_static_dep]]}
endif
