#include "net/web/wire.h"

#include <math.h>

#include "support/test.h"

static const char *written(json_t *json) {
    static char text[256];
    wire w = {0};
    qv__wire_json(&w, json);
    snprintf(text, sizeof text, "%.*s", (int)w.length, w.bytes);
    qv__wire_clear(&w, 0);
    json_decref(json);
    return text;
}

TEST(json_is_written_briefly) {
    assert_string_equal(
        written(json_pack("{s:[f,f,f,f,f,i,b,n],s:{}}", "a", 0.1, -2.05, 3.0, 1e-12, 1.5e300, -7, 1,
                          "\\\"\t\xc3\xa9")),
        "{\"a\":[0.1,-2.05,3,1e-12,1.5e+300,-7,true,null],\"\\\\\\\"\\u0009\xc3\xa9\":{}}");
}

TEST(every_real_reads_back_as_itself) {
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        double number = (double)random_below(&seed, UINT32_MAX) - INT32_MAX;
        number /= i % 2 ? pow(10, random_below(&seed, 14)) : ldexp(3, i % 200 - 100);
        assert_true(strtod(written(json_real(number)), NULL) == number);
    }
}
