//! Whether and where the console listens.

use std::{
    env, fs,
    net::{Ipv4Addr, SocketAddr},
    path::{self, Path},
    sync::{Arc, Mutex},
};

use lenslet_console::{Access, Console, Subject};
use lenslet_core::{Error, Insight, Plan, Run, Watched};
use lenslet_settings::Live;

use super::{flags::Flags, layers};
use crate::brokers;

pub(super) enum Listen {
    Off,
    /// On loopback, if a source keeps to the clock.
    Default(Access),
    At(Console),
}

impl Listen {
    /// An address that was asked for is claimed at once, so that a mistake in it overwrites no earlier results.
    pub(super) fn new(flags: &Flags) -> Result<Self, Error> {
        let Some(text) = &flags.listen else { return access(flags).map(Self::Default) };
        if text == "off" {
            return Ok(Self::Off);
        }
        let access = access(flags)?;
        let listen = lenslet_console::address(text, &access).and_then(|address| match flags.check {
            true => Ok(Self::Off),
            false => Console::bind(address, access).map(Self::At),
        });
        listen.map_err(|error| error.at("--listen"))
    }

    pub(super) fn watched(&self) -> Watched {
        match self {
            Self::Off => Watched::Never,
            Self::Default(_) => Watched::IfLive,
            Self::At(_) => Watched::Always,
        }
    }

    /// Returns the address, if the console runs.
    pub(super) fn serve(
        self,
        plan: &Plan,
        insight: Option<Insight>,
        live: Arc<Mutex<Live>>,
        run: &Run,
        flags: &Flags,
    ) -> Result<Option<SocketAddr>, Error> {
        let Some(insight) = insight else { return Ok(None) };
        let console = match self {
            Self::Default(access) => Console::bind_default(&access),
            Self::At(console) => Some(console),
            Self::Off => None,
        };
        let Some(console) = console else { return Ok(None) };
        let (address, program) = (console.address(), env::args_os().next().unwrap_or_default());
        let name = &Path::new(&program).file_name().unwrap_or_default().to_string_lossy();
        let out = run.out.as_ref().map(Into::into);
        let settings_file = layers::files(flags).pop().map(|file| path::absolute(&file).unwrap_or(file));
        console.serve(Subject { name, plan, insight, live, out, settings_file, outage: lenslet_connector::outage })?;
        brokers::CONSOLE.get_or_init(|| address);
        match address.ip().is_unspecified() {
            true => log::info!(
                "console at http://{}:{}/, and at this box's other addresses",
                Ipv4Addr::LOCALHOST,
                address.port()
            ),
            false => log::info!("console at http://{address}/"),
        }
        Ok(Some(address))
    }
}

fn access(flags: &Flags) -> Result<Access, Error> {
    let Some(file) = &flags.token_file else {
        let token = env::var_os("LENSLET_TOKEN").filter(|token| !token.is_empty());
        let access = Access::new(token.as_ref().map(|token| token.to_string_lossy()).as_deref(), &flags.allow_host);
        return access.map_err(|error| error.at("LENSLET_TOKEN"));
    };
    let token =
        fs::read_to_string(file).map_err(|error| Error::input(format!("{error}; name a file that has the token")));
    token.and_then(|token| Access::new(Some(&token), &flags.allow_host)).map_err(|error| error.at(file.display()))
}
