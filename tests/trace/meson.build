suites += {'trace': [game_sources + files('causes.c', 'exports.c', 'outline.c', 'ring.c'), []]}
