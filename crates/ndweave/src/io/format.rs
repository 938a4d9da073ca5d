//! The file formats, by name and by extension.

use std::fmt;
use std::path::Path;
use std::str::FromStr;

use ndweave_formats::quoted;

use super::source::{locate, title};
use crate::error::{Error, Result, failure, named};

macro_rules! formats {
    ($($(#[$doc:meta])* $variant:ident: $name:literal, [$($extension:literal),*];)*) => {
        /// A file format.
        ///
        /// Saving what a format cannot hold is an error. That includes metadata, which only safetensors
        /// has, and the names of several arrays. A lone array needs no name, so that may be left out.
        ///
        /// ```
        /// use ndweave::io::Format;
        ///
        /// assert_eq!("nd4j-text".parse::<Format>()?, Format::Nd4jText);
        /// # Ok::<(), ndweave::Error>(())
        /// ```
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Format {
            $($(#[$doc])* $variant),*
        }

        impl Format {
            /// Every format.
            pub const ALL: &[Format] = &[$(Format::$variant),*];

            /// The name that it prints as, and is parsed from.
            ///
            /// ```
            /// assert_eq!(ndweave::io::Format::NpzDeflated.name(), "npz-deflated");
            /// ```
            pub fn name(self) -> &'static str {
                match self { $(Format::$variant => $name),* }
            }

            fn extensions(self) -> &'static [&'static str] {
                match self { $(Format::$variant => &[$($extension),*]),* }
            }
        }
    };
}

formats! {
    /// NumPy's `.npy`: one array. `BF16` is written as MXNet 2 writes it.
    Npy: "npy", ["npy"];
    /// NumPy's `.npz`, which is also MXNet 2's `.params`: arrays with distinct names. Unnamed ones
    /// become `arr_0`, `arr_1` and so on.
    Npz: "npz", ["npz"];
    /// The same, compressed.
    NpzDeflated: "npz-deflated", [];
    /// `.safetensors`: arrays that are named as in `.npz`, and metadata. It has no `C128`.
    Safetensors: "safetensors", ["safetensors"];
    /// MXNet's `.params`: a list of arrays, named or not. It has no complex dtypes, and MXNet 1 doesn't
    /// read `I16`, `U16`, `U32` or `U64`: cast those first.
    Mxnet: "mxnet", ["params"];
    /// One array as MXNet's `serialize` gives it.
    MxnetRecord: "mxnet-record", [];
    /// ND4J's `.bin`: one or more arrays, without names. It has no complex dtypes.
    Nd4j: "nd4j", ["bin"];
    /// What ND4J's `writeTxt` gives: one real array. It is read as `F64`, or as `I64` or `U64` if
    /// it has only integers and `F64` would round one.
    Nd4jText: "nd4j-text", [];
    /// What Deeplearning4j saves: a model's zip, whose arrays are `coefficients` and `updaterState`, or
    /// a `DataSet` or `MultiDataSet`, with its `features`, `labels` and masks. It cannot be written.
    Dl4j: "dl4j", [];
    /// Delimited text: one real array of up to two axes. It is written with commas, and any delimiter is
    /// read as this format. [`Csv`](super::Csv) has the options.
    Csv: "csv", ["csv"];
    /// The same, written with tabs.
    Tsv: "tsv", ["tsv"];
    /// Matrix Market's `.mtx`: one matrix, sparse or dense, as text. It is read as `F64`, `I64`, `U64` or `C128`, from
    /// gzip too.
    MatrixMarket: "mtx", ["mtx"];
}

impl Format {
    /// The format that a location's extension names, in capitals or not.
    ///
    /// # Errors
    ///
    /// Fails unless that is `.npy`, `.npz`, `.safetensors`, `.params`, `.bin`, `.csv`, `.tsv` or `.mtx`.
    ///
    /// ```
    /// use ndweave::io::Format;
    ///
    /// assert_eq!(Format::for_location("s3://bucket/net-0001.params")?, Format::Mxnet);
    /// # Ok::<(), ndweave::Error>(())
    /// ```
    pub fn for_location(location: impl AsRef<Path>) -> Result<Format> {
        named("Format::for_location", || Format::for_path(location.as_ref(), ""))
    }

    /// Whether it can hold a [sparse matrix](crate::sparse) as that.
    ///
    /// ```
    /// use ndweave::io::Format;
    ///
    /// assert!(Format::Npz.holds_sparse() && !Format::Npy.holds_sparse());
    /// ```
    pub fn holds_sparse(self) -> bool {
        use Format::*;
        matches!(self, Npz | NpzDeflated | Mxnet | MxnetRecord | MatrixMarket)
    }

    /// `how` ends the error's advice to give the format.
    pub(super) fn for_path(path: &Path, how: &str) -> Result<Format> {
        let location = locate(path)?;
        let extension = location.extension().unwrap_or_default().to_ascii_lowercase();
        let found = Format::ALL.iter().find(|format| format.extensions().contains(&&*extension));
        found.copied().ok_or_else(|| {
            let known: Vec<_> =
                Format::ALL.iter().flat_map(|format| format.extensions()).copied().collect();
            failure!(
                Value,
                "the name {} does not tell a format: end it in .{}, or give the format{how}",
                title(&location),
                known.join(", .")
            )
        })
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Format> {
        let found = Format::ALL.iter().find(|format| format.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| {
            let known: Vec<_> = Format::ALL.iter().map(|format| format.name()).collect();
            failure!(Value, "there is no format {}, only {}", quoted(name), known.join(", "))
        })
    }
}
