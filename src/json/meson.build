jansson_dep = dependency('jansson', version: '>=2.11', required: get_option('json'))
has_json = jansson_dep.found()
if not has_json
  why = get_option('json').disabled() ? '-Djson=disabled' : 'Jansson 2.11 or later was not found'
  message('libquiver-json is off: ' + why)
  subdir_done()
endif

json_sources = files(
  'decode.c',
  'draft.c',
  'encode.c',
  'journal.c',
  'load.c',
  'outcome.c',
  'owner.c',
  'reader.c',
  'record.c',
  'replay.c',
  'save.c',
  'snapshot.c',
  'trace.c',
)

json_library = library(
  'quiver-json',
  json_sources,
  c_args: [strict_args, '-DQV_BUILDING_'],
  include_directories: private_include,
  dependencies: [quiver_dep, jansson_dep, uv_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

# The installed archive would bring in the shared core, beside the static one.
json_objects = static_library('json-objects', objects: json_library.extract_all_objects(recursive: true))

quiver_json_dep = declare_dependency(link_with: json_library, dependencies: [quiver_dep, jansson_dep])
quiver_json_static_dep = declare_dependency(
  link_with: json_objects,
  dependencies: [quiver_static_dep, jansson_dep],
)
meson.override_dependency('quiver-json', quiver_json_dep)

pkgconfig.generate(
  json_library,
  description: 'Quiver: values, snapshots and journals as JSON',
  requires: core,
  libraries: jansson_dep,
)
