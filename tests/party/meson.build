# tests/run enables every feature, and then a missing Dear ImGui is an error.
dependency('imgui', required: get_option('examples') and get_option('auto_features').enabled())

if get_option('examples') and has_party
  test(
    'party',
    find_program('../support/on-display'),
    args: [files('check'), example_programs['party']],
    suite: 'party',
    protocol: 'tap',
    timeout: 300,
  )
endif
