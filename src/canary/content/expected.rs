//! What the person says must be on the page.

use unicode_normalization::UnicodeNormalization;

use crate::probe::view::View;

#[derive(Clone, Default)]
pub(crate) struct Expected {
    pub texts: Vec<String>,
    pub selectors: Vec<String>,
}

impl Expected {
    pub(crate) fn is_empty(&self) -> bool {
        self.texts.is_empty() && self.selectors.is_empty()
    }

    /// The first that is not there. `source` is a body with no markup, such as JSON.
    pub(in crate::canary) fn missing(&self, view: Option<&View>, source: &str) -> Option<String> {
        if self.is_empty() {
            return None;
        }
        let shown = view.map(|view| {
            let texts = String::from_iter(view.runs.iter().map(|run| run.text.as_str()));
            format!("{}\0{texts}", view.title)
        });
        let shown = comparable(&format!("{}\0{source}", shown.unwrap_or_default()));
        let text = self
            .texts
            .iter()
            .find(|text| !shown.contains(&comparable(text)));
        let is_matched = |index| view.is_some_and(|view| view.matches.get(index) == Some(&true));
        let selector = (0..self.selectors.len()).find(|&index| !is_matched(index));
        text.map(|text| format!("the text {text:?}"))
            .or(selector.map(|index| format!("an element for {:?}", self.selectors[index])))
    }
}

/// Markup and styles change spacing, case and quotation marks, and not what a page says.
fn comparable(text: &str) -> String {
    let kept = text.nfkc().filter(|c| !c.is_whitespace() && *c != '\u{ad}');
    let plain = kept.map(|c| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        other => other,
    });
    plain.flat_map(char::to_lowercase).collect()
}
