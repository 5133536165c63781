if not has_net
  subdir_done()
endif

net_tests = files(
  'files.c',
  'game.c',
  'link.c',
  'mirrors.c',
  'refusals.c',
  'sessions.c',
  'views.c',
  'wire.c',
)
suites += {'net': [net_tests, [quiver_net_static_dep]]}
