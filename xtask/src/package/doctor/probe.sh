# shellcheck shell=sh
# Prints what a box is like, as KEY=VALUE lines. It only reads, and needs no more than busybox.
PATH=$PATH:/usr/sbin:/sbin
export LC_ALL=C
exec 2>/dev/null
has() { command -v "$1" >/dev/null; }
field() { sed -n "s/^$1[[:space:]]*:[[:space:]]*//p" "$2" | head -n 1; }

# A login script may have printed half a line.
echo
echo "system=$(uname -s)"
echo "machine=$(uname -m)"
echo "compatible=$(tr '\0' ' ' </sys/firmware/devicetree/base/compatible)"
echo "model=$(tr -d '\0' </sys/firmware/devicetree/base/model)"
# The fifth byte of a program is 1 if it has 32 bits, and 2 for 64.
echo "elf_class=$(dd if=/bin/sh bs=1 skip=4 count=1 | tr '\1\2' 12)"
echo "extensions=$(field flags /proc/cpuinfo)$(field Features /proc/cpuinfo)"
echo "cores=$(grep -c '^processor' /proc/cpuinfo)"
echo "memory_kb=$(field MemTotal /proc/meminfo | tr -dc 0-9)"
echo "time=$(date +%s)"
echo "image=$(cat /etc/lenslet-image)"

if [ -f /etc/lenslet-image ]; then data=/data; else data=/var/lib/lenslet; fi
while [ ! -d "$data" ]; do data=$(dirname "$data"); done
df -Pk "$data/." | tail -n 1 | {
    read -r _ _ _ free _ mount
    echo "free_kb=$free"
    echo "mount_options=$(grep " $mount " /proc/mounts | tail -n 1 | cut -d ' ' -f 4)"
}

for node in /sys/class/video4linux/video*; do
    # A camera's further nodes carry its metadata.
    [ "$(cat "$node/index")" = 0 ] || continue
    # shellcheck disable=SC2012
    ls -lL "/dev/${node##*/}" | {
        read -r mode _ _ group _
        echo "video=/dev/${node##*/} ${mode:-none} ${group:-none} $(cat "$node/name")"
    }
done

[ ! -d /run/systemd/system ] || echo "systemd=$(systemctl --version | head -n 1 | cut -d ' ' -f 2)"
if [ "$(id -u)" = 0 ]; then
    echo root=is
elif has sudo; then
    if sudo -n true; then echo root=sudo; else echo root=password; fi
fi
! has ffmpeg || echo ffmpeg=yes

! has vcgencmd || vcgencmd get_throttled | grep ^throttled=
for sensor in /sys/class/hwmon/hwmon*; do
    [ "$(cat "$sensor/name")" != rpi_volt ] || echo "low_voltage=$(cat "$sensor/in0_lcrit_alarm")"
done
