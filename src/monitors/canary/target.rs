//! A page to watch, and the secrets that nothing it answers may show.

use std::time::Duration;

use reqwest::header::HeaderMap;
use url::Url;

use super::measurement::Sample;
use crate::base::text::one_line;
use crate::monitors::probe::address;
use crate::monitors::probe::assets::{Fetched, State};
use crate::monitors::probe::http::Request;
use crate::monitors::probe::secrets::Secrets;

const MESSAGE_CHARS: usize = 300;

pub struct Target {
    pub request: Request,
    secrets: Secrets,
}

impl Target {
    /// `secrets` are those of the `headers`.
    pub fn new(url: &Url, timeout: Duration, headers: HeaderMap, mut secrets: Secrets) -> Self {
        secrets.add_url(url);
        Self {
            request: Request {
                headers,
                ..Request::get(url.clone(), timeout)
            },
            secrets,
        }
    }

    /// As it is shown and stored.
    pub fn url(&self) -> String {
        address::without_credentials(self.request.url.as_str())
    }

    pub fn scrub(&self, sample: &mut Sample) {
        let foreign = (sample.page.iter_mut())
            .chain(
                sample
                    .failure
                    .iter_mut()
                    .map(|failure| &mut failure.message),
            )
            .chain(&mut sample.console_errors)
            .chain(
                sample
                    .failed_requests
                    .iter_mut()
                    .map(|request| &mut request.url),
            );
        for text in foreign {
            *text = self.scrubbed(text);
        }
    }

    pub fn scrubbed_assets(&self, fetched: Fetched) -> Fetched {
        let scrubbed = |(url, state): (String, State)| match state {
            State::Broken(reason) => (self.scrubbed(&url), State::Broken(self.scrubbed(&reason))),
            state => (self.scrubbed(&url), state),
        };
        fetched.into_iter().map(scrubbed).collect()
    }

    pub fn scrubbed(&self, text: &str) -> String {
        one_line(&self.secrets.scrub(text), MESSAGE_CHARS)
    }
}
