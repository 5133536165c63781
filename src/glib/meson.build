gio_dep = dependency('gio-2.0', version: '>=2.68', required: get_option('glib'), include_type: 'system')
has_glib = gio_dep.found()
if not has_glib
  why = get_option('glib').disabled() ? '-Dglib=disabled' : 'GIO 2.68 or later was not found'
  message('libquiver-glib is off: ' + why)
  subdir_done()
endif

glib_library = library(
  'quiver-glib',
  files('model.c', 'owner.c', 'property.c', 'source.c'),
  c_args: [strict_args, '-DQV_BUILDING_'],
  dependencies: [quiver_dep, gio_dep],
  gnu_symbol_visibility: 'hidden',
  version: meson.project_version(),
  install: true,
)

# The installed archive would bring in the shared core, beside the static one.
glib_objects = static_library('glib-objects', objects: glib_library.extract_all_objects(recursive: true))

quiver_glib_dep = declare_dependency(link_with: glib_library, dependencies: [quiver_dep, gio_dep])
quiver_glib_static_dep = declare_dependency(
  link_with: glib_objects,
  dependencies: [quiver_static_dep, gio_dep],
)
meson.override_dependency('quiver-glib', quiver_glib_dep)

pkgconfig.generate(
  glib_library,
  description: 'Quiver: signals as GObject properties, and lists as GListModels',
  requires: [core, 'gio-2.0'],
)
