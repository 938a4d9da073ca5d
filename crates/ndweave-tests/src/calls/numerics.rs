//! Statistics, sets, calculus on samples and the less common functions, each with the order of its arguments.

use ndweave::signal::{self, Window};
use ndweave::{self as nd, Bins, Border, Element, Integer, Side, linalg, ops};

use super::{Call, Source, written};

fn bins<I: Integer + Element>(s: &mut dyn Source<I>) -> Bins {
    if s.is("edges") { s.array().into() } else { s.count().into() }
}

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    calls! { |s|
        frexp => s.array().frexp().map(Vec::from);
        modf => s.array().modf().map(Vec::from);
        nan_to_num => s.array().nan_to_num(s.float(), s.float(), s.float());
        logspace => nd::logspace(s.float(), s.float(), s.count(), s.float(), s.dtype());
        geomspace => nd::geomspace(s.float(), s.float(), s.count(), s.dtype());
        window => {
            let kinds = [Window::Bartlett, Window::Blackman, Window::Hamming, Window::Hann, Window::Kaiser(s.float())];
            signal::window(kinds[s.count() % kinds.len()], s.count(), s.dtype())
        };

        bottom_k => { let (a, axis) = (s.array(), s.int()); a.bottom_k(s.count(), axis) };
        partition => { let (a, axis) = (s.array(), s.int()); a.partition(s.count(), axis) };
        argpartition => { let (a, axis) = (s.array(), s.int()); a.argpartition(s.count(), axis) };
        lexsort => { let axis = s.int(); nd::lexsort(s.arrays(), axis) };
        ravel_multi_index => { let shape = s.shape(); nd::ravel_multi_index(s.arrays(), shape) };
        insert => { let (a, at) = (s.array(), s.indices()); with!(s, values => a.insert(at, values, s.int())) };
        extend => {
            let a = s.array();
            let widths: Vec<_> = s.shape().chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
            a.extend(widths, [Border::Edge, Border::Reflect, Border::Symmetric, Border::Wrap][s.count() % 4])
        };
        apply_at => {
            let operation = ops::get(["add", "maximum", "multiply", "bitwise_or"][s.count() % 4]).unwrap();
            written(s.array(), |a| {
                let at = s.indices();
                with_real!(s, values => operation.apply_at(a, at, values, s.int()))
            })
        };

        nanquantile => { let (a, axes) = (s.array(), s.axes()); with!(s, q => a.nanquantile(q, axes)) };
        bincount_weighted => s.array().bincount_weighted(s.array(), s.count());
        histogram_weighted => s.array().histogram_weighted(s.array(), bins(s));
        histogram2d => {
            let (x, y, bins) = (s.array(), s.array(), [bins(s), bins(s)]);
            let weights = s.is("weights").then(|| s.array());
            nd::histogram2d(x, y, bins, weights.as_ref()).map(|found| [&[found.counts][..], &found.edges].concat())
        };
        digitize => s.array().digitize(s.array(), if s.is("left") { Side::Left } else { Side::Right });

        interp => signal::interp(s.array(), s.array(), s.array());
        gradient => { let y = s.array(); with_real!(s, spacing => signal::gradient(y, spacing, s.int(), s.count())) };
        trapezoid => { let y = s.array(); with_real!(s, spacing => signal::trapezoid(y, spacing, s.int())) };
        unwrap => signal::unwrap(s.array(), s.float(), s.int());
        vander => linalg::vander(s.array(), s.count());
        polyval => linalg::polyval(s.array(), s.array());
        polyfit => linalg::polyfit(s.array(), s.array(), s.count());
    }
}
