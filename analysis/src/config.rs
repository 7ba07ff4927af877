//! From a preset or a file, and overlays, to a checked config.

use crate::{Error, Result};
use fragsim_configs::Settings;
use fragsim_sim::Config;

/// Resolves a preset's name or a file's path, then applies `PATH=VALUE` overlays in order.
pub fn load(config: &str, overlays: &[impl AsRef<str>]) -> Result<Config> {
    let mut settings = Settings::load(config)?;
    overlays.iter().try_for_each(|overlay| settings.set(overlay.as_ref()))?;
    resolve(&settings, config)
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
