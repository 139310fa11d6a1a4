//! A network camera's address, and the secrets in it.

use std::{env, fmt, fs, ops::Range};

use lenslet_core::Error;

const HIDDEN: &str = "***";

/// Whether an input is a network address, or a secret that stands for one, and so not a path.
pub fn is_address(what: &str) -> bool {
    let is_scheme = |scheme: &str| !scheme.is_empty() && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    what.starts_with("${") || what.split_once("://").is_some_and(|(scheme, _)| is_scheme(scheme))
}

/// An input as it may be shown: an address loses its password and its query.
pub fn without_secrets(what: &str) -> String {
    let mut shown = what.to_owned();
    if is_address(what) {
        for part in secret_parts(what).into_iter().rev() {
            shown.replace_range(part, HIDDEN);
        }
    }
    shown
}

/// The user and password. They end at the last `@`, because people leave `/`, `?` and `@` in passwords unescaped.
fn credentials(address: &str) -> Option<Range<usize>> {
    let start = address.find("://")? + 3;
    Some(start..start + address[start..].rfind('@')?)
}

/// After a `?`, or where a step of the path has a key: some cameras take `/user=admin&password=...`.
fn query_start(text: &str) -> Option<usize> {
    let has_key = |at: usize| text[at + 1..].split(['/', '?']).next().is_some_and(|step| step.contains('='));
    text.match_indices(['/', '?']).find(|&(at, mark)| mark == "?" || has_key(at)).map(|(at, _)| at + 1)
}

/// Where the password and the query are, in order.
fn secret_parts(address: &str) -> Vec<Range<usize>> {
    let credentials = credentials(address).unwrap_or_default();
    let (start, end) = (credentials.start, credentials.end);
    let query = |from: usize| query_start(&address[from..]).map(|start| from + start..address.len());
    // Credentials with no password are a token.
    let password = start + address[credentials].find(':').map_or(0, |colon| colon + 1)..end;
    let parts = if query(start).is_some_and(|query| query.start <= end) {
        // The `@` may be in the query, or the `?` in the password.
        [query(start).map(|query| query.start.min(password.start)..query.end), None]
    } else {
        [Some(password), query(end)]
    };
    parts.into_iter().flatten().filter(|part| !part.is_empty()).collect()
}

/// An address with its secrets filled in. It displays without them.
#[derive(Clone)]
pub(super) struct Address {
    revealed: String,
    shown: String,
    /// Longest first, so that no secret is left in pieces by hiding one that it contains.
    secrets: Vec<String>,
}

impl Address {
    /// Replaces each `${NAME}` with that environment variable, and each `${file:PATH}` with that file's text.
    pub(super) fn resolve(what: &str) -> Result<Self, Error> {
        Self::fill_in(what, look_up)
    }

    pub(super) fn fill_in(what: &str, look_up: fn(&str) -> Result<String, String>) -> Result<Self, Error> {
        let shown = without_secrets(what);
        let failed = |cause: String| Error::input(cause).at(&shown);
        let (mut revealed, mut secrets, mut rest) = (String::new(), Vec::new(), what);
        while let Some((before, after)) = rest.split_once("${") {
            let (name, after) = after.split_once('}').ok_or_else(|| failed("a `${` lacks its `}`".into()))?;
            let secret = look_up(name).map_err(failed)?;
            let is_credential = credentials(what).is_some_and(|part| part.contains(&(what.len() - after.len() - 1)));
            let written = if is_credential { escape(&secret) } else { secret.clone() };
            revealed.extend([before, &written]);
            secrets.extend([secret, written]);
            rest = after;
        }
        revealed.push_str(rest);
        if !is_address(&revealed) || revealed.starts_with('$') {
            return Err(failed("this is no address; it must start with `rtsp://`, `http://` or the like".into()));
        }
        for part in secret_parts(&revealed) {
            // ffmpeg splits an address at these, and may quote a piece as a host or a port.
            let pieces = revealed[part.clone()].split(['/', '?', '#', '@']);
            secrets.extend(pieces.chain([&revealed[part]]).map(String::from));
        }
        secrets.retain(|secret| !secret.is_empty());
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        Ok(Self { revealed, shown, secrets })
    }

