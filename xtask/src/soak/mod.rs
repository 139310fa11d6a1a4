//! `cargo xtask trial soak`.

pub(crate) fn trial(_quick: bool) -> anyhow::Result<()> {
    anyhow::bail!("not written yet")
}
