# The record covers every library, so a build that leaves one out cannot be compared with it.
has_all = has_glib and has_lua and has_net and has_nats
if not has_all or get_option('default_library') == 'static' or host_machine.system() != 'linux'
  subdir_done()
endif

abi_check = find_program('./check.py')
test('abi', abi_check, args: libraries, suite: 'abi', protocol: 'tap', timeout: 120)
run_target('record-abi', command: [abi_check, '--record', libraries])
