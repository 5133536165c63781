/* See posix.h. */
struct rlimit {
    size_t rlim_cur, rlim_max;
};
