# shellcheck shell=sh
case $1 in
remove) forget_units ;;
purge) purge && forget_units ;;
esac
