//! Where a broker is, and how to be let in. No message here repeats what may hold a password.

use std::{env, fmt, fs};

use lenslet_core::{Error, Setup, Value, ValueSpec, Values};

use crate::{lock, of_run};

const BROKER: Value<String> = Value::text(
    "broker",
    "",
    "SCHEME://[USER@]HOST[:PORT]. If empty: an earlier operator's, the environment's, or loopback",
);
const PASSWORD_FILE: Value<String> =
    Value::path("password_file", "", "A file with the password; without one it comes from the environment");
const CA_FILE: Value<String> = Value::path("ca_file", "", "The certificates to trust, as PEM; the system's if empty");
const CERT_FILE: Value<String> = Value::path("cert_file", "", "This box's own certificate, as PEM");
const CERT_KEY_FILE: Value<String> =
    Value::path("cert_key_file", "", "The key of `cert_file`, unless that holds it too");

/// What tells one kind of broker from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protocol {
    /// Its scheme without TLS. With TLS it ends in `s`.
    pub scheme: &'static str,
    /// Without TLS, and with.
    pub ports: [u16; 2],
}

impl Protocol {
    fn variable(self, name: &str) -> String {
        format!("LENSLET_{}_{name}", self.scheme.to_uppercase())
    }
}

/// A broker's address and credentials. It shows as the address alone.
#[derive(Clone, PartialEq, Eq)]
pub struct Access {
    protocol: Protocol,
    /// An IPv6 address has its brackets.
    pub host: String,
    /// The scheme's usual one, unless the address has its own.
    pub port: u16,
    /// What follows the first `/`.
    pub path: String,
    /// Who logs in.
    pub user: Option<String>,
    /// Whether the scheme asks for TLS.
    pub is_secure: bool,
    /// From an address in the environment.
    password: Option<String>,
    password_file: String,
    pub(crate) ca_file: String,
    pub(crate) cert_file: String,
    pub(crate) cert_key_file: String,
}

impl Access {
    /// The values that [`Access::read`] reads.
    pub const VALUES: [ValueSpec; 5] =
        [BROKER.spec(), PASSWORD_FILE.spec(), CA_FILE.spec(), CERT_FILE.spec(), CERT_KEY_FILE.spec()];

    /// That of an operator. One that sets none of the values goes where the operator before it went.
    pub fn read(&Setup { values, run, .. }: &Setup<'_>, protocol: Protocol) -> Result<Self, Error> {
        let earlier = of_run::<Vec<Self>>(run);
        let mut earlier = lock(&earlier);
        let is_unset =
            [BROKER, PASSWORD_FILE, CA_FILE, CERT_FILE, CERT_KEY_FILE].iter().all(|it| values.get(it).is_empty());
        if let Some(access) = earlier.iter().rfind(|access| is_unset && access.protocol == protocol) {
            return Ok(access.clone());
        }
        Self::check(values).map_err(Error::input)?;
        let variable = protocol.variable("BROKER");
        let access = match (values.get(&BROKER), env::var(&variable).unwrap_or_default()) {
            ("", address) if address.is_empty() => Self::parse("127.0.0.1", protocol, values),
            ("", address) => Self::parse(&address, protocol, values).map_err(|error| error.at(variable)),
            (address, _) => Self::parse(address, protocol, values).map_err(|error| error.at("`broker`")),
        }?;
        access.password()?;
        #[cfg(feature = "tls")]
        access.check_certificates()?;
        earlier.push(access.clone());
        Ok(access)
    }

