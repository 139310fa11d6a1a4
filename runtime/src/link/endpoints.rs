//! The connections that a firmware's operators share.

use std::{
    env, fs,
    sync::{Arc, Mutex, Weak},
};

use lenslet_core::{Error, Value, Values};
use lenslet_link::{Config, Endpoint, limits::DEFAULT_PORT};
use rustix::time::{ClockId, clock_gettime};

use super::{INSECURE, KEY_FILE, lock, security};

/// Where an endpoint is, and who may connect to it.
#[derive(PartialEq)]
struct Place {
    listen: Option<String>,
    /// Unless it listens: all that listen at one address share it, whatever else they dial.
    dial: Option<String>,
    access: (String, bool),
}

static OPEN: Mutex<Vec<(Place, Weak<Endpoint>)>> = Mutex::new(Vec::new());

/// The setting of `value`, unless that is empty.
pub(super) fn given<'a>(values: &'a Values, value: &Value<String>) -> Option<&'a str> {
    Some(values.get(value)).filter(|text| !text.is_empty())
}

/// Where to listen unless told: beyond loopback only if the `values` say who may connect.
pub(super) fn usual_listener(values: &Values) -> String {
    let is_open = given(values, &KEY_FILE).is_some() || values.get(&INSECURE);
    format!("{}:{DEFAULT_PORT}", if is_open { "0.0.0.0" } else { "127.0.0.1" })
}

/// The endpoint that listens and dials thus, which is started unless another operator has done so.
pub(super) fn shared(values: &Values, listen: Option<&str>, dial: Option<&str>) -> Result<Arc<Endpoint>, Error> {
    let in_full = |text: &str| {
        text.trim_start_matches(':').parse::<u16>().map_or(text.into(), |port| format!("127.0.0.1:{port}"))
    };
    let place = Place {
        listen: listen.map(in_full),
        dial: dial.filter(|_| listen.is_none()).map(in_full),
        access: (values.get(&KEY_FILE).into(), values.get(&INSECURE)),
    };
    let mut open = lock(&OPEN);
    open.retain(|(_, endpoint)| endpoint.strong_count() > 0);
    if let Some(listen) = listen
        && open.iter().any(|(other, _)| other.listen == place.listen && other.access != place.access)
    {
        let cause = format!("another operator listens on {listen} with another `key_file` or `insecure`");
        return Err(Error::input(format!("{cause}; give both the same, or give this one another `listen`")));
    }
    let endpoint = match open.iter().find(|(other, _)| *other == place).and_then(|(_, endpoint)| endpoint.upgrade()) {
        Some(endpoint) => endpoint,
        None => {
            let (listen, security, clock) = (place.listen.clone(), security(values)?, Arc::new(now_ns));
            let endpoint = Arc::new(Endpoint::start(Config { listen, security, clock, ..Config::new(own_name()) })?);
            open.push((place, Arc::downgrade(&endpoint)));
            endpoint
        }
    };
    dial.map_or(Ok(()), |address| endpoint.dial(address)).map(|()| endpoint)
}

/// The clock of every such endpoint.
pub(super) fn now_ns() -> u64 {
    let now = clock_gettime(ClockId::Monotonic);
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}

/// PROGRAM@HOST, by which messages on other boxes name this firmware.
fn own_name() -> String {
    let program = env::current_exe().ok().and_then(|path| Some(path.file_name()?.to_string_lossy().into_owned()));
    let host = fs::read_to_string("/proc/sys/kernel/hostname").map(|host| format!("@{host}")).unwrap_or_default();
    let name = program.unwrap_or_else(|| "lenslet".into()) + &host;
    name.chars()
        .map(|letter| if letter.is_ascii() { letter } else { '_' })
        .filter(|letter| !letter.is_control())
        .take(100)
        .collect()
}
