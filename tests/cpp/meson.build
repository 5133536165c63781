if not add_languages('cpp', native: false, required: get_option('auto_features').enabled())
  subdir_done()
endif

# C++ is slow to optimise, and the benchmark runs the header optimised.
cpp_test_options = ['cpp_std=c++17', 'optimization=0']
cpp_suites = {
  'parts': [files('parts.cpp'), [], ['cpp_eh=none', 'cpp_rtti=false']],
  'objects': [files('objects.cpp'), [], []],
}
if has_lua and has_json
  sharing_deps = [quiver_lua_static_dep, quiver_json_static_dep]
  cpp_suites += {'sharing': [files('c_side.c', 'sharing.cpp'), sharing_deps, []]}
endif

foreach name, suite : cpp_suites
  program = executable(
    'test-cpp-' + name,
    suite[0],
    cpp_args: ['-Wshadow', '-Wconversion'],
    dependencies: [test_dep, suite[1]],
    override_options: cpp_test_options + suite[2],
  )
  test('cpp-' + name, program, suite: 'cpp', protocol: 'tap', env: test_env, timeout: 300)
endforeach
