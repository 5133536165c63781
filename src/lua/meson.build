lua_dep = dependency('lua5.4', 'lua-5.4', 'lua54', 'lua', version: ['>=5.4.4', '<5.5'], required: get_option('lua'))
lack = lua_dep.found() ? '' : 'Lua 5.4 (5.4.4 or later) was not found'
if cc.sizeof('void *') != 8
  lack = 'it needs 64-bit pointers'
endif

lua_sources = files(
  'argument.c',
  'bond.c',
  'budget.c',
  'call.c',
  'chart.c',
  'class.c',
  'complaint.c',
  'derived.c',
  'entity.c',
  'event.c',
  'field.c',
  'handle.c',
  'hook.c',
  'layout.c',
  'list.c',
  'load.c',
  'machine.c',
  'member.c',
  'migrate.c',
  'module.c',
  'observer.c',
  'order.c',
  'owner.c',
  'pattern.c',
  'query.c',
  'routine.c',
  'sandbox.c',
  'script.c',
  'signal.c',
  'source.c',
  'startup.c',
  'state.c',
  'timer.c',
  'type.c',
  'view.c',
  'watch.c',
  'write.c',
)

part = {
  'description': 'game rules in Lua',
  'lack': lack,
  'sources': lua_sources,
  'c_args': cc.get_supported_arguments('-fno-plt'),
  'public': lua_dep,
  'private': [uv_dep, math_dep],
}
