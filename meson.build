project(
  'quiver',
  'c',
  version: '2.0.0',
  license: 'MIT',
  meson_version: '>=1.0.1',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized', 'default_library=both'],
)

cc = meson.get_compiler('c')

# Callbacks have fixed signatures, and libuv's header needs POSIX types.
add_project_arguments(cc.get_supported_arguments('-Wno-unused-parameter'), '-D_GNU_SOURCE', language: 'c')
if cc.get_id() == 'msvc'
  add_project_arguments('/experimental:c11atomics', '/utf-8', language: 'c')
endif

if get_option('tests')
  add_project_arguments('-DQV_ASSERTIONS', language: 'c')
endif

# A parent project links archives, builds only those that it links, and installs nothing of ours.
is_bundled = meson.is_subproject() and get_option('default_library') != 'shared'

subdir('include')
subdir('src')
if get_option('examples')
  subdir('examples')
endif
if get_option('tests')
  subdir('tests')
endif
if get_option('benchmarks')
  subdir('tests/bench')
endif
