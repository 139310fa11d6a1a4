//! The commands and flags of the tool, and the flags and variables of firmware.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::{
    kept::assert_kept,
    release::{Release, lenslet},
    runs::Site,
    site,
};

const FILE: &str = "flags.json";
/// These work on Lenslet itself, and an installed tool does not offer them.
const UNPROMISED: [&str; 7] = ["bench", "cross", "help", "licences", "lint", "test", "trial"];

pub(crate) fn freeze(release: &Release) {
    release.write_json(FILE, &today(release));
}

fn today(release: &Release) -> Value {
    let (site, mut all, mut unseen) = (Site::new(), json!({}), vec![String::new()]);
    while let Some(command) = unseen.pop() {
        let (code, help) = lenslet(&site, &format!("help{command}"));
        assert_eq!(code, Some(0), "{help}");
        let inner = entries(&help, "Commands:").filter(|name| !UNPROMISED.contains(name));
        unseen.extend(inner.map(|name| format!("{command} {name}")));
        all[format!("lenslet{command}")] = promises(&help);
    }
    let help = site.command(&site::firmware(release), "--help").output().unwrap().stdout;
    all["firmware"] = promises(&String::from_utf8(help).unwrap());
    all
}

/// What stands before the help in each entry under `heading`.
fn entries<'a>(help: &'a str, heading: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = help.lines().skip_while(move |line| *line != heading).skip(1);
    let section = lines.take_while(|line| line.is_empty() || line.starts_with(' '));
    let heads = section.filter(|line| !line.is_empty() && !line.starts_with("        "));
    heads.filter_map(|line| line.trim_start().split("  ").next())
}

fn promises(help: &str) -> Value {
    let flags = entries(help, "Options:").flat_map(|entry| {
        let names = entry.split([',', ' ']).filter(|word| word.starts_with('-'));
        names.map(move |name| if entry.contains(['<', '[']) { format!("{name} VALUE") } else { name.into() })
    });
    let listed = help.split("[possible values: ").skip(1).flat_map(|rest| rest.split(']').next().unwrap().split(", "));
    let explained = help.lines().filter_map(|line| line.trim().strip_prefix("- ")?.split(':').next());
    let words = help.split(|letter: char| !letter.is_ascii_uppercase() && letter != '_');
    let usage = help.lines().find(|line| line.starts_with("Usage:")).unwrap();
    json!({
        "flags": Vec::from_iter(flags),
        "words": BTreeSet::from_iter(listed.chain(explained)),
        "variables": BTreeSet::from_iter(words.filter(|word| word.starts_with("LENSLET_"))),
        "required": { "minimum": usage.matches('<').count() },
        "arguments": { "maximum": entries(help, "Arguments:").count() },
    })
}

#[test]
fn every_command_and_flag_is_still_there() {
    for release in Release::all() {
        let today = today(&release);
        for (command, flag) in [("lenslet build", "--board VALUE"), ("firmware", "--lockstep")] {
            assert!(today[command]["flags"].as_array().unwrap().contains(&flag.into()), "{}", today[command]);
        }
        assert_kept(&release.json(FILE), &today);
    }
}
