/* What players and the inspector's pages can send. net/party.h gives the form of the script. */
#include "fuzz/fuzz.h"
#include "net/party.h"
#include "react/validate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    qv_world *w = open_world();
    qv_loop_open(w, .manual_clock = true);
    party_set_up(w);
    assert_ok(party_serve());
    assert_ok(party_inspect());
    party_play((const char *)bytes, size);
    party_check_mirrors();
    validate_world(w);
    discard_world(w);
    party_clear_up();
    return 0;
}
