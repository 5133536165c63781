/* Quiver, a reactive runtime. This includes the whole core. */
#ifndef QUIVER_QUIVER_H
#define QUIVER_QUIVER_H

#include <quiver/binding.h>
#include <quiver/crowd.h>
#include <quiver/derived.h>
#include <quiver/entity.h>
#include <quiver/event.h>
#include <quiver/grid.h>
#include <quiver/hook.h>
#include <quiver/image.h>
#include <quiver/input.h>
#include <quiver/items.h>
#include <quiver/link.h>
#include <quiver/list.h>
#include <quiver/loop.h>
#include <quiver/machine.h>
#include <quiver/mod.h>
#include <quiver/observer.h>
#include <quiver/pace.h>
#include <quiver/query.h>
#include <quiver/reflect.h>
#include <quiver/signal.h>
#include <quiver/state.h>
#include <quiver/task.h>
#include <quiver/thread.h>
#include <quiver/tick.h>
#include <quiver/timer.h>
#include <quiver/trace.h>
#include <quiver/trial.h>
#include <quiver/tween.h>
#include <quiver/undo.h>
#include <quiver/world.h>

#endif
