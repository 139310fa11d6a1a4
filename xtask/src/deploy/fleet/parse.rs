//! The fleet file's own keys. Its settings are read later, against the configs.

use lenslet_settings::{Document, Mistake, describe, suggest};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{BOXES, Member, SETTINGS, Text};
use crate::deploy::{host::Place, ssh};

/// At the top, these are for every box that has none of its own. Settings add up.
const SHARED: [&str; 5] = ["config", "board", "root", "environment", SETTINGS];
const OWN: [&str; 4] = ["host", "node", "site", "address"];

pub(super) fn members(document: &Document) -> Result<Vec<Member>, Mistake> {
    let top = document.parse_versioned("file")?;
    if top.contains_key("operators") || top.contains_key("include") {
        let remedy = "name a box too, as in `lenslet deploy CONFIG USER@HOST`, or give a fleet file";
        return Err(Mistake::new(0..0, "this is a config, and not a fleet", remedy));
    }
    check_keys(&top, &[&SHARED[..], &["version", BOXES]].concat())?;
    let remedy = "write `[boxes.NAME]` for each, with its `host` below";
    let listed = top.get(BOXES).and_then(|boxes| boxes.get_ref().as_table()).filter(|boxes| !boxes.is_empty());
    let listed = listed.ok_or_else(|| {
        Mistake::new(top.get(BOXES).map_or(0..0, Spanned::span), "the fleet has no table of boxes", remedy)
    })?;

    let mut members: Vec<Member> = Vec::new();
    for (name, table) in listed {
        let (span, name) = (name.span(), name.get_ref().to_string());
        let refuse = |cause: String, remedy: &str| Mistake::new(span.clone(), cause, remedy);
        if !name.starts_with(char::is_alphanumeric)
            || !name.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter))
        {
            return Err(refuse(format!("{name:?} cannot name a box"), "use letters, digits, `-`, `_` and `.`"));
        }
        let own = table.get_ref().as_table().ok_or_else(|| refuse(format!("`{name}` is not a table"), remedy))?;
        check_keys(own, &[&SHARED[..], &OWN[..]].concat())?;
        let get = |key: &str| own.get(key).or_else(|| top.get(key)).map(|value| text(key, value)).transpose();
        let host = get("host")?.ok_or_else(|| refuse(format!("`{name}` has no host"), "add `host = \"USER@HOST\"`"))?;
        if let Err(error) = ssh::check_host(host.get_ref()) {
            let (cause, remedy) = error.rsplit_once("; ").unwrap_or_default();
            return Err(Mistake::new(host.span(), cause, remedy));
        }
        let remedy = "add `config = \"FILE\"`, here or at the top";
        let config = get("config")?.ok_or_else(|| refuse(format!("`{name}` has no config"), remedy))?;
        let place = Place { name, host: host.into_inner(), root: get("root")?.map(Spanned::into_inner) };
        if let Some(twin) =
            members.iter().find(|other| (&other.place.host, &other.place.root) == (&place.host, &place.root))
        {
            return Err(refuse(
                format!("`{}` has this host too", twin.place.name),
                "a box runs one config; give each its own host",
            ));
        }
        let (board, environment) = (get("board")?, get("environment")?);
        members.push(Member {
            place,
            span,
            config,
            board,
            environment,
            node: get("node")?,
            site: get("site")?,
            address: get("address")?,
        });
    }
    Ok(members)
}

fn check_keys(table: &DeTable<'_>, known: &[&str]) -> Result<(), Mistake> {
    table.keys().find(|key| !known.contains(&&**key.get_ref())).map_or(Ok(()), |key| {
        Err(Mistake::new(
            key.span(),
            format!("there is no key `{}` here", key.get_ref()),
            suggest(key.get_ref(), known),
        ))
    })
}

fn text(key: &str, value: &Spanned<DeValue<'_>>) -> Result<Text, Mistake> {
    match value.get_ref().as_str() {
        Some("") => Err(Mistake::new(value.span(), format!("`{key}` is empty"), "fill it in, or remove it")),
        Some(text) => Ok(Spanned::new(value.span(), text.into())),
        None => Err(Mistake::new(
            value.span(),
            format!("`{key}` cannot be a {}", describe(value.get_ref())),
            "write text in quotes",
        )),
    }
}
