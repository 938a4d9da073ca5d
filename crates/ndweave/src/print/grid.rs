//! Laying out formatted elements in nested brackets.

/// No line is longer than this, unless a single element is.
pub(super) const LINE_WIDTH: usize = 75;

/// How much of an axis is shown.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    /// The number of entries shown.
    pub shown: usize,
    /// Whether entries are left out between the first and the second half of those.
    pub elided: bool,
}

/// The punctuation of a printed array.
pub(super) struct Style {
    /// What comes before the first bracket.
    pub prefix: &'static str,
    /// What follows each entry but the last, before the space or line break.
    pub comma: &'static str,
    /// The columns to keep free after the last bracket.
    pub reserved: usize,
}

/// Arranges `words`, which are the shown elements in row-major order.
pub(super) fn arrange(words: &[String], extents: &[Extent], style: &Style) -> String {
    let mut grid = Grid { text: style.prefix.to_owned(), style, rank: extents.len() };
    if words.is_empty() {
        grid.text.push_str("[]");
    } else if extents.is_empty() {
        grid.text.push_str(words[0].trim_start());
    } else {
        grid.block(words, extents);
    }
    grid.text
}

/// The length of the last line.
pub(super) fn column(text: &str) -> usize {
    text.len() - text.rfind('\n').map_or(0, |end| end + 1)
}

struct Grid<'a> {
    text: String,
    style: &'a Style,
    rank: usize,
}

impl Grid<'_> {
    fn block(&mut self, words: &[String], extents: &[Extent]) {
        let Some((extent, inner)) = extents.split_first() else {
            return self.text.push_str(&words[0]);
        };
        let mut entries: Vec<_> = words.chunks(words.len() / extent.shown).map(Some).collect();
        if extent.elided {
            entries.insert(extent.shown / 2, None);
        }
        self.text.push('[');
        for (i, entry) in entries.into_iter().enumerate() {
            if i > 0 {
                self.separate(inner.len(), entry.map_or("...".len(), |words| words[0].len()));
            }
            match entry {
                Some(words) => self.block(words, inner),
                None => self.text.push_str("..."),
            }
        }
        self.text.push(']');
    }

    /// Moves on to an entry that has `inner_rank` axes, and elements that are `width` wide.
    fn separate(&mut self, inner_rank: usize, width: usize) {
        self.text.push_str(self.style.comma);
        // Every line leaves room for all the closing brackets.
        let end = column(&self.text) + 1 + width + self.rank + self.style.reserved;
        if inner_rank == 0 && end <= LINE_WIDTH {
            return self.text.push(' ');
        }
        self.text.truncate(self.text.trim_end().len());
        self.text.push_str(&"\n".repeat(inner_rank.max(1)));
        self.text.push_str(&" ".repeat(self.style.prefix.len() + self.rank - inner_rank));
    }
}
