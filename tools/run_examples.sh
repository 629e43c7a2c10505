#!/bin/sh
# Runs the packed programs beside this file: ./run [cuda] [hip] [portable] [differential] [kernels]
# Exits with 0 if some ran and all of those passed, 77 if none could run, and 1 otherwise.
here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd) || exit 1
passed=0 failed=0 skipped=0
[ $# -gt 0 ] || set -- cuda hip portable $(for part in differential kernels; do [ ! -d "$here/$part" ] || echo $part; done)

report() { # name, status, output
    case $2:$3 in
    0:*PASS*) passed=$((passed + 1)) && printf 'pass  %s\n%s' "$1" "${3%PASS*}" ;; # with a benchmark's figures
    77:*) skipped=$((skipped + 1)) && echo "skip  $1: $3" ;;
    # HIP's runtime is too large to pack, and belongs with the machine's driver.
    *libamdhip64.so*"cannot open shared object file"*)
        skipped=$((skipped + 1)) && echo "skip  $1: this machine lacks the HIP runtime that it was linked with" ;;
    *) failed=$((failed + 1)) && printf 'FAIL  %s (status %s)\n%s\n' "$1" "$2" "$3" ;;
    esac
}

try() { # name, command...
    name=$1
    shift
    # Relative, since a search path can't name a folder with a colon in it.
    output=$(cd "$here/$vendor" && LD_LIBRARY_PATH=.:../cuda${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} PYTHONPATH=. "$@" 2>&1 </dev/null)
    report "$vendor/$name" $? "$output"
}

try_python() { # name, arguments...
    name=$1
    shift
    if command -v python3 >/dev/null; then try "$name" python3 "$@"; else report "$vendor/$name" 77 "no python3"; fi
}

for vendor; do
    if [ ! -f "$here/$vendor/programs" ]; then
        echo "$vendor: not in this pack. Usage: $0 [cuda] [hip] [portable] [differential] [kernels]" >&2
        exit 1
    fi
    while read -r program; do
        case $vendor in
        differential | kernels) try_python "$program" run_on_gpu.py "$program" ;;
        *) try "$program" "./$program" ;;
        esac
    done <"$here/$vendor/programs"
    case $vendor in cuda | hip) try_python gpu_squares ../check.py ;; esac
done

echo "$passed passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ] || exit 1
[ "$passed" -gt 0 ] || exit 77
