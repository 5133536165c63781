if get_option('default_library') == 'shared'
  error('The tests reach inside the library, so they need -Ddefault_library=both or static')
endif

cmocka_dep = dependency('cmocka')
tests_include = include_directories('.')

support_sources = files('support/log.c', 'support/main.c', 'support/world.c')
if is_windows
  support_sources += files('install/windows/posix.c')
  cmocka_dep = declare_dependency(
    include_directories: [include_directories('install/windows'), private_include],
    # MinGW would check formats against Microsoft's printf, which is not the one in use.
    compile_args: ['-Wno-format', '-include', meson.current_source_dir() / 'install/windows/posix.h'],
    dependencies: [cmocka_dep, thread_dep],
  )
endif
support = static_library(
  'support',
  support_sources,
  include_directories: tests_include,
  dependencies: [cmocka_dep, quiver_static_dep],
)
test_dep = declare_dependency(
  include_directories: [tests_include, private_include],
  link_with: support,
  dependencies: [cmocka_dep, quiver_static_dep],
)

# See support/failing_allocator.h.
wrapped = 'malloc calloc realloc strdup free realpath fdopen json_loadb json_loads'
failing_allocator_dep = declare_dependency(
  sources: files('react/validate.c', 'support/failing_allocator.c'),
  compile_args: has_json ? '-DHAS_JANSSON' : [],
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped.split()),
  dependencies: has_json ? jansson_dep : [],
)
test_env = {'CMOCKA_MESSAGE_OUTPUT': 'TAP'}

# A folder adds its cmocka suite here as {name: [sources, extra dependencies]}, or calls test()
# itself. Every test speaks TAP.
suites = {}
subdir('base')
subdir('react')
subdir('reference')
subdir('store')
subdir('grid')
subdir('state')
subdir('signal')
subdir('derived')
subdir('glib')
subdir('loop')
subdir('machine')
subdir('trace')
subdir('image')
subdir('shapes')
subdir('json')
subdir('links')
subdir('undo')
subdir('net')
subdir('inspector')
subdir('saves')
subdir('mods')
subdir('nats')
subdir('sqlite')
subdir('lua')
subdir('cpp')
subdir('simulation')
subdir('arena')
subdir('released')
subdir('browser')
subdir('party')
subdir('settings')
subdir('swarm')
subdir('todo')
subdir('docs')
subdir('examples')
subdir('install')
subdir('layers')
if get_option('fuzzers')
  subdir('fuzz')
endif

foreach name, suite : suites
  program = executable('test-' + name, suite[0], dependencies: [test_dep, suite[1]])
  test(name, program, suite: name, protocol: 'tap', env: test_env, timeout: 300)
endforeach
