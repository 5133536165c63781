# A block that includes a header is linked with that header's library. Another language adds
# ['--run', LANGUAGE, program] to `docs_args`, and the program is given each of its blocks as a file.
docs_depends = libraries
docs_args = []
docs_env = {}
if has_lua
  docs_depends += cli
  docs_args += ['--run', 'lua', files('run-lua')]
  docs_env += {'QUIVER': cli.full_path()}
endif

docs_flags = get_option('b_sanitize') == 'none' ? [] : ['-fsanitize=' + get_option('b_sanitize')]
docs_args += ['--cc', ' '.join(cc.cmd_array() + docs_flags)]
if add_languages('cpp', native: false, required: false)
  docs_args += ['--cxx', ' '.join(meson.get_compiler('cpp').cmd_array() + docs_flags)]
endif

test(
  'docs',
  find_program('check.py'),
  args: ['--build', meson.project_build_root(), docs_args],
  depends: docs_depends,
  env: docs_env,
  suite: 'docs',
  protocol: 'tap',
  timeout: 300,
)
test('pages', find_program('check_pages.py'), args: libraries, suite: 'docs', protocol: 'tap')
test('chart', find_program('../bench/chart.py'), args: '--check', suite: 'docs', protocol: 'tap')
