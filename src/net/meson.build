net_option = get_option('net').require(has_json, error_message: 'libquiver-net needs libquiver-json')
lws_dep = dependency('libwebsockets', version: '>=4.1', required: net_option)
has_net = lws_dep.found()
if not has_net
  why = has_json ? 'libwebsockets 4.1 or later was not found' : 'it needs libquiver-json'
  message('libquiver-net is off: ' + (get_option('net').disabled() ? '-Dnet=disabled' : why))
  subdir_done()
endif

embed = find_program('web/embed.py')

net_sources = files(
  'changes.c',
  'directory.c',
  'dispatch.c',
  'feeds.c',
  'input.c',
  'places.c',
  'server.c',
  'session.c',
  'web/files.c',
  'web/listener.c',
  'web/origin.c',
  'web/site.c',
  'web/socket.c',
  'web/token.c',
  'web/wire.c',
)
net_sources += custom_target(
  input: 'client/quiver.mjs',
  output: 'client_files.c',
  command: [embed, '@OUTPUT@', 'qv__client_files', '@INPUT@'],
)
subdir('inspector')

net_library = library(
  'quiver-net',
  net_sources,
  c_args: [strict_args, '-DQV_BUILDING_'],
  include_directories: private_include,
  dependencies: [quiver_json_dep, lws_dep, uv_dep, math_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)
net_objects = static_library('net-objects', objects: net_library.extract_all_objects(recursive: true))

quiver_net_dep = declare_dependency(link_with: net_library, dependencies: quiver_dep)
quiver_net_static_dep = declare_dependency(
  link_with: net_objects,
  dependencies: [quiver_json_static_dep, lws_dep],
)
meson.override_dependency('quiver-net', quiver_net_dep)

pkgconfig.generate(net_library, description: 'Quiver: game servers on WebSocket', requires: [core, json_library])
install_data(
  'client/package.json',
  'client/quiver.d.mts',
  'client/quiver.mjs',
  install_dir: get_option('datadir') / 'quiver/client',
)
