//! Which files firmware and a project's host program are built from. The build script shares this.

use std::{fs, io, path::Path};

pub(super) const ROOTS: [&str; 9] =
    ["Cargo.toml", "Cargo.lock", "LICENSE-APACHE", "LICENSE-MIT", "boards", "configs", "kernels", "runtime", "xtask"];

/// Those that are in `root`, relative to it and in order.
pub(super) fn names(root: &Path) -> io::Result<Vec<String>> {
    let (mut names, mut unseen) = (Vec::new(), Vec::from(ROOTS.map(String::from)));
    while let Some(name) = unseen.pop() {
        let path = root.join(&name);
        if path.is_file() {
            names.push(name);
        } else if path.is_dir() {
            for entry in fs::read_dir(path)? {
                let inner = entry?.file_name().into_string().ok();
                let inner = inner
                    .filter(|inner| !inner.starts_with('.') && !matches!(&**inner, "target" | "out" | "node_modules"));
                unseen.extend(inner.map(|inner| format!("{name}/{inner}")));
            }
        }
    }
    names.sort();
    Ok(names)
}
