//! What the person says must be on the page.

use unicode_normalization::UnicodeNormalization;

use crate::monitors::probe::view::View;

#[derive(Clone, Default)]
pub struct Expected {
    pub texts: Vec<String>,
    pub selectors: Vec<String>,
    /// Any one of them will do.
    pub statuses: Vec<u16>,
}

impl Expected {
    pub fn is_empty(&self) -> bool {
        !self.names_content() && self.statuses.is_empty()
    }

    pub fn names_content(&self) -> bool {
        !self.texts.is_empty() || !self.selectors.is_empty()
    }

    pub fn names_status(&self, status: Option<u16>) -> bool {
        status.is_some_and(|code| self.statuses.contains(&code))
    }

    pub fn missing_status(&self, status: Option<u16>) -> Option<String> {
        let codes = Vec::from_iter(self.statuses.iter().map(u16::to_string));
        (!codes.is_empty() && !self.names_status(status))
            .then(|| format!("the status {}", codes.join(" or ")))
    }

    /// The first that is not there. `source` is a body with no markup, such as JSON.
    pub fn missing(&self, view: Option<&View>, source: &str) -> Option<String> {
        if !self.names_content() {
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
