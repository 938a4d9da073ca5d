//! Whole programs have the CPU's derivatives. The golden cases have those of single calls.

use ndweave::autodiff::{checkpoint, grad, jvp};
use ndweave::learn::{Adam, softmax_cross_entropy};
use ndweave::{Context, NdArray, Result, array, s};

use crate::both::with_gpu;

#[test]
fn a_model_that_writes_in_place_trains_as_on_the_cpu() {
    fn train() -> Result<NdArray> {
        let loss = |w: &NdArray| {
            let mut logits = checkpoint(w, |w| w.matmul(w.t()))?;
            logits.set(s![.., 1], logits.row(0)?.tanh())?;
            softmax_cross_entropy(logits, array![1, 0])
        };
        let (mut w, mut adam) = (array![[0.5, -1.0, 0.3], [0.2, 0.7, -0.4]], Adam::new(0.1));
        for _ in 0..2 {
            let gradient = grad(&w, loss)?;
            adam.update(&mut w, &gradient)?;
        }
        Ok(jvp(&w, &w, |w| grad(w, loss))?.1)
    }
    with_gpu(|gpu| {
        let curve = gpu.scope(train)?;
        assert_eq!(curve.context(), gpu);
        assert!(curve.to(Context::cpu())?.allclose(train()?, 1e-10, 0.0)?);
        Ok(())
    });
}

#[test]
fn a_gradient_comes_back_through_a_transfer() {
    with_gpu(|gpu| {
        let (x, f) = (array![1.0, 2.0], |x: &NdArray| x.to(gpu)?.square().sum(..));
        assert_eq!(grad(&x, f)?, array![2.0, 4.0]);
        assert_eq!(jvp(&x, &x, f)?.1.item::<f64>()?, 10.0);
        Ok(())
    });
}
