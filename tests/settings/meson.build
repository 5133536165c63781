if get_option('examples')
  test('settings', find_program('check.py'), args: example_programs['settings'], suite: 'settings', protocol: 'tap')
endif
