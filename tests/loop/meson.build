suites += {
  'loop': [
    files(
      'clock.c',
      'fixture.c',
      'input.c',
      'lifetime.c',
      'memory.c',
      'posts.c',
      'running.c',
      'ticks.c',
      'timers.c',
      'work.c',
    ),
    [],
  ],
}
