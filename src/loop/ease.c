/* The easing curves. Each family is written as its `in`, from which the other two follow. */
#include <math.h>
#include <quiver/tween.h>

#include "base/compiler.h"

#define PI 3.14159265358979323846

typedef enum family { QUAD, CUBIC, QUART, QUINT, SINE, EXPO, CIRC, BACK, ELASTIC, BOUNCE } family;
typedef enum direction { EASES_IN, EASES_OUT, EASES_BOTH, DIRECTIONS } direction;

/* The C library's cos and exp2 differ in the last bit between processors, and then a journal would
 * not replay. These sum Taylor's series, by operations that round the same everywhere. */
static double cos_of_turns(double turns) {
    double angle = 2 * PI * fabs(turns - floor(turns + 0.5)), sum = 1;
    bool is_obtuse = angle > PI / 2;
    if (is_obtuse) angle = PI - angle;
    for (int n = 22; n > 0; n -= 2) sum = 1 - sum * angle * angle / (n * (n - 1));
    return is_obtuse ? -sum : sum;
}

static double power_of_two(double exponent) {
    double whole = floor(exponent), x = (exponent - whole) * 0.6931471805599453, sum = 1;
    for (int n = 17; n > 0; n--) sum = 1 + sum * x / n;
    return ldexp(sum, (int)whole);
}

/* A ball that is dropped, and bounces three times to a quarter of the last height. */
static double fall(double t) {
    double x = 2.75 * t;
    double top = x < 1 ? 0 : x < 2 ? 1.5 : x < 2.5 ? 2.25 : 2.625;
    double half_width = x < 1 ? 1 : x < 2 ? 0.5 : x < 2.5 ? 0.25 : 0.125;
    return 1 - half_width * half_width + (x - top) * (x - top);
}

static double ease_in(family f, double t) {
    const double overshoot = 1.70158; /* by a tenth */
    switch (f) {
    case QUAD: return t * t;
    case CUBIC: return t * t * t;
    case QUART: return t * t * t * t;
    case QUINT: return t * t * t * t * t;
    case SINE: return 1 - cos_of_turns(t / 4);
    case EXPO: return power_of_two(10 * t - 10);
    case CIRC: return 1 - sqrt(1 - t * t);
    case BACK: return t * t * ((overshoot + 1) * t - overshoot);
    case ELASTIC: return power_of_two(10 * t - 10) * cos_of_turns((1 - t) * 10 / 3);
    default: return 1 - fall(1 - t);
    }
}

double qv_ease_at(qv_ease ease, double t) {
    if (!(t > 0)) return 0;
    if (t >= 1) return 1;
    if (ease == QV_EASE_LINEAR || (unsigned)ease > QV_EASE_IN_OUT_BOUNCE) return t;
    family f = (family)((ease - 1) / DIRECTIONS);
    switch ((ease - 1) % DIRECTIONS) {
    case EASES_IN: return ease_in(f, t);
    case EASES_OUT: return 1 - ease_in(f, 1 - t);
    default: return t < 0.5 ? ease_in(f, 2 * t) / 2 : 1 - ease_in(f, 2 - 2 * t) / 2;
    }
}

#define NAMES(name) "in_" name, "out_" name, "in_out_" name

const char *qv_ease_name(qv_ease ease) {
    static const char *const names[] = {"linear",         NAMES("quad"),  NAMES("cubic"),
                                        NAMES("quart"),   NAMES("quint"), NAMES("sine"),
                                        NAMES("expo"),    NAMES("circ"),  NAMES("back"),
                                        NAMES("elastic"), NAMES("bounce")};
    return (unsigned)ease < COUNT_OF(names) ? names[ease] : NULL;
}
