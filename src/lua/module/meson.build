# The interpreter supplies Lua's own symbols, and looks in lib/ whatever the system's libdir is.
lua_module = shared_module(
  'quiver',
  name_prefix: '',
  name_suffix: 'so',
  objects: lua_library.extract_all_objects(recursive: true),
  dependencies: quiver_static_dep,
  install: true,
  install_dir: 'lib/lua/5.4',
)

install_data('../quiver.lua', install_dir: get_option('datadir') / 'quiver/lua')
