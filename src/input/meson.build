core_sources += files('feed.c', 'scripts.c')
