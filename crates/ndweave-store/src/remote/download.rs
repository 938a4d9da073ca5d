//! Reads of any size, as parallel requests that land in the caller's buffer.

use std::io;
use std::pin::pin;

use bytes::Bytes;
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use tokio::sync::Semaphore;

use super::{PerProcess, block_on};
use crate::source::{Source, check_range};

/// The size of range that AWS's performance guidelines suggest.
const RANGE_LEN: usize = 8 << 20;
const RANGES_PER_READ: usize = 8;
/// However many threads read, as each request takes a socket.
const RANGES_PER_PROCESS: usize = 64;

/// One version of a file on a server.
pub(crate) trait Object: Send + Sync + 'static {
    fn len(&self) -> u64;

    /// Fills `out`, which is not empty and ends within the file.
    fn fetch(&self, offset: u64, out: &mut [u8]) -> impl Future<Output = io::Result<()>> + Send;
}

pub(crate) fn source(object: impl Object) -> Box<dyn Source> {
    Box::new(Download(object))
}

struct Download<T>(T);

impl<T: Object> Source for Download<T> {
    fn len(&self) -> u64 {
        self.0.len()
    }

    fn read_at(&self, offset: u64, out: &mut [u8]) -> io::Result<()> {
        static SOCKETS: PerProcess<Semaphore> = PerProcess::new();
        check_range(self, offset, out.len())?;
        let sockets = SOCKETS.get_or_make(|| Ok(Semaphore::new(RANGES_PER_PROCESS)))?;
        let fetches: Vec<_> = (out.chunks_mut(RANGE_LEN).zip((offset..).step_by(RANGE_LEN)))
            .map(|(out, offset)| async move {
                let _permit = sockets.acquire().await;
                self.0.fetch(offset, out).await
            })
            .collect();
        block_on(stream::iter(fetches).buffer_unordered(RANGES_PER_READ).try_collect())
    }

    fn is_remote(&self) -> bool {
        true
    }
}

/// Copies `body`, which must be just as long, to `out`.
pub(crate) async fn fill(
    mut out: &mut [u8],
    body: impl Stream<Item = io::Result<Bytes>>,
) -> io::Result<()> {
    let wrong_length = || io::Error::other("the server did not send as many bytes as it was asked");
    let mut body = pin!(body);
    while let Some(bytes) = body.try_next().await? {
        out.split_off_mut(..bytes.len()).ok_or_else(wrong_length)?.copy_from_slice(&bytes);
    }
    if out.is_empty() { Ok(()) } else { Err(wrong_length()) }
}
