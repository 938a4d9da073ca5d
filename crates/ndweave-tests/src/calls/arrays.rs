//! The operations on arrays, each with the order of its arguments.

use ndweave::{self as nd, Bins, Complex, Element, Indexing, Integer, NdArray, Side, linalg};

use super::{Call, written};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    let mut table: Vec<(&str, Call<I>)> = Vec::new();
    macro_rules! functions {
        ($($calls:tt)*) => { table.extend(calls!($($calls)*)) };
    }
    macro_rules! methods {
        (|$a:ident, $s:ident| $($name:ident => $body:expr;)*) => {
            functions!(|$s| $($name => { let $a = $s.array(); $body };)*)
        };
    }
    macro_rules! writes {
        (|$a:ident, $s:ident| $($name:ident => $body:expr;)*) => {
            functions!(|$s| $($name => written($s.array(), |$a| $body);)*)
        };
    }
    // Methods under their own names, after the kinds of their arguments.
    macro_rules! plain {
        ($($kinds:tt $($name:ident)*;)*) => { $($(plain!(@one $name $kinds);)*)* };
        (@one $name:ident (operand)) => { methods!(|a, s| $name => with!(s, b => a.$name(b));) };
        (@one $name:ident ($($kind:ident),*)) => { methods!(|a, s| $name => a.$name($(s.$kind()),*);) };
    }
    macro_rules! operators {
        ($($name:ident $method:ident $assign_name:ident $assign:ident;)*) => {
            methods!(|a, s| $($name => with!(s, b => a.$method(b));)*);
            writes!(|a, s| $($assign_name => with!(s, b => a.$assign(b));)*);
        };
    }

    operators! {
        add try_add add_assign try_add_assign;
        subtract try_sub subtract_assign try_sub_assign;
        multiply try_mul multiply_assign try_mul_assign;
        divide try_div divide_assign try_div_assign;
        remainder try_rem remainder_assign try_rem_assign;
        bitwise_and try_bitand bitwise_and_assign try_bitand_assign;
        bitwise_or try_bitor bitwise_or_assign try_bitor_assign;
        bitwise_xor try_bitxor bitwise_xor_assign try_bitxor_assign;
        bitwise_left_shift try_shl bitwise_left_shift_assign try_shl_assign;
        bitwise_right_shift try_shr bitwise_right_shift_assign try_shr_assign;
    }
    plain! {
        () abs square sqrt exp expm1 log log1p log2 log10 sin cos tan asin acos atan sinh cosh tanh;
        () asinh acosh atanh erf floor ceil round trunc sign signbit real imag conj angle reciprocal;
        () isnan isfinite isinf logical_not relu sigmoid sigmoid_derivative hard_tanh;
        () hard_tanh_derivative copy zeros_like ones_like ravel t matrix_transpose nonzero;
        () gelu silu softplus unique_values;
        () unique_all cbrt erfc lgamma exp2 deg2rad rad2deg sinc spacing bitwise_count corrcoef argwhere;
        (operand) fmax fmin fmod gcd lcm heaviside ldexp logaddexp2;
        (axes) nanprod nanargmax nanargmin nanmedian ptp;
        (axes, count) nanvar nanstd;
        (int) cummax cummin nancumsum nancumprod unique_along;
        (indices, int) delete;
        (array) union1d intersect1d setdiff1d setxor1d;
        (array, axes) average;
        (shape) unravel_index;
        (count) cov;
        (operand) floor_divide maximum minimum atan2 hypot logaddexp copysign nextafter isin;
        (operand) equal not_equal less less_equal greater greater_equal;
        (operand) logical_and logical_or logical_xor;
        (axes) sum prod mean max min argmax argmin any all count_nonzero logsumexp median;
        (axes) nansum nanmean nanmax nanmin softmax log_softmax softmax_derivative;
        (axes) expand_dims squeeze flip permute;
        (axes, count) var std;
        (axes, float) standardize;
        (int) cumsum cumprod sort argsort sort_descending argsort_descending;
        (int) rot90 row column tril triu diagonal;
        (int, int) swap_axes moveaxis roll;
        (int, index) slice_axis;
        (ints) reshape;
        (ints, int) split_at;
        (index) slice;
        (indices, int) take take_along_axis pick repeat;
        (array) matmul filter broadcast_like;
        (array, axes, axes) broadcast_like_axes;
        (shape) broadcast_to tile;
        (shape, shape, axes) windows;
        (shape, ints, count) as_strided;
        (count) bincount;
        (count, dtype) one_hot;
        (float) stabilize;
        (dtype) cast;
    }
    methods! { |a, s|
        negative => -a;
        bitwise_invert => a.try_not();
        clip => with_real!(s, low => with_real!(s, high => a.clip(low, high)));
        isclose => with!(s, b => a.isclose(b, s.float(), s.float()));
        allclose => with!(s, b => a.allclose(b, s.float(), s.float()));
        array_equal => a == s.array();
        select => with_real!(s, x => with!(s, y => nd::select(a, x, y)));
        complex => with!(s, b => nd::complex(a, b));
        map => a.map(|x: i32| f64::from(x) * 0.5);
        zip_map => a.zip_map(s.array(), |x: f64, y: i8| x - f64::from(y));
        item => a.item::<Complex<f64>>();
        get => a.get::<Complex<f64>>(s.ints());
        split => a.split::<2>(s.int()).map(Vec::from);
        axis_iter => a.axis_iter(s.int()).map(first_few);
        lanes => a.lanes(s.int()).map(first_few);
        take_points => a.take_points(vec![s.indices(); s.count().min(3)], s.int());
        diag => nd::diag(a, s.int());
        diff => { let axis = s.int(); a.diff(s.count(), axis) };
        top_k => { let axis = s.int(); a.top_k(s.count(), axis) };
        maxout => { let axis = s.int(); a.maxout(s.count(), axis) };
        quantile => { let axes = s.axes(); with!(s, q => a.quantile(q, axes)) };
        vector_norm => { let axes = s.axes(); linalg::vector_norm(a, s.float(), axes) };
        normalize => linalg::normalize(a, s.axes());
        manhattan => linalg::manhattan(a, s.array(), s.axes());
        euclidean => linalg::euclidean(a, s.array(), s.axes());
        squared_euclidean => linalg::squared_euclidean(a, s.array(), s.axes());
        cosine_similarity => linalg::cosine_similarity(a, s.array(), s.axes());
        searchsorted => with!(s, values => {
            a.searchsorted(values, if s.is("left") { Side::Left } else { Side::Right })
        });
        histogram => a.histogram(if s.is("edges") {
            Bins::from(s.array())
        } else if s.is("within") {
            Bins::from((s.count(), s.float()..=s.float()))
        } else {
            Bins::from(s.count())
        });
        pad => {
            let widths: Vec<_> = s.shape().chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
            with!(s, value => a.pad(widths, value))
        };
    }
    writes! { |a, s|
        set => { let index = s.index(); with!(s, value => a.set(index, value)) };
        update => a.update(s.index(), |part| Ok(part * 2));
        set_where => { let mask = s.array(); with!(s, value => a.set_where(mask, value)) };
        set_filtered => { let mask = s.array(); with!(s, values => a.set_filtered(mask, values)) };
        put_points => { let at = vec![s.indices(); s.count().min(3)]; with!(s, values => a.put_points(at, values, s.int())) };
        set_diagonal => with!(s, values => a.set_diagonal(values));
        put => { let at = s.indices(); with!(s, values => a.put(at, values, s.int())) };
        put_add => { let at = s.indices(); with!(s, values => a.put_add(at, values, s.int())) };
        put_along_axis => {
            let at = s.indices();
            with!(s, values => a.put_along_axis(at, values, s.int()))
        };
        set_strided => {
            let (shape, strides, offset) = (s.shape(), s.ints(), s.count());
            with!(s, values => a.set_strided(shape, strides, offset, values))
        };
    }
    functions! { |s|
        pow => with_real!(s, base => with!(s, exponent => nd::pow(base, exponent)));
        zeros => nd::zeros(s.shape(), s.dtype());
        ones => nd::ones(s.shape(), s.dtype());
        eye => nd::eye(s.count(), s.dtype());
        full => { let shape = s.shape(); with!(s, value => nd::full(shape, value, s.dtype())) };
        arange => with_number!(s, start => with_number!(s, stop => with_number!(s, step => {
            nd::arange(start, stop, step, s.dtype())
        })));
        linspace => with_number!(s, start => with_number!(s, stop => {
            nd::linspace(start, stop, s.count(), s.dtype())
        }));
        concat => { let axis = s.int(); nd::concat(s.arrays(), axis) };
        stack => { let axis = s.int(); nd::stack(s.arrays(), axis) };
        hstack => nd::hstack(s.arrays());
        vstack => nd::vstack(s.arrays());
        meshgrid => {
            let indexing = if s.is("xy") { Indexing::Xy } else { Indexing::Ij };
            nd::meshgrid(s.arrays(), indexing)
        };
    }
    table
}

/// A huge empty array has too many slices to collect.
fn first_few(slices: nd::Slices) -> Vec<NdArray> {
    slices.take(16).collect()
}
