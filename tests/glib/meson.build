if has_glib
  glib_sources = files('loop.c', 'models.c', 'no_memory.c', 'properties.c')
  suites += {'glib': [glib_sources, [quiver_glib_static_dep, famine_dep, thread_dep]]}
endif
