//! The commands for links.

mod outputs;
mod tap;

use std::{path::PathBuf, time::Duration};

use anyhow::Result;
use lenslet_link::{Config, Encoding, Endpoint, Key, Listing, Peer, Security, Whom};

use crate::{
    cli::print,
    console::terminal::{columns, printable},
};

#[derive(Debug, clap::Subcommand)]
pub(crate) enum Command {
    /// List the streams that a box publishes
    Streams(Host),
    /// Print a published stream as JSON Lines, or save it as a recording or as pictures
    Tap(Box<tap::Tap>),
    /// Make a key file, which boxes share to encrypt their links
    Keygen {
        /// The file to make
        #[arg(default_value = "link.key")]
        file: PathBuf,
    },
}

/// A box, and how to reach it.
#[derive(Debug, clap::Args)]
pub(crate) struct Host {
    /// HOST:PORT, HOST (port 7411), or a PORT on this machine
    host: String,
    /// The box's key, from `lenslet keygen`
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// Go beyond this machine with no key, in the clear
    #[arg(long, conflicts_with = "key_file")]
    insecure: bool,
    /// How long to wait for the box
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl Host {
    fn whom(&self) -> Whom {
        Whom::Address(self.host.clone())
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.into())
    }

    fn connect(&self) -> Result<(Endpoint, Peer)> {
        let security = match &self.key_file {
            Some(file) => Security::Key(Key::load(file)?),
            None if self.insecure => Security::Insecure,
            None => Security::Loopback,
        };
        // Lossless streams that are made on request are kept apart by their subscribers' names.
        let endpoint = Endpoint::start(Config { security, ..Config::new(format!("lenslet-{}", std::process::id())) })?;
        endpoint.dial(&self.host).map_err(|error| match error.to_string().contains("needs a key") {
            true => {
                lenslet::Error::input(format!("{} is beyond this machine; give --key-file or --insecure", self.host))
            }
            false => error,
        })?;
        let peer = endpoint.peer(&self.whom(), self.timeout())?;
        Ok((endpoint, peer))
    }
}

impl Command {
    pub(crate) fn run(self) -> Result<()> {
        let text = match self {
            Self::Streams(host) => table(&host.connect()?.1),
            Self::Tap(tap) => return tap.run(),
            Self::Keygen { file } => {
                Key::generate()?.save(&file)?;
                format!("{} is a new key. Copy it to each box, and name it in `key_file`.\n", file.display())
            }
        };
        print(&text)
    }
}

fn table(peer: &Peer) -> String {
    let (round_trip_ms, node) = (peer.round_trip.as_secs_f64() * 1e3, &peer.node);
    let text = printable(&format!("{node} at {}, {round_trip_ms:.1} ms there and back\n", peer.address));
    if peer.streams.is_empty() {
        return text + "It publishes nothing.\n";
    }
    let head = ["STREAM", "TYPE", "SIZE", "ITEMS", "ENCODING", "DELIVERY", "REQUESTS"].map(String::from);
    let rows: Vec<_> = [head].into_iter().chain(peer.streams.iter().map(row)).collect();
    text + &columns(&rows)
}

fn row(Listing { name, description, lossless, on_request }: &Listing) -> [String; 7] {
    let [width, height, items, _] = description.shape;
    [
        name.clone(),
        description.type_name.clone(),
        if width == 0 { "-".into() } else { format!("{width}x{height}") },
        if items == 0 { "-".into() } else { items.to_string() },
        if description.encoding == Encoding::Jpeg { "jpeg" } else { "raw" }.into(),
        if *lossless { "lossless" } else { "latest" }.into(),
        if *on_request { "yes" } else { "no" }.into(),
    ]
}
