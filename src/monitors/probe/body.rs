//! From a response's bytes to text.

use std::convert::Infallible;
use std::io::ErrorKind;

use encoding_rs::{Encoding, UTF_8};
use mime::Mime;
use reqwest::header::{CONTENT_ENCODING, CONTENT_LENGTH, HeaderMap, TRANSFER_ENCODING};
use reqwest::{Response, Version};
use tower::{ServiceExt, service_fn};
use tower_http::decompression::Decompression;

use super::failure::{Failure, FailureKind, has_io_kind, root_cause};
use super::headers;

/// Above any page or health endpoint, and small enough to hold one for every probe in flight.
const LIMIT_MIB: usize = 16;
const LIMIT: usize = LIMIT_MIB << 20;

pub fn too_large() -> Failure {
    FailureKind::Body.because(format!("the body is over the limit of {LIMIT_MIB} MiB"))
}

/// The client does not decompress, as that would hide the headers that say where a body ends.
pub async fn receive(response: Response) -> Result<Vec<u8>, Failure> {
    let headers = response.headers().clone();
    let ends_with_connection = response.version() <= Version::HTTP_11
        && !headers.contains_key(CONTENT_LENGTH)
        && !headers.contains_key(TRANSFER_ENCODING);
    let sent = read(response, ends_with_connection).await?;
    if sent.is_empty() || !headers.contains_key(CONTENT_ENCODING) {
        return Ok(sent);
    }
    let replay = service_fn(|_| {
        let mut response = http::Response::new(reqwest::Body::from(sent.clone()));
        response.headers_mut().clone_from(&headers);
        std::future::ready(Ok::<_, Infallible>(response))
    });
    let Ok(plain) = (Decompression::new(replay).oneshot(http::Request::new(()))).await;
    read(plain.map(reqwest::Body::wrap).into(), false).await
}

async fn read(mut response: Response, ends_with_connection: bool) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    loop {
        match response.chunk().await {
            Ok(Some(chunk)) if bytes.len() + chunk.len() > LIMIT => return Err(too_large()),
            Ok(Some(chunk)) => bytes.extend_from_slice(&chunk),
            Ok(None) => return Ok(bytes),
            // Many servers close without TLS's goodbye, and curl and browsers accept that.
            Err(error) if ends_with_connection && has_io_kind(&error, ErrorKind::UnexpectedEof) => {
                return Ok(bytes);
            }
            Err(error) => {
                let cause = root_cause(&error);
                let message = format!("the body broke off or is badly compressed ({cause})");
                return Err(FailureKind::Body.because(message));
            }
        }
    }
}

/// As in a browser, a byte-order mark outranks the header, and that outranks a page's `<meta>`.
pub fn decode(bytes: &[u8], headers: &HeaderMap) -> String {
    let kind = headers::text(headers, "content-type").and_then(|text| text.parse().ok());
    let named = |kind: Mime| match kind.get_param(mime::CHARSET) {
        Some(label) => Encoding::for_label_no_replacement(label.as_str().as_bytes()),
        // JSON may quote a page, meta tag and all.
        None => kind.essence_str().ends_with("json").then_some(UTF_8),
    };
    let encoding = kind
        .and_then(named)
        .unwrap_or_else(|| fhp_encoding::detect(bytes));
    encoding.decode(bytes).0.into_owned()
}
