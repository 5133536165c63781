if has_glib
  glib_sources = files('loop.c', 'models.c', 'properties.c')
  suites += {'glib': [glib_sources, [quiver_glib_static_dep, thread_dep]]}
endif
