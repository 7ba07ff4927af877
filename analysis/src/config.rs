//! From a preset or a file, and overlays, to a checked config.

use crate::{Error, Result};
use fragsim_configs::Settings;
use fragsim_sim::Config;
use serde_json::Value;
use std::collections::BTreeMap;

/// Resolves a preset's name or a file's path, then applies `PATH=VALUE` overlays in order.
pub fn load(config: &str, overlays: &[impl AsRef<str>]) -> Result<Config> {
    resolve(&settings(config, overlays)?, config)
}

/// As [`load`], but not yet typed or checked, so that it takes further overlays.
pub(crate) fn settings(config: &str, overlays: &[impl AsRef<str>]) -> Result<Settings> {
    let mut settings = Settings::load(config)?;
    overlays.iter().try_for_each(|overlay| settings.set(overlay.as_ref()))?;
    Ok(settings)
}

/// Gives settings their type, and checks that they go together. `name` is that of their base.
pub(crate) fn resolve(settings: &Settings, name: &str) -> Result<Config> {
    let resolved: Config = settings.deserialize()?;
    if let Err(error) = resolved.check() {
        // The field that was set last is the likeliest culprit, so it heads the message.
        let places = settings.places(&error.fields);
        let others =
            places.iter().skip(1).map(|(field, place)| format!("\n  `{field}` comes from {place}"));
        let place = places.first().map_or(name, |first| first.1);
        return Err(Error::at(place, format!("{error}{}", others.collect::<String>())));
    }
    Ok(resolved)
}

/// A config with every field written out, as a file that loads to the same config.
pub fn to_ron(config: &Config) -> Result<String> {
    fragsim_configs::to_ron(config).map_err(Error::new)
}

/// Each field's value by its path, as `--set` takes them.
pub(crate) fn fields(config: &Config) -> Result<BTreeMap<String, String>> {
    let mut fields = BTreeMap::new();
    flatten("", &serde_json::to_value(config).map_err(Error::new)?, &mut fields);
    Ok(fields)
}

fn flatten(path: &str, value: &Value, fields: &mut BTreeMap<String, String>) {
    let Value::Object(members) = value else {
        let text = if value.is_null() { Some("None") } else { value.as_str() };
        fields.insert(path.into(), text.map_or_else(|| value.to_string(), String::from));
        return;
    };
    for (key, member) in members {
        // A policy's name is the value of its field, and its parameters lie below that field.
        if key.starts_with(char::is_uppercase) {
            if member.is_object() {
                flatten(path, member, fields);
                fields.insert(path.into(), key.clone());
            } else {
                fields.insert(path.into(), format!("{key}({member})"));
            }
        } else {
            flatten(format!("{path}.{key}").trim_start_matches('.'), member, fields);
        }
    }
}
