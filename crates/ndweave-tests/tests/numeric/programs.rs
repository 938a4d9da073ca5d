//! The example programs, against their NumPy twins in `bench/programs/examples.py` and against plain loops.

#[path = "../../../ndweave/examples/mandelbrot/escape.rs"]
mod escape;
#[path = "../../../ndweave/examples/gpt2/generation.rs"]
mod generation;
#[path = "../../../ndweave/examples/black_scholes/pricing.rs"]
mod pricing;
#[path = "../../../ndweave/examples/pagerank/ranking.rs"]
mod ranking;
#[path = "../../../ndweave/examples/jacobi/solver.rs"]
mod solver;
#[path = "../../../ndweave/examples/gpt2/transformer.rs"]
mod transformer;
#[path = "../../../ndweave/examples/fine_tune/tuning.rs"]
mod tuning;

use ndweave::DType::{BF16, F16, F32, F64, I8};
use ndweave::io::Bundle;
use ndweave::{self as nd, NdArray, Result, array, s};
use ndweave_tests::turn::turn;

#[test]
fn black_scholes_gives_scipys_prices() -> Result<()> {
    let _turn = turn();
    // Enough copies to be fused.
    let many = |x: NdArray| x.tile([1000]);
    let [calls, puts] = pricing::price(
        &many(array![42.0, 10.0])?,
        &many(array![40.0, 25.0])?,
        &many(array![0.5, 8.0])?,
    );
    assert!(calls.allclose(many(array![4.7764393287, 1.1964201137])?, 1e-9, 0.0)?);
    assert!(puts.allclose(many(array![2.3784326787, 12.500014838])?, 1e-9, 0.0)?);
    Ok(())
}

#[test]
fn jacobi_gives_the_bits_of_a_plain_loop() -> Result<()> {
    let (_turn, [m, n]) = (turn(), [40, 300]);
    let start = NdArray::from_fn([m, n], |at| ((at[0] * 7 + at[1] * 3) % 11) as f32)?;
    let mut grid = start.to_vec::<f32>()?;
    for _ in 0..9 {
        let old = grid.clone();
        for at in (1..m - 1).flat_map(|i| i * n + 1..(i + 1) * n - 1) {
            grid[at] = 0.25 * (old[at - n] + old[at + n] + old[at - 1] + old[at + 1]);
        }
    }
    assert_eq!(solver::relax(&start, 9)?, NdArray::from_vec(grid, [m, n])?);
    Ok(())
}

#[test]
fn mandelbrot_gives_the_counts_of_a_plain_loop() -> Result<()> {
    let _turn = turn();
    let (re, im) = (nd::linspace(-2.0, 0.5, 300, F32)?, nd::linspace(-1.25, 1.25, 250, F32)?);
    let (xs, ys) = (re.to_vec::<f32>()?, im.to_vec::<f32>()?);
    let expected = NdArray::from_fn([250, 300], |at| {
        let (a, b) = (xs[at[1]], ys[at[0]]);
        let orbit = std::iter::successors(Some((a, b)), |&(x, y)| {
            Some((x * x - y * y + a, 2.0 * x * y + b))
        });
        orbit.take(40).filter(|&(x, y)| x * x + y * y <= 4.0).count()
    })?;
    assert_eq!(escape::times(&re, &im.expand_dims(1)?, 40)?, expected);
    Ok(())
}

