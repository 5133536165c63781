core_sources += files(
  'cast.c',
  'costs.c',
  'describe.c',
  'environment.c',
  'export.c',
  'outline.c',
  'recorder.c',
  'take.c',
  'trace.c',
)
