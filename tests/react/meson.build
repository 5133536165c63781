suites += {'react': [files('game.c', 'order.c', 'reflect.c'), []]}
