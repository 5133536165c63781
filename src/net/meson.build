lws_dep = dependency('libwebsockets', version: '>=4.1', required: get_option('net'))
lack = lws_dep.found() ? '' : 'libwebsockets 4.1 or later was not found'
part = {'lack': has_json ? lack : 'it needs libquiver-json'}
if part['lack'] != ''
  subdir_done()
endif

embed = find_program('web/embed.py')

net_sources = files(
  'channel.c',
  'collect_changes.c',
  'distance.c',
  'encode_entries.c',
  'for_scripts.c',
  'interests.c',
  'links.c',
  'receive.c',
  'reconcile.c',
  'requests.c',
  'send.c',
  'server.c',
  'session.c',
  'type_lists.c',
  'views.c',
  'visibility.c',
  'web/connection.c',
  'web/content.c',
  'web/http_server.c',
  'web/listener.c',
  'web/static_files.c',
  'web/token.c',
  'web/upgrade_check.c',
  'web/websocket.c',
)
net_sources += custom_target(
  input: 'client/quiver.mjs',
  output: 'client_files.c',
  command: [embed, '@OUTPUT@', 'qv__client_files', '@INPUT@'],
)
subdir('inspector')

part += {
  'description': 'game servers on WebSocket',
  'sources': net_sources,
  'uses_json': true,
  'private': [lws_dep, uv_dep, math_dep],
}

if not meson.is_subproject()
  install_data(
    'client/package.json',
    'client/quiver.d.mts',
    'client/quiver.mjs',
    install_dir: get_option('datadir') / 'quiver/client',
  )
endif
