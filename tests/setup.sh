# shellcheck shell=bash
# Installing packages and configuring builds, for the run scripts. Source it from the project's root.

# A need is "DEBIAN-PACKAGE:KIND:NAME", where KIND is cmd (a program), pc (a pkg-config module) or
# deb (something that only the package manager can tell).
# shellcheck disable=SC2034
core_needs=(gcc:cmd:cc libc6-dev:deb: meson:cmd:meson ninja-build:cmd:ninja pkgconf:cmd:pkg-config
    libuv1-dev:pc:libuv)

is_met() {
    local package kind name
    IFS=: read -r package kind name <<<"$1"
    case $kind in
    cmd) command -v "$name" >/dev/null ;;
    pc) pkg-config --exists "$name" 2>/dev/null ;;
    deb)
        ! command -v dpkg-query >/dev/null ||
            [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]]
        ;;
    esac
}

# Installs the needs that are not met, or names them where there is no apt-get.
need() {
    local missing=() as_root=() item
    for item; do is_met "$item" || missing+=("${item%%:*}"); done
    ((${#missing[@]})) || return 0

    if ! command -v apt-get >/dev/null; then
        echo "Please install these (their Debian names) and run this again: ${missing[*]}" >&2
        exit 1
    fi
    if ((EUID != 0)); then
        if ! command -v sudo >/dev/null; then
            echo "As root, run: apt-get update && apt-get install ${missing[*]}" >&2
            exit 1
        fi
        as_root=(sudo)
    fi
    echo "Installing with ${as_root[*]:+sudo }apt-get: ${missing[*]}" >&2
    "${as_root[@]}" apt-get update -qq >&2
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    echo "$output" >&2
    return 1
}

# configure DIR [MESON-OPTION...] starts afresh when the options or the installed libraries change.
configure() {
    local dir=$1 wanted
    shift
    wanted="$PWD ${CC:-} ${CPATH:-} ${LIBRARY_PATH:-} $* $(pkg-config --list-all 2>/dev/null | sort | cksum)"
    [[ -f $dir/configured && $(<"$dir/configured") == "$wanted" ]] && return
    rm -rf "$dir/meson-private"
    quietly meson setup "$dir" "$@"
    echo "$wanted" >"$dir/configured"
}

# The sanitizers of gcc 12 and clang 14 crash at random under the wider address randomisation of
# recent kernels.
with_fixed_addresses() {
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}
