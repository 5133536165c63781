shapes_sources = files('machines.c', 'reactions.c', 'shape.c', 'signals.c', 'states.c', 'timers.c')
suites += {'shapes': [game_sources + shapes_sources, []]}
