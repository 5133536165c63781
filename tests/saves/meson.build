if has_json and has_lua
  test('saves', find_program('check'), args: cli, suite: 'saves', protocol: 'tap', timeout: 300)
endif
