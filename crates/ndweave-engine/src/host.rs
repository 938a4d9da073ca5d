//! Values from main memory, and their elements back in it.

use ndweave_core::{DType, Layout, Native, Number, with_native};
use ndweave_cpu::{Buffer, OutOfMemory, memory};

use crate::backend::making;
use crate::context::Context;
use crate::error::Result;
use crate::launch::download;
use crate::operations::{cast, claim, writable};
use crate::schedule::fuse;
use crate::value::{Arg, Header, Held, Job, Share, Stored, Value};

/// Elements in main memory that are not yet an array.
pub struct Elements(Buffer);

impl Elements {
    /// Takes over the allocation.
    pub fn from_vec<T: Native>(values: Vec<T>) -> Elements {
        Elements(Buffer::from_vec(values))
    }

    /// Those that `owner` holds, which are never written.
    pub fn from_owner<T: Native>(owner: impl AsRef<[T]> + Send + Sync + 'static) -> Elements {
        Elements(Buffer::from_owner(owner))
    }

    /// Those that `owner` holds, which writes change in place.
    pub fn from_owner_mut<T: Native>(owner: impl AsMut<[T]> + Send + Sync + 'static) -> Elements {
        Elements(Buffer::from_owner_mut(owner))
    }

    /// How many there are.
    pub fn size(&self) -> usize {
        self.0.size()
    }

    /// The array of those at `layout`, which is within them.
    pub fn into_value(self, layout: Layout) -> Value {
        let header = Header {
            shape: layout.shape[..].into(),
            dtype: self.0.dtype(),
            context: Context::cpu(),
        };
        Stored { storage: Share::adopt(header, self.0.into(), Some(&layout)), layout }.into()
    }
}

fn allocated(buffer: Result<Buffer, OutOfMemory>, shape: &[usize], dtype: DType) -> Result<Value> {
    let (buffer, header) = (
        buffer.map_err(making(shape, dtype))?,
        Header { shape: shape.into(), dtype, context: Context::cpu() },
    );
    Ok(Value(Held::Whole(Share::new(header, buffer.into(), None))))
}

/// A copy of `values`, which fill `shape`.
pub fn from_slice<T: Native>(values: &[T], shape: &[usize]) -> Result<Value> {
    allocated(Buffer::from_slice(values), shape, T::STORED_AS)
}

/// The array of `shape` whose elements `next` gives in row-major order.
pub fn from_fn<T: Native>(shape: &[usize], next: impl FnMut() -> T) -> Result<Value> {
    allocated(Buffer::from_fn(shape.iter().product(), next), shape, T::STORED_AS)
}

