//! Internal to Lenslet: the page and the HTTP API of a running firmware. `docs/http.md` describes the routes.
//!
//! Each client has a thread of low priority, and none shares a lock with a lane. While nobody looks, one thread reads
//! a few counters each second, and nothing else runs.

#![forbid(unsafe_code)]

mod access;
mod clip;
mod figures;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod graph;
mod http;
mod json;
mod limits;
mod metrics;
mod routes;
mod streams;
mod values;

use std::{
    io,
    net::{Ipv4Addr, SocketAddr, TcpListener},
    path::PathBuf,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    thread,
};

use lenslet_core::{Error, Insight, Plan};
use lenslet_settings::Live;

pub use crate::access::Access;
use crate::{figures::Figures, routes::Site, streams::Streams};

/// Where the console listens unless it is told.
pub const DEFAULT_PORT: u16 = 8650;
/// Several firmwares on one box take the ports after it.
const DEFAULT_PORTS: u16 = 16;

/// A port that is claimed, and not yet served.
pub struct Console {
    listener: TcpListener,
    address: SocketAddr,
    access: Access,
}

/// The run that a console shows.
pub struct Subject<'a> {
    /// The program's, which is made of the pipeline's.
    pub name: &'a str,
    /// Its graph.
    pub plan: &'a Plan,
    /// Its figures and probes.
    pub insight: Insight,
    /// Its values.
    pub live: Arc<Mutex<Live>>,
    /// The folder that has its clips.
    pub out: Option<PathBuf>,
    /// Where its values are saved.
    pub settings_file: Option<PathBuf>,
    /// Why the operator of this name is without its broker, if it is.
    pub outage: fn(&str) -> Option<String>,
}

/// `IP:PORT`, an IP alone, or a port on loopback. No name but `localhost` is known, which keeps the resolver out of
/// firmware.
pub fn parse_address(text: &str) -> Option<SocketAddr> {
    let plain = text.replacen("localhost", "127.0.0.1", 1);
    let of_port = text.parse().ok().map(|port| (Ipv4Addr::LOCALHOST, port).into());
    let of_ip = plain.trim_matches(['[', ']']).parse().ok().map(|ip| SocketAddr::new(ip, DEFAULT_PORT));
    plain.parse().ok().or(of_port).or(of_ip)
}

/// The address that `text` names, if `access` allows it.
pub fn address(text: &str, access: &Access) -> Result<SocketAddr, Error> {
    let address = parse_address(text).ok_or_else(|| {
        Error::input(format!("`{text}` is no address; give a port, IP:PORT such as 0.0.0.0:{DEFAULT_PORT}, or `off`"))
    })?;
    if !address.ip().is_loopback() && !access.needs_token() {
        let remedy =
            "put a token in LENSLET_TOKEN or in the file of --token-file, or stay on loopback and use `ssh -L`";
        return Err(Error::input(format!("anyone who reaches {address} could watch and change this box; {remedy}")));
    }
    Ok(address)
}

/// A link to the page of a console that listens at `address`, by a name that it answers to.
pub fn url(address: SocketAddr) -> String {
    if !address.ip().is_unspecified() {
        return format!("http://{address}/");
    }
    let host = access::host_name();
    format!("http://{host}{}:{}/", if host.contains('.') { "" } else { ".local" }, address.port())
}

impl Console {
    /// Claims `address`.
    pub fn bind(address: SocketAddr, access: Access) -> Result<Self, Error> {
        Self::try_bind(address, &access).map_err(|error| {
            Error::input(format!("cannot listen on {address}: {error}; give another address or port, or `off`"))
        })
    }

    /// Claims the default port, or with a warning one of the next. A box must run even if it gets none.
    pub fn bind_default(access: &Access) -> Option<Self> {
        let ports = DEFAULT_PORT..DEFAULT_PORT + DEFAULT_PORTS;
        let console =
            ports.into_iter().find_map(|port| Self::try_bind((Ipv4Addr::LOCALHOST, port).into(), access).ok());
        match console.as_ref().map(|console| console.address.port()) {
            Some(DEFAULT_PORT) => {}
            Some(port) => log::warn!("port {DEFAULT_PORT} is busy, so the console takes {port}; --listen chooses one"),
            None => log::warn!("port {DEFAULT_PORT} is busy, so there is no console; --listen chooses another"),
        }
        console
    }

    fn try_bind(address: SocketAddr, access: &Access) -> io::Result<Self> {
        let listener = TcpListener::bind(address)?;
        Ok(Self { address: listener.local_addr()?, listener, access: access.clone() })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves `subject` until the process ends.
    pub fn serve(
        self,
        Subject { name, plan, mut insight, live, out, settings_file, outage }: Subject<'_>,
    ) -> Result<(), Error> {
        let probes = std::mem::take(&mut insight.probes);
        let (streams, figures) = (Streams::new(plan, probes), Figures::new(plan, insight));
        let graph = graph::describe(name, plan, &figures, &streams);
        let site = Arc::new(Site {
            access: self.access,
            graph,
            streams,
            figures: Mutex::new(figures),
            live,
            out,
            settings_file,
        });
        let (sampled, listener) = (site.clone(), self.listener);
        let sample = move || {
            loop {
                thread::sleep(figures::INTERVAL);
                lock(&sampled.figures).sample(outage);
                sampled.streams.tidy();
            }
        };
        let accept = move || http::serve(&listener, Arc::new(move |request| site.answer(request)));
        let thread = || thread::Builder::new().name("console".into());
        let spawned = thread().spawn(sample).and_then(|_| thread().spawn(accept));
        spawned.map(drop).map_err(|error| Error::failed(format!("cannot start the console's threads: {error}")))
    }
}

/// A panic ends the process, so nothing is ever left half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[test]
fn a_link_names_the_host_if_no_one_address_was_given() {
    let [one, all] = ["[::1]:80", "0.0.0.0:81"].map(|text| url(text.parse().unwrap()));
    assert_eq!(one, "http://[::1]:80/");
    assert!(all.starts_with(&format!("http://{}", access::host_name())) && all.ends_with(":81/"), "{all}");
}
