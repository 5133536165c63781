public_include = include_directories('.')
if not is_bundled
  install_subdir('quiver', install_dir: get_option('includedir'))
endif
