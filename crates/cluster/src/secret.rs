//! What a coordinator shows its workers.

use sha2::{Digest, Sha256};
use tonic::metadata::{AsciiMetadataValue, MetadataMap};
use tonic::service::Interceptor;
use tonic::{Request, Status};

const HEADER: &str = "authorization";
const LEAST_LENGTH: usize = 16;

/// By default there is none, and a worker takes any call.
#[derive(Clone, Default)]
pub struct Secret(Option<AsciiMetadataValue>);

impl Secret {
    pub fn new(text: Option<&str>) -> Result<Secret, String> {
        let Some(text) = text else { return Ok(Secret(None)) };
        if text.len() < LEAST_LENGTH {
            return Err(format!("cluster_secret must have at least {LEAST_LENGTH} characters"));
        }
        let header = AsciiMetadataValue::try_from(format!("Bearer {}", hex::encode(Sha256::digest(text))));
        let mut header = header.map_err(|error| error.to_string())?;
        header.set_sensitive(true);
        Ok(Secret(Some(header)))
    }

    pub(crate) fn is_set(&self) -> bool {
        self.0.is_some()
    }

    pub(crate) fn headers(&self) -> MetadataMap {
        let mut headers = MetadataMap::new();
        if let Some(header) = &self.0 {
            headers.insert(HEADER, header.clone());
        }
        headers
    }

    pub(crate) fn request<T>(&self, message: T) -> Request<T> {
        Request::from_parts(self.headers(), Default::default(), message)
    }
}

impl Interceptor for Secret {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        // Digests are compared, so that the time taken says nothing of the secret.
        let digest = |header: &AsciiMetadataValue| Sha256::digest(header.as_bytes());
        if self.0.as_ref().is_some_and(|own| Some(digest(own)) != request.metadata().get(HEADER).map(digest)) {
            return Err(Status::unauthenticated("the cluster_secret is wrong or missing"));
        }
        Ok(request)
    }
}
