# shellcheck shell=sh disable=SC2154 # It follows common.sh.
# Removes the pipeline. With --purge, its settings and data go too.
[ $# -eq 0 ] || [ "$*" = --purge ] || fail "the only flag is --purge"
need_root
refuse_if_dpkg_owns
stop
rm -f "/usr/bin/$package" "/usr/lib/systemd/system/$package.service" "/usr/lib/systemd/system/$package@.service"
rm -rf "/usr/lib/lenslet/$name" "/usr/share/lenslet/$name" "/usr/share/doc/$package"
rmdir /usr/lib/lenslet /usr/share/lenslet 2>/dev/null || true
[ $# -eq 0 ] || purge
forget_units
