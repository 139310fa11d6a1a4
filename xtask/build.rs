//! Packs the sources into a tool that must work without its checkout.
//!
//! The checkout's cargo settings define `LENSLET_SOURCES`, and `cargo install --git` does not read them. With it nothing
//! is packed or watched, so an edit costs no more than it would without this script.

#[path = "src/sources/listing.rs"]
mod listing;

use std::{env, fs, io, path::Path};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-env-changed=LENSLET_SOURCES");
    let folder = |name| env::var(name).map_err(io::Error::other);
    let mut entries = String::new();
    if env::var_os("LENSLET_SOURCES").is_none() {
        let root = Path::new(&folder("CARGO_MANIFEST_DIR")?).join("..");
        listing::ROOTS.iter().for_each(|name| println!("cargo::rerun-if-changed=../{name}"));
        for name in listing::names(&root)? {
            entries += &format!("({name:?}, include_bytes!({:?})),\n", root.join(&name));
        }
    }
    fs::write(Path::new(&folder("OUT_DIR")?).join("carried.rs"), format!("&[{entries}]"))
}
