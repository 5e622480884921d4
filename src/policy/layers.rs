//! Laying tables of TOML over each other.

use crate::{Error, Result};
use toml::{Table, Value};

/// Numbers beyond this are slips, which could keep a fit busy for days.
const LARGEST: f64 = 1e6;
/// A longer chain of levels that are like each other is a circle.
const MOST_LINKS: usize = 16;

pub fn unusable(cause: impl std::fmt::Display) -> Error {
    Error::BadTuning(cause.to_string().split_whitespace().collect::<Vec<_>>().join(" "))
}

/// Some texts, each over those before it. A table that is named after a condition is laid over its
/// parent if that holds, and else dropped.
pub fn merged<'a>(
    texts: impl Iterator<Item = &'a str>,
    conditions: &[(&str, bool)],
) -> Result<Table> {
    let mut all = Table::new();
    for text in texts {
        let parsed = text.parse().map_err(|cause: toml::de::Error| unusable(cause.message()))?;
        lay(&mut all, under(conditions, parsed));
    }
    Ok(all)
}

fn under(conditions: &[(&str, bool)], mut table: Table) -> Table {
    for (_, value) in table.iter_mut() {
        if let Value::Table(inner) = value {
            *inner = under(conditions, std::mem::take(inner));
        }
    }
    for &(name, holds) in conditions {
        if let (Some(Value::Table(special)), true) = (table.remove(name), holds) {
            lay(&mut table, special);
        }
    }
    table
}

fn lay(base: &mut Table, over: Table) {
    for (key, value) in over {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(over)) => lay(base, over),
            (_, value) => _ = base.insert(key, value),
        }
    }
}

/// Replaces each `"@name"` by that level, and fills each table in from the level that it is `like`.
pub fn with_levels_in_place(policy: Table) -> Result<Value> {
    let levels = policy.get("levels").cloned().unwrap_or(Table::new().into());
    resolved(policy.into(), &levels, MOST_LINKS)
}

fn resolved(value: Value, levels: &Value, links: usize) -> Result<Value> {
    Ok(match value {
        Value::String(text) if text.starts_with('@') => {
            let level = levels.get(&text[1..]).filter(|_| links > 0);
            let level =
                level.ok_or_else(|| unusable(format!("{text} is no level, or is like itself")))?;
            resolved(level.clone(), levels, links - 1)?
        }
        Value::Array(all) => Value::Array(
            all.into_iter().map(|one| resolved(one, levels, links)).collect::<Result<_>>()?,
        ),
        Value::Table(table) => {
            let fields =
                table.into_iter().map(|(key, one)| Ok((key, resolved(one, levels, links)?)));
            let mut own = fields.collect::<Result<Table>>()?;
            let Some(Value::Table(mut base)) = own.remove("like") else { return Ok(own.into()) };
            lay(&mut base, own);
            base.into()
        }
        _ if value
            .as_float()
            .or(value.as_integer().map(|whole| whole as f64))
            .is_some_and(|number| !(-LARGEST..=LARGEST).contains(&number)) =>
        {
            return Err(unusable(format!("{value} is beyond a million")));
        }
        _ => value,
    })
}
