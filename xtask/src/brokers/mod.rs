//! Trials against real brokers.

pub(crate) fn mqtt_trial(_quick: bool) -> anyhow::Result<()> {
    anyhow::bail!("this trial does not exist")
}

pub(crate) fn amqp_trial(_quick: bool) -> anyhow::Result<()> {
    anyhow::bail!("this trial does not exist")
}
