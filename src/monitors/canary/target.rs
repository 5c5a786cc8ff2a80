//! A page to watch, what it must show, and the secrets that nothing it answers may show.

use super::content::Expected;
use crate::monitors::probe::address;
use crate::monitors::probe::assets::{AssetState, Fetched};
use crate::monitors::probe::http::HttpRequest;
use crate::monitors::probe::secrets::Secrets;

const MESSAGE_CHARS: usize = 300;

pub struct ProbeTarget {
    pub request: HttpRequest,
    pub expected: Expected,
    pub secrets: Secrets,
}

impl ProbeTarget {
    /// As it is shown and stored.
    pub fn url(&self) -> String {
        address::without_credentials(self.request.url.as_str())
    }

    pub fn scrub(&self, text: &str) -> String {
        self.secrets.excerpt(text, MESSAGE_CHARS)
    }

    pub fn scrub_assets(&self, fetched: Fetched) -> Fetched {
        let scrub = |(url, state): (String, _)| match state {
            AssetState::Broken(why) => (self.scrub(&url), AssetState::Broken(self.scrub(&why))),
            state => (self.scrub(&url), state),
        };
        fetched.into_iter().map(scrub).collect()
    }
}
