# An optional library adds itself to `docs_depends`. A block that includes <quiver/NAME.h> is then
# linked with quiver-NAME. Another language adds ['--run', LANGUAGE, program] to `docs_args`, and
# the program is given each of its blocks as a file.
docs_depends = [core]
docs_args = []
if has_json
  docs_depends += json_library
endif
if has_net
  docs_depends += net_library
endif
if has_glib
  docs_depends += glib_library
endif
if has_nats
  docs_depends += nats_library
endif
docs_env = {}
if has_lua
  docs_depends += [lua_library, cli]
  docs_args += ['--run', 'lua', files('run-lua')]
  docs_env += {'QUIVER': cli.full_path()}
endif

docs_cc = cc.cmd_array()
if get_option('b_sanitize') != 'none'
  docs_cc += '-fsanitize=' + get_option('b_sanitize')
endif

test(
  'docs',
  find_program('check.py'),
  args: ['--build', meson.project_build_root(), '--cc', ' '.join(docs_cc), docs_args],
  depends: docs_depends,
  env: docs_env,
  suite: 'docs',
  protocol: 'tap',
  timeout: 300,
)
