//! Whether a box can run firmware.

use super::{Facts, Finding, Verdict, processor};
use crate::board::Board;

/// Room for two firmwares and their logs, and room to record in.
const LEAST_FREE_MB: u64 = 50;
const AMPLE_FREE_MB: u64 = 500;
/// It knows every key of the unit.
const OLDEST_SYSTEMD: u32 = 247;
const MOST_CLOCK_ERROR_S: u64 = 60;
/// Words in the names of video devices that are no cameras.
const CODECS: [&str; 9] = ["codec", "-isp", "pispbe", "rpivid", "-dec", "-enc", "vdec", "venc", "-rga"];

impl Facts {
    /// For firmware of the `chosen` board, or else of the box's own.
    pub(super) fn examine(&self, chosen: Option<&Board>) -> Vec<Finding> {
        if self.get("system") != "Linux" {
            return vec![Finding::blocks("system", format!("it runs {}", self.get("system")), "firmware needs Linux")];
        }
        let board = chosen.cloned().map_or_else(|| self.board(), Ok);
        let mut findings = match &board {
            Ok(board) => {
                [Some(self.identity(board)), self.processor(board), self.memory(board)].into_iter().flatten().collect()
            }
            Err(error) => {
                let message = error.to_string();
                let (fact, remedy) = message.split_once("; ").unwrap_or((&message, "give --board"));
                vec![Finding::blocks("board", fact, remedy)]
            }
        };
        findings.extend(board.is_ok().then(|| self.userland()).flatten());
        findings.extend(self.disk());
        findings.extend(self.cameras());
        findings.push(self.systemd());
        findings.extend((!self.get("systemd").is_empty()).then(|| self.root()));
        findings.push(self.ffmpeg());
        findings.extend(self.clock().into_iter().chain(self.power()));
        findings
    }

    /// The remedy for firmware that does not suit the box.
    fn better_board(&self, board: &Board) -> String {
        match self.board() {
            Ok(own) if own.name != board.name => format!("build with --board {}", own.name),
            _ => "write a board file that describes this box, and give it to --board".into(),
        }
    }

    fn identity(&self, board: &Board) -> Finding {
        let (name, machine) = (&board.name, self.get("machine"));
        let own = board.target.as_deref().and_then(|target| target.split('-').next()).unwrap_or(std::env::consts::ARCH);
        if machine != own && machine != board.detect.machine {
            return Finding::blocks(
                "board",
                format!("{name} is {own}, but the box is {machine}"),
                self.better_board(board),
            );
        }
        let model = Some(self.get("model")).filter(|model| !model.is_empty()).unwrap_or(machine);
        let fact = format!("{name} ({model}, {} cores)", self.get("cores"));
        match self.number::<usize>("cores").filter(|&cores| cores < board.cores) {
            Some(_) => Finding::warning(
                "board",
                format!("{fact}, but it is planned for {}", board.cores),
                self.better_board(board),
            ),
            None => Finding::fine("board", fact),
        }
    }

    fn processor(&self, board: &Board) -> Option<Finding> {
        let present: Vec<_> = self.get("extensions").split_whitespace().collect();
        if present.is_empty() || self.identity(board).verdict == Verdict::Blocks {
            return None;
        }
        Some(match &processor::missing(board, &present)?[..] {
            [] => Finding::fine("processor", format!("it has all that firmware for {} uses", board.name)),
            missing => {
                let fact = format!("it lacks {}, so firmware for {} would crash", missing.join(", "), board.name);
                Finding::blocks("processor", fact, self.better_board(board))
            }
        })
    }

    fn memory(&self, board: &Board) -> Option<Finding> {
        let (own_mb, budget_mb) = (self.number::<usize>("memory_kb")? / 1024, board.budget_bytes() >> 20);
        let fact = format!("{own_mb} MB, but a pipeline for {} may claim {budget_mb} MB", board.name);
        Some(match own_mb < budget_mb {
            true => Finding::warning("memory", fact, self.better_board(board)),
            false => Finding::fine("memory", format!("{own_mb} MB")),
        })
    }

    fn userland(&self) -> Option<Finding> {
        match (self.get("elf_class"), self.get("machine").contains("64")) {
            ("1", true) => {
                let remedy = "install the 64-bit edition of its system";
                Some(Finding::blocks("system", "the kernel has 64 bits, but the programs have 32", remedy))
            }
            ("2", _) => Some(Finding::fine("system", "64-bit Linux")),
            _ => None,
        }
    }

