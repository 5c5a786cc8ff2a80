//! A certificate authority that exists for one test.

use std::sync::Arc;

use rcgen::{
    BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair,
};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;

use super::server::{Port, Reply, Request, Server, reply};

pub struct Authority(pub CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params
            .distinguished_name
            .push(DnType::CommonName, "Test CA");
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    /// A server whose certificate is for `name`, until the first day of `year`.
    pub fn serve(&self, name: &str, year: i32) -> Server {
        self.serve_with(name, year, |_| reply(200, "secure"))
    }

    pub fn serve_with(&self, name: &str, year: i32, handler: fn(&Request) -> Reply) -> Server {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        let key = KeyPair::generate().unwrap();
        serve(&params.signed_by(&key, &self.0).unwrap(), &key, handler)
    }
}

pub fn serve(leaf: &Certificate, key: &KeyPair, handler: fn(&Request) -> Reply) -> Server {
    #[allow(deprecated, reason = "the provider that coalmine itself uses")]
    let config =
        ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(
                vec![leaf.der().clone()],
                PrivatePkcs8KeyDer::from(key.serialize_der()).into(),
            )
            .unwrap();
    Port::reserve().serve(Some(Arc::new(config)), handler)
}
