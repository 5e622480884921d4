//! Numbers and lists of them, as they are typed.

/// A list that clap takes as one value.
#[derive(Clone, Debug)]
pub struct Numbers(pub Vec<f64>);

pub fn point(text: &str) -> Result<Numbers, String> {
    list(text, [2, 3], finite)
}

pub fn corners(text: &str) -> Result<Numbers, String> {
    list(text, [4, 6], finite)
}

pub fn line(text: &str) -> Result<Numbers, String> {
    let parts = text.split([',', ';', ' ', '(', ')', '[', ']']).filter(|part| !part.is_empty());
    let numbers = parts.map(finite).collect::<Result<Vec<_>, _>>()?;
    (numbers.len() >= 4)
        .then_some(Numbers(numbers))
        .ok_or_else(|| "give at least two points".to_owned())
}

pub fn spacing(text: &str) -> Result<Numbers, String> {
    list(text, [2, 3], positive)
}

pub fn positive(text: &str) -> Result<f64, String> {
    Some(finite(text)?)
        .filter(|&number| number > 0.0)
        .ok_or_else(|| format!("{text} is not above zero"))
}

pub fn finite(text: &str) -> Result<f64, String> {
    let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
    number.ok_or_else(|| format!("{text:?} is not a number like 12.5"))
}

fn list(
    text: &str,
    [in_2d, in_3d]: [usize; 2],
    parse: fn(&str) -> Result<f64, String>,
) -> Result<Numbers, String> {
    let parts: Vec<_> = text.trim_matches(['(', ')', '[', ']']).split(',').collect();
    if parts.len() != in_2d && parts.len() != in_3d {
        return Err(format!(
            "give {in_3d} numbers with commas between them, or {in_2d} for a 2D image"
        ));
    }
    parts.into_iter().map(parse).collect::<Result<_, _>>().map(Numbers)
}

/// The labels of one option, which clap would otherwise take for several values.
#[derive(Clone)]
pub struct Labels(pub Vec<u32>);

pub fn labels(text: &str) -> Result<Labels, String> {
    let labels =
        text.split(',').map(|label| label.trim().parse().ok()).collect::<Option<Vec<u32>>>();
    labels
        .filter(|labels| labels.len() > 1)
        .map(Labels)
        .ok_or_else(|| "give two or more labels, as in 3,7".into())
}
