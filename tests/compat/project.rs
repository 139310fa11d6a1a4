//! A user's project: what `lenslet new` made, with a function of each other kind added. Its crate is a module here.

use std::{sync::Arc, thread};

use lenslet_boards::host::Host;
use lenslet_core::{Blueprint, Plan, Platform, Run};

use crate::{
    release::{Release, lenslet},
    runs::Site,
};

#[rustfmt::skip]
#[path = "v1/project/src/lib.rs"]
#[allow(unreachable_pub, unused, clippy::all)]
mod own;

const ADDED: &str =
    "mod kinds;\npub use kinds::*;\n\nlenslet::export!(source Ticks, filter Odd, reduce Mean, sink Notes, ";
/// Cargo would take a `Cargo.toml` for a package of this repository.
const MANIFEST: &str = "project/manifest.toml";

pub(crate) fn freeze(last: &Release, release: &Release) {
    let site = Site::new();
    assert_eq!(lenslet(&site, "new project").0, Some(0));
    let library = String::from_utf8(site.read("project/src/lib.rs")).unwrap();
    release.write("project/src/lib.rs", library.replacen("lenslet::export!(", ADDED, 1));
    ["project/pipeline.toml", "project/src/tests.rs"].iter().for_each(|name| release.write(name, site.read(name)));
    release.write(MANIFEST, site.read("project/Cargo.toml"));
    ["project/src/kinds.rs", "project/kinds.toml"].iter().for_each(|name| release.write(name, last.read(name)));
}

#[test]
fn its_graph_runs() {
    let (site, mut run) = (Site::new(), Run::default());
    (run.out, run.frames, run.lockstep) = (site.path("").to_str().map(String::from), Some(6), true);
    let plan = Plan::new(Blueprint::try_from(own::graph()).unwrap(), 1).unwrap();
    let started = lenslet_core::start(&plan, &run, 1, &(Arc::new(Host) as Arc<dyn Platform>)).unwrap();
    let threads = Vec::from_iter(started.lanes.into_iter().map(|lane| thread::spawn(|| lane.run())));
    assert_eq!(plan.report(threads.into_iter().map(|thread| thread.join().unwrap())).error, None);

    assert_eq!(String::from_utf8(site.read("notes.txt")).unwrap(), "mean 1\nmean 2\nmean 3\n");
    let counts = Vec::from_iter(site.lines("results.jsonl").iter().map(|line| line["count"].as_u64()));
    assert_eq!(counts, [Some(32 * 24); 6]);
}

#[test]
fn its_manifest_finds_the_sources_where_they_are_unpacked() {
    let site = Site::new();
    assert_eq!(lenslet(&site, "new project").0, Some(0));
    for release in Release::all() {
        let manifest: toml::Table = release.text(MANIFEST).parse().unwrap();
        let path = manifest["dependencies"]["lenslet"]["path"].as_str().unwrap();
        let facade = String::from_utf8(site.read(&format!("project/{path}/Cargo.toml"))).unwrap();
        assert!(facade.contains("name = \"lenslet\"\n"));
    }
}

/// A project's functions join the catalogue for the rest of the process, so this starts one of its own.
#[test]
fn its_configs_compile_though_a_built_in_function_has_one_of_its_names() {
    const CHILD: &str = "LENSLET_HOSTS_THE_SAMPLE";
    if std::env::var_os(CHILD).is_none() {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        let output = child.args(["--exact", thread::current().name().unwrap()]).env(CHILD, "1").output().unwrap();
        let printed = String::from_utf8_lossy(&output.stdout);
        return assert!(output.status.success() && printed.contains(" 1 passed"), "{printed}");
    }
    xtask::exported!(source Ticks, filter Odd, reduce Mean, sink Notes, map Glare).install().unwrap();
    for (config, call) in [("pipeline", "map::<own::Glare>"), ("kinds", "reduce::<own::Mean>")] {
        let rust = crate::runs::compile(&format!("tests/compat/v1/project/{config}.toml")).rust();
        assert!(rust.contains(call), "{rust}");
    }
}
