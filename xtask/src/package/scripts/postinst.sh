# shellcheck shell=sh
case $1 in
configure) if [ -z "${2:-}" ]; then activate first; else activate again; fi ;;
abort-*) activate again ;;
esac
