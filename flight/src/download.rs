//! Sends a result's buffers to the socket as they are. tonic's codec would copy each into its message, and on a local
//! network that copy costs as much as the sending.

use std::convert::Infallible;
use std::sync::{Arc, Weak};

use arrow_flight::FlightData;
use axum::body::Body;
use axum::extract::Request;
use axum::http::HeaderMap;
use axum::middleware::Next;
use axum::response::Response;
use bytes::{BufMut, Bytes, BytesMut};
use futures::stream::{self, BoxStream};
use futures::{StreamExt, future};
use http_body::Frame;
use http_body_util::StreamBody;
use parking_lot::Mutex;
use prost::Message as _;
use prost::encoding::{WireType, encode_key, encode_varint};
use tonic::Status;

use crate::access::Link;
use crate::status::Result;

/// The number of `data_body` in `FlightData`.
const BODY_FIELD: u32 = 1000;
/// A smaller piece is cheaper to copy than to send by itself.
const LEAST_SHARED_BYTES: usize = 16 << 10;

/// A `FlightData` as gRPC frames it, in pieces.
pub struct Message(Vec<Bytes>);

/// Among a response's extensions, it takes the place of the response's own messages.
#[derive(Clone)]
pub struct Download(Arc<Mutex<BoxStream<'static, Result<Message>>>>);

impl Message {
    /// `head` has all but the body.
    pub fn new(head: FlightData, body: Vec<Bytes>) -> Message {
        let (mut fields, body_bytes) = (head.encode_to_vec(), body.iter().map(Bytes::len).sum::<usize>());
        encode_key(BODY_FIELD, WireType::LengthDelimited, &mut fields);
        encode_varint(body_bytes as u64, &mut fields);

        let (mut pieces, mut small) = (Vec::new(), BytesMut::new());
        let is_compressed = 0;
        small.put_u8(is_compressed);
        small.put_u32((fields.len() + body_bytes) as u32);
        small.put_slice(&fields);
        for piece in body {
            if piece.len() < LEAST_SHARED_BYTES {
                small.put_slice(&piece);
            } else {
                pieces.extend([small.split().freeze(), piece]);
            }
        }
        pieces.push(small.freeze());
        pieces.retain(|piece| !piece.is_empty());
        Message(pieces)
    }
}

impl Download {
    pub fn new(messages: BoxStream<'static, Result<Message>>) -> Download {
        Download(Arc::new(Mutex::new(messages)))
    }

    /// A middleware that gives a response the body of its `Download`, if it has one.
    pub async fn attach(request: Request, next: Next) -> Response {
        let link = request.extensions().get::<Weak<Link>>().cloned().unwrap_or_default();
        let mut response = next.run(request).await;
        if let Some(Download(messages)) = response.extensions_mut().remove() {
            let messages = std::mem::replace(&mut *messages.lock(), stream::empty().boxed());
            let lent = frames(messages).map(move |frame| match link.upgrade() {
                Some(link) => frame.map_data(|piece| link.loans.lend(piece)),
                None => frame,
            });
            *response.body_mut() = Body::new(StreamBody::new(lent.map(Ok::<_, Infallible>)));
        }
        response
    }
}

/// The messages up to the first failure, and then the call's status.
fn frames(messages: BoxStream<'static, Result<Message>>) -> impl futures::Stream<Item = Frame<Bytes>> {
    let messages = messages.chain(stream::once(future::ready(Err(Status::ok("")))));
    let frames = stream::unfold(Some(messages), async |messages| {
        let mut messages = messages?;
        Some(match messages.next().await? {
            Ok(Message(pieces)) => (pieces.into_iter().map(Frame::data).collect(), Some(messages)),
            Err(status) => (vec![Frame::trailers(trailers(&status))], None),
        })
    });
    frames.flat_map(stream::iter)
}

fn trailers(status: &Status) -> HeaderMap {
    let mut trailers = HeaderMap::new();
    status.add_header(&mut trailers).map_or_else(|unwritable| self::trailers(&unwritable), |()| trailers)
}
