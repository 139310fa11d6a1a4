//! The harness behind `cargo xtask bench`, which makes tables of the lines of JSON that this prints.
//!
//! To add a kernel, give it a case in its family's file under `kernels/`, and its peer a function in the Python beside it.

mod case;
mod kernels;
mod lanes;
mod peers;
mod scene;
mod timing;

use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use lenslet_kernels::Size;
use serde_json::json;

use self::{case::Bench, peers::Python, scene::Scene};

const SIZES: [Size; 3] = [Size::new(320, 240), Size::new(640, 480), Size::new(1920, 1080)];

#[derive(Parser)]
struct Flags {
    /// Only the cases whose family, name and size hold all of these words
    filter: Vec<String>,
    /// The smallest size, briefly
    #[arg(long)]
    quick: bool,
    /// The Python that has the peers
    #[arg(long, default_value = "python3")]
    python: PathBuf,
    /// Cargo passes this.
    #[arg(long, hide = true)]
    bench: bool,
}

impl Flags {
    fn wants(&self, title: &str) -> bool {
        self.filter.iter().all(|word| title.to_lowercase().contains(&word.to_lowercase()))
    }
}

fn main() -> ExitCode {
    if let Some(code) = lanes::as_firmware() {
        return code;
    }
    let flags = Flags::parse();
    let mut python = Python::start(&flags.python);
    println!("{}", json!({ "peers": python.versions }));
    for size in &SIZES[..if flags.quick { 1 } else { SIZES.len() }] {
        let scene = Scene::new(*size);
        for &(family, cases) in kernels::FAMILIES {
            cases(&mut Bench { flags: &flags, python: &mut python, scene: &scene, family });
        }
    }
    if cfg!(target_os = "linux") && flags.wants("lanes") {
        lanes::measure(flags.quick);
    }
    ExitCode::SUCCESS
}
