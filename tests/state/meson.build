state_sources = files('app.c', 'derived.c', 'patterns.c', 'random_requests.c', 'scopes.c', 'transitions.c')
suites += {'state': [game_sources + state_sources, []]}
