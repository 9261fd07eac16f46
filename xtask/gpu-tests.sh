#!/usr/bin/env bash
# Runs a bundle's tests, those for the GPU included, and then the latter under compute-sanitizer.
# The tests that need the test data run if OXEL_TEST_DATA names its folder. One needs EGL.
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export OXEL_UNDER_TEST=$bundle/oxel OXEL_PROBES=$bundle OXEL_RELEASED=$bundle/released

skipped=(--skip ::peers:: --skip keeps_to_its_layers --skip kit::builder)
if [[ ! -d ${OXEL_TEST_DATA:-} ]]; then
    echo "OXEL_TEST_DATA is not a folder, so the tests that need it are skipped."
    skipped+=(--skip with_data)
fi
"$bundle/oxel-tests" --quiet --include-ignored "${skipped[@]}" --skip endurance
"$bundle/oxel-tests" --quiet --ignored --test-threads=1 endurance
"$bundle/oxel-unit-tests" --quiet --ignored

# One test asks the driver for too much memory, and the sanitizer would report the refusal.
sanitize() {
    echo "compute-sanitizer --tool $1"
    compute-sanitizer --tool "$1" --error-exitcode 1 "$bundle/oxel-tests" --quiet --ignored \
        --test-threads=1 ::cuda:: --skip a_shape_that_cannot_run "${@:2}"
}
# The sanitizer takes too long over the usual number of random flag sets.
export OXEL_FLAG_SETS=30
sanitize memcheck
sanitize synccheck
# It looks within a block, so the hundreds of launches on two streams would add only time, as would
# the tall columns, whose threads share nothing. It loses track of launches that several of the
# host's threads make at once. Other tests launch the same kernels as the two that need threads, and
# on one core the random flag sets run one at a time.
sanitize racecheck --skip two_streams --skip two_million --skip shared_by_threads \
    --skip threads_share --skip random_flags
echo "compute-sanitizer --tool racecheck, on one core"
taskset --cpu-list 0 compute-sanitizer --tool racecheck --error-exitcode 1 "$bundle/oxel-tests" \
    --quiet --ignored random_flags::cuda
