//! What a site changes without a rebuild: its settings file, and `--set`.

use lenslet_core::{Binding, Blueprint, Domain, Error, Refusal, Setting};
use toml::de::{DeTable, DeValue};

use crate::{Document, Mistake, setting};

/// Applies a settings file: a table for each operator, and within it one for a single function if need be.
pub fn apply_file(blueprint: &mut Blueprint, document: &Document) -> Result<(), Error> {
    let applied = document.parse().and_then(|operators| {
        operators.iter().try_for_each(|(name, value)| match (&**name.get_ref(), value.get_ref()) {
            (operator, DeValue::Table(keys)) => apply_table(blueprint, operator, "", keys, document),
            ("version", _) => Ok(()),
            (key, _) => {
                let remedy = format!("put it under `[OPERATOR]`, or write `OPERATOR.{key}`");
                Err(Mistake::new(name.span(), format!("`{key}` belongs to no operator"), remedy))
            }
        })
    });
    applied.map_err(|mistake| document.error(&mistake))
}

/// Applies `text`, which is TOML or a bare word, to `key` of `operator`.
pub fn apply_text(blueprint: &mut Blueprint, operator: &str, key: &str, text: &str) -> Result<(), Mistake> {
    let refused = |refusal| Mistake::refused(0..0, refusal);
    let spec = blueprint.spec(operator, key).map_err(refused)?;
    let wants_text = matches!(spec.domain, Domain::Text(_) | Domain::Path(_));
    let setting = match DeValue::parse(text) {
        Ok(value) if !wants_text || value.get_ref().is_str() => setting(&value, &spec, None)?,
        _ => Setting::from(text),
    };
    blueprint.set(operator, key, &setting, Binding::Start).map_err(refused)
}

fn apply_table(
    blueprint: &mut Blueprint,
    operator: &str,
    prefix: &str,
    keys: &DeTable<'_>,
    document: &Document,
) -> Result<(), Mistake> {
    for (name, value) in keys {
        let key = format!("{prefix}{}", name.get_ref());
        match (blueprint.spec(operator, &key), value.get_ref()) {
            (Err(Refusal::Unknown { .. }), DeValue::Table(keys)) if prefix.is_empty() => {
                apply_table(blueprint, operator, &format!("{key}."), keys, document)?;
            }
            (spec, _) => {
                let spec = spec.map_err(|refusal| Mistake::refused(name.span(), refusal))?;
                let set = blueprint.set(operator, &key, &setting(value, &spec, Some(document))?, Binding::Start);
                set.map_err(|refusal| Mistake::refused(value.span(), refusal))?;
            }
        }
    }
    Ok(())
}
