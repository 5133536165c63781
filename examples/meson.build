# An example is {name: [sources, extra dependencies]}, and is built as example-NAME.
# `examples/run --list` shows the comment above each.
examples = {}

subdir('arena')
# A game server. Bots play a match on TCP; people can with --serve, or in a browser with --web.
examples += {'arena': [arena_sources, [arena_rules_dep, arena_data_dep, arena_lua_dep, arena_web_dep, uv_dep]]}
# A card duel with previews, undo and an opponent that looks ahead. Add --play to take the turns.
examples += {'cards': [files('cards/main.c', 'cards/opponent.c', 'cards/rules.c'), []]}
if has_nats
  cluster_sources = files('cluster/children.c', 'cluster/main.c', 'cluster/node.c', 'cluster/protocol.c')
  # Three arena processes on a private nats-server. A player moves between them.
  examples += {'cluster': [cluster_sources, [arena_rules_dep, quiver_nats_static_dep, uv_dep]]}
endif
# A million creatures as one crowd, with a live histogram of their states.
examples += {'critters': [files('critters.c'), []]}
# The first program: an event, a component and two observers.
examples += {'first': [files('first.c'), []]}
# A guard who patrols, chases and attacks, as coroutine states.
examples += {'guard': [files('guard.c'), []]}
if has_net
  # A small dungeon that runs by itself, to look into with the inspector.
  examples += {'inspector': [files('inspector.c'), [quiver_net_static_dep, uv_dep]]}
endif
# A game's screens as states.
examples += {'menu': [files('menu.c'), []]}
# Menus with a back button, and a tween as a routine.
examples += {'wizard': [files('wizard.c'), []]}
subdir('party')
if has_party
  # A fight in a Dear ImGui window, in C++, with forecasts and undo.
  examples += {'party': [files('party/main.cpp'), party_deps]}
endif
subdir('settings')
# A form in the terminal, with validation, Apply and undo.
examples += {'settings': [settings_sources, []]}
subdir('swarm')
if has_swarm
  # A real-time game in an SDL window: thousands of enemies, upgrades, saves and two Lua mods.
  examples += {'swarm': [swarm_sources, swarm_deps]}
endif
subdir('todo')
if has_todo
  # TodoMVC in a GTK 4 window. A number starts it with that many todos.
  examples += {'todo': [files('todo/main.c'), [todo_dep]]}
  subdir('sheet')
  # A spreadsheet in a GTK 4 window, with formulas, error values and undo.
  examples += {'sheet': [files('sheet/main.c'), [sheet_dep]]}
endif

# A script is {name: its main file}, and the quiver command runs it.
scripts = {}
# A game to play in the terminal, all in Lua: traps, ailments, a quest and a boss.
scripts += {'dungeon': files('dungeon/main.lua')}
# A persistent online RPG for browsers, with its server in Lua alone.
scripts += {'zone': files('zone/main.lua')}

example_programs = {}
foreach name, example : examples
  program = executable('example-' + name, example[0], dependencies: [quiver_static_dep, example[1]])
  example_programs += {name: program}
endforeach

# The tests compare what each of these prints with tests/examples/NAME.txt.
small_examples = []
foreach name : ['cards', 'critters', 'first', 'guard', 'menu', 'wizard']
  small_examples += example_programs[name]
endforeach
