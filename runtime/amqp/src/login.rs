//! Opening a connection, and saying why that failed.

use std::time::{Duration, Instant};

use amqprs::{
    connection::{Connection, OpenConnectionArguments},
    security::SecurityCredentials,
    tls::TlsAdaptor,
};
use lenslet_connector::{Access, explain_tls};
use lenslet_core::Error;

/// Either end gives up after two of these in silence.
pub(crate) const HEARTBEAT_S: u16 = 10;
const REFUSAL_PAUSE: Duration = Duration::from_millis(2900);

pub(crate) async fn log_in(access: &Access, operator: &str) -> Result<Connection, Error> {
    let (user, password) = (access.user.as_deref(), access.password()?);
    let credentials = match (user, &password) {
        (None, _) if access.has_certificate() => SecurityCredentials::new_external(),
        // RabbitMQ's own default, which it allows on loopback alone.
        (None, _) => SecurityCredentials::new_plain("guest", "guest"),
        (Some(user), password) => SecurityCredentials::new_plain(user, password.as_deref().unwrap_or_default()),
    };
    let virtual_host = if access.path.is_empty() { "/" } else { &access.path };
    let mut arguments = OpenConnectionArguments::default();
    arguments.host(&access.host).port(access.port).virtual_host(virtual_host).credentials(credentials);
    arguments.heartbeat(HEARTBEAT_S).connection_name(&format!("lenslet {} {operator}", lenslet_connector::host_name()));
    if let Some(config) = access.tls()? {
        arguments.tls_adaptor(TlsAdaptor::new(config.into(), access.host.trim_matches(['[', ']']).into()));
    }
    let began = Instant::now();
    Connection::open(&arguments).await.map_err(|error| {
        let error = error.to_string();
        let cause = error.rsplit_once("error: ").map_or(&*error, |(_, cause)| cause);
        match explain_tls(access, cause) {
            Some(explained) => explained,
            None if error.contains("NOT_ALLOWED") => Error::input(format!(
                "{access} does not let this user into the virtual host {virtual_host:?}; check both"
            )),
            None if error.contains("is not supported by server") => access.refusal(),
            // RabbitMQ gives no reason, but pauses for three seconds before it hangs up on a wrong password.
            None if began.elapsed() > REFUSAL_PAUSE && is_hang_up(cause) => access.refusal(),
            None if is_hang_up(cause) => {
                Error::failed(format!("{access} hung up; check the port, and whether it wants TLS"))
            }
            None => Error::failed(format!("cannot reach {access}: {cause}")),
        }
    })
}

fn is_hang_up(cause: &str) -> bool {
    ["peer shutdown", "interrupted", "reset by peer", "close_notify", "handshake eof"]
        .iter()
        .any(|it| cause.contains(it))
}
