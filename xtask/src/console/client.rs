//! Asking a box's console.

use std::{net::Ipv6Addr, time::Duration};

use anyhow::{Result, anyhow, bail};
use serde::{Deserialize, de::DeserializeOwned};
use ureq::{
    Agent, AsSendBody,
    http::{request::Builder, uri::Authority},
};

use super::terminal::harmless;

const DEFAULT_PORT: u16 = 8650;

pub(crate) struct Client {
    /// HOST:PORT.
    pub(crate) address: String,
    token: Option<String>,
    agent: Agent,
}

#[derive(Deserialize)]
struct Refusal {
    error: String,
}

impl Client {
    pub(crate) fn new(host: &str, token: Option<String>, timeout: Duration) -> Result<Self> {
        // The token goes to the box alone, so through no proxy and after no redirection.
        let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
        Ok(Self { address: address(host)?, token, agent: config.timeout_global(Some(timeout)).build().into() })
    }

    /// The status and the body.
    pub(crate) fn fetch(&self, route: &str) -> Result<(u16, Vec<u8>)> {
        self.exchange(Builder::new(), route, ())
    }

    /// The same, for a request that changes something.
    pub(crate) fn send(&self, method: &str, route: &str, json: &str) -> Result<(u16, Vec<u8>)> {
        self.exchange(Builder::new().method(method).header("Content-Type", "application/json"), route, json)
    }

    fn exchange(&self, mut request: Builder, route: &str, body: impl AsSendBody) -> Result<(u16, Vec<u8>)> {
        let address = &self.address;
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let answer = self.agent.run(request.uri(format!("http://{address}{route}")).body(body)?);
        let answer = answer.and_then(|mut answer| Ok((answer.status().as_u16(), answer.body_mut().read_to_vec()?)));
        answer.map_err(|error| match error {
            ureq::Error::Timeout(_) => {
                anyhow!("{address} does not answer in time; check the network, or raise --timeout")
            }
            ureq::Error::Protocol(_) => self.is_no_console(),
            error => {
                let cause = if let ureq::Error::Io(error) = error { error.to_string() } else { error.to_string() };
                anyhow!("cannot reach {address}: {cause}; check that the firmware runs, and its --listen")
            }
        })
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T> {
        let ((status, body), address) = (self.fetch(route)?, &self.address);
        match (status, serde_json::from_slice::<Refusal>(&body)) {
            (200, _) => serde_json::from_slice(&body).map_err(|_| self.is_no_console()),
            (401, Ok(_)) if self.token.is_some() => bail!("{address} refuses the token; give the one that the box has"),
            (401, Ok(_)) => bail!("{address} needs a token; set LENSLET_TOKEN, or give --token-file"),
            (_, Ok(refusal)) => bail!("{address} says: {}", harmless(&refusal.error)),
            (_, Err(_)) => Err(self.is_no_console()),
        }
    }

    pub(super) fn is_no_console(&self) -> anyhow::Error {
        anyhow!("{} is not a Lenslet console; give the address that the firmware prints at start", self.address)
    }
}

/// Errors do not repeat `host`, which may hold a token.
fn address(host: &str) -> Result<String> {
    let host = host.strip_prefix("http://").unwrap_or(host).trim_end_matches('/');
    if let Ok(port) = host.parse::<u16>() {
        return Ok(format!("127.0.0.1:{port}"));
    } else if host.parse::<Ipv6Addr>().is_ok() {
        return Ok(format!("[{host}]:{DEFAULT_PORT}"));
    }
    match host.parse::<Authority>().ok().filter(|parsed| !host.contains('@') && !parsed.host().is_empty()) {
        Some(parsed) if parsed.port().is_some() => Ok(host.into()),
        Some(parsed) if parsed.host() == host => Ok(format!("{host}:{DEFAULT_PORT}")),
        _ => {
            Err(lenslet::Error::input("that is not a console's address; give HOST, HOST:PORT or http://HOST:PORT")
                .into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_take_the_usual_forms() {
        for (given, meant) in [
            ("pole.local", "pole.local:8650"),
            ("pole.local:80", "pole.local:80"),
            ("http://10.0.0.7:8651/", "10.0.0.7:8651"),
            ("9000", "127.0.0.1:9000"),
            ("::1", "[::1]:8650"),
            ("[::1]", "[::1]:8650"),
            ("[::1]:9", "[::1]:9"),
        ] {
            assert_eq!(address(given).unwrap(), meant);
        }
    }

    #[test]
    fn other_forms_are_refused_without_being_repeated() {
        for given in ["", ":80", "box:99999", "box:", "a b", "https://box", "me:secret@box", "http://box/#token=secret"]
        {
            assert!(!address(given).unwrap_err().to_string().contains("secret"), "{given}");
        }
    }
}
