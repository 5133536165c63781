suites += {'react': [files('game.c', 'order.c'), []]}
