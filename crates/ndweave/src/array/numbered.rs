//! Iterators whose items are made from their numbers.

/// Makes `$Type` an iterator over `self.at(number)` for each number in the range `self.remaining`.
/// Skipping and counting take constant time, since an empty array can have 2⁶⁰ slices.
macro_rules! numbered_iterator {
    ($Type:ty, $Item:ty) => {
        impl Iterator for $Type {
            type Item = $Item;

            fn next(&mut self) -> Option<$Item> {
                self.nth(0)
            }

            fn nth(&mut self, n: usize) -> Option<$Item> {
                self.remaining.nth(n).map(|number| self.at(number))
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                self.remaining.size_hint()
            }

            fn count(self) -> usize {
                self.len()
            }

            fn last(mut self) -> Option<$Item> {
                self.next_back()
            }
        }

        impl DoubleEndedIterator for $Type {
            fn next_back(&mut self) -> Option<$Item> {
                self.nth_back(0)
            }

            fn nth_back(&mut self, n: usize) -> Option<$Item> {
                self.remaining.nth_back(n).map(|number| self.at(number))
            }
        }

        impl ExactSizeIterator for $Type {}

        impl std::iter::FusedIterator for $Type {}
    };
}

pub(crate) use numbered_iterator;
