//! What waits to be sent on a socket. HTTP/2 writes it as borrowed slices, and those of a result's buffers are traced back
//! to their owners, so that they wait without being copied.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes, BytesMut};
use parking_lot::Mutex;
use tokio::io::AsyncWrite;

/// Each write wakes the client.
const MOST_BYTES: usize = 2 << 20;
/// So much stays in the core's own cache until it is sent. Under TLS, all is copied.
const MOST_COPIED_BYTES: usize = 128 << 10;
/// A smaller slice is cheaper to copy than to trace.
const LEAST_TRACED_BYTES: usize = 1 << 10;

/// The buffers that HTTP/2 holds for one socket.
#[derive(Default)]
pub struct Loans(Mutex<Vec<Weak<Bytes>>>);

#[derive(Default)]
pub struct Outbox {
    pieces: VecDeque<Bytes>,
    /// What has been copied since the last piece.
    tail: BytesMut,
    bytes: usize,
    /// Since it was last empty.
    copied: usize,
}

impl Loans {
    /// The same bytes, whose slices can be traced for as long as they are held.
    pub fn lend(&self, buffer: Bytes) -> Bytes {
        struct Loan(Arc<Bytes>);
        impl AsRef<[u8]> for Loan {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }
        let (buffer, mut loans) = (Arc::new(buffer), self.0.lock());
        loans.retain(|loan| loan.strong_count() > 0);
        loans.push(Arc::downgrade(&buffer));
        Bytes::from_owner(Loan(buffer))
    }

    fn trace(&self, slice: &[u8]) -> Option<Bytes> {
        let (part, loans) = (slice.as_ptr_range(), self.0.lock());
        let holds = |buffer: &Arc<Bytes>| buffer.as_ptr() <= part.start && part.end <= buffer.as_ptr_range().end;
        Some(loans.iter().filter_map(Weak::upgrade).find(holds)?.slice_ref(slice))
    }
}

impl Outbox {
    pub fn is_full(&self) -> bool {
        self.bytes >= MOST_BYTES || self.copied >= MOST_COPIED_BYTES
    }

    pub fn push(&mut self, slice: &[u8], loans: &Loans) {
        self.bytes += slice.len();
        match (slice.len() >= LEAST_TRACED_BYTES).then(|| loans.trace(slice)).flatten() {
            Some(piece) => {
                self.close_tail();
                self.pieces.push_back(piece);
            }
            None => {
                self.copied += slice.len();
                self.tail.extend_from_slice(slice);
            }
        }
    }

    pub fn poll_send(&mut self, cx: &mut Context<'_>, stream: &mut (impl AsyncWrite + Unpin)) -> Poll<io::Result<()>> {
        self.close_tail();
        while !self.pieces.is_empty() {
            let slices = Vec::from_iter(self.pieces.iter().map(|piece| IoSlice::new(piece)));
            let mut sent = ready!(Pin::new(&mut *stream).poll_write_vectored(cx, &slices))?;
            if sent == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            self.bytes -= sent;
            while let Some(piece) = self.pieces.pop_front_if(|piece| piece.len() <= sent) {
                sent -= piece.len();
            }
            self.pieces.iter_mut().take(1).for_each(|piece| piece.advance(sent));
        }
        self.copied = 0;
        Poll::Ready(Ok(()))
    }

    fn close_tail(&mut self) {
        if !self.tail.is_empty() {
            self.pieces.push_back(self.tail.split().freeze());
        }
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn lent_and_copied_slices_arrive_in_order_through_a_narrow_pipe() {
        let (loans, mut outbox) = (Loans::default(), Outbox::default());
        let lent = loans.lend(Bytes::from_iter((0..9000_u32).map(|number| (number % 251) as u8)));
        let other = lent.to_vec();
        let slices = [b"head", &lent[..4000], &lent[4000..4010], &other[7..3000], b"", &lent[4010..], b"end"];
        slices.iter().for_each(|slice| outbox.push(slice, &loans));
        assert_eq!(outbox.pieces[1].as_ptr(), lent.as_ptr());
        let (expected, mut received) = (slices.concat(), Vec::new());
        drop(lent);

        let (mut near, mut far) = tokio::io::duplex(777);
        let send = async {
            std::future::poll_fn(|cx| outbox.poll_send(cx, &mut near)).await?;
            drop(near);
            Ok(())
        };
        tokio::try_join!(send, far.read_to_end(&mut received)).unwrap();
        assert_eq!((received, outbox.bytes), (expected, 0));
        assert!(loans.0.lock().iter().all(|loan| loan.strong_count() == 0));
    }
}
