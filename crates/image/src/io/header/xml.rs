//! XML as a flat list of elements, with no namespaces.

use crate::io::error::{ErrorKind, Outcome};
use crate::io::header::text::Fields;
use quick_xml::escape::unescape;
use quick_xml::events::Event;

pub struct Element {
    /// How many elements it lies in.
    pub depth: usize,
    pub name: String,
    pub attributes: Fields,
    pub text: String,
}

/// The elements with these names, in the order in which they begin.
pub fn elements(xml: &str, names: &[&str]) -> Outcome<Vec<Element>> {
    let mut reader = quick_xml::Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut elements, mut depth) = (Vec::<Element>::new(), 0);
    loop {
        match reader.read_event().map_err(ErrorKind::damaged)? {
            Event::Start(tag) => {
                let name = tag.local_name();
                if names.contains(&name.as_ref()) {
                    let mut attributes = Fields::default();
                    for attribute in tag.attributes().with_checks(false).flatten() {
                        // Names of samples hold bare ampersands, which harm nothing.
                        let value = unescape(&attribute.value).unwrap_or(attribute.value.clone());
                        attributes.insert(attribute.key.local_name().as_ref(), &value);
                    }
                    let name = name.as_ref().to_owned();
                    elements.push(Element { depth, name, attributes, text: String::new() });
                }
                depth += 1;
            }
            Event::Text(text) => add_text(&mut elements, depth, &text),
            Event::CData(text) => add_text(&mut elements, depth, &text),
            // Whatever follows the root, such as the rest of a longer text, does not count.
            Event::End(_) if depth == 1 => return Ok(elements),
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return Err(ErrorKind::damaged("the end of its XML is missing")),
            _ => {}
        }
    }
}

fn add_text(elements: &mut [Element], depth: usize, text: &str) {
    if let Some(last) = elements.last_mut().filter(|last| last.depth + 1 == depth) {
        last.text += text.trim();
    }
}
