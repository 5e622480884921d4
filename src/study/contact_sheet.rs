//! `index.html`: the previews of a batch, with what needs a look first.

use super::Outcome;
use crate::report::Summary;
use crate::report::folder::{PREVIEW, TABLE};
use quick_xml::escape::escape;
use std::io::{self, Write};
use std::path::Path;

const STYLE: &str = include_str!("contact_sheet.css");

/// A page with no scripts, which refers only to files in the batch's folder.
pub(super) fn write(folder: &Path, outcomes: &[Outcome], out: &mut impl Write) -> io::Result<()> {
    let failures: Vec<_> = outcomes
        .iter()
        .filter_map(|outcome| Some((outcome, outcome.result.as_ref().err()?)))
        .collect();
    let results =
        outcomes.iter().filter_map(|outcome| Some((outcome, *outcome.result.as_ref().ok()?)));
    let objects = results.clone().fold(Summary::default(), |all, (_, summary)| all.merged(summary));
    let mut results = Vec::from_iter(results);
    results.sort_by(|a, b| a.1.confidence().total_cmp(&b.1.confidence()));
    let (converged, doubtful): (Vec<_>, Vec<_>) =
        results.into_iter().partition(|(_, summary)| summary.is_clean());

    let folder = crate::io::whole_path(folder);
    let title = escape(folder.file_name().unwrap_or_default().to_string_lossy());
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <title>{title} - Pellicle</title>\n<style>\n{STYLE}</style>\n<h1>{title}</h1>\n\
         <p>{objects}. <a href=\"{TABLE}\">{TABLE}</a></p>"
    )?;
    if !failures.is_empty() {
        writeln!(out, "<h2 class=\"failed\">Failed: {}</h2>\n<dl>", failures.len())?;
        for (outcome, error) in failures {
            let [title, error] = [outcome.title(), error.to_string()].map(escape);
            writeln!(out, "<dt>{title}</dt><dd>{error}</dd>")?;
        }
        writeln!(out, "</dl>")?;
    }
    write_previews("Doubtful", &doubtful, out)?;
    write_previews("Converged", &converged, out)?;
    writeln!(out, "</html>")
}

fn write_previews(
    heading: &str,
    results: &[(&Outcome, Summary)],
    out: &mut impl Write,
) -> io::Result<()> {
    if results.is_empty() {
        return Ok(());
    }
    let class = heading.to_lowercase();
    writeln!(out, "<h2 class=\"{class}\">{heading}: {}</h2>\n<section>", results.len())?;
    for (outcome, summary) in results {
        // The name of a folder holds nothing that a link would need escaped.
        let (title, folder) = (escape(outcome.title()), &outcome.folder);
        writeln!(
            out,
            "<figure><a href=\"{folder}/{PREVIEW}\">\
             <img src=\"{folder}/{PREVIEW}\" alt=\"{title}\" loading=\"lazy\"></a>\
             <figcaption><b>{title}</b> \
             <a class=\"{class}\" href=\"{folder}/{TABLE}\">{summary}</a>, \
             confidence {:.2}</figcaption></figure>",
            summary.confidence()
        )?;
    }
    writeln!(out, "</section>")
}
