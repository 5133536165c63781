suites += {'grid': [game_sources + files('disabling.c', 'searches.c'), [math_dep]]}