fn small_gpt2() -> Result<transformer::Gpt2> {
    let width = 128;
    let mut shapes = vec![
        ("wte.weight".to_owned(), vec![50, width]),
        ("wpe.weight".to_owned(), vec![16, width]),
    ];
    let mut add = |name: String, weight: &[usize]| {
        shapes.push((format!("{name}.weight"), weight.to_vec()));
        shapes.push((format!("{name}.bias"), vec![weight[weight.len() - 1]]));
    };
    for layer in 0..2 {
        add(format!("h.{layer}.ln_1"), &[width]);
        add(format!("h.{layer}.attn.c_attn"), &[width, 3 * width]);
        add(format!("h.{layer}.attn.c_proj"), &[width, width]);
        add(format!("h.{layer}.ln_2"), &[width]);
        add(format!("h.{layer}.mlp.c_fc"), &[width, 4 * width]);
        add(format!("h.{layer}.mlp.c_proj"), &[4 * width, width]);
    }
    add("ln_f".to_owned(), &[width]);
    // Element `i` of weight `k` is `sin(i² mod 1009 + k) / 2`.
    let weight = |(k, (name, shape)): (usize, (String, Vec<usize>))| {
        let i = nd::arange(0, shape.iter().product::<usize>(), 1, F64)?;
        Ok((name, ((i.square() % 1009 + k).sin() / 2).reshape(shape)?))
    };
    let weights = shapes.into_iter().enumerate().map(weight).collect::<Result<Vec<_>>>()?;
    Ok(transformer::Gpt2(Bundle::named(weights)))
}

#[test]
fn a_small_gpt2_gives_numpys_logits() -> Result<()> {
    let _turn = turn();
    let logits = small_gpt2()?.forward(&array![3, 49, 0, 17, 3])?;
    let expected =
        array![-0.28225201629, -0.34133136453, -0.49126500907, -0.37486015129, -0.48873548931];
    assert!(logits.slice(s![.., 7])?.allclose(expected, 1e-8, 0.0)?, "{logits}");
    Ok(())
}

/// NumPy reads all the tokens afresh at each step, with the same rounded weights in `f64`.
#[test]
fn a_small_gpt2_writes_numpys_tokens_with_weights_of_any_dtype() -> Result<()> {
    let (_turn, model) = (turn(), small_gpt2()?.0);
    // With its gains and biases, it would write one token for ever.
    let plain = |(name, array): (&String, &NdArray)| match array.ndim() {
        1 => (name.clone(), array.cast(F32).zeros_like() + u8::from(name.ends_with("weight"))),
        _ => (name.clone(), array.cast(F32)),
    };
    let model =
        transformer::Gpt2(model.names().unwrap().iter().zip(model.arrays()).map(plain).collect());
    for dtype in [F32, F16, BF16, I8] {
        let tokens =
            generation::greedy(&generation::narrowed(&model, dtype)?, &array![3, 49, 0], 12)?;
        assert_eq!(
            tokens,
            [16, 4, 0, 23, 26, 24, 0, 16, 16, 0, if dtype == BF16 { 41 } else { 11 }, 16],
            "{dtype}"
        );
    }
    Ok(())
}

#[test]
fn pagerank_solves_its_dense_equations() -> Result<()> {
    let _turn = turn();
    // Page 7 links to page 30 twice, and page 99 to none.
    let [pages, ranks] = ranking::rank(&array![[7, 30], [30, 7], [7, 99], [7, 30], [2, 7]])?;
    let steps = array![[0, 0, 0, 3], [12, 0, 12, 3], [0, 8, 0, 3], [0, 4, 0, 3]] / 12;
    let expected =
        nd::linalg::solve(nd::eye(4, F64)? - 0.85 * steps, nd::ones(4, F64)? * 0.15 / 4)?;
    assert!(pages == array![2, 7, 30, 99] && ranks.allclose(expected, 1e-8, 0.0)?, "{ranks}");
    Ok(())
}

/// The losses are those of Hugging Face's `GPT2LMHeadModel`, under PyTorch's `AdamW`.
#[test]
fn a_small_gpt2_learns_as_in_pytorch() -> Result<()> {
    let (_turn, mut losses) = (turn(), Vec::new());
    tuning::tune(&mut small_gpt2()?, &array![3, 49, 0, 17, 3, 8], 5, |loss| losses.push(loss))?;
    let expected = array![6.17264217, 6.09606370, 6.02019561, 5.94505778, 5.87066764];
    assert!(expected.allclose(NdArray::from(losses.clone()), 1e-7, 0.0)?, "{losses:?}");
    Ok(())
}
