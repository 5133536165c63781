core_sources += files(
  'filter.c',
  'late_notices.c',
  'listeners.c',
  'logged_observers.c',
  'notice.c',
  'observer.c',
  'registry.c',
  'trigger.c',
  'trigger_list.c',
)
