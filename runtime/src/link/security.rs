//! The values that say who may connect.

use std::path::Path;

use lenslet_core::{Binding, Error, Value, Values};
use lenslet_link::{Key, Security};

pub(crate) const KEY_FILE: Value<String> =
    Value::path("key_file", "", "A file from `lenslet keygen`, the same on every box; it encrypts the link");
pub(crate) const INSECURE: Value<bool> =
    Value::flag("insecure", false, "Goes beyond loopback with no key, in the clear and open to anybody")
        .binding(Binding::Start);

/// A key wins over `insecure`.
pub(crate) fn security(values: &Values) -> Result<Security, Error> {
    Ok(match (values.get(&KEY_FILE), values.get(&INSECURE)) {
        ("", false) => Security::Loopback,
        ("", true) => Security::Insecure,
        (file, _) => Security::Key(Key::load(Path::new(file))?),
    })
}
