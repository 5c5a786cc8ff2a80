//! What kind of thing a response says it is. Types that a visitor could not tell apart are one.

use mime::Mime;
use reqwest::header::{CONTENT_DISPOSITION, CONTENT_TYPE, HeaderMap};

pub(super) const HTML: &str = "text/html";
pub(super) const SCRIPT: &str = "text/javascript";
pub(super) const STYLESHEET: &str = "text/css";

pub(super) fn family(content_type: &str) -> Option<String> {
    let essence: Mime = content_type.split(';').next()?.trim().parse().ok()?;
    let subtype = essence.suffix().unwrap_or(essence.subtype()).as_str();
    let family = match (essence.type_().as_str(), subtype) {
        _ if essence.subtype() == "xhtml" => HTML,
        // Servers pick a picture's format to suit the client.
        ("image", _) => "an image",
        (_, "javascript" | "x-javascript" | "ecmascript") => SCRIPT,
        (_, "json") => "application/json",
        (_, "xml") => "application/xml",
        _ => essence.essence_str(),
    };
    Some(family.to_owned())
}

pub(super) fn of_headers(headers: &HeaderMap) -> Option<String> {
    family(headers.get(CONTENT_TYPE)?.to_str().ok()?)
}

/// `None` if the response does not say.
pub fn of_page(headers: &HeaderMap) -> Option<String> {
    let disposition = headers.get(CONTENT_DISPOSITION);
    match disposition.is_some_and(|value| value.as_bytes().starts_with(b"attachment")) {
        true => Some("a download".to_owned()),
        false => of_headers(headers),
    }
}
