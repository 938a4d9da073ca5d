//! Shorthands for the tables of calls.

/// Binds `$x` to the next operand, whatever its type.
macro_rules! with {
    ($source:ident, $x:ident => $body:expr) => {
        match $source.operand() {
            $crate::calls::Operand::Array($x) => $body,
            $crate::calls::Operand::Bool($x) => $body,
            $crate::calls::Operand::Signed($x) => $body,
            $crate::calls::Operand::Unsigned($x) => $body,
            $crate::calls::Operand::Float($x) => $body,
            $crate::calls::Operand::Complex($x) => $body,
        }
    };
}

/// As `with`, for an array or either of the two commonest types of number.
macro_rules! with_real {
    ($source:ident, $x:ident => $body:expr) => {
        match $source.operand() {
            $crate::calls::Operand::Array($x) => $body,
            $crate::calls::Operand::Signed($x) => $body,
            $crate::calls::Operand::Float($x) => $body,
            _ => {
                let $x = 1;
                $body
            }
        }
    };
}

/// As `with`, for a number.
macro_rules! with_number {
    ($source:ident, $x:ident => $body:expr) => {
        match $source.operand() {
            $crate::calls::Operand::Signed($x) => $body,
            $crate::calls::Operand::Unsigned($x) => $body,
            $crate::calls::Operand::Float($x) => $body,
            $crate::calls::Operand::Complex($x) => $body,
            _ => {
                let $x = 1.0;
                $body
            }
        }
    };
}

/// A table of calls, each of which takes its arguments from `$s`.
macro_rules! calls {
    (|$s:ident| $($name:ident => $body:expr;)*) => {
        vec![$((stringify!($name), (|$s| $crate::calls::Outcome::arrays($body)) as Call<I>)),*]
    };
}
