core_sources += files(
  'derived_states.c',
  'entity_states.c',
  'logged_states.c',
  'plan_transition.c',
  'request.c',
  'scope.c',
  'transition.c',
)
