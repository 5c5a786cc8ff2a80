//! From a response's bytes to text.

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::header::{CONTENT_TYPE, HeaderMap};

use super::failure::{Failure, Kind};

/// Above any page or health endpoint, and small enough to hold one for every probe in flight.
const LIMIT_MIB: usize = 16;
pub(super) const LIMIT: usize = LIMIT_MIB << 20;

pub(crate) struct Body {
    /// After decompression.
    pub bytes: u64,
    pub text: String,
}

pub(super) fn too_large() -> Failure {
    Failure::new(
        Kind::Body,
        format!("the body is over the limit of {LIMIT_MIB} MiB"),
    )
}

/// As in a browser, a byte-order mark outranks the header, and that outranks a page's `<meta>`.
pub(super) fn decode(bytes: &[u8], headers: &HeaderMap) -> Body {
    let kind = || {
        headers
            .get(CONTENT_TYPE)?
            .to_str()
            .ok()?
            .parse::<Mime>()
            .ok()
    };
    let named = |kind: Mime| match kind.get_param(mime::CHARSET) {
        Some(label) => Encoding::for_label_no_replacement(label.as_str().as_bytes()),
        // JSON may quote a page, meta tag and all.
        None => kind.essence_str().ends_with("json").then_some(UTF_8),
    };
    let encoding = kind()
        .and_then(named)
        .unwrap_or_else(|| fhp_encoding::detect(bytes));
    Body {
        bytes: bytes.len() as u64,
        text: encoding.decode(bytes).0.into_owned(),
    }
}
