uv_dep = dependency('libuv', version: '>=1.44')
math_dep = cc.find_library('m', required: false)
thread_dep = dependency('threads')

private_include = include_directories('.')

# For the source of every library.
strict_args = cc.get_supported_arguments(
  '-Wconversion',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wformat=2',
  '-Wundef',
  '-Wvla',
  '-Wno-dangling-pointer', # GCC cannot see that a chain whose head is a local gets emptied
)
if host_machine.system() == 'windows'
  # MinGW's isnan and its kin mention the float version, whatever they are given.
  strict_args += '-Wno-float-conversion'
endif

core_sources = files()
subdir('base')
subdir('store')
subdir('react')
subdir('state')
subdir('signal')
subdir('loop')
subdir('machine')
subdir('trace')
subdir('image')

core = library(
  'quiver',
  core_sources,
  c_args: [strict_args, '-DQV_BUILDING_', cc.get_supported_arguments('-fno-semantic-interposition')],
  include_directories: [public_include, private_include],
  dependencies: [uv_dep, math_dep, thread_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
core_static = get_option('default_library') == 'both' ? core.get_static_lib() : core

quiver_dep = declare_dependency(include_directories: public_include, link_with: core)
quiver_static_dep = declare_dependency(
  include_directories: public_include,
  link_with: core_static,
  dependencies: [uv_dep, math_dep, thread_dep],
)
meson.override_dependency('quiver', quiver_dep)

pkgconfig = import('pkgconfig')
pkgconfig.generate(core, description: 'A reactive runtime: entities, observers and states')
subdir('cmake')

subdir('glib')
subdir('json')
subdir('net')
subdir('lua')
if has_lua
  subdir('cli')
endif
subdir('nats')
