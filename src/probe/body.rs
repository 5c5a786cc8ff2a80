//! From the bytes on the wire to text: compression first, then the character set.

use std::io::Read;
use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use flate2::read::{DeflateDecoder, MultiGzDecoder, ZlibDecoder};
use regex::bytes::Regex;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE, HeaderMap};

use super::failure::{Failure, Kind};

/// Above any page or health endpoint, and small enough to hold one for every probe in flight.
const LIMIT_MIB: usize = 16;
pub(super) const LIMIT: usize = LIMIT_MIB << 20;

/// How far into a page browsers look for its `<meta>` character set.
const PRESCAN_BYTES: usize = 1024;

/// Nobody compresses more than twice by intent, and each layer may cost `LIMIT` bytes of work.
const MAX_CODINGS: usize = 3;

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

pub(super) fn decode(mut bytes: Vec<u8>, headers: &HeaderMap) -> Result<Body, Failure> {
    let codings: Vec<String> = headers
        .get_all(CONTENT_ENCODING)
        .iter()
        .flat_map(|value| value.as_bytes().split(|&byte| byte == b','))
        .map(|coding| String::from_utf8_lossy(coding).trim().to_ascii_lowercase())
        .collect();
    if codings.len() > MAX_CODINGS {
        return Err(Failure::new(
            Kind::Body,
            "the body is compressed too many times over",
        ));
    }
    for coding in codings.iter().rev() {
        // HEAD and 304 responses name an encoding for a body that they do not send.
        if !bytes.is_empty() {
            bytes = decompress(bytes, coding)?;
        }
    }
    let content_type = headers
        .get(CONTENT_TYPE)
        .map_or(&[][..], |value| value.as_bytes());
    // `decode` lets a byte-order mark overrule the encoding that it is given.
    let (text, ..) = declared_encoding(content_type, &bytes)
        .unwrap_or(UTF_8)
        .decode(&bytes);
    Ok(Body {
        bytes: bytes.len() as u64,
        text: text.into_owned(),
    })
}

fn decompress(bytes: Vec<u8>, coding: &str) -> Result<Vec<u8>, Failure> {
    let input = bytes.as_slice();
    let reader: Box<dyn Read> = match coding {
        "gzip" | "x-gzip" => Box::new(MultiGzDecoder::new(input)),
        "deflate" if has_zlib_header(input) => Box::new(ZlibDecoder::new(input)),
        // Some servers leave out the zlib wrapper that the standard asks for.
        "deflate" => Box::new(DeflateDecoder::new(input)),
        "br" => Box::new(brotli::Decompressor::new(input, 8192)),
        "zstd" | "compress" => {
            let message = format!("the body is in {coding}; only gzip, deflate and br are read");
            return Err(Failure::new(Kind::Body, message));
        }
        // Browsers pass over values such as `identity`, `none` and `UTF-8`.
        _ => return Ok(bytes),
    };
    let mut plain = Vec::new();
    reader
        .take(LIMIT as u64 + 1)
        .read_to_end(&mut plain)
        .map_err(|error| {
            Failure::new(
                Kind::Body,
                format!("the body is not valid {coding} ({error})"),
            )
        })?;
    if plain.len() > LIMIT {
        Err(too_large())
    } else {
        Ok(plain)
    }
}

/// RFC 1950, section 2.2.
fn has_zlib_header(bytes: &[u8]) -> bool {
    matches!(*bytes, [method, flags, ..]
        if method & 0x0f == 8 && u16::from_be_bytes([method, flags]).is_multiple_of(31))
}

fn declared_encoding(content_type: &[u8], bytes: &[u8]) -> Option<&'static Encoding> {
    const CHARSET: &str = r#"charset\s*=\s*["']?([\w:.-]+)"#;
    static IN_HEADER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!("(?i-u){CHARSET}")).unwrap());
    static IN_META: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(&format!(r"(?i-u)<meta\s[^>]*?{CHARSET}")).unwrap());
    let named =
        |pattern: &Regex, text| Encoding::for_label_no_replacement(&pattern.captures(text)?[1]);
    named(&IN_HEADER, content_type).or_else(|| {
        // JSON may quote a page, meta tag and all.
        if content_type
            .to_ascii_lowercase()
            .windows(4)
            .any(|part| part == b"json")
        {
            return None;
        }
        // A tag that could be read as ASCII is not in UTF-16, whatever it says.
        named(&IN_META, &bytes[..bytes.len().min(PRESCAN_BYTES)]).map(Encoding::output_encoding)
    })
}
