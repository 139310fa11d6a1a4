#!/bin/sh
# shellcheck disable=SC2154 # udhcpc sets the variables.
# udhcpc runs this when a lease changes. It leaves a static address on the same interface alone.
file=/run/lenslet/lease-$interface
old=$(cat "$file" 2>/dev/null)
new=$ip/$mask

forget() {
    [ -z "$old" ] || ip address del "$old" dev "$interface" 2>/dev/null
    rm -f "$file"
}

case $1 in
deconfig) forget ;;
bound | renew)
    if [ "$old" != "$new" ]; then
        forget
        ip address add "$new" broadcast + dev "$interface" && echo "$new" >"$file"
        echo "<4>lenslet: $interface has the address $new, by DHCP" >/dev/kmsg
    fi
    metric=$((100 + $(cat "/sys/class/net/$interface/ifindex")))
    [ -z "$router" ] || ip route replace default via "${router%% *}" dev "$interface" metric $metric
    [ -z "$ntpsrv" ] || echo "$ntpsrv" >"$NTP_FILE"
    if [ -n "$dns" ] && [ -z "$HAS_DNS" ]; then
        {
            [ -z "$domain" ] || echo "search $domain"
            for server in $dns; do echo "nameserver $server"; done
        } >/etc/resolv.conf.new
        mv /etc/resolv.conf.new /etc/resolv.conf
    fi
    ;;
esac
