sqlite_dep = dependency('sqlite3', version: '>=3.38', required: get_option('sqlite'))
lack = sqlite_dep.found() ? '' : 'SQLite 3.38 or later was not found'

part = {
  'description': 'worlds in SQLite databases',
  'lack': has_json ? lack : 'it needs libquiver-json',
  'sources': files(
    'connection.c',
    'database.c',
    'open_close.c',
    'read_world.c',
    'requests.c',
    'statements.c',
    'subtrees.c',
    'writer.c',
  ),
  'uses_json': true,
  'private': [sqlite_dep, uv_dep, math_dep],
}
