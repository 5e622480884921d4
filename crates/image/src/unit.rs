//! Units of length, however files spell them.

/// The short name of a unit, such as `um` for `microns`; `None` if it is not known.
pub fn symbol(word: &str) -> Option<&'static str> {
    known(word).map(|(symbol, _)| symbol)
}

/// How many of the unit `to` make one of `from`; 1 unless both are known.
pub fn ratio(from: &str, to: &str) -> f64 {
    known(from).zip(known(to)).map_or(1.0, |((_, from), (_, to))| from / to)
}

/// A unit's name as OME-Zarr spells it; `None` if it is not known.
pub fn name(word: &str) -> Option<&'static str> {
    let names = [
        "picometer",
        "angstrom",
        "nanometer",
        "micrometer",
        "millimeter",
        "centimeter",
        "meter",
        "inch",
    ];
    names.into_iter().find(|name| symbol(name) == symbol(word))
}

/// A unit's symbol, and its length in picometres.
fn known(word: &str) -> Option<(&'static str, f64)> {
    let word = word.trim().to_lowercase().replace("metre", "meter");
    Some(match word.strip_suffix('s').unwrap_or(&word) {
        "pm" | "picometer" => ("pm", 1.0),
        "å" | r"\u00c5" | "angstrom" | "ångström" => ("Å", 1e2),
        "nm" | "nanometer" => ("nm", 1e3),
        "um" | "micron" | "micrometer" => ("um", 1e6),
        // The micro sign and the Greek letter; as ImageJ escapes them; and as they come out when
        // Latin-1 is taken for UTF-8, or the other way round.
        "µm" | "μm" | r"\u00b5m" | r"\u03bcm" | "\u{fffd}m" | "âµm" => ("um", 1e6),
        "mm" | "millimeter" => ("mm", 1e9),
        "cm" | "centimeter" => ("cm", 1e10),
        "m" | "meter" => ("m", 1e12),
        "in" | "inch" | "inche" => ("inch", 2.54e10),
        _ => return None,
    })
}
