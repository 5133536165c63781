test('layers', find_program('check'), suite: 'layers', protocol: 'tap')
