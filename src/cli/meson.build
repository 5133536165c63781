cli_sources = files(
  'database.c',
  'inspecting.c',
  'main.c',
  'passwords.c',
  'run.c',
  'run_options.c',
  'serving.c',
  'session.c',
  'standard_input.c',
  'test.c',
)
cli_deps = [quiver_lua_static_dep, uv_dep, math_dep]
cli_args = [strict_args]
if has_json
  cli_sources += files('recording.c', 'saves.c', 'trace.c')
  cli_deps += quiver_json_static_dep
  cli_args += '-DQV_HAS_JSON'
else
  cli_sources += files('without_json.c')
endif
if has_sqlite
  cli_deps += quiver_sqlite_static_dep
  cli_args += '-DQV_HAS_SQLITE'
endif
if has_net
  cli_deps += quiver_net_static_dep
  cli_args += '-DQV_HAS_NET'
endif
crypt_dep = dependency('libxcrypt', required: false)
if crypt_dep.found()
  cli_deps += crypt_dep
  cli_args += '-DQV_HAS_CRYPT'
endif

cli = executable(
  'quiver',
  cli_sources,
  c_args: cli_args,
  include_directories: private_include,
  dependencies: cli_deps,
  install: true,
)
