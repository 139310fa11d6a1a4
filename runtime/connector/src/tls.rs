//! TLS for the clients, on rustls and ring.

use std::sync::Arc;

use lenslet_core::Error;
use rustls::{
    ClientConfig, RootCertStore,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};

use crate::Access;

impl Access {
    /// It is made for each connection, so that certificates can be renewed without a restart.
    pub fn tls(&self) -> Result<Option<Arc<ClientConfig>>, Error> {
        if !self.is_secure {
            return Ok(None);
        }
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(match self.ca_file.as_str() {
            "" => rustls_native_certs::load_native_certs().certs,
            file => certificates("ca_file", file)?,
        });
        if roots.is_empty() {
            return Err(Error::input("there is no certificate to trust; set `ca_file`, or install ca-certificates"));
        }
        // It lacks post-quantum key exchange, but builds in seconds, for any board, with a C compiler alone.
        #[allow(deprecated)]
        let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let builder =
            builder.with_safe_default_protocol_versions().map_err(Error::failed)?.with_root_certificates(roots);
        let config = match (self.cert_file.as_str(), self.cert_key_file.as_str()) {
            ("", "") => builder.with_no_client_auth(),
            ("", _) => return Err(Error::input("`cert_key_file` is set, but not its certificate; set `cert_file`")),
            (cert_file, cert_key_file) => {
                let cert_key_file = if cert_key_file.is_empty() { cert_file } else { cert_key_file };
                // The parser's own message may quote a line of the key.
                let key = PrivateKeyDer::from_pem_file(cert_key_file).map_err(|_| {
                    Error::input(format!(
                        "cannot read a key from {cert_key_file}; set `cert_key_file` to one in PEM, unencrypted"
                    ))
                })?;
                builder.with_client_auth_cert(certificates("cert_file", cert_file)?, key).map_err(|error| {
                    Error::input(format!(
                        "{cert_key_file} does not go with {cert_file}: {error}; check `cert_key_file`"
                    ))
                })?
            }
        };
        Ok(Some(Arc::new(config)))
    }
}

fn certificates(value: &str, file: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    let wrong = |why: &dyn std::fmt::Display| Error::input(format!("cannot use {file}: {why}; check `{value}`"));
    let text = std::fs::read(file).map_err(|error| wrong(&error))?;
    let found = CertificateDer::pem_slice_iter(&text).collect::<Result<Vec<_>, _>>();
    found.ok().filter(|found| !found.is_empty()).ok_or_else(|| wrong(&"it holds no certificate in PEM"))
}

/// The cause and the remedy, if `error` is one of TLS. The clients pass those on as text.
pub fn explain_tls(access: &Access, error: &str) -> Option<Error> {
    let has = |words: &[&str]| words.iter().any(|word| error.contains(word));
    let remedy = if has(&["invalid peer certificate"]) {
        match () {
            () if has(&["not valid for name", "NotValidForName"]) => "write the host as its certificate names it",
            () if has(&["xpired", "not valid yet", "NotValidYet"]) => {
                "check this box's clock, or renew the certificate"
            }
            () => "set `ca_file` to the authority that signed the broker's certificate",
        }
    } else if has(&["received fatal alert"]) {
        "the broker may want a certificate of this box: check `cert_file` and `cert_key_file`"
    } else if has(&["corrupt message"]) {
        "check that the broker speaks TLS on this port"
    } else {
        return None;
    };
    Some(Error::input(format!("TLS with {access} failed: {error}; {remedy}")))
}
