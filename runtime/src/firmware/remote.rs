//! The live values, for operators that take commands from outside the box.

use std::sync::{Arc, Mutex};

use lenslet_connector::lock;
use lenslet_core::Error;
use lenslet_settings::Live;

/// A process runs one graph, whose operators are opened before it can be steered.
static LIVE: Mutex<Option<Arc<Mutex<Live>>>> = Mutex::new(None);

pub(super) fn share(live: Live) -> Arc<Mutex<Live>> {
    lock(&LIVE).insert(Arc::new(live.into())).clone()
}

/// Changes the live value `OPERATOR.KEY` as `--set` would. It is not saved.
pub(crate) fn set(key: &str, toml_value: &str) -> Result<(), Error> {
    let live = lock(&LIVE).clone().ok_or_else(|| Error::failed("the firmware is still starting; try again"))?;
    lock(&live).change(&[(key, toml_value)])
}

/// The value `OPERATOR.KEY` as TOML, once the firmware has started.
pub(crate) fn get(key: &str) -> Option<String> {
    let (live, (operator, key)) = (lock(&LIVE).clone()?, key.split_once('.')?);
    lock(&live).current().get(operator, key).ok().map(|setting| setting.to_string())
}
