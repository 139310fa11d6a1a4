//! Whether this machine can build firmware for a board, and send it there.

use std::process::Command;

use super::Finding;
use crate::{
    board::Board,
    process::{answer, is_on_path},
    toolchain::{self, Linker},
    tools::{self, Tool},
};

const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");

pub(super) fn examine(board: &Board) -> Vec<Finding> {
    let mut findings = vec![rust()];
    if let Ok(host) = toolchain::host() {
        let target = board.target.as_ref().unwrap_or(&host);
        findings.push(library(target));
        // Build scripts are linked for this machine, whatever the board.
        findings.push(match is_on_path("cc") {
            true => Finding::fine("cc", "found"),
            false => Finding::blocks("cc", "no C compiler is on the path", "sudo apt-get install gcc libc6-dev"),
        });
        if *target != host {
            findings.push(cross_linker(target));
        } else if target.contains("-linux-") && !board.dynamic {
            findings.push(tool("libc.a", &tools::STATIC_LIBC));
        }
        findings.extend(target.contains("-linux-").then(|| tool("libclang", &tools::LIBCLANG)));
    }
    findings.push(optional("ssh", "to reach a box", "openssh-client"));
    findings.push(optional("ffmpeg", "to run on compressed video or network cameras here", "ffmpeg"));
    findings
}

pub(super) fn camera(has_node: bool) -> Finding {
    match has_node {
        true => Finding::fine("camera", "there is a video device; `lenslet cameras` describes it"),
        false => {
            Finding::warning("camera", "none is plugged in", "plug one in; a recording or a network camera needs none")
        }
    }
}

fn rust() -> Finding {
    let version = answer(Command::new("rustc").arg("--version")).filter(|_| is_on_path("cargo"));
    let numbers = |text: &str| text.split('.').take(2).map(|part| part.parse().unwrap_or(0)).collect::<Vec<u32>>();
    match version.as_ref().and_then(|text| text.split(' ').nth(1)) {
        None => Finding::blocks("Rust", "rustc and cargo are not on the path", "install Rust with rustup"),
        Some(own) if numbers(own) < numbers(OLDEST_RUST) => {
            Finding::blocks("Rust", format!("{own}, but Lenslet needs {OLDEST_RUST}"), "rustup update")
        }
        Some(own) => Finding::fine("Rust", own),
    }
}

fn library(target: &str) -> Finding {
    let missing = format!("Rust's library for {target} is missing");
    if toolchain::has_library(target) {
        Finding::fine("target", target)
    } else if !toolchain::is_known(target) {
        Finding::blocks("target", format!("Rust knows no {target}"), "pick one from `rustc --print target-list`")
    } else if is_on_path("rustup") {
        Finding::warning("target", missing, format!("rustup target add {target}, which the first build tries"))
    } else {
        Finding::blocks("target", missing, "install it as you did Rust, or install Rust with rustup")
    }
}

fn cross_linker(target: &str) -> Finding {
    match Linker::of(target) {
        Linker::Named(program) if answer(Command::new(&program).arg("--version")).is_none() => {
            let remedy = format!("correct {}", toolchain::variable(target, "LINKER"));
            Finding::blocks("linker", format!("{} does not run", program.display()), remedy)
        }
        Linker::Named(program) => Finding::fine("linker", program.display().to_string()),
        Linker::Debians(linker, _) => tool("linker", linker),
        Linker::Unknown(remedy) => Finding::blocks("linker", format!("none is known for {target}"), remedy),
        Linker::RustsOwn => Finding::fine("linker", "Rust's own"),
    }
}

fn tool(subject: &'static str, tool: &Tool) -> Finding {
    let remedy = format!("sudo apt-get install {}, or your system's equivalent", tool.packages.join(" "));
    match (tool.is_present)() {
        true => Finding::fine(subject, "found"),
        false => Finding::blocks(subject, format!("missing, and needed {}", tool.purpose), remedy),
    }
}

fn optional(program: &'static str, purpose: &str, package: &str) -> Finding {
    match is_on_path(program) {
        true => Finding::fine(program, "found"),
        false => Finding::warning(program, format!("missing, and needed {purpose}"), format!("install {package}")),
    }
}
