//! What an open file holds, and fetching it.

use std::ops::Range;
use std::sync::Arc;

use ndweave_engine::cpu::{memory, threads};
use ndweave_engine::host;
use ndweave_formats::{Body, Header, Joined, Kind, Metadata, NameIndex, Parts, quoted, room};
use ndweave_store::Source;

use super::source::{Opened, refused};
use super::{Bundle, Csv, Entry, Format, names, supervisor};
use crate::compressed::Matrix;
use crate::error::{Error, ErrorKind, Result, ensure, failure};
use crate::vocabulary::wrap;
use crate::{Context, DType, NdArray, Shape};

/// About what an array takes, beside its elements and its axes.
const ARRAY_BYTES: usize = 1024;

/// A [`Reader`](super::Reader) whose bytes may be borrowed.
pub(super) struct Contents<'a> {
    pub opened: Opened<'a>,
    pub format: Format,
    pub entries: Vec<Entry>,
    pub metadata: Arc<Metadata>,
    index: NameIndex,
    arrays: Arrays,
    /// The sparse matrix that its arrays are parts of.
    whole: Option<Joined>,
}

enum Arrays {
    InFile(Vec<Body>),
    /// Delimited text, which had to be parsed to learn its shape. It is on the CPU.
    Parsed(NdArray),
}

