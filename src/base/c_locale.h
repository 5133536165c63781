/* A C locale makes a thread go by "C" for letters, their order and the decimal point, from the time
 * that it is entered until it is left. The rest of the host's locale stays as it is. */
#ifndef QV_BASE_C_LOCALE_H
#define QV_BASE_C_LOCALE_H

#include <locale.h>
#include <stdbool.h>

#ifndef _WIN32
#ifdef __APPLE__
#include <xlocale.h>
#endif

typedef struct c_locale {
    locale_t own, hosts;
} c_locale;

static inline bool qv__c_locale_init(c_locale *l) {
    locale_t hosts = duplocale(uselocale((locale_t)0));
    l->own =
        hosts ? newlocale(LC_COLLATE_MASK | LC_CTYPE_MASK | LC_NUMERIC_MASK, "C", hosts) : hosts;
    if (hosts && !l->own) freelocale(hosts);
    return l->own != (locale_t)0;
}

static inline void qv__c_locale_free(c_locale *l) {
    if (l->own) freelocale(l->own);
}

static inline void qv__enter_c_locale(c_locale *l) { l->hosts = uselocale(l->own); }
static inline void qv__leave_c_locale(c_locale *l) { uselocale(l->hosts); }

#else
#include <stdio.h>
#include <string.h>

/* Windows has no uselocale, so the thread is given a locale of its own, and that is changed. Where
 * the host has left it as "C", which is usual, nothing is done. */
typedef struct c_locale {
    char hosts[3][192]; /* empty for a category that was not changed */
    int threading;      /* as it was, or 0 if nothing was changed */
} c_locale;

static inline int qv__locale_category(int i) {
    return i == 0 ? LC_COLLATE : i == 1 ? LC_CTYPE : LC_NUMERIC;
}

static inline bool qv__c_locale_init(c_locale *l) { return true; }
static inline void qv__c_locale_free(c_locale *l) {}

static inline void qv__enter_c_locale(c_locale *l) {
    l->threading = 0;
    for (int i = 0; i < 3; i++) {
        const char *name = setlocale(qv__locale_category(i), NULL);
        *l->hosts[i] = '\0';
        if (!name || strcmp(name, "C") == 0) continue;
        snprintf(l->hosts[i], sizeof l->hosts[i], "%s", name);
        if (!l->threading) l->threading = _configthreadlocale(_ENABLE_PER_THREAD_LOCALE);
        setlocale(qv__locale_category(i), "C");
    }
}

static inline void qv__leave_c_locale(c_locale *l) {
    for (int i = 0; i < 3; i++) {
        if (*l->hosts[i]) setlocale(qv__locale_category(i), l->hosts[i]);
    }
    if (l->threading > 0) _configthreadlocale(l->threading);
}
#endif

#endif
