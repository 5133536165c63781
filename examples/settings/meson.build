settings_sources = files('form.c', 'keys.c', 'main.c', 'screen.c')
