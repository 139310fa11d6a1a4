//! Where calls go. Services put secrets in the path as often as anywhere, so only the host is ever shown.

use std::{env, fmt, fs};

use lenslet_core::{Error, Setup};

use crate::{TOKEN_FILE, URL, URL_FILE};

#[cfg_attr(not(feature = "client"), allow(dead_code))]
pub(crate) struct Target {
    pub(crate) url: String,
    pub(crate) token: Option<String>,
    shown: String,
}

impl Target {
    /// `None` if no address is given anywhere.
    pub(crate) fn find(setup: &Setup<'_>) -> Result<Option<Self>, Error> {
        let (values, prefix) = (setup.values, format!("LENSLET_{}", setup.name.to_uppercase()));
        let url = match values.get(&URL) {
            "" => secret("url_file", values.get(&URL_FILE), &format!("{prefix}_URL"))?,
            "off" => None,
            url => Some(url.into()),
        };
        let Some(url) = url else { return Ok(None) };
        let token = secret("token_file", values.get(&TOKEN_FILE), &format!("{prefix}_TOKEN"))?;
        if token.as_ref().is_some_and(|token| !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            return Err(Error::input("the token must be one word of ASCII; check where it comes from"));
        }
        Ok(Some(Self { shown: shown(&url).ok_or_else(malformed)?, url, token }))
    }
}

/// It does not quote the address.
pub(crate) fn malformed() -> Error {
    Error::input(
        "the address is not valid; write http://HOST/PATH or https://HOST/PATH, with %XX for special characters",
    )
}

impl fmt::Display for Target {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

/// The scheme, the host and the port.
fn shown(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| matches!(*scheme, "http" | "https"))?;
    let (authority, path) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next()?;
    let port = host.rsplit(']').next()?.split_once(':').map(|(_, port)| port.parse::<u16>());
    // A password with a `/` in it would pass for a port.
    let is_sound =
        !host.is_empty() && port.as_ref().is_none_or(Result::is_ok) && url.bytes().all(|byte| byte.is_ascii_graphic());
    let host = if port.is_some() && path.contains('@') { host.rsplit_once(':')?.0 } else { host };
    is_sound.then(|| format!("{scheme}://{host}"))
}

/// The text of `file`, which the value `key` names, or without one that of an environment variable.
fn secret(key: &str, file: &str, variable: &str) -> Result<Option<String>, Error> {
    let unreadable =
        |error| Error::input(format!("cannot read the file that `{key}` names: {error}; check that value"));
    let text = if file.is_empty() {
        env::var(variable).unwrap_or_default()
    } else {
        fs::read_to_string(file).map_err(unreadable)?
    };
    Ok(Some(text.trim_start_matches('\u{feff}').trim().to_owned()).filter(|text| !text.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_host_is_shown() {
        for (url, expected) in [
            ("https://hooks.example/services/s3cret?key=s3cret", Some("https://hooks.example")),
            ("http://me:s3cret@[::1]:8123/api", Some("http://[::1]:8123")),
            ("http://me:1234/5@host/", Some("http://me")),
            ("http://me:s3/cret@host/", None),
            ("http://host/a b", None),
            ("ftp://host", None),
            ("https:///s3cret", None),
            ("s3cret", None),
        ] {
            assert_eq!(shown(url).as_deref(), expected, "{url}");
        }
    }
}
