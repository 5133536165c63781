/* See posix.h. The sample game has a type with the name of this function of Windows's. */
#pragma GCC system_header
#define Sleep sleep_of_windows
#include_next <uv.h>
#undef Sleep
