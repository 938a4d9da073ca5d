//! The source of all random bits: Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel
//! random numbers: as easy as 1, 2, 3" (2011).

use bytemuck::Pod;

use super::CHUNK;
use crate::simd::{Level, vectorize};

/// Philox's four 32-bit words in two pairs, each with its first word in the low half.
type Block = [u64; 2];

/// An endless run of random bits. Its block `i` is Philox's output for the counter `[i, number]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stream {
    key: u64,
    number: u64,
}

impl Stream {
    /// The first stream under `key`.
    pub fn new(key: u64) -> Stream {
        Stream { key, number: 0 }
    }

    /// The stream for the next draw. Those in between are for this draw's rejected elements, none
    /// of which has a chance above 2⁻²⁵⁶ of needing more.
    #[must_use]
    pub fn following(self) -> Stream {
        self.later(256)
    }

    /// The key and the number, for a back end that runs Philox itself.
    pub fn words(self) -> [u64; 2] {
        [self.key, self.number]
    }

    /// The stream that has these [`words`](Stream::words).
    pub fn from_words([key, number]: [u64; 2]) -> Stream {
        Stream { key, number }
    }

    /// The first stream under the key that this one's first word is.
    #[must_use]
    pub fn offspring(self) -> Stream {
        Stream::new(self.block(0)[0])
    }

    fn later(self, steps: u64) -> Stream {
        Stream { number: self.number.wrapping_add(steps), ..self }
    }

    /// The first value that `accept` makes of `word`, which is at `position` in this stream, or
    /// else of the word at that position in each stream after it.
    #[inline(always)]
    pub(super) fn accepted<W: Pod, T>(
        mut self,
        position: usize,
        mut word: W,
        accept: impl Fn(W) -> Option<T>,
    ) -> T {
        let per_block = size_of::<Block>() / size_of::<W>();
        loop {
            if let Some(value) = accept(word) {
                return value;
            }
            self = self.later(1);
            word = bytemuck::cast_slice(&self.block((position / per_block) as u64))
                [position % per_block];
        }
    }

    #[inline(always)]
    fn block(self, index: u64) -> Block {
        const MULTIPLIERS: [u64; 2] = [0xD251_1F53, 0xCD9E_8D57];
        const KEY_STEPS: [u64; 2] = [0x9E37_79B9, 0xBB67_AE85];
        const LOW: u64 = u32::MAX as u64;

        // Each word is the low half of a `u64`, whose high half is left to hold anything. That is
        // what a vector's widening product reads, so no round needs a shuffle.
        let mut x = [index, index >> 32, self.number, self.number >> 32];
        let mut key = [self.key & LOW, self.key >> 32];
        for _ in 0..10 {
            let products = [(x[0] & LOW) * MULTIPLIERS[0], (x[2] & LOW) * MULTIPLIERS[1]];
            x = [
                (products[1] >> 32) ^ x[1] ^ key[0],
                products[1],
                (products[0] >> 32) ^ x[3] ^ key[1],
                products[0],
            ];
            key = [key[0] + KEY_STEPS[0], key[1] + KEY_STEPS[1]];
        }
        [x[0] & LOW | x[1] << 32, x[2] & LOW | x[3] << 32]
    }
}

/// One thread's way to read a stream, a chunk at a time.
pub(super) struct Reader {
    pub stream: Stream,
    pub level: Level,
    blocks: [Block; CHUNK],
}

impl Reader {
    pub fn new(stream: Stream, level: Level) -> Reader {
        Reader { stream, level, blocks: [[0; 2]; CHUNK] }
    }

    /// The stream as words of type `W`: `len` of them from `first`, which starts a block.
    pub fn words<W: Pod>(&mut self, first: usize, len: usize) -> &[W] {
        let per_block = size_of::<Block>() / size_of::<W>();
        debug_assert!(first.is_multiple_of(per_block));
        &bytemuck::cast_slice(self.blocks(first / per_block, len.div_ceil(per_block)))[..len]
    }

    fn blocks(&mut self, first: usize, len: usize) -> &[Block] {
        let (stream, blocks) = (self.stream, &mut self.blocks[..len]);
        vectorize!(self.level, {
            for (i, block) in blocks.iter_mut().enumerate() {
                *block = stream.block((first + i) as u64);
            }
        });
        blocks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The counter, the key and the output, from `kat_vectors` in the authors' Random123 library.
    const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
        ([0; 4], [0; 2], [0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8]),
        ([!0; 4], [!0; 2], [0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd]),
        (
            [0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344],
            [0xa4093822, 0x299f31d0],
            [0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1],
        ),
    ];

    #[test]
    fn every_lane_of_every_level_gives_the_published_answers() {
        let join = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
        for (counter, key, output) in KNOWN_ANSWERS {
            let stream = Stream { key: join(key[0], key[1]), number: join(counter[2], counter[3]) };
            let index = join(counter[0], counter[1]) as usize;
            for &level in Level::available() {
                for lane in 0..index.saturating_add(1).min(64) {
                    let len = (usize::MAX - index).min(64) + lane + 1;
                    assert_eq!(
                        Reader::new(stream, level).blocks(index - lane, len)[lane],
                        [join(output[0], output[1]), join(output[2], output[3])]
                    );
                }
            }
        }
    }
}