impl<'a> Contents<'a> {
    pub fn of(opened: Opened<'a>) -> Result<Contents<'a>> {
        // One digit would pass for a table, but is more likely what is left of a header.
        ensure!(opened.head().len() != 1, Format, "cannot read {opened}: it has only one byte");
        let unread = |error| refused("read", &opened, error);
        let catalog = ndweave_formats::open(&*opened.source, opened.head(), memory::room());
        let Some(catalog) = catalog.map_err(unread)? else { return Contents::of_text(opened) };
        let format = match catalog.kind {
            Kind::Npy => Format::Npy,
            Kind::Npz => Format::Npz,
            Kind::NpzDeflated => Format::NpzDeflated,
            Kind::Safetensors => Format::Safetensors,
            Kind::Mxnet => Format::Mxnet,
            Kind::MxnetRecord => Format::MxnetRecord,
            Kind::Nd4j => Format::Nd4j,
            Kind::Nd4jText => Format::Nd4jText,
            Kind::Dl4j => Format::Dl4j,
            Kind::MatrixMarket => Format::MatrixMarket,
        };
        room::claim(catalog.headers.len() * size_of::<Entry>()).map_err(unread)?;
        let entries = catalog.headers.into_iter().zip(&catalog.bodies).map(describe).collect();
        let (metadata, arrays) = (Arc::new(catalog.metadata), Arrays::InFile(catalog.bodies));
        let contents = Contents {
            opened,
            format,
            entries,
            metadata,
            index: NameIndex::default(),
            arrays,
            whole: catalog.joined,
        };
        if !contents.entries.is_empty() && !contents.entries.iter().any(|entry| entry.is_readable) {
            contents.check(0, "")?;
        }
        Ok(contents)
    }

    fn of_text(opened: Opened<'a>) -> Result<Contents<'a>> {
        ensure!(
            !ndweave_csv::is_binary(opened.head()),
            Format,
            "cannot read {opened}: it is not text, or a file of NumPy, safetensors, MXNet or ND4J"
        );
        let table = Context::cpu().scope(|| Csv::new().read(&opened, false))?.values;
        let (shape, dtype) = (table.shape().clone(), table.dtype());
        Ok(Contents {
            opened,
            format: Format::Csv,
            entries: vec![Entry { name: None, shape, dtype, is_readable: true, nnz: None }],
            metadata: Arc::default(),
            index: NameIndex::default(),
            arrays: Arrays::Parsed(table),
            whole: None,
        })
    }

    /// Lists the sparse matrix that its arrays are parts of in their place, if there is one that `is_wanted`.
    pub fn join(&mut self, is_wanted: fn(&Joined) -> bool) {
        if let Some(Joined { entry, .. }) = self.whole.take().filter(is_wanted) {
            (self.entries, self.index) =
                (vec![describe((entry.header, &entry.body))], NameIndex::default());
            self.arrays = Arrays::InFile(vec![entry.body]);
        }
    }

    pub fn position(&self, name: &str) -> Result<usize> {
        let is_named = self.entries.first().is_some_and(|entry| entry.name.is_some());
        let name_at = |position: usize| self.entries[position].name.as_deref().unwrap_or_default();
        names::find(&self.index, (if is_named { self.entries.len() } else { 0 }, &name_at), name)
    }

    pub fn resolve(&self, index: i128) -> Result<usize> {
        let (count, file) = (self.entries.len(), &self.opened);
        wrap(index, count).ok_or_else(|| {
            failure!(Index, "there is no array {index} in {file}, which has {count}")
        })
    }

    pub fn read_only_one(mut self) -> Result<NdArray> {
        self.join(|whole| whole.is_all);
        self.check_only_one().and_then(|()| self.read(&*self.opened.source, 0))
    }

    /// As in SciPy, other arrays beside the parts of a matrix are passed over.
    pub fn read_only_matrix(mut self) -> Result<Matrix> {
        self.join(|_| true);
        self.check_only_one().and_then(|()| self.read_sparse(0))
    }

    fn check_only_one(&self) -> Result<()> {
        let count = self.entries.len();
        ensure!(
            count == 1,
            Value,
            "{} has {count} arrays, not 1: use `load_all` or a `Reader`",
            self.opened
        );
        Ok(())
    }

    pub fn read_all(&self) -> Result<Bundle> {
        /// Below this many bytes an array, round trips take longer than the bytes do.
        const SMALL: u64 = 1 << 20;
        let (source, count) = (&*self.opened.source, self.entries.len());
        (0..count).try_for_each(|index| self.check(index, "; a `Reader` can read the others"))?;
        let is_crumbs =
            count > 1 && source.len() < (SMALL * count as u64).min(memory::room() as u64 / 4);
        let whole = (source.is_remote() && is_crumbs).then(|| self.opened.all()).transpose()?;
        let source = whole.as_ref().map_or(source, |bytes| bytes as &dyn Source);

        let no_room = |error| refused("read", &self.opened, error);
        let (mut arrays, mut names) = (Vec::new(), Vec::new());
        room::reserve(&mut arrays, count).map_err(no_room)?;
        room::reserve(&mut names, count).map_err(no_room)?;
        for (index, entry) in self.entries.iter().enumerate() {
            arrays.push(self.read(source, index)?);
            names.extend(entry.name.as_deref().map(room::owned).transpose().map_err(no_room)?);
        }
        Ok(Bundle::from_parts(arrays, names, self.metadata.clone()))
    }

    pub fn read_rows(&self, index: usize, rows: Range<usize>) -> Result<NdArray> {
        self.check(index, "")?;
        let (shape, source) = (&self.entries[index].shape, &*self.opened.source);
        ensure!(
            rows.start <= rows.end && shape.head().is_some_and(|len| rows.end <= len),
            Index,
            "shape {shape} has no rows {rows:?}"
        );
        if let Arrays::InFile(bodies) = &self.arrays
            && let Some(part) = bodies[index].rows(shape, rows.clone())
        {
            let shape = [&[rows.len()], &shape[1..]].concat();
            return self.fetch(source, index, &part, (&shape, self.entries[index].dtype));
        }
        let whole = Context::cpu().scope(|| self.read(source, index))?;
        whole.range(0, rows.start, rows.len()).copied()?.to(Context::current())
    }

    pub fn read(&self, source: &dyn Source, index: usize) -> Result<NdArray> {
        let Entry { shape, dtype, .. } = &self.entries[index];
        match &self.arrays {
            Arrays::InFile(bodies) => match bodies[index].parts() {
                Some(parts) => self
                    .assemble(source, index, parts)
                    .and_then(|a| supervisor::compute(|| a.to_dense())),
                None => self.fetch(source, index, &bodies[index], (shape, *dtype)),
            },
            Arrays::Parsed(table) => table.to(Context::current()),
        }
    }

    pub fn read_sparse(&self, index: usize) -> Result<Matrix> {
        let source = &*self.opened.source;
        if let Arrays::InFile(bodies) = &self.arrays
            && let Some(parts) = bodies[index].parts()
        {
            return self.assemble(source, index, parts);
        }
        let dense = self.read(source, index)?;
        supervisor::compute(|| Matrix::from_dense(&dense))
    }

    fn assemble(&self, source: &dyn Source, index: usize, parts: &Parts) -> Result<Matrix> {
        let fetch = |part: &ndweave_formats::Entry| {
            self.fetch(source, index, &part.body, (&part.header.shape, part.header.dtype))
        };
        let shape = &self.entries[index].shape;
        let matrix = Context::cpu().scope(|| {
            let arrays = parts.arrays.iter().map(fetch).collect::<Result<Vec<_>>>()?;
            let matrix = supervisor::compute(|| {
                Matrix::from_scheme(parts.scheme, &arrays, [shape[0], shape[1]])
            });
            matrix.map_err(|error| match error.kind() {
                ErrorKind::OutOfMemory => error,
                _ => self.refusal(index, ndweave_formats::Error::Malformed(error.to_string())),
            })
        });
        matrix?.to(Context::current())
    }

    /// The bytes go straight into the array's own memory, so no later change to the file reaches it.
    fn fetch(
        &self,
        source: &dyn Source,
        index: usize,
        body: &Body,
        (shape, dtype): (&[usize], DType),
    ) -> Result<NdArray> {
        let value = host::from_bytes(dtype, body.layout(shape), |out| {
            room::taken(out.len() + ARRAY_BYTES + 4 * size_of_val(shape))
                .and_then(|()| body.read(source, out, threads::count()))
                .map_err(|error| self.refusal(index, error))
        });
        NdArray::placed(value?, Context::current())
    }

    /// Fails, with this `advice`, if the array at `index` is not readable.
    fn check(&self, index: usize, advice: &str) -> Result<()> {
        let Arrays::InFile(bodies) = &self.arrays else { return Ok(()) };
        bodies[index].check().map_err(|error| {
            let refusal = self.refusal(index, error);
            Error::new(refusal.kind(), format_args!("{refusal}{advice}"))
        })
    }

    #[cold]
    fn refusal(&self, index: usize, error: ndweave_formats::Error) -> Error {
        let error = match &self.entries[index].name {
            Some(name) => error.within(quoted(name)),
            None if self.entries.len() > 1 => error.within(format_args!("array {index}")),
            None => error,
        };
        refused("read", &self.opened, error)
    }
}

fn describe((Header { name, shape, dtype }, body): (Header, &Body)) -> Entry {
    Entry {
        name,
        shape: Shape(shape),
        dtype,
        is_readable: body.is_readable(),
        nnz: body.parts().map(Parts::stored),
    }
}
