//! Writing the samples of a release.

use std::{env, fs};

use crate::{configs, flags, functions, gallery, keeper, link, payloads, project, release::Release, site};

/// What people write is carried over from the last release, and the product makes the rest.
#[test]
#[ignore = "it writes a new release's samples: LENSLET_FREEZE=v2 cargo test --workspace --test compat -- --ignored freeze"]
fn freeze() {
    let Ok(name) = env::var("LENSLET_FREEZE") else { return eprintln!("skipped: LENSLET_FREEZE names no folder") };
    assert!(name.strip_prefix('v').is_some_and(|number| number.parse::<u32>().is_ok()), "name it like v2");
    let (last, new) = (Release::all().pop().unwrap(), Release::named(&name));
    fs::create_dir(&new.0)
        .unwrap_or_else(|error| panic!("{name}: {error}; samples are never replaced, so name a new folder"));

    last.files("written").iter().for_each(|name| new.write(name, last.read(name)));
    project::freeze(&last, &new);
    let steps = [configs::freeze, functions::freeze, gallery::freeze, keeper::freeze, link::freeze, payloads::freeze];
    steps.iter().for_each(|step| step(&new));
    flags::freeze(&new);
    site::freeze(&new);

    for name in new.files("") {
        let text = String::from_utf8_lossy(&new.read(&name)).into_owned();
        for folder in [xtask::checkout(), &env::temp_dir()] {
            assert!(!text.contains(&format!("{}/", folder.display())), "{name} holds a path of this machine");
        }
    }
}
