//! `cargo xtask licences`: every dependency may be built into firmware that its owner passes on.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use spdx::{Expression, ParseMode};

use crate::{cli::print, process};

/// None asks for more than a notice.
const ALLOWED: [&str; 11] = [
    "MIT",
    "Apache-2.0",
    "ISC",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "0BSD",
    "Zlib",
    "Unlicense",
    "Unicode-3.0",
    "CDLA-Permissive-2.0",
    "IJG",
];

#[derive(Deserialize)]
struct Metadata {
    packages: Vec<Crate>,
}

#[derive(Deserialize)]
struct Crate {
    name: String,
    version: String,
    license: Option<String>,
}

/// Checks the crates of every feature and target, those of tests included.
pub(crate) fn licences() -> Result<()> {
    let mut cargo = process::cargo();
    cargo.args(["metadata", "--format-version=1", "--all-features", "--locked"]).stderr(std::process::Stdio::inherit());
    let listing = process::answer(&mut cargo).context("`cargo metadata` failed; its messages are above")?;
    let Metadata { packages } = serde_json::from_str(&listing).context("cannot read cargo's list of crates")?;
    let refused: Vec<_> = packages
        .iter()
        .filter(|it| !it.license.as_deref().is_some_and(is_allowed))
        .map(|it| format!("{} {} ({})", it.name, it.version, it.license.as_deref().unwrap_or("no licence named")))
        .collect();
    ensure!(
        refused.is_empty(),
        "use other crates than {}; these are allowed: {}",
        refused.join(", "),
        ALLOWED.join(", ")
    );
    print(&format!("All {} crates are under permissive licences\n", packages.len()))
}

fn is_allowed(licence: &str) -> bool {
    // Older crates write `MIT/Apache-2.0`.
    Expression::parse_mode(licence, ParseMode::LAX)
        .is_ok_and(|terms| terms.evaluate(|term| term.license.id().is_some_and(|id| ALLOWED.contains(&id.name))))
}

#[cfg(test)]
mod tests {
    use super::is_allowed;

    #[test]
    fn one_permissive_choice_is_enough_but_every_condition_must_be_permissive() {
        for licence in ["MIT", "MIT/Apache-2.0", "MIT OR LGPL-2.1-or-later", "(MIT OR Apache-2.0) AND IJG"] {
            assert!(is_allowed(licence), "{licence}");
        }
        for licence in ["GPL-3.0-only", "MIT AND GPL-2.0-only", "LicenseRef-Own", "see the file", ""] {
            assert!(!is_allowed(licence), "{licence}");
        }
    }
}
