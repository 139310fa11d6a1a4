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
        self.is_secure.then(|| self.config(trusted(&self.ca_file)?).map(Arc::new)).transpose()
    }

    /// Tries the files that the values name. What the system lacks is left for each connection to report, since it
    /// must not keep a camera from starting.
    pub(crate) fn check_certificates(&self) -> Result<(), Error> {
        if !self.is_secure {
            return Ok(());
        }
        self.config(if self.ca_file.is_empty() { Vec::new() } else { trusted(&self.ca_file)? }).map(drop)
    }

    fn config(&self, trusted: Vec<CertificateDer<'static>>) -> Result<ClientConfig, Error> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted);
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
        Ok(config)
    }
}

/// The sound certificates of `ca_file`, or the system's if that is empty. There is at least one.
pub fn trusted(ca_file: &str) -> Result<Vec<CertificateDer<'static>>, Error> {
    let mut found = match ca_file {
        "" => rustls_native_certs::load_native_certs().certs,
        file => certificates("ca_file", file)?,
    };
    found.retain(|certificate| RootCertStore::empty().add(certificate.clone()).is_ok());
    let none = "there is no certificate to trust; set `ca_file` to some in PEM, or install ca-certificates";
    if found.is_empty() { Err(Error::input(none)) } else { Ok(found) }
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

#[cfg(test)]
mod tests {
    use std::{env, process::Command};

    use lenslet_core::{About, Run, Setup, Values};

    use super::*;
    use crate::Protocol;

    #[test]
    fn a_system_without_certificates_fails_only_connections_that_need_them() {
        const NOWHERE: &str = "/dev/null/none";
        if env::var("SSL_CERT_FILE").as_deref() != Ok(NOWHERE) {
            let mut alone = Command::new(env::current_exe().unwrap());
            alone.arg("a_system_without_certificates").envs([("SSL_CERT_FILE", NOWHERE), ("SSL_CERT_DIR", NOWHERE)]);
            let report = String::from_utf8(alone.output().unwrap().stdout).unwrap();
            return assert!(report.contains("ok. 1 passed"), "{report}");
        }
        let read = |settings: &[(&str, &str)]| {
            let mut values = Values::defaults(&About::new("test", "").values(&Access::VALUES));
            settings.iter().for_each(|&(key, text)| values.set(key, text).unwrap());
            Access::read(&Setup::new("a", &values, &Run::default()), Protocol { scheme: "test", ports: [1, 2] })
        };
        assert!(read(&[("broker", "test://localhost")]).unwrap().tls().unwrap().is_none());
        let secure = ("broker", "tests://localhost");
        assert!(read(&[secure]).unwrap().tls().unwrap_err().to_string().contains("install ca-certificates"));
        for key in ["ca_file", "cert_file"] {
            assert!(read(&[secure, (key, NOWHERE)]).err().unwrap().to_string().contains(NOWHERE), "{key}");
        }
    }
}
