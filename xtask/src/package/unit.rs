//! Where things are on a box, and the hardened systemd unit that runs firmware there.

/// The user and the group that firmware runs as.
pub(crate) const USER: &str = "lenslet";

/// The folder of `settings.toml`. It belongs to [`USER`], because the console saves by renaming a file in it.
pub(crate) fn settings_folder(name: &str) -> String {
    format!("/etc/lenslet/{name}")
}

/// Holds `LENSLET_TOKEN` and `LENSLET_FLAGS`. Root reads it, so it lies outside the folder that firmware can write.
pub(crate) fn environment_file(name: &str) -> String {
    format!("/etc/lenslet/{name}.env")
}

/// The folder for `state` and `out`. Systemd makes it.
pub(crate) fn data_folder(name: &str) -> String {
    format!("/var/lib/lenslet/{name}")
}

/// The firmware's flags for this layout, and then those of the environment file, as `ExecStart` takes them.
pub(crate) fn firmware_flags(name: &str) -> String {
    let (settings, data) = (settings_folder(name), data_folder(name));
    format!("--settings {settings}/settings.toml --state {data}/state --out {data}/out --demo-apart $LENSLET_FLAGS")
}

/// A service whose main process speaks the notify protocol, feeds the watchdog, and reloads on SIGHUP.
pub(crate) struct Unit<'a> {
    /// Names its folders. A template's has `%i` in it.
    pub(crate) name: &'a str,
    pub(crate) description: &'a str,
    /// For `ExecStart`.
    pub(crate) command: &'a str,
    /// Further lines of `[Service]`, which win over the usual ones.
    pub(crate) extra: &'a [&'a str],
}

impl Unit<'_> {
    pub(crate) fn text(&self) -> String {
        let Self { name, description, command, extra } = self;
        let (settings, environment, data) = (settings_folder(name), environment_file(name), data_folder(name));
        let extra: String = extra.iter().map(|line| format!("{line}\n")).collect();
        format!(
            "\
# Written by Lenslet, which will replace it. Make changes with `systemctl edit`.
[Unit]
Description={description}
After=network.target
# Nobody visits the box, so it never gives up.
StartLimitIntervalSec=0

[Service]
Type=notify
ExecStart={command}
ExecReload=/bin/sh -c 'kill -HUP $MAINPID'
EnvironmentFile=-{environment}
SyslogIdentifier=lenslet-{name}
Restart=always
RestartSec=3
WatchdogSec=60
TimeoutStartSec=180
TimeoutStopSec=30
# The firmware ends its own ffmpeg, so that recordings are finished.
KillMode=mixed

User={USER}
Group={USER}
SupplementaryGroups=video
UMask=0027
# Each folder here becomes a mount of its own, and files cannot be renamed from one mount to another.
StateDirectory=lenslet/{name}
StateDirectoryMode=0750
WorkingDirectory=-{data}
ReadWritePaths=-{settings}
ProtectSystem=strict
ProtectHome=yes
PrivateTmp=yes

# 81 is video4linux. Its name is unknown until a driver is loaded, which would shut out a camera plugged in later.
DevicePolicy=closed
DeviceAllow=char-81 rw

CapabilityBoundingSet=
NoNewPrivileges=yes
LockPersonality=yes
MemoryDenyWriteExecute=yes
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
ProtectProc=invisible
RemoveIPC=yes
RestrictAddressFamilies=AF_UNIX AF_INET AF_INET6 AF_NETLINK
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
# This includes @resources, without which lanes could not be pinned.
SystemCallFilter=@system-service
SystemCallErrorNumber=EPERM
{extra}
[Install]
WantedBy=multi-user.target
"
        )
    }
}
