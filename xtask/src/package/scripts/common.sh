# shellcheck shell=sh disable=SC2154 # The lines before it set `name` and `advice`.
set -eu
umask 022
PATH=$PATH:/usr/sbin:/sbin
package=lenslet-$name
wants=/etc/systemd/system/multi-user.target.wants
# Only a purge removes it. Settings prove nothing, since they may be put there before the first install.
installed=/etc/lenslet/.$name.installed

systemd_runs() {
    [ -d /run/systemd/system ]
}

# A site's policy-rc.d may forbid it.
may_start() {
    systemd_runs || return 1
    [ -x /usr/sbin/policy-rc.d ] || return 0
    /usr/sbin/policy-rc.d "$package.service" start || [ $? -ne 101 ]
}

add_user() {
    for group in video lenslet; do
        getent group $group >/dev/null || groupadd --system $group
    done
    getent passwd lenslet >/dev/null || useradd --system --gid lenslet --groups video --no-create-home \
        --home-dir /var/lib/lenslet --shell /usr/sbin/nologin lenslet
}

# Whether the new firmware takes every site's settings. If not, what is running is better left alone.
settings_fit() {
    for file in "/etc/lenslet/$name/settings.toml" "/etc/lenslet/$name"@*/settings.toml; do
        [ ! -e "$file" ] || "/usr/bin/$package" --check --settings "$file" || return 1
    done
}

# Follows the unpacking. $1 is `first`, or `again` if an earlier choice of enabled units stands.
activate() {
    add_user
    "/usr/lib/lenslet/$name/prepare"
    if [ "$1" = first ] && command -v systemctl >/dev/null; then
        systemctl --quiet --root=/ enable "$package.service"
    fi
    touch "$installed"
    ! systemd_runs || systemctl daemon-reload
    if ! settings_fit; then
        echo "warning: $package was not started again, because of the above." >&2
        echo "Correct that, then: sudo systemctl restart $package" >&2
    elif may_start; then
        # A node may wait long for its peers, so nothing waits for it.
        systemctl --no-block try-restart "$package.service" "$package@*.service"
        for link in "$wants/$package.service" "$wants/$package"@*.service; do
            [ ! -L "$link" ] || systemctl --no-block start "${link##*/}"
        done
    fi
    if [ "$1" = first ] && [ -n "$advice" ]; then
        echo "$advice"
    fi
}

stop() {
    ! systemd_runs || systemctl stop "$package.service" "$package@*.service" || true
}

# Follows the removal of the files. Which units are enabled is a setting, and so stays.
forget_units() {
    ! systemd_runs || systemctl daemon-reload || true
}

# The user stays, since other pipelines may run as it.
purge() {
    rm -f "$wants/$package.service" "$wants/$package"@*.service "/etc/lenslet/$name.env" "$installed"
    rm -rf "/etc/lenslet/$name" "/etc/lenslet/$name"@* "/var/lib/lenslet/$name" "/var/lib/lenslet/$name"@*
    rmdir /etc/lenslet /var/lib/lenslet 2>/dev/null || true
}

fail() {
    echo "error: $1" >&2
    exit 1
}

need_root() {
    [ "$(id -u)" = 0 ] || fail "this needs root; run it with sudo"
}

refuse_if_dpkg_owns() {
    if dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q ' installed$'; then
        fail "$package was installed from a .deb; use apt to change it"
    fi
}
