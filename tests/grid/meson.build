suites += {'grid': [game_sources + files('disabling.c', 'searches.c'), [math_dep]]}
suites += {'undo': [files('../react/validate.c', '../json/folder.c', '../undo/blocks.c', '../undo/fixture.c', '../undo/properties.c', '../undo/random_game.c', '../undo/stacks.c', '../undo/trials.c', '../undo/journals.c'), [quiver_json_static_dep]]} # TEMP
