//! Which certificates are trusted, and when a server's own expires.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use rustls::client::Resumption;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::Verifier;

use super::self_signed::AlsoSelfSigned;

/// Trusts the system's authorities and those in `ca_file`. A bare container has none of its own,
/// which only matters when `required`.
pub fn config(ca_file: Option<&Path>, required: bool) -> Result<ClientConfig> {
    let given = ca_file.map(authorities).transpose()?.unwrap_or_default();
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but spares a long C build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?;
    let builder = match Verifier::new_with_extra_roots(given.clone(), provider) {
        Ok(usual) => {
            let verifier = Arc::new(AlsoSelfSigned { usual, given });
            builder
                .dangerous()
                .with_custom_certificate_verifier(verifier)
        }
        Err(_) if !required => builder.with_root_certificates(RootCertStore::empty()),
        Err(error) => {
            return Err(error).context(
                "cannot verify certificates; install the system's CA certificates, or pass --ca-cert",
            );
        }
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    // A resumed session is quicker than a new visitor's, and does not show its certificate again.
    config.resumption = Resumption::disabled();
    Ok(config)
}

fn authorities(path: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let name = path.display();
    let found: Vec<_> = CertificateDer::pem_file_iter(path)
        .and_then(Iterator::collect)
        .with_context(|| format!("cannot read the CA certificate {name}"))?;
    let (usable, unusable) = RootCertStore::empty().add_parsable_certificates(found.clone());
    ensure!(
        usable > 0 && unusable == 0,
        "{name} is not a CA certificate; give a PEM file with a BEGIN CERTIFICATE block"
    );
    Ok(found)
}

pub fn leaf_expiry(response: &reqwest::Response) -> Option<DateTime<Utc>> {
    let tls: &reqwest::tls::TlsInfo = response.extensions().get()?;
    let (_, leaf) = x509_parser::parse_x509_certificate(tls.peer_certificate()?).ok()?;
    DateTime::from_timestamp(leaf.validity().not_after.timestamp(), 0)
}
