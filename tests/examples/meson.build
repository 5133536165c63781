if get_option('examples')
  test('examples', find_program('check'), args: small_examples, suite: 'examples', protocol: 'tap')
endif
