//! How a document ends. A cache or a template that stops early still sends a whole response.

use scraper::{ElementRef, Html};
use serde::{Deserialize, Serialize};

use crate::base::text::is_in;

/// From the HTML standard, "Optional tags".
const OPTIONAL_END_TAGS: &str =
    "html head body p li dt dd rt rp optgroup option colgroup caption thead tbody tfoot tr td th";
const MARKER: &str = "coalmine: the end";

/// In order, from the soundest to the worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SourceEnding {
    /// With `</body>` or `</html>`, or it is no markup.
    #[default]
    Closed,
    /// It leaves out only the end tags that HTML allows it to.
    Implied,
    /// An element that needs its end tag is open.
    Unclosed,
    /// In the middle of a tag, a script or a JSON value.
    Severed,
}

/// A comment is put after the source, and where the parser places it shows what was still open.
pub fn parse_markup(source: &str, is_xml: bool) -> (Html, SourceEnding) {
    let lower = source.to_ascii_lowercase();
    if is_xml {
        return (Html::parse_document(source), of_xml(&lower));
    }
    let page = Html::parse_document(&format!("{source}<!--{MARKER}-->"));
    let marker = (page.tree.nodes())
        .find(|node| (node.value().as_comment()).is_some_and(|text| &**text == MARKER));
    let Some(marker) = marker else {
        // It may have become part of a title or a field.
        return (Html::parse_document(source), SourceEnding::Severed);
    };
    let mut open = marker.ancestors().filter_map(ElementRef::wrap);
    let ending = if lower.contains("</html>") || lower.contains("</body>") {
        SourceEnding::Closed
    } else if open.all(|element| is_in(OPTIONAL_END_TAGS, element.value().name())) {
        SourceEnding::Implied
    } else {
        SourceEnding::Unclosed
    };
    (page, ending)
}

/// An HTML parser leaves elements of sound XML open, so only the root's end tag is looked for.
fn of_xml(source: &str) -> SourceEnding {
    let root = (source.split('<').skip(1)).find(|tag| tag.starts_with(char::is_alphabetic));
    let name = root.and_then(|tag| tag.split(|c: char| c == '>' || c.is_whitespace()).next());
    match name.is_none_or(|name| source.contains(&format!("</{name}"))) {
        true => SourceEnding::Closed,
        false => SourceEnding::Unclosed,
    }
}

#[test]
fn the_ending_is_told_from_what_is_left_open() {
    for (source, ending) in [
        ("<div><p>Tea</BODY><script></script>", SourceEnding::Closed),
        (
            "<title>Tea</title><ul><li>Tea</ul><p>Tea",
            SourceEnding::Implied,
        ),
        ("", SourceEnding::Implied),
        ("<main><p>Tea</p>", SourceEnding::Unclosed),
        ("<table><tr><td>Tea", SourceEnding::Unclosed),
        ("<p>Tea<a href='/te", SourceEnding::Severed),
        ("<p>Tea</", SourceEnding::Severed),
        ("<p>Tea<script>write('</html>'", SourceEnding::Severed),
    ] {
        assert_eq!(parse_markup(source, false).1, ending, "{source}");
    }
    let feed = "<?xml version='1.0'?><feed a='1'><entry><div><title/></entry></feed>";
    assert_eq!(parse_markup(feed, true).1, SourceEnding::Closed);
    assert_eq!(parse_markup(&feed[..60], true).1, SourceEnding::Unclosed);
}
