# shellcheck shell=sh
# An upgrade leaves it running until the new files are in place.
[ "$1" != remove ] || stop
