suites += {'base': [files('containers.c'), []]}
