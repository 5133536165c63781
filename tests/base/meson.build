suites += {'base': [files('../json/folder.c', 'containers.c', 'system.c'), []]}
