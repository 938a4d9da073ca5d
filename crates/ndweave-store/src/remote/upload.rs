//! A sink that hands its bytes to a task, so that they travel while the next are being made.

use std::io::{self, Write};
use std::{mem, process};

use bytes::Bytes;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::block_on;
use crate::Sink;

const BLOCK_LEN: usize = 1 << 20;
const QUEUED_BLOCKS: usize = 2;

/// Starts a task that stores the blocks. It must undo its work if anything fails.
pub(crate) fn sink<F>(store: impl FnOnce(Blocks) -> F) -> io::Result<Box<dyn Sink>>
where
    F: Future<Output = io::Result<()>> + Send + 'static,
{
    let (queue, blocks) = mpsc::channel(QUEUED_BLOCKS);
    let storing = store(Blocks { queue: blocks, committed: false });
    let result = block_on(async { Ok(tokio::spawn(storing)) })?;
    let task = Task { queue, result, pid: process::id() };
    Ok(Box::new(Upload { block: Vec::new(), task: Some(task) }))
}

enum Message {
    Block(Bytes),
    Commit,
}

/// What is written to a sink, as its task sees it.
pub(crate) struct Blocks {
    queue: mpsc::Receiver<Message>,
    committed: bool,
}

impl Blocks {
    /// The next block, `None` after the commit, or an error if the sink was dropped without one.
    pub async fn next(&mut self) -> io::Result<Option<Bytes>> {
        while !self.committed {
            match self.queue.recv().await.ok_or_else(abandoned)? {
                Message::Block(block) => return Ok(Some(block)),
                Message::Commit => self.committed = true,
            }
        }
        Ok(None)
    }
}

struct Task {
    queue: mpsc::Sender<Message>,
    result: JoinHandle<io::Result<()>>,
    /// A forked child must leave its parent's upload alone.
    pid: u32,
}

struct Upload {
    block: Vec<u8>,
    task: Option<Task>,
}

impl Upload {
    fn send(&mut self, message: Message) -> io::Result<()> {
        if let Some(task) = self.task.as_ref().filter(|task| task.pid == process::id())
            && block_on(async { Ok(task.queue.send(message).await.is_ok()) })?
        {
            return Ok(());
        }
        // The task only stops listening when it has failed.
        self.join().and(Err(abandoned()))
    }

    fn send_block(&mut self) -> io::Result<()> {
        let block = mem::take(&mut self.block);
        if block.is_empty() { Ok(()) } else { self.send(Message::Block(block.into())) }
    }

    /// Waits for the task, which aborts unless it was told to commit.
    fn join(&mut self) -> io::Result<()> {
        let task = self.task.take().ok_or_else(abandoned)?;
        if task.pid != process::id() {
            mem::forget(task);
            return Err(io::Error::other("a save cannot go on in a forked process"));
        }
        drop(task.queue);
        block_on(async { task.result.await? })
    }
}

impl Write for Upload {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.block.len() == BLOCK_LEN {
            self.send_block()?;
        }
        let room = BLOCK_LEN - self.block.len();
        self.block.try_reserve_exact(room)?;
        self.block.write(&bytes[..bytes.len().min(room)])
    }

    /// Nobody can read the bytes before the commit, so there is no hurry.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Sink for Upload {
    fn commit(mut self: Box<Self>) -> io::Result<()> {
        self.send_block()?;
        self.send(Message::Commit)?;
        self.join()
    }
}

impl Drop for Upload {
    /// Waits for the abort, as the process may be about to exit.
    fn drop(&mut self) {
        let _ = self.join();
    }
}

fn abandoned() -> io::Error {
    io::Error::other("the save was abandoned")
}
