suites += {'signal': [files('effects.c', 'nodes.c', 'store.c', 'values.c'), []]}
