core_sources += files('callbacks.c', 'charts.c', 'signals.c', 'stop_time.c', 'why.c')
