/* See posix.h. With no descriptors, poll is a way to sleep. */
#define poll(fds, count, ms) ((count) ? lacks("poll") : usleep((ms)*1000))
