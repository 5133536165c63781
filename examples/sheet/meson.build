sheet_dep = declare_dependency(
  include_directories: include_directories('.', '..'),
  link_with: static_library(
    'sheet',
    files('formula.c', 'sheet.c', 'sheet_window.c'),
    include_directories: [public_include, include_directories('..')],
    dependencies: gtk_dep,
  ),
  dependencies: [quiver_glib_static_dep, gtk_dep, math_dep],
)
