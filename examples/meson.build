# Each folder or file here is one example.

# The tests compare what each of these prints with tests/examples/NAME.txt.
small_examples = []
foreach name : ['cards', 'first', 'menu']
  small_examples += executable(name, name + '.c', dependencies: quiver_static_dep)
endforeach
