//! Ctrl-C and SIGTERM end the run in good order, and a second one ends it at once. SIGHUP asks for a reload.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use lenslet_core::Error;
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM},
    flag,
};

/// The signals that have come.
#[derive(Debug, Default)]
pub struct Signals {
    end: Arc<AtomicBool>,
    hangup: Arc<AtomicBool>,
    began_in_terminal: bool,
}

impl Signals {
    /// Starts to catch them.
    pub fn catch() -> Result<Self, Error> {
        let signals = Self { began_in_terminal: io::stderr().is_terminal(), ..Self::default() };
        signals.register().map_err(|error| Error::failed(format!("cannot catch signals: {error}")))?;
        Ok(signals)
    }

    fn register(&self) -> io::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, self.end.clone())?;
            flag::register(signal, self.end.clone())?;
        }
        flag::register(SIGHUP, self.hangup.clone()).map(drop)
    }

    /// Whether the run should end. It should when its terminal was closed, too.
    pub fn ask_to_end(&self) -> bool {
        self.end.load(Relaxed) || (self.began_in_terminal && !io::stderr().is_terminal())
    }

    /// Whether the settings should be read again. It says so once for each request.
    pub fn ask_to_reload(&self) -> bool {
        self.hangup.swap(false, Relaxed) && !self.ask_to_end()
    }
}