/// Has `write` give the bytes of `len` elements, and makes an array of those at `layout`.
pub fn from_bytes(
    dtype: DType,
    (len, layout): (usize, Layout),
    write: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<Value> {
    let mut buffer = Buffer::blank(dtype, len).map_err(making(&layout.shape, dtype))?;
    buffer.write_bytes(write)?;
    Ok(Stored::new(buffer.into(), layout, Context::cpu()).into())
}

/// The element that is number `position` in row-major order.
#[inline]
pub fn number_at(value: &Value, position: usize) -> Result<Number> {
    if let Held::Whole(storage) = &value.0
        && let Some(buffer) = storage.buffer.host()
    {
        return Ok(number(buffer, position));
    }
    fetch(value, position)
}

#[inline]
fn number(buffer: &Buffer, position: usize) -> Number {
    with_native!(buffer.dtype(), T => buffer.as_slice::<T>()[position].to_number())
}

fn fetch(value: &Value, position: usize) -> Result<Number> {
    value.note_read();
    let stored = value.stored()?;
    let element = Layout { offset: position, ..stored.layout.origin() };
    let position =
        stored.layout.compose(&element).expect("one element has no axes to merge").offset;
    if let Some(buffer) = stored.buffer().host() {
        return Ok(number(buffer, position));
    }
    let mut one = Buffer::blank(value.dtype, 1).map_err(making(&[], value.dtype))?;
    download(value.context, stored.buffer(), position, &mut one)
        .map_err(making(&value.shape, value.dtype))?;
    Ok(number(&one, 0))
}

/// The elements in row-major order, converted.
pub fn to_vec<T: Native>(value: &Value) -> Result<Vec<T>> {
    value.note_read();
    let (dtype, bytes, mut values) = (T::STORED_AS, value.size() * size_of::<T>(), Vec::new());
    if bytes > memory::room() || memory::reserve(&mut values, value.size()).is_err() {
        return Err(making(&value.shape, dtype)(OutOfMemory { bytes }));
    }
    values.resize(value.size(), T::default());
    let mut out = Buffer::from_vec(values).into();
    convert_into(&mut out, value, dtype)?;
    Ok(out.host_mut().and_then(Buffer::take_vec).expect("the buffer was made from one"))
}

/// Fills `out`, which is in main memory and of `dtype`, with the elements in row-major order.
fn convert_into(out: &mut crate::backend::Buffer, value: &Value, dtype: DType) -> Result<()> {
    if value.context == Context::cpu() {
        let mut job = Job::new(&value.shape, value.context);
        fuse(&mut job, Arg::Array(value), dtype)?;
        job.store((out, &value.whole()))?;
    } else if let (stored, Some(out)) = (cast(value, dtype).row_major()?, out.host_mut()) {
        download(value.context, stored.buffer(), stored.layout.offset, out)
            .map_err(making(&value.shape, dtype))?;
    }
    Ok(())
}

/// As [`to_vec`], but gives back the vector that the value was made from if nothing else uses it.
pub fn into_vec<T: Native>(mut value: Value) -> Result<Vec<T>> {
    value.note_read();
    value.eval()?;
    let size = value.size();
    let whole =
        claim(&mut value).filter(|claim| claim.start().is_some() && claim.buffer.size() == size);
    whole.and_then(|claim| claim.buffer.host_mut()?.take_vec()).map_or_else(|| to_vec(&value), Ok)
}

/// Lends the bytes of a value on the CPU to `read`, in row-major order.
pub fn with_bytes<R>(value: &Value, read: impl FnOnce(&[u8]) -> R) -> Result<R> {
    value.note_read();
    let stored = value.row_major()?;
    let bytes = stored.buffer().host().expect("the context was checked").as_bytes();
    Ok(read(&bytes[stored.layout.offset * value.dtype.itemsize()..][..value.bytes()]))
}

/// As [`with_bytes`], for elements of type `T`.
pub fn with_slice<T: Native, R>(value: &Value, read: impl FnOnce(&[T]) -> R) -> Result<R> {
    value.note_read();
    Ok(read(value.row_major()?.as_slice()))
}

/// Borrows the `T`s of a value on the CPU, in row-major order.
#[inline]
pub fn as_slice<T: Native>(value: &Value) -> Result<&[T]> {
    value.note_read();
    match &value.0 {
        Held::Whole(storage) => {
            Ok(storage.buffer.host().expect("the context was checked").as_slice())
        }
        Held::Node(node) => Ok(node.pin(true)?.as_slice()),
    }
}

/// Borrows the `T`s of a value's buffer on the CPU, and says where its elements are among them.
pub fn as_raw_parts<T: Native>(value: &Value) -> Result<(&[T], &Layout)> {
    value.note_read();
    let (storage, layout) = match &value.0 {
        Held::Whole(storage) => (storage, storage.lent_layout()),
        Held::Node(node) => node.pin(false).map(|stored| (&stored.storage, &stored.layout))?,
    };
    Ok((storage.buffer.host().expect("the context was checked").as_slice(), layout))
}

/// As [`as_slice`], to change them. Shared memory is copied first.
pub fn as_mut_slice<T: Native>(value: &mut Value) -> Result<&mut [T]> {
    value.note_read();
    let size = value.size();
    let claim = writable(value, true)?;
    let start = claim.start().expect("it was made row-major");
    Ok(&mut claim.buffer.host_mut().expect("the context was checked").as_mut_slice()[start..]
        [..size])
}
