core_sources += files(
  'board.c',
  'plan.c',
  'request.c',
  'rule.c',
  'scope.c',
  'transition.c',
)
