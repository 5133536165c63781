gtk_dep = dependency('gtk4', version: '>=4.8', required: false, include_type: 'system')
has_todo = has_glib and gtk_dep.found()
if not has_todo
  message('the todo and sheet examples are off: they need libquiver-glib, and GTK 4.8 or later')
  subdir_done()
endif

todo_dep = declare_dependency(
  include_directories: include_directories('.', '..'),
  link_with: static_library(
    'todo',
    files('row.c', 'style.c', 'todos.c', 'window.c'),
    include_directories: [public_include, include_directories('..')],
    dependencies: gtk_dep,
  ),
  dependencies: [quiver_glib_static_dep, gtk_dep],
)
