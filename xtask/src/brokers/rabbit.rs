//! A RabbitMQ of the trial's own, all on loopback and in its folder.

use std::{
    fs,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::{Result, ensure};
use rustix::process::Signal;

use super::site::{PASSWORD, Running, Site, USER, free_ports};
use crate::{process::is_on_path, tools::Tool};

/// Those on the path are wrappers, which use the system's own folders.
const PROGRAMS: &str = "/usr/lib/rabbitmq/bin";

const RABBITMQ: Tool = Tool {
    purpose: "to test AMQP",
    packages: &["rabbitmq-server", "amqp-tools"],
    is_present: || Path::new(PROGRAMS).join("rabbitmq-server").exists() && is_on_path("amqp-get"),
};

pub(super) struct Rabbit {
    server: Option<Running>,
    _epmd: Running,
    port: u16,
    pub(super) tls_port: u16,
    environment: Vec<(&'static str, String)>,
}

impl Rabbit {
    /// It starts in the background; see [`Rabbit::await_start`].
    pub(super) fn new(site: &mut Site) -> Result<Self> {
        RABBITMQ.ensure()?;
        let [port, tls_port, epmd_port, distribution_port] = free_ports()?;
        let folder = site.path("").display().to_string();
        let config = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}
listeners.ssl.1 = 127.0.0.1:{tls_port}
distribution.listener.interface = 127.0.0.1
ssl_options.cacertfile = {folder}ca.pem
ssl_options.certfile = {folder}server.pem
ssl_options.keyfile = {folder}server.key
ssl_options.verify = verify_peer
ssl_options.fail_if_no_peer_cert = true
default_user = {USER}
default_pass = {PASSWORD}
"
        );
        fs::write(site.path("rabbitmq.conf"), config)?;
        fs::write(site.path("plugins"), "[].\n")?;
        let environment = vec![
            ("HOME", folder.clone()),
            ("ERL_EPMD_ADDRESS", "127.0.0.1".into()),
            ("ERL_EPMD_PORT", epmd_port.to_string()),
            // For every Erlang node that it starts. Schedulers that spin would take the workers' cores.
            (
                "ERL_FLAGS",
                "-kernel inet_dist_use_interface {127,0,0,1} -start_epmd false +sbwt none +sbwtdcpu none +sbwtdio none"
                    .into(),
            ),
            ("RABBITMQ_NODENAME", "trial@localhost".into()),
            ("RABBITMQ_DIST_PORT", distribution_port.to_string()),
            ("RABBITMQ_CONF_ENV_FILE", format!("{folder}none")),
            ("RABBITMQ_ADVANCED_CONFIG_FILE", format!("{folder}none.config")),
            ("RABBITMQ_CONFIG_FILE", format!("{folder}rabbitmq.conf")),
            ("RABBITMQ_ENABLED_PLUGINS_FILE", format!("{folder}plugins")),
            ("RABBITMQ_MNESIA_BASE", format!("{folder}mnesia")),
            ("RABBITMQ_LOG_BASE", format!("{folder}logs")),
            // So the script becomes the server, which then ends with its input, even if the trial is killed.
            ("RABBITMQ_ALLOW_INPUT", "true".into()),
        ];
        let mut epmd = site.spawn("epmd", site.command("epmd", "").envs(environment.clone()))?;
        epmd.listens(epmd_port)?;
        site.environment = vec![
            ("LENSLET_AMQP_BROKER", format!("amqp://{USER}@127.0.0.1:{port}")),
            ("LENSLET_AMQP_PASSWORD", PASSWORD.into()),
        ];
        let mut rabbit = Self { server: None, _epmd: epmd, port, tls_port, environment };
        rabbit.start(site).map(|()| rabbit)
    }

    pub(super) fn start(&mut self, site: &Site) -> Result<()> {
        self.server = Some(site.spawn("rabbitmq", self.program(site, "rabbitmq-server", "").stdin(Stdio::piped()))?);
        Ok(())
    }

    pub(super) fn await_start(&mut self) -> Result<()> {
        self.server
            .iter_mut()
            .try_for_each(|server| server.listens(self.port).and_then(|()| server.listens(self.tls_port)))
    }

    /// As a power cut would.
    pub(super) fn kill(&mut self) {
        self.server = None;
    }

    pub(super) fn signal(&self, signal: Signal) -> Result<()> {
        self.server.iter().try_for_each(|server| server.signal(signal))
    }

    pub(super) fn control(&self, site: &Site, arguments: &str) -> Result<()> {
        let output = self.program(site, "rabbitmqctl", arguments).output()?;
        ensure!(output.status.success(), "rabbitmqctl failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(())
    }

    /// The next message of `queue`, by RabbitMQ's C client.
    pub(super) fn get(&self, site: &Site, queue: &str) -> Option<Vec<u8>> {
        site.ask("amqp-get", &format!("{} -q {queue}", self.url())).ok()
    }

    pub(super) fn put(&self, site: &Site, queue: &str, word: &str) -> Result<()> {
        site.ask("amqp-publish", &format!("{} -p -r {queue} -b {word}", self.url())).map(drop)
    }

    fn url(&self) -> String {
        format!("--url amqp://{USER}:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    fn program(&self, site: &Site, name: &str, arguments: &str) -> Command {
        let mut command = site.command(Path::new(PROGRAMS).join(name), arguments);
        command.envs(self.environment.clone());
        command
    }
}