    /// For ffmpeg alone.
    pub(super) fn revealed(&self) -> &str {
        &self.revealed
    }

    pub(super) fn has_secrets(&self) -> bool {
        !self.secrets.is_empty()
    }

    pub(super) fn scheme(&self) -> String {
        self.revealed.split(':').next().unwrap_or_default().to_ascii_lowercase()
    }

    /// What ffmpeg said, without the secrets.
    pub(super) fn censor(&self, words: &str) -> String {
        let words = words.strip_prefix(&self.revealed).map_or(words, |rest| rest.trim_start_matches([':', ' ']));
        self.secrets.iter().fold(words.into(), |words, secret| words.replace(secret, HIDDEN))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

fn look_up(name: &str) -> Result<String, String> {
    let Some(path) = name.strip_prefix("file:") else {
        return env::var(name).map_err(|_| format!("the environment variable `{name}` is not set; set it"));
    };
    let text = fs::read_to_string(path).map_err(|error| format!("cannot read the secret in {path}: {error}"))?;
    Ok(text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']).into())
}

/// Percent-encodes a user, a password, or both with their colon.
fn escape(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-._~:".contains(&byte);
    text.bytes().map(|byte| if is_plain(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_and_queries_are_hidden() {
        for (address, shown) in [
            ("rtsp://camera:554/main", "rtsp://camera:554/main"),
            ("rtsp://admin:s3cret@camera/main", "rtsp://admin:***@camera/main"),
            ("rtsp://admin:p@ss/w:rd@camera/main", "rtsp://admin:***@camera/main"),
            ("http://token@camera/video?pwd=s3cret", "http://***@camera/video?***"),
            ("http://camera/video?user=me@home&pwd=s3cret", "http://***"),
            ("rtsp://admin:wh?t@camera/main", "rtsp://admin:***"),
            ("rtsp://camera/user=admin_password=s3cret_channel=1", "rtsp://camera/***"),
            ("rtsp://admin:abc=@camera/main", "rtsp://admin:***@camera/main"),
            ("rtsp://camera/user=admin&password=s3@cret", "rtsp://***"),
            ("clips/who?@home.mp4", "clips/who?@home.mp4"),
        ] {
            assert_eq!(without_secrets(address), shown);
        }
    }

    #[test]
    fn a_secret_from_a_file_is_escaped_and_censored() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "\u{feff}p@ss/word\r\n").unwrap();
        let address = Address::resolve(&format!("rtsp://me:${{file:{}}}@camera/a", file.path().display())).unwrap();
        assert_eq!(address.revealed(), "rtsp://me:p%40ss%2Fword@camera/a");
        assert_eq!(address.to_string(), "rtsp://me:***@camera/a");
        assert_eq!(address.censor("rtsp://me:p%40ss%2Fword@camera/a: refused"), "refused");
        assert_eq!(address.censor("bad p@ss/word in //me:p%40ss%2Fword@"), "bad *** in //me:***@");
    }

    #[test]
    fn variables_are_filled_in_or_named_as_missing() {
        let address = Address::resolve("http://camera/${CARGO_PKG_NAME}").unwrap();
        assert_eq!(address.revealed(), "http://camera/lenslet-media");
        let error = |what| Address::resolve(what).err().unwrap().to_string();
        assert!(error("rtsp://me:${LENSLET_UNSET}@camera").contains("`LENSLET_UNSET` is not set"));
        assert!(error("rtsp://me:${OPEN@camera").contains("lacks its `}`"));
        assert!(error("${CARGO_PKG_NAME}").contains("no address"));
    }
}
