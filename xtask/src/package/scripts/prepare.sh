# shellcheck shell=sh disable=SC2154 # It follows common.sh.
# prepare [INSTANCE]: makes a site's settings and environment file, unless it has them. Its unit runs this at each start.
need_root
case ${1:-} in
*[!A-Za-z0-9_-]*) fail "an instance's name may have only letters, digits, - and _" ;;
esac
site=/etc/lenslet/$name${1:+@$1}
mkdir -p /etc/lenslet
# Instances that start together must not take the same port.
exec 9</etc/lenslet
flock 9

# Each is made aside and then renamed, so that a power cut leaves no half of it, and root follows no link of the user's.
draft=/etc/lenslet/.draft
rm -rf $draft
if [ ! -d "$site" ]; then
    mkdir -m 750 $draft
    chown lenslet:lenslet $draft
    mv -T $draft "$site"
elif [ "$(stat -L -c %u "$site")" = 0 ]; then
    # It was made by hand, and the console could not save in it. On a read-only disk it still runs.
    [ ! -e "$site/settings.toml" ] || chown -h lenslet:lenslet "$site/settings.toml" || true
    chown lenslet:lenslet "$site" || true
fi
if [ ! -e "$site/settings.toml" ]; then
    cp "/usr/share/lenslet/$name/settings.toml" $draft
    chown lenslet:lenslet $draft
    mv -T $draft "$site/settings.toml"
fi
if [ ! -e "$site.env" ]; then
    port=8650
    while grep -qsw $port /etc/lenslet/*.env; do port=$((port + 1)); done
    # On the default port a console that cannot listen is only a warning.
    if [ $port = 8650 ]; then comment='#'; else comment=; fi
    umask 077
    cat >$draft <<EOF
# Read at each start. A console that listens beyond loopback needs a token.
#LENSLET_TOKEN=
#LENSLET_LOG=info
${comment}LENSLET_FLAGS=--listen 127.0.0.1:$port
EOF
    sync $draft
    mv -T $draft "$site.env"
fi
