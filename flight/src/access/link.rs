//! Gives each TCP connection an identity. Its address would not do, since a later connection may get the same one.

use std::collections::HashMap;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Weak};
use std::task::{Context, Poll};

use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tonic::Extensions;
use tonic::transport::server::{Connected, TlsConnectInfo};

/// Lives as long as its TCP connection.
#[derive(Default)]
pub struct Link {
    /// The secrets of the connections that are known only by this link, by a digest of the credentials sent.
    pub secrets: Mutex<HashMap<[u8; 32], String>>,
}

impl Link {
    pub fn of(extensions: &Extensions) -> Option<Arc<Link>> {
        let encrypted = || extensions.get::<TlsConnectInfo<Weak<Link>>>().map(TlsConnectInfo::get_ref);
        extensions.get::<Weak<Link>>().or_else(encrypted)?.upgrade()
    }
}

pub struct LinkedStream {
    stream: TcpStream,
    link: Arc<Link>,
}

impl From<TcpStream> for LinkedStream {
    fn from(stream: TcpStream) -> Self {
        Self { stream, link: Arc::default() }
    }
}

impl Connected for LinkedStream {
    type ConnectInfo = Weak<Link>;

    fn connect_info(&self) -> Weak<Link> {
        Arc::downgrade(&self.link)
    }
}

impl AsyncRead for LinkedStream {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_read(cx, buffer)
    }
}

impl AsyncWrite for LinkedStream {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write_vectored(cx, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}
