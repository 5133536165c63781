has_nats = false
if not has_json
  get_option('nats').require(false, error_message: 'libquiver-nats needs libquiver-json')
  message('libquiver-nats is off: it needs libquiver-json')
  subdir_done()
endif

libnats_dep = dependency('libnats', version: '>=3.4', required: get_option('nats'), include_type: 'system')
has_nats = libnats_dep.found()
if not has_nats
  why = get_option('nats').disabled() ? '-Dnats=disabled' : 'nats.c 3.4 or later was not found'
  message('libquiver-nats is off: ' + why)
  subdir_done()
endif

nats_sources = files(
  'bridge.c',
  'custody.c',
  'envelope.c',
  'ledger.c',
  'line.c',
  'request.c',
  'share.c',
  'travel.c',
)

nats_library = library(
  'quiver-nats',
  nats_sources,
  c_args: [strict_args, '-DQV_BUILDING_'],
  include_directories: private_include,
  dependencies: [quiver_json_dep, libnats_dep, uv_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

nats_objects = static_library('nats-objects', objects: nats_library.extract_all_objects(recursive: true))

quiver_nats_dep = declare_dependency(link_with: nats_library, dependencies: quiver_json_dep)
quiver_nats_static_dep = declare_dependency(
  link_with: nats_objects,
  dependencies: [quiver_json_static_dep, libnats_dep],
)
meson.override_dependency('quiver-nats', quiver_nats_dep)

pkgconfig.generate(
  nats_library,
  description: 'Quiver: events, requests and entities between processes, over NATS',
  requires: [core, json_library],
)
