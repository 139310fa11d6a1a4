//! Lists the page's files for the firmware, each compressed.

use std::{env, fs, io, io::Write, path::PathBuf};

use flate2::{Compression, write::GzEncoder};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=page");
    let out = PathBuf::from(env::var_os("OUT_DIR").unwrap_or_default());
    let mut paths = fs::read_dir("page")?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    let mut list = String::new();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let kind = match name.rsplit('.').next() {
            Some("html") => "text/html; charset=utf-8",
            Some("css") => "text/css",
            Some("js") => "text/javascript",
            Some("svg") => "image/svg+xml",
            _ => continue,
        };
        let mut packer = GzEncoder::new(Vec::new(), Compression::best());
        packer.write_all(&fs::read(&path)?)?;
        fs::write(out.join(&*name), packer.finish()?)?;
        list += &format!("({name:?}, {kind:?}, include_bytes!({name:?})),\n");
    }
    fs::write(out.join("page.rs"), format!("&[{list}]"))
}
