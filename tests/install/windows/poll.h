/* See posix.h. With no descriptors, poll is a way to sleep. */
#include <winsock2.h>

static inline int poll(struct pollfd *fds, int count, int ms) {
    return count ? lacks("poll") : usleep(ms * 1000);
}