    fn disk(&self) -> Option<Finding> {
        let free_mb = self.number::<u64>("free_kb")? / 1024;
        let (fact, remedy) =
            (format!("{free_mb} MB are free for data"), "free some, or mount a disk at /var/lib/lenslet");
        Some(match free_mb {
            _ if self.get("mount_options").split(',').any(|option| option == "ro") => {
                Finding::blocks("disk", "it is read-only", "mount it read-write; `dmesg` tells if the card is failing")
            }
            ..LEAST_FREE_MB => Finding::blocks("disk", fact, remedy),
            LEAST_FREE_MB..AMPLE_FREE_MB => Finding::warning("disk", fact, remedy),
            _ => Finding::fine("disk", fact),
        })
    }

    fn cameras(&self) -> Vec<Finding> {
        let examine = |line: &str| {
            let [device, mode, group, name] = line.splitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
            let is_open = mode.get(7..9) == Some("rw") || (group == "video" && mode.get(4..6) == Some("rw"));
            let remedy = r#"add the udev rule SUBSYSTEM=="video4linux", GROUP="video", MODE="0660""#;
            (!CODECS.iter().any(|word| name.contains(word))).then(|| match is_open || self.is_image() {
                true => Finding::fine("camera", format!("{device}, {name}")),
                false => Finding::warning("camera", format!("the group video cannot open {device}, {name}"), remedy),
            })
        };
        let mut findings: Vec<_> = self.all("video").filter_map(examine).collect();
        let remedy = "plug one in, and see `dmesg` if it is; a network camera needs none";
        findings.extend(findings.is_empty().then(|| Finding::warning("camera", "none is plugged in", remedy)));
        findings
    }

    fn systemd(&self) -> Finding {
        match self.number::<u32>("systemd") {
            _ if self.is_image() => Finding::fine("systemd", "Lenslet's image needs none"),
            Some(version @ ..OLDEST_SYSTEMD) => {
                let fact = format!("{version} ignores some of the service's protections");
                Finding::warning("systemd", fact, format!("upgrade to a system with {OLDEST_SYSTEMD} or later"))
            }
            Some(version) => Finding::fine("systemd", version.to_string()),
            None => {
                let fact = "it is not running, so no package's service starts, and what is deployed ends at a reboot";
                Finding::warning("systemd", fact, "use a system that has it, or `lenslet image`")
            }
        }
    }

    fn root(&self) -> Finding {
        let remedy = "log in as root, or give this user NOPASSWD with `visudo`";
        match self.get("root") {
            "is" => Finding::fine("sudo", "not needed, as root"),
            "sudo" => Finding::fine("sudo", "needs no password"),
            "password" => {
                Finding::blocks("sudo", "it wants a password or refuses this user, so `deploy` cannot work", remedy)
            }
            _ => Finding::blocks("sudo", "it is not installed", "log in as root, or install sudo"),
        }
    }

    fn ffmpeg(&self) -> Finding {
        let fact = "missing, and needed for network cameras and compressed video";
        match (self.get("ffmpeg"), self.is_image()) {
            ("yes", _) => Finding::fine("ffmpeg", "found"),
            (_, true) => Finding::warning("ffmpeg", fact, "for those, use an ordinary system and not the image"),
            (_, false) => Finding::warning("ffmpeg", fact, "sudo apt-get install ffmpeg"),
        }
    }

    fn clock(&self) -> Option<Finding> {
        let ahead_s = self.number::<i64>("time")?.saturating_sub(self.heard_at);
        let fact = format!(
            "it is {} s {} this machine's",
            ahead_s.unsigned_abs(),
            if ahead_s > 0 { "ahead of" } else { "behind" }
        );
        Some(match ahead_s.unsigned_abs() > MOST_CLOCK_ERROR_S {
            true => Finding::warning(
                "clock",
                fact,
                "let it reach a time server (`sudo timedatectl set-ntp true`), or records are misdated",
            ),
            false => Finding::fine("clock", "it agrees with this machine's"),
        })
    }

    /// Only a Raspberry Pi tells.
    fn power(&self) -> Option<Finding> {
        const LOW_NOW_OR_SINCE_BOOT: u32 = 0x1_0001;
        const SLOWED_NOW_OR_SINCE_BOOT: u32 = 0xe_000e;
        let flags = u32::from_str_radix(self.get("throttled").trim_start_matches("0x"), 16).ok();
        let flags = flags.into_iter().chain(self.number("low_voltage")).reduce(|one, other| one | other)?;
        Some(if flags & LOW_NOW_OR_SINCE_BOOT != 0 {
            let remedy = "use a stronger supply and a short cable, or a powered hub for the camera";
            Finding::warning("power", "the voltage has been too low, which drops cameras and damages cards", remedy)
        } else if flags & SLOWED_NOW_OR_SINCE_BOOT != 0 {
            Finding::warning("power", "the processor has been slowed for heat", "add a heat sink or a fan")
        } else {
            Finding::fine("power", "no under-voltage is reported")
        })
    }
}
