# shellcheck shell=bash
# TAP for suites written in shell. Gives a folder, $scratch, that is removed at exit.

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
checks=0 failed_checks=0

# check NAME COMMAND... passes if the command does, and shows its output if not.
check() {
    local name=$1 output
    shift
    checks=$((checks + 1))
    if output=$("$@" 2>&1); then
        echo "ok $checks - $name"
    else
        failed_checks=$((failed_checks + 1))
        echo "not ok $checks - $name"
        echo "# ${output//$'\n'/$'\n'# }"
        echo "$name: $output" >&2
    fi
}

# prints FILE COMMAND... passes if the command does, and writes just what the file holds.
prints() {
    local expected=$1
    shift
    "$@" >"$scratch/printed" 2>&1 || echo "exit status $?" >>"$scratch/printed"
    diff -u "$expected" "$scratch/printed"
}

# Comes last, so that a suite that dies early has no plan and fails.
finish() {
    echo "1..$checks"
    ((failed_checks == 0))
}
