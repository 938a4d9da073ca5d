//! The engine of ndweave: what an array's value is, when its work runs, and on which back end.
//!
//! Every operation is a [`Primitive`] that passes through [`call`], or a write that passes through
//! [`update`] or [`overwrite_together`]. Nothing outside this crate can
//! reach a [`Value`]'s buffer or start a kernel in any other way. `docs/architecture.md` follows one
//! formula through the modules, which from the top down are:
//!
//! | module | job |
//! |---|---|
//! | `call` | the door: every primitive, and which function runs it |
//! | `host` | values from and to main memory |
//! | `operations` | one function for each kind of primitive |
//! | `schedule` | what is fused, what is stored, and which buffer is reused |
//! | `value` | values, pending formulas, and the buffers that they share |
//! | `launch`, [`profile`] | starting a kernel, and counting it |
//! | [`backend`] | what a device must do, and the devices that there are |
//!
//! This crate is internal and has no stable interface, but for the types that `ndweave` re-exports.
//! It trusts its arguments, except where a function says that it checks them.

#![forbid(unsafe_code)]

pub mod backend;
mod call;
mod context;
pub mod error;
pub mod host;
mod integer;
mod launch;
mod operations;
pub mod parts;
pub mod profile;
mod schedule;
mod shape;
mod sides;
mod value;

pub use call::{Primitive, call, update};
pub use context::{Context, release_all, wait_all};
pub use integer::Integer;
#[cfg(feature = "linalg")]
pub use operations::Factorisation;
pub use operations::{Closure, Selection, Update, Write, overwrite_together};
pub use schedule::{eval_all, run_outstanding};
pub use shape::Shape;
pub use sides::Sides;
pub use value::register::count as deferred_kernels;
pub use value::{
    Arg, AsValue, Header, OwnedArg, Value, allow_unread_writes, common_context, common_dtype, fit,
    release_thread,
};

/// The settings of the CPU, and the options of its kernels.
pub mod cpu {
    pub use ndweave_cpu::random::{Stream, first as first_draw};
    #[cfg(feature = "linalg")]
    pub use ndweave_cpu::{
        factor::{Part, Routine, Task, Vectors, working_dtype},
        require_workspace,
    };
    pub use ndweave_cpu::{on_scalars, simd, threads};

    /// The limit on main memory, and how much is used.
    pub mod memory {
        pub use ndweave_cpu::memory::{cached, in_use, limit, peak, reserve, room, set_limit};
    }
}
