if not has_net or not get_option('examples')
  subdir_done()
endif

node = find_program('node')

# Debian keeps the `ws` package where only its own build of Node looks.
node_env = environment()
node_env.append('NODE_PATH', '/usr/share/nodejs')

playground = executable('playground', 'playground.c', dependencies: [quiver_net_static_dep, uv_dep])

browser_tests = {
  'arena': [files('arena.mjs'), example_programs['arena']],
  'arena_rooms': [files('arena_rooms.mjs'), example_programs['arena']],
  'client': [files('client.mjs'), playground],
  'inspector': [files('inspector.mjs'), example_programs['inspector'], has_lua ? cli : []],
}
if has_lua
  browser_tests += {'arena_kills': [files('arena_kills.mjs'), example_programs['arena']]}
  browser_tests += {'inspector_debugging': [files('inspector_debugging.mjs'), cli]}
endif
if has_lua and has_sqlite
  browser_tests += {'zone': [files('zone.mjs'), cli]}
endif
foreach name, args : browser_tests
  test(name, node, args: args, env: node_env, suite: 'browser', protocol: 'tap', timeout: 300)
endforeach
