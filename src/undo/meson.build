core_sources += files(
  'apply_step.c',
  'attempts.c',
  'capture_step.c',
  'for_libraries.c',
  'input.c',
  'queue.c',
  'saved_members.c',
  'saved_ties.c',
  'step.c',
  'trial.c',
  'undo_stack.c',
)
