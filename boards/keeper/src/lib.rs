//! Internal to Lenslet: the slots of a box, and the trial of new firmware.
//!
//! The keeper runs a box's firmware as its child, and decides by itself whether an update stays. So a lost connection
//! or a power cut ends in working firmware, old or new, with its settings.
//!
//! # What an image provides
//!
//! - The keeper is `/usr/bin/lenslet-keeper`, `/etc/lenslet-image` holds the board's name, and `/run` is a tmpfs.
//! - PID 1 runs `lenslet-keeper keep --root /data/lenslet --factory /factory` with `NOTIFY_SOCKET` set, and starts it
//!   again if it exits. SIGTERM stops it cleanly, within 20 s.
//! - `/factory` holds `firmware`, and may hold `settings.toml`, `name` and `environment`. It fills an empty root, and
//!   serves when both slots are damaged or the root cannot be written.
//! - `environment` has `KEY=VALUE` lines, such as `LENSLET_TOKEN`, and `LENSLET_FLAGS` for more of the firmware's flags.
//!   At each start of the firmware, a slot's own is laid over it, and `/run/lenslet/environment` over that.
//! - There is no ffmpeg, so `deploy` refuses a config that needs it.
//!
//! # What the keeper provides
//!
//! - `READY=1` once it takes commands, and `WATCHDOG=1` each second. Neither waits for the firmware, because broken
//!   firmware must still take an update. The firmware's `STATUS` and `X_LENSLET_` lines are passed on.
//! - Its log, and the firmware's, on standard error.
//! - `lenslet-keeper status --root DIR` prints a [`protocol::Status`] as JSON, or exits with 1 if no keeper runs there.
//!
//! # The root
//!
//! | Path | Holds |
//! | --- | --- |
//! | `slots/ID/` | `firmware`, `settings.toml`, their files, `manifest.json`, and `rank` once it is accepted |
//! | `state/`, `out/` | The firmware's `--state` and `--out` |
//! | `rejection.json`, `last.log` | Why the last update was turned down; the log, as of the last stop or crash |
//! | `renewed/` | A newer keeper, which the installed one hands over to |

mod cli;
mod daemon;
mod disk;
mod firmware;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod judge;
mod keeper;
mod log;
mod notify;
pub mod protocol;
mod records;
mod renewal;
mod server;
mod store;
mod vitals;

pub use cli::main;
