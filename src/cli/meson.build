cli_sources = files(
  'input.c',
  'main.c',
  'run.c',
  'run_options.c',
  'session.c',
)
cli_deps = [quiver_lua_static_dep, uv_dep, math_dep]

cli = executable('quiver', cli_sources, c_args: strict_args, dependencies: cli_deps, install: true)
