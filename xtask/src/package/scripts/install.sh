# shellcheck shell=sh disable=SC2154,SC2164 # It follows common.sh, which has `set -e`.
# Installs or upgrades the pipeline. Settings and data are kept.
need_root
refuse_if_dpkg_owns
command -v systemctl >/dev/null || fail "this box has no systemd; give files/usr/bin/$package to its own service manager"
cd "$(dirname "$0")/files"
"usr/bin/$package" --check || fail "the firmware does not run on this box; package it with the right --board"

if [ -e "$installed" ]; then occasion=again; else occasion=first; fi
find usr -type d | while IFS= read -r folder; do mkdir -p "/$folder"; done
# A rename replaces even a running program, and a full disk leaves the old file whole.
find usr -type f | while IFS= read -r file; do
    if [ -x "$file" ]; then mode=755; else mode=644; fi
    cp "$file" "/$file.partial"
    chmod $mode "/$file.partial"
    sync "/$file.partial"
    mv -f "/$file.partial" "/$file"
done
find "/usr/share/lenslet/$name" -type f | while IFS= read -r file; do [ -e ".$file" ] || rm -f "$file"; done
cp ../uninstall "/usr/lib/lenslet/$name/uninstall"
activate $occasion
