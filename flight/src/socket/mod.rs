//! A client's TCP connection.
//!
//! HTTP/2 flushes after each frame, and most drivers allow only frames of 16 KiB. A write and a wake-up of the client for
//! each would cost more than the rows do. So the flush after a whole frame waits until no more frames come.

mod outbox;

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tonic::transport::server::Connected;

pub use self::outbox::Loans;
use self::outbox::Outbox;
use crate::access::Link;

/// A smaller write is likely to be the end of a reply.
const LEAST_DEFERRED_BYTES: usize = 8 << 10;
/// It outlasts one poll of the connection, and so lets the task that feeds it have a turn.
const PATIENCE: u8 = 6;

pub struct Socket {
    stream: TcpStream,
    outbox: Outbox,
    /// How many more chances to send are let pass, in case more frames follow.
    patience: u8,
    link: Arc<Link>,
}

impl From<TcpStream> for Socket {
    fn from(stream: TcpStream) -> Self {
        Self { stream, outbox: Outbox::default(), patience: 0, link: Arc::default() }
    }
}

impl Socket {
    fn poll_send(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.outbox.poll_send(cx, &mut self.stream)
    }
}

impl Connected for Socket {
    type ConnectInfo = Weak<Link>;

    fn connect_info(&self) -> Weak<Link> {
        Arc::downgrade(&self.link)
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        // TLS, for one, may wait for an answer without flushing again.
        _ = self.as_mut().poll_flush(cx)?;
        if self.patience > 0 {
            // A driver pings again as soon as it is answered. The flush has asked for another poll.
            return Poll::Pending;
        }
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        if self.outbox.is_full() {
            ready!(self.poll_send(cx))?;
        }
        let Socket { outbox, link, .. } = &mut *self;
        slices.iter().for_each(|slice| outbox.push(slice, &link.loans));
        let count = slices.iter().map(|slice| slice.len()).sum();
        if count >= LEAST_DEFERRED_BYTES {
            self.patience = PATIENCE;
        }
        Poll::Ready(Ok(count))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let Some(patience) = self.patience.checked_sub(1) else { return self.poll_send(cx) };
        self.patience = patience;
        cx.waker().wake_by_ref();
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.poll_send(cx))?;
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
