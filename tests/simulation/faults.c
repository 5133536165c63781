#include "simulation/faults.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "support/failing_allocator.h"

typedef enum fault_kind {
    NO_FAULT,
    NO_MEMORY,
    FULL_DISK,
    KILL_AT_ALLOCATION,
    KILL_IN_WRITE,
    KILL_AT_RENAME,
} fault_kind;

static struct {
    fault_kind kind;
    int action;
    bool is_for_database;
    bool is_on, lacked_memory, was_told, cut_script_short;
    volatile sig_atomic_t lacked_room;
    const char *allowed;
    bool is_replay;
    char reports[4096];
} fault;

OUTCOME(allocation_refused)
OUTCOME(write_refused)
OUTCOME(killed_in_a_call)
OUTCOME(killed_in_a_write)
OUTCOME(killed_at_a_rename)

bool is_calm(void) { return the->step / 100 % 3 == 2; }

static void choose_fault(int action) {
    static const fault_kind kinds[] = {NO_MEMORY,     NO_MEMORY,          NO_MEMORY,
                                       NO_MEMORY,     FULL_DISK,          FULL_DISK,
                                       KILL_IN_WRITE, KILL_AT_ALLOCATION, KILL_AT_RENAME};
    fault.action = action;
    fault.kind = one_in(3) ? kinds[roll(sizeof kinds / sizeof *kinds)] : NO_FAULT;
    if (the->renames[action] && one_in(5)) fault.kind = KILL_AT_RENAME;
    if (is_calm() && fault.kind >= KILL_AT_ALLOCATION) fault.kind = NO_FAULT;
}

void plan_fault(int action) {
    memset((void *)&fault, 0, sizeof fault);
    choose_fault(action);
}

void plan_storing_fault(int action) {
    choose_fault(action);
    fault.is_for_database = true;
    if (fault.kind == KILL_AT_RENAME) fault.kind = KILL_IN_WRITE;
}

static void kill_in_call(void) {
    happened(killed_in_a_call);
    await_kill();
}

/* The system has written all that fits below the limit, so the file is torn there. */
static void on_full_disk(int signal) {
    fault.lacked_room = true;
    if (fault.kind != KILL_IN_WRITE) return;
    happened(killed_in_a_write);
    await_kill();
}

static void limit_files(rlim_t size) {
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    limit.rlim_cur = size < limit.rlim_max ? size : limit.rlim_max;
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = on_full_disk}, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
}

/* Within a new file, within the next record or transaction, or further on. */
static rlim_t choose_limit(void) {
    struct stat log = {0};
    stat(fault.is_for_database ? DATABASE "-wal" : JOURNAL, &log);
    uint32_t size = (uint32_t)log.st_size;
    if (fault.is_for_database) return one_in(3) ? roll(size + 1) : size + roll(20000);
    return one_in(3) ? roll(5000) : size + roll(one_in(3) ? 5000 : 200);
}

int __real_rename(const char *from, const char *to);
int __wrap_rename(const char *from, const char *to) {
    the->renames[fault.action] |= fault.is_on;
    if (!fault.is_on || fault.kind != KILL_AT_RENAME) return __real_rename(from, to);
    if (one_in(2)) __real_rename(from, to);
    happened(killed_at_a_rename);
    await_kill();
}

void begin_fault(void) {
    long nth = 1 + (long)roll((uint32_t)the->allocations[fault.action] + 1);
    bool is_write = fault.kind == FULL_DISK || fault.kind == KILL_IN_WRITE;
    bool is_allocation = fault.kind == NO_MEMORY || fault.kind == KILL_AT_ALLOCATION;
    rlim_t size = is_write ? choose_limit() : 0;
    failure_kind lasts = (failure_kind)(1 << roll(3));
    if (is_write) explain("fault %d at byte %ld", fault.kind, (long)size);
    if (is_allocation) explain("fault %d at allocation %ld, kind %d", fault.kind, nth, lasts);

    fault.is_on = true;
    if (is_write) limit_files(size);
    on_refusal = fault.kind == KILL_AT_ALLOCATION ? kill_in_call : NULL;
    fail_allocation(lasts, is_allocation ? nth : NO_ALLOCATION);
    start_failing();
}

bool lacked_memory(void) { return fault.lacked_memory || (fault.is_on && allocation_failed()); }

bool has_struck(void) { return lacked_memory() || fault.lacked_room; }

void end_fault(void) {
    if (!fault.is_on) return;
    stop_failing();
    limit_files(RLIM_INFINITY);
    if (allocation_failed()) happened(allocation_refused);
    if (fault.lacked_room) happened(write_refused);
    if (!fault.kind) the->allocations[fault.action] = allocations_asked_for();
    the->digest += (uint64_t)allocations_asked_for();
    fault.lacked_memory = lacked_memory();
    fault.is_on = false;
    fault.kind = NO_FAULT;
}

/* A journal that had no memory for a record gives QV_SYSTEM from then on. */
static bool is_explained(qv_status status) {
    if (status == QV_SYSTEM && fault.lacked_room) return true;
    return lacked_memory() && (status == QV_NO_MEMORY || status == QV_SYSTEM);
}

bool note_status(qv_status status, const char *call) {
    if (status == QV_OK) return true;
    expect(is_explained(status), "%s gave %s for no reason", call, qv_status_name(status));
    fault.was_told = true;
    return false;
}

bool end_attempt(qv_status status, const char *call) {
    end_fault();
    return note_status(status, call);
}

bool was_told(void) { return fault.was_told; }
bool script_was_cut_short(void) { return fault.cut_script_short; }

/* A script's errors are all QV_MISUSE. */
void hear_report(qv_world *w, qv_status status, const char *message, void *user) {
    size_t used = strlen(fault.reports);
    snprintf(fault.reports + used, sizeof fault.reports - used, "#   %s: %s\n",
             qv_status_name(status), message);
    if (fault.allowed && strstr(message, fault.allowed)) return;
    if (strstr(message, "the database cannot keep it all") && strstr(message, SCRIPT)) return;
    if (fault.is_replay && (strstr(message, "is torn") || strstr(message, "the last line fails") ||
                            strstr(message, "would lose") || strstr(message, "moss")))
        return;
    bool is_scripts = status == QV_MISUSE && lacked_memory() && strstr(message, "memory");
    expect(is_scripts || is_explained(status), "nothing explains the last report");
    fault.cut_script_short |= is_scripts || strstr(message, SCRIPT);
    fault.was_told = true;
}

void allow_report(const char *words) { fault.allowed = words; }
void allow_replayed_reports(bool is_replay) { fault.is_replay = is_replay; }
bool was_reported(const char *words) { return strstr(fault.reports, words) != NULL; }

void print_reports(void) {
    fputs(fault.reports, stdout);
    fflush(stdout);
}
