suites += {
  'machine': [
    files(
      'calls.c',
      'charts.c',
      'crowds.c',
      'entities.c',
      'equivalence.c',
      'jumps.c',
      'memory.c',
      'mistakes.c',
      'rig.c',
      'routines.c',
      'tasks.c',
      'updates.c',
      'validate.c',
    ),
    [],
  ],
}
