core_sources += files(
  'entities.c',
  'field.c',
  'hierarchy.c',
  'matcher.c',
  'names.c',
  'pattern.c',
  'pool.c',
  'selection.c',
  'store.c',
  'type.c',
  'value.c',
)
