//! `cargo xtask trial fuzz`.

pub(crate) fn trial(_quick: bool, _only: &[String]) -> anyhow::Result<()> {
    anyhow::bail!("not written yet")
}
