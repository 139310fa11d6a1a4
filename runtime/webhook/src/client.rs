//! One attempt at a call, with `ureq`.

use std::{sync::Arc, time::Duration};

use base64::{Engine, engine::general_purpose::STANDARD};
use lenslet_connector::{trusted, unique};
use lenslet_core::Error;
use log::LevelFilter;
use percent_encoding::percent_decode_str;
use ureq::{
    Agent,
    http::Uri,
    tls::{Certificate, RootCerts, TlsConfig},
};

use crate::{
    courier::{Failure, Post},
    target::{Target, malformed},
};

/// Of the calls' form, for receivers.
const VERSION: &str = "1";
const BUFFER_BYTES: usize = 64 << 10;

pub(crate) fn connect(target: &Target, ca_file: &str, timeout: Duration, is_live: bool) -> Result<Post, Error> {
    // At the level above, `ureq` logs whole addresses.
    log::set_max_level(log::max_level().min(LevelFilter::Debug));
    let uri: Uri = target.url.parse().map_err(|_| malformed())?;
    let roots = if uri.scheme_str() == Some("https") { trusted(ca_file) } else { Ok(Vec::new()) };
    let roots = match roots {
        // What the box lacks must not stop the rest of its pipeline.
        Err(error) if is_live && ca_file.is_empty() => {
            let cause = format!("{error}, and start again");
            log::error!("no call can be made to {target}: {cause}");
            return Ok(Box::new(move |_: u64, _: &[u8]| Err(Failure { cause: cause.clone(), is_final: true })));
        }
        other => other?,
    };
    let roots: Vec<_> = roots.iter().map(|root| Certificate::from_der(root).to_owned()).collect();
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds for any board with a C compiler")]
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::Specific(roots.into()))
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
    // A secret goes to the address that was given and to no other, so there are no redirects and no proxies.
    let config = Agent::config_builder().max_redirects(0).proxy(None).http_status_as_error(false);
    let config = config.input_buffer_size(BUFFER_BYTES).output_buffer_size(BUFFER_BYTES);
    let config = config.user_agent(concat!("lenslet/", env!("CARGO_PKG_VERSION"))).tls_config(tls.build());
    let agent = config.timeout_global(Some(timeout)).max_idle_connections(0).build().new_agent();

    let credentials = target.token.as_ref().map(|token| format!("Bearer {token}")).or_else(|| basic(&uri));
    let run = unique();
    Ok(Box::new(move |number, body| {
        let request = agent.post(&uri).content_type("application/json").header("Lenslet-Version", VERSION);
        let request = request.header("Idempotency-Key", format!("{run}-{number}"));
        let request = credentials.iter().fold(request, |request, value| request.header("Authorization", value));
        judge(request.send(body).map_err(explain)?.status().as_u16())
    }))
}

/// For an address with `USER:PASSWORD@`, which `ureq` would send with its `%XX` still in it.
fn basic(uri: &Uri) -> Option<String> {
    let (login, _) = uri.authority()?.as_str().rsplit_once('@')?;
    let mut bytes: Vec<u8> = percent_decode_str(login).collect();
    if !login.contains(':') {
        bytes.push(b':');
    }
    Some(format!("Basic {}", STANDARD.encode(bytes)))
}

fn judge(status: u16) -> Result<(), Failure> {
    let (remedy, is_final) = match status {
        200..=299 => return Ok(()),
        408 | 425 | 429 | 500.. => ("check the receiver", false),
        300..=399 => ("redirects are not followed, so give the address that it leads to", true),
        401 | 403 => ("check the token, or the secret in the address", true),
        _ => ("check the address, and that it takes JSON by POST", true),
    };
    Err(Failure { cause: format!("it answered {status}; {remedy}"), is_final })
}

/// In words of our own, where those of `ureq` might quote the address.
fn explain(error: ureq::Error) -> Failure {
    let cause = match error {
        ureq::Error::Timeout(_) => "it did not answer in time; check the receiver, or raise `timeout`".into(),
        ureq::Error::HostNotFound => "its name is not known; check the address and the network".into(),
        ureq::Error::Io(_) | ureq::Error::Rustls(_) => {
            let cause = error.to_string();
            let remedy = if cause.contains("certificate") {
                "`ca_file` and this box's clock"
            } else {
                "the address and the network"
            };
            format!("{}; check {remedy}", cause.trim_start_matches("io: "))
        }
        ureq::Error::ConnectionFailed => "it cannot be reached; check the address and the network".into(),
        _ => "it did not answer in HTTP; check the address".into(),
    };
    Failure { cause, is_final: false }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_password_in_the_address_is_decoded() {
        let of = |url: &str| basic(&url.parse().unwrap());
        assert_eq!(of("http://me:p%40ss%2F@host/"), Some(format!("Basic {}", STANDARD.encode("me:p@ss/"))));
        assert_eq!(of("http://me@host/").as_deref(), Some("Basic bWU6"));
        assert_eq!(of("http://host/a@b"), None);
    }
}
