//! Trusting a self-signed certificate that was given with `--ca-cert`.
//!
//! `openssl req -x509` marks its certificate as an authority, which rustls refuses from a server.
//! One that the person gave byte for byte needs no chain, only the right name and dates.

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, DigitallySignedStruct, Error, SignatureScheme};
use rustls_platform_verifier::Verifier;

#[derive(Debug)]
pub struct AlsoSelfSigned {
    pub usual: Verifier,
    pub given: Vec<CertificateDer<'static>>,
}

fn verify_given(der: &CertificateDer, host: &ServerName, now: UnixTime) -> Result<(), Error> {
    let (_, leaf) =
        x509_parser::parse_x509_certificate(der).map_err(|_| CertificateError::BadEncoding)?;
    let now = i64::try_from(now.as_secs()).unwrap_or(i64::MAX);
    if now < leaf.validity().not_before.timestamp() {
        return Err(CertificateError::NotValidYet.into());
    }
    if now > leaf.validity().not_after.timestamp() {
        return Err(CertificateError::Expired.into());
    }
    // As in curl, the common name stands in only where there is no list of names.
    let mut common_names = leaf
        .subject()
        .iter_common_name()
        .flat_map(|name| name.as_str());
    if matches!(leaf.subject_alternative_name(), Ok(None))
        && common_names.any(|name| name.eq_ignore_ascii_case(&host.to_str()))
    {
        return Ok(());
    }
    rustls::client::verify_server_name(&ParsedCertificate::try_from(der)?, host)
}

impl ServerCertVerifier for AlsoSelfSigned {
    fn verify_server_cert(
        &self,
        leaf: &CertificateDer,
        chain: &[CertificateDer],
        host: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        if self.given.iter().any(|given| given[..] == leaf[..]) {
            return verify_given(leaf, host, now).map(|()| ServerCertVerified::assertion());
        }
        self.usual.verify_server_cert(leaf, chain, host, ocsp, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, leaf, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        leaf: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, leaf, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}
