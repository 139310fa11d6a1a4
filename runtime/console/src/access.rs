//! Who may ask: the token, and the refusal of requests that another site's page makes through a browser.

use std::net::IpAddr;

use base64::{Engine, prelude::BASE64_STANDARD};
use lenslet_core::Error;

use crate::http::{Request, Response};

const LEAST_TOKEN: usize = 16;

/// The rules of one console.
#[derive(Clone)]
pub struct Access {
    token: Option<String>,
    /// The names that it answers to, besides addresses.
    hosts: Vec<String>,
    /// Those that were asked for, with their ports.
    proxies: Vec<String>,
}

impl Access {
    /// Needs `token`, if there is one, and also answers to the names in `hosts`.
    pub fn new(token: Option<&str>, hosts: &[String]) -> Result<Self, Error> {
        let token = token.map(|token| token.trim_start_matches('\u{feff}').trim());
        if token.is_some_and(|token| token.len() < LEAST_TOKEN || !token.bytes().all(|byte| byte.is_ascii_graphic())) {
            let cause = format!("the token needs at least {LEAST_TOKEN} plain characters, with no spaces");
            return Err(Error::input(format!("{cause}; `openssl rand -hex 16` makes one")));
        }
        let proxies = hosts.to_vec();
        let mut hosts: Vec<_> = hosts.iter().map(|host| without_port(host).to_ascii_lowercase()).collect();
        hosts.push("localhost".into());
        if token.is_some() {
            let own = host_name();
            hosts.extend([format!("{own}.local"), own]);
        }
        Ok(Self { token: token.map(String::from), hosts, proxies })
    }

    pub(crate) fn needs_token(&self) -> bool {
        self.token.is_some()
    }

    /// Refuses a request for another host, which is how a site that points its name at this box would ask, and one
    /// that comes from another site.
    pub(crate) fn check_site(&self, request: &Request) -> Result<(), Response> {
        let host = request.header("host").unwrap_or("localhost");
        if !self.answers_to(host) {
            return Err(Response::error(
                403,
                "this box does not answer to that name; use its address, or --allow-host",
            ));
        }
        // A proxy may put its own name in `Origin`, and this box's in `Host`.
        let is_own = |origin: &str| {
            let origin = origin.split_once("://").map_or("", |(_, authority)| authority);
            let is_proxy = || self.proxies.iter().any(|name| name.eq_ignore_ascii_case(origin));
            origin.eq_ignore_ascii_case(host) || is_proxy()
        };
        let follows_link = request.path == "/" && request.header("sec-fetch-dest") == Some("document");
        let is_foreign = matches!(request.header("sec-fetch-site"), Some("cross-site" | "same-site")) && !follows_link;
        if is_foreign || !request.header("origin").is_none_or(is_own) {
            return Err(Response::error(403, "this request comes from another site; open the console's own page"));
        }
        Ok(())
    }

    fn answers_to(&self, host: &str) -> bool {
        let name = without_port(host).trim_end_matches('.');
        match name.trim_matches(['[', ']']).parse::<IpAddr>() {
            Ok(address) => address.is_loopback() || self.needs_token() || self.hosts.iter().any(|own| own == name),
            Err(_) => self.hosts.iter().any(|own| own.eq_ignore_ascii_case(name)),
        }
    }

    pub(crate) fn allows(&self, request: &Request) -> bool {
        let Some(token) = &self.token else { return true };
        let in_query = request.parameter("token").filter(|_| request.only_reads());
        let in_header = request.header("authorization").and_then(credential);
        in_query.iter().chain(&in_header).any(|given| is_same(given.as_bytes(), token.as_bytes()))
    }
}

pub(crate) fn host_name() -> String {
    rustix::system::uname().nodename().to_string_lossy().to_ascii_lowercase()
}

fn without_port(host: &str) -> &str {
    host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(host, |(name, _)| name)
}

fn credential(authorization: &str) -> Option<String> {
    let (scheme, given) = authorization.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = String::from_utf8(BASE64_STANDARD.decode(given.trim()).ok()?).ok()?;
        return pair.split_once(':').map(|(_, password)| password.into());
    }
    scheme.eq_ignore_ascii_case("bearer").then(|| given.trim().into())
}

/// It takes as long wherever they differ.
fn is_same(one: &[u8], other: &[u8]) -> bool {
    let differing = one.iter().zip(other).fold(0, |bits, (one, other)| std::hint::black_box(bits | (one ^ other)));
    differing == 0 && one.len() == other.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    const TOKEN: &str = "0123456789+bcdef";

    fn request(line: &str, headers: &str) -> Request {
        let text = format!("{line} HTTP/1.1\n{headers}\n\n");
        Request::parse(text.as_bytes()).ok().flatten().unwrap().0
    }

    #[test]
    fn only_this_box_and_its_own_page_may_ask() {
        let access = Access::new(None, &["cam.example".into(), "proxy.example:8443".into()]).unwrap();
        let passes = |line, headers| access.check_site(&request(line, headers)).is_ok();
        for own in [
            "Host: localhost:9000",
            "Host: [::1]:8650",
            "Host: CAM.example",
            "Host: localhost:8650\nOrigin: https://proxy.example:8443",
            "Host: 127.0.0.1:8650\nOrigin: http://127.0.0.1:8650\nSec-Fetch-Site: same-origin",
            "Host: 127.0.0.1:8650\nOrigin: https://cam.example",
        ] {
            assert!(passes("POST /api/save", own), "{own}");
        }
        for foreign in [
            "Host: other.example:8650",
            "Host: localhost.other.example",
            "Host: 192.0.2.1",
            "Host: localhost:8650\nOrigin: http://localhost:3000",
            "Host: localhost:8650\nOrigin: http://localhost",
            "Host: localhost:8650\nOrigin: null",
            "Host: localhost:8650\nSec-Fetch-Site: cross-site\nSec-Fetch-Dest: document",
        ] {
            assert!(!passes("GET /snapshot.jpg", foreign), "{foreign}");
        }
        assert!(passes("GET /", "Host: localhost\nSec-Fetch-Site: cross-site\nSec-Fetch-Dest: document"));
    }

    #[test]
    fn the_token_is_taken_in_three_ways_and_must_be_whole() {
        let access = Access::new(Some(&format!("{TOKEN}\r\n")), &[]).unwrap();
        let allows = |line: &str, header: &str| access.allows(&request(line, &format!("Authorization: {header}")));
        assert!(allows("POST /", &format!("Bearer {TOKEN}")));
        assert!(allows("POST /", &format!("basic {}", BASE64_STANDARD.encode(format!("anyone:{TOKEN}")))));
        assert!(allows(&format!("GET /?fps=1&token={TOKEN}"), "") && allows("GET /?token=0123456789%2Bbcdef", ""));
        assert!(!allows(&format!("POST /?token={TOKEN}"), ""));
        for wrong in ["", "Bearer ", "Bearer 0123", "Bearer 0123456789+bcdef0", "Basic !", TOKEN] {
            assert!(!allows("GET /", wrong), "{wrong}");
        }
        assert!(Access::new(Some("short"), &[]).is_err() && Access::new(Some(""), &[]).is_err());
    }
}