    /// Refuses a password in `broker`, from where it would get into firmware and lists of processes.
    fn check(values: &Values) -> Result<(), &'static str> {
        let address = values.get(&BROKER);
        let login = address.split_once("://").map_or(address, |(_, rest)| rest).rsplit_once('@');
        match login.is_some_and(|(login, _)| login.contains(':')) {
            true => Err("`broker` holds a password; take it out, and give it in `password_file` or the environment"),
            false => Ok(()),
        }
    }

    fn parse(address: &str, protocol: Protocol, values: &Values) -> Result<Self, Error> {
        let plain = protocol.scheme;
        let wrong = || Error::input(format!("it is no address; write {plain}://HOST, or {plain}s://USER@HOST:PORT"));
        let (scheme, rest) = address.trim().split_once("://").unwrap_or((plain, address.trim()));
        let is_secure = match scheme.strip_prefix(plain) {
            Some("") => false,
            Some("s") => true,
            _ => return Err(wrong()),
        };
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let (user, password) = login.split_once(':').map_or((login, None), |(user, password)| (user, Some(password)));
        let (place, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (host, port) = match place.rsplit_once(':').filter(|_| !place.ends_with(']')) {
            Some((host, port)) => (host, port.parse().ok().filter(|&port| port > 0).ok_or_else(wrong)?),
            None => (place, protocol.ports[usize::from(is_secure)]),
        };
        let is_name = host.chars().all(|letter| letter.is_ascii_alphanumeric() || "-._".contains(letter));
        let is_ipv6 = || Some(host.strip_prefix('[')?.strip_suffix(']')?.parse::<std::net::Ipv6Addr>().is_ok());
        if host.is_empty() || !is_name && is_ipv6() != Some(true) || path.len() > 255 {
            return Err(wrong());
        }
        let [password_file, ca_file, cert_file, cert_key_file] =
            [PASSWORD_FILE, CA_FILE, CERT_FILE, CERT_KEY_FILE].map(|value| values.get(&value).to_owned());
        if !is_secure && [&ca_file, &cert_file, &cert_key_file].iter().any(|file| !file.is_empty()) {
            return Err(Error::input(format!(
                "certificates are set, but it asks for no TLS; begin it with {plain}s://"
            )));
        }
        let (user, password) = (Some(unescape(user)).filter(|user| !user.is_empty()), password.map(unescape));
        let (host, path) = (host.into(), unescape(path));
        Ok(Self {
            protocol,
            host,
            port,
            path,
            user,
            is_secure,
            password,
            password_file,
            ca_file,
            cert_file,
            cert_key_file,
        })
    }

    /// It is read at each connection, so that it can be changed without a restart.
    pub fn password(&self) -> Result<Option<String>, Error> {
        let password = match self.password_file.as_str() {
            "" => self.password.clone().or_else(|| env::var(self.protocol.variable("PASSWORD")).ok()),
            file => Some(fs::read_to_string(file).map_err(|error| {
                Error::input(format!("cannot read `password_file`: {error}; give the path of a file with the password"))
            })?),
        };
        let password = password.map(|text| text.trim_end_matches(['\r', '\n']).to_owned()).filter(|it| !it.is_empty());
        if password.is_some() && self.user.is_none() {
            return Err(Error::input("there is a password but no user; write USER@ before the broker's host"));
        }
        Ok(password)
    }

    /// Whether this box has a certificate of its own, by which a broker may know it.
    pub fn has_certificate(&self) -> bool {
        !self.cert_file.is_empty()
    }

    /// For a broker that does not accept the login.
    pub fn refusal(&self) -> Error {
        let (user, variable) = (self.user.as_deref(), self.protocol.variable("PASSWORD"));
        let who = user.map_or("a login with no user".into(), |user| format!("the user {user:?}"));
        Error::input(format!(
            "{self} refused {who}; check USER@ in `broker`, and the password in `password_file` or {variable}"
        ))
    }
}

impl fmt::Display for Access {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}://{}:{}",
            self.protocol.scheme,
            if self.is_secure { "s" } else { "" },
            self.host,
            self.port
        )
    }
}

/// Undoes a URL's `%2F`.
fn unescape(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().unwrap_or_default().as_bytes().to_vec();
    for part in parts {
        match part.split_at_checked(2).and_then(|(code, rest)| Some((u8::from_str_radix(code, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            None => bytes.extend(b"%".iter().chain(part.as_bytes())),
        }
    }
    String::from_utf8_lossy(&bytes).into()
}

#[cfg(test)]
mod tests {
    use lenslet_core::{About, Run};

    use super::*;

    const TEST: Protocol = Protocol { scheme: "test", ports: [1, 2] };

    fn values(settings: &[(&str, &str)]) -> Values {
        let mut values = Values::defaults(&About::new("test", "").values(&Access::VALUES));
        settings.iter().for_each(|&(key, text)| values.set(key, text).unwrap());
        values
    }

    #[test]
    fn addresses_are_read_and_shown_without_their_login() {
        let parse = |address| Access::parse(address, TEST, &values(&[]));
        let full = parse("tests://al%40home:s@cr%2Ft@[::1]:9/a%2Fb").unwrap();
        assert_eq!((full.to_string().as_str(), full.path.as_str()), ("tests://[::1]:9", "a/b"));
        assert_eq!((full.user.as_deref(), full.password().unwrap().as_deref()), (Some("al@home"), Some("s@cr/t")));
        assert_eq!(
            ["hub", "tests://[::1]"].map(|it| parse(it).unwrap().to_string()),
            ["test://hub:1", "tests://[::1]:2"]
        );
        for wrong in ["http://al:secret@hub", "test://", "al:secret", "hub:0", "a b", "::1"] {
            assert!(!parse(wrong).err().unwrap().to_string().contains("secret"), "{wrong}");
        }
    }

    #[test]
    fn later_operators_follow_the_first_and_no_value_holds_a_password() {
        let run = Run::default();
        let read = |settings| Access::read(&Setup::new("a", &values(settings), &run), TEST);
        assert_eq!(read(&[("broker", "al@hub:7")]).unwrap().port, 7);
        assert_eq!(read(&[]).unwrap().to_string(), "test://hub:7");
        let refusal = read(&[("broker", "test://al:secret@hub")]).err().unwrap().to_string();
        assert!(refusal.contains("password_file") && !refusal.contains("secret"));
        assert!(read(&[("broker", "hub"), ("ca_file", "ca.pem")]).err().unwrap().to_string().contains("tests://"));
    }
}
