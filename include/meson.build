public_include = include_directories('.')
install_subdir('quiver', install_dir: get_option('includedir'))
