core_sources += files(
  'cell.c',
  'computed.c',
  'edge.c',
  'effect.c',
  'graph.c',
  'probe.c',
  'queue.c',
  'signal.c',
)
