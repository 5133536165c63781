// Quiver for C++17: a typed layer over the C API, with no library of its own. See docs/cpp.md.
//
// The C headers have the rules, and these say only what differs. Conventions of the whole layer:
// - A callback takes those of its arguments that it wants, in their order.
// - Options go in braces after a callback: {qv::once, qv::owned_by(orc)}.
// - An entity or a handle is a small value that owns nothing, and by default is null. cancel() ends
//   a handle's object, and qv::scoped does so in its destructor.
// - id() and c_world() give what the C functions take.
#ifndef QUIVER_QUIVER_HPP
#define QUIVER_QUIVER_HPP

#include <quiver/cpp/chart.hpp>
#include <quiver/cpp/list.hpp>
#include <quiver/cpp/machine.hpp>
#include <quiver/cpp/mailbox.hpp>
#include <quiver/cpp/signal.hpp>
#include <quiver/cpp/tick.hpp>
#include <quiver/cpp/undo.hpp>
#include <quiver/cpp/world.hpp>
#include <quiver/quiver.h>

#endif
