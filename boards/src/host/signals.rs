//! Ctrl-C and SIGTERM end the run in good order, and a second one ends it at once. SIGUSR1 only ever
//! does the first. SIGHUP asks for a reload.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use lenslet_core::{Error, Stop};
use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGTERM, SIGUSR1},
    flag,
};

/// The signals that have come.
#[derive(Debug, Default)]
pub struct Signals {
    end: Arc<AtomicBool>,
    stop: Stop,
    hangup: Arc<AtomicBool>,
    began_in_terminal: bool,
}

impl Signals {
    /// Starts to catch them. Those that end the run request `stop` at once.
    pub fn catch(stop: &Stop) -> Result<Self, Error> {
        let signals = Self { stop: stop.clone(), began_in_terminal: io::stderr().is_terminal(), ..Self::default() };
        signals.register().map_err(|error| Error::failed(format!("cannot catch signals: {error}")))?;
        Ok(signals)
    }

    fn register(&self) -> io::Result<()> {
        for signal in [SIGINT, SIGTERM] {
            flag::register_conditional_default(signal, self.end.clone())?;
            flag::register(signal, self.end.clone())?;
        }
        for signal in [SIGINT, SIGTERM, SIGUSR1] {
            flag::register(signal, self.stop.flag())?;
        }
        flag::register(SIGHUP, self.hangup.clone()).map(drop)
    }

    /// Whether the run should end. It should when its terminal was closed, too.
    pub fn ask_to_end(&self) -> bool {
        self.stop.is_requested() || (self.began_in_terminal && !io::stderr().is_terminal())
    }

    /// Whether the settings should be read again. It says so once for each request.
    pub fn ask_to_reload(&self) -> bool {
        self.hangup.swap(false, Relaxed) && !self.ask_to_end()
    }
}
