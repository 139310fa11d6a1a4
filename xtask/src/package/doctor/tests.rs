use std::process::Command;

use jiff::Timestamp;

use super::{
    Facts, PROBE,
    Verdict::{self, *},
};
use crate::{board::Board, process::answer};

const PI4: &str = "Welcome!
system=Linux
machine=aarch64
compatible=raspberrypi,4-model-b brcm,bcm2711
model=Raspberry Pi 4 Model B Rev 1.4
elf_class=2
extensions=fp asimd evtstrm crc32 cpuid
cores=4
memory_kb=928000
time=1000
free_kb=9000000
mount_options=rw,noatime,errors=remount-ro
video=/dev/video0 crw-rw----+ video HD Pro Webcam C920
video=/dev/video10 crw------- root bcm2835-codec-decode
systemd=252
root=sudo
ffmpeg=yes
throttled=0x0
";

/// The subject, verdict and words of all that is not fine on a healthy Pi 4, after `changes`.
fn troubles(changes: &str, board: Option<&str>) -> Vec<(&'static str, Verdict, String)> {
    let facts = Facts { text: format!("{PI4}{changes}"), heard_at: 1002 };
    let findings = facts.examine(board.map(|name| Board::load(name).unwrap()).as_ref());
    let troubles = findings.into_iter().filter(|finding| finding.verdict != Fine);
    troubles.map(|one| (one.subject, one.verdict, format!("{}; {}", one.fact, one.remedy))).collect()
}

#[test]
fn a_pi_without_the_cryptography_extension_runs_its_own_firmware_and_older() {
    for board in [None, Some("pi3"), Some("pi-zero-2"), Some("arm64")] {
        assert_eq!(troubles("", board), [], "{board:?}");
    }
}

#[test]
fn each_trouble_is_found_alone_with_its_remedy() {
    for (changes, board, subject, verdict, words) in [
        (
            "memory_kb=4000000",
            Some("pi5"),
            "processor",
            Blocks,
            "lse, rcpc, rdm, sha2, so firmware for pi5 would crash",
        ),
        ("", Some("x86-64"), "board", Blocks, "--board pi4"),
        ("machine=armv7l\nelf_class=1", None, "board", Blocks, "install a 64-bit one"),
        ("elf_class=1", None, "system", Blocks, "64-bit edition"),
        ("system=Darwin", None, "system", Blocks, "needs Linux"),
        ("cores=1", None, "board", Warning, "planned for 4"),
        ("memory_kb=400000", None, "memory", Warning, "board file"),
        ("free_kb=1000", None, "disk", Blocks, "free some"),
        ("free_kb=200000", None, "disk", Warning, "195 MB"),
        ("mount_options=ro,noatime", None, "disk", Blocks, "read-only"),
        ("video=/dev/video2 crw-rw---- root Cam", None, "camera", Warning, "udev"),
        ("systemd=", None, "systemd", Warning, "lenslet image"),
        ("systemd=241", None, "systemd", Warning, "247"),
        ("root=password", None, "sudo", Blocks, "NOPASSWD"),
        ("ffmpeg=", None, "ffmpeg", Warning, "apt-get"),
        ("time=2", None, "clock", Warning, "1000 s behind"),
        ("throttled=0x50000", None, "power", Warning, "stronger supply"),
        ("throttled=\nlow_voltage=1", None, "power", Warning, "stronger supply"),
        ("throttled=0x80000", None, "power", Warning, "heat"),
    ] {
        let found = troubles(changes, board);
        assert!(
            matches!(&found[..], [one] if (one.0, one.1) == (subject, verdict) && one.2.contains(words)),
            "{found:?}"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_probe_describes_this_machine() {
    let text = answer(Command::new("sh").args(["-c", PROBE])).unwrap();
    let findings = Facts { text, heard_at: Timestamp::now().as_second() }.examine(None);
    for subject in ["processor", "system", "clock"] {
        assert!(findings.iter().any(|one| one.subject == subject && one.verdict == Fine), "{findings:?}");
    }
    assert!(["board", "memory", "disk"].iter().all(|&subject| findings.iter().any(|one| one.subject == subject)));
}

#[test]
fn no_camera_here_is_only_a_warning() {
    assert_eq!([true, false].map(|has_node| super::host::camera(has_node).verdict), [Fine, Warning]);
}
