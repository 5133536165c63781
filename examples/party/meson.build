party_deps = [declare_dependency(compile_args: ['-std=c++17', '-fno-exceptions', '-fno-rtti'])]
has_party = add_languages('cpp', native: false, required: false)
foreach name : ['imgui', 'sdl2', 'gl']
  party_deps += dependency(name, method: 'pkg-config', required: false, include_type: 'system')
  has_party = has_party and party_deps[-1].found()
endforeach
if not has_party
  message('the party example is off: it needs a C++ compiler, Dear ImGui, SDL2 and OpenGL')
endif
