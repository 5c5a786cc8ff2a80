//! Reading the headers of a response.

use mime::Mime;
use reqwest::header::{CONTENT_DISPOSITION, HeaderMap};

pub const HTML: &str = "text/html";
pub const SCRIPT: &str = "text/javascript";
pub const STYLESHEET: &str = "text/css";

pub fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// One name for all the content types that a visitor could not tell apart.
pub fn family(content_type: &str) -> Option<String> {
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

pub fn media_type(headers: &HeaderMap) -> Option<String> {
    family(text(headers, "content-type")?)
}

/// `None` if the response does not say.
pub fn page_type(headers: &HeaderMap) -> Option<String> {
    let disposition = headers.get(CONTENT_DISPOSITION);
    match disposition.is_some_and(|value| value.as_bytes().starts_with(b"attachment")) {
        true => Some("a download".to_owned()),
        false => media_type(headers),
    }
}
