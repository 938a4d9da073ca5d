//! The calls for which NumPy has no answer to compare with.

use ndweave::{self as nd, Element, Integer, NdArray, Order, layout, ops};
use ndweave_tests::calls::Call;

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    let mut table: Vec<(&str, Call<I>)> = Vec::new();
    macro_rules! calls {
        (|$s:ident| $($name:ident => $body:expr;)*) => {
            $(table.push((stringify!($name), |$s| $body.map(|_| Vec::new())));)*
        };
    }
    calls! { |s|
        empty => nd::empty(s.shape(), s.dtype());
        from_vec => NdArray::from_vec(vec![0u8; s.count() % 4], s.shape());
        from_slice => NdArray::from_slice(&[0.0; 4][..s.count() % 4], s.shape());
        from_owner_mut => NdArray::from_owner_mut(vec![0i16; s.count() % 4], s.shape());
        from_owner => NdArray::from_owner(vec![0i16; s.count() % 4], s.shape());
        from_fn => NdArray::from_fn(s.shape(), |index| index.len());
        dim => s.array().dim(s.int());
        dims => s.array().dims::<2>();
        to_vec => s.array().to_vec::<f32>();
        into_vec => s.array().into_vec::<bool>();
        as_slice => s.array().as_slice::<bool>().map(drop);
        as_mut_slice => s.array().as_mut_slice::<bool>().map(drop);
        elements => s.array().elements::<bool, 2>().map(drop);
        elements_mut => s.array().elements_mut::<bool, 2>().map(drop);
        to_order => s.array().to_order(if s.is("C") { Order::C } else { Order::F });
        split => s.array().split::<0>(s.int()).or_else(|_| s.array().split::<3>(s.int()).map(|_| []));
        axis_iter => s.array().axis_iter(s.int()).map(|mut all| (all.nth(s.count()), all.next_back()));
        lanes => s.array().lanes(s.int()).map(|mut all| (all.nth(s.count()), all.next_back()));
        dropout => nd::learn::dropout(s.array(), s.float(), &mut nd::random::Rng::new(0));
        eval => nd::eval(s.arrays());
        shape => {
            let shape = s.shape().slice(s.int(), s.int()).concat(s.shape().drop(s.int()));
            shape.to_string().parse::<nd::Shape>().map(|shape| (shape.head(), shape.product()))
        };
        by_name => {
            let names = ops::names();
            let name = names[(0..4).fold(0, |n, _| n * 4 + s.count() % 4) % names.len()];
            ops::get(name)?.apply_along(s.arrays(), s.axes())
        };
        length_per_slice => layout::length_per_slice(s.shape(), s.axes());
        offset_for_slice => layout::offset_for_slice(s.shape(), s.count());
        num_vectors => layout::num_vectors(s.shape());
        vectors_per_slice => layout::vectors_per_slice(s.shape(), s.axes());
        matrices_per_slice => layout::matrices_per_slice(s.shape());
        tensors_per_slice => layout::tensors_per_slice(s.shape(), s.shape());
        slice_offset_for_tensor => layout::slice_offset_for_tensor(s.shape(), s.count(), s.shape());
        map_index_onto_tensor => layout::map_index_onto_tensor(s.shape(), s.count(), s.axes());
        map_index_onto_vector => layout::map_index_onto_vector(s.shape(), s.count());
        row_number => layout::row_number(s.shape(), s.count());
        linear_offset => layout::linear_offset(s.shape(), s.ints(), s.count());
        linear_offsets => layout::linear_offsets(s.shape(), s.ints());
    }
    table
}
