core_sources += files(
  'clock.c',
  'inlet.c',
  'loop.c',
  'mailbox.c',
  'parcel.c',
  'run.c',
  'schedule.c',
  'system.c',
  'tick.c',
  'timer.c',
  'turn.c',
  'work.c',
)
