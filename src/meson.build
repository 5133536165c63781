uv_dep = dependency('libuv', version: '>=1.44')
math_dep = cc.find_library('m', required: false)
thread_dep = dependency('threads')
dl_dep = cc.find_library('dl', required: false)

library_options = {'gnu_symbol_visibility': 'hidden'}
if is_bundled
  library_options += {'target_type': 'static_library', 'build_by_default': false}
else
  # There is no binary interface to keep, so each release has a soname of its own.
  library_options += {
    'target_type': 'library',
    'version': meson.project_version(),
    'soversion': meson.project_version(),
    'install': true,
  }
endif

# On Windows, the headers mark each function as a DLL's unless they are told otherwise.
is_windows = host_machine.system() == 'windows'
static_args = is_windows ? ['-DQV_STATIC'] : []
linkage_args = is_bundled or get_option('default_library') == 'static' ? static_args : []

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
if is_windows
  # MinGW's isnan and its kin mention the float version, whatever they are given.
  strict_args += cc.get_supported_arguments('-Wno-float-conversion')
endif

# CMakeLists.txt reads these folders' lists of sources, and `speed_args`.
core_sources = files()
subdir('base')
subdir('store')
subdir('executor')
subdir('observer')
subdir('world')
subdir('state')
subdir('signal')
subdir('loop')
subdir('machine')
subdir('grid')
subdir('trace')
subdir('debug')
subdir('image')
subdir('undo')
subdir('input')
subdir('migration')
subdir('setup')
subdir('type_change')
subdir('mod')

# Joining neighbouring fields into one wide load makes it wait for the narrow stores just before.
# A fused multiply and add rounds once, so a journal from a processor without it would not replay.
speed_args = cc.get_supported_arguments('-fno-semantic-interposition', '-fno-tree-slp-vectorize', '-ffp-contract=off')

core = build_target(
  'quiver',
  core_sources,
  c_args: [strict_args, '-DQV_BUILDING_', linkage_args, speed_args],
  include_directories: [public_include, private_include],
  dependencies: [uv_dep, math_dep, thread_dep, dl_dep],
  link_args: cc.get_supported_link_arguments('-Wl,-Bsymbolic-functions'),
  kwargs: library_options,
)
core_static = get_option('default_library') == 'both' and not is_bundled ? core.get_static_lib() : core

quiver_dep = declare_dependency(include_directories: public_include, compile_args: linkage_args, link_with: core)
quiver_static_dep = declare_dependency(
  include_directories: public_include,
  compile_args: static_args,
  link_with: core_static,
  dependencies: [uv_dep, math_dep, thread_dep, dl_dep],
)
meson.override_dependency('quiver', quiver_dep)

if not is_bundled
  pkgconfig = import('pkgconfig')
  pkgconfig.generate(core, description: 'A reactive runtime: entities, observers and states', extra_cflags: linkage_args)
  subdir('cmake')
endif

# Each optional library's folder describes it in `part`:
#   lack         why it cannot be built, or ''
#   public       dependencies that its users need too; `private` are the rest
#   uses_json    whether it builds on libquiver-json
libraries = [core]
foreach name : ['glib', 'json', 'net', 'lua', 'nats', 'sqlite']
  subdir(name)
  if meson.is_subproject() and not is_bundled and get_option(name).auto()
    part += {'lack': 'a shared subproject needs it to be enabled'}
  endif
  set_variable('has_' + name, part['lack'] == '')
  if part['lack'] != ''
    get_option(name).require(false, error_message: part['lack'])
    why = get_option(name).disabled() ? f'-D@name@=disabled' : part['lack']
    message(f'libquiver-@name@ is off: @why@')
    continue
  endif

  public = part.get('public', [])
  private = part.get('private', [])
  uses_json = part.get('uses_json', false)
  base_dep = uses_json ? quiver_json_dep : quiver_dep
  base_static_dep = uses_json ? quiver_json_static_dep : quiver_static_dep

  built = build_target(
    'quiver-' + name,
    part['sources'],
    c_args: [strict_args, '-DQV_BUILDING_', part.get('c_args', [])],
    include_directories: private_include,
    dependencies: [base_dep, public, private],
    kwargs: library_options,
  )
  set_variable(name + '_library', built)
  libraries += built

  # The installed archive would bring in the shared core, beside the static one.
  objects = static_library(
    name + '-objects',
    objects: built.extract_all_objects(recursive: true),
    build_by_default: not meson.is_subproject(),
  )
  set_variable(
    f'quiver_@name@_static_dep',
    declare_dependency(link_with: objects, dependencies: [base_static_dep, public, private]),
  )

  built_dep = declare_dependency(link_with: built, dependencies: [base_dep, public])
  set_variable(f'quiver_@name@_dep', built_dep)
  meson.override_dependency('quiver-' + name, built_dep)

  if not is_bundled
    pkgconfig.generate(
      built,
      description: 'Quiver: ' + part['description'],
      requires: uses_json ? [core, json_library] : core,
      libraries: public,
    )
  endif
endforeach

# The command needs POSIX's signals and terminals.
if has_lua and is_windows
  cli = disabler()
  lua_module = disabler()
elif has_lua and not meson.is_subproject()
  subdir('cli')
  subdir('lua/module')
endif
