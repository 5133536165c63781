signal_sources = files(
  'bindings.c',
  'effects.c',
  'lists.c',
  'live_lists.c',
  'no_memory.c',
  'nodes.c',
  'pace.c',
  'random_graphs.c',
  'replica.c',
  'sequences.c',
  'store.c',
  'validate.c',
  'values.c',
  'watchers.c',
  'watching.c',
)
suites += {'signal': [signal_sources, []]}
