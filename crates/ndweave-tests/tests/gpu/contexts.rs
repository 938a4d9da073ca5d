//! Where arrays go, what travels, and what fusing saves on a GPU.

use ndweave::DType::{F32, F64, I64};
use ndweave::learn::DataSet;
use ndweave::random::{Choice, Rng};
use ndweave::runtime::profile;
use ndweave::{self as nd, Context, ErrorKind, NdArray, Result, array, linalg, s};
use ndweave_tests::model::{DTYPES, random};

use crate::both::{Within, agree, check_each, skip, with_gpu};

#[test]
fn constructors_and_loaders_use_the_current_context() {
    with_gpu(|gpu| {
        let folder = tempfile::tempdir()?;
        std::fs::write(folder.path().join("a.csv"), "1,2\n")?;
        let made = gpu.scope(|| -> Result<_> {
            Ok([
                array![1, 2],
                NdArray::from(vec![1, 2]),
                NdArray::from_slice(&[1, 2], 2)?,
                NdArray::from_owner([1, 2], 2)?,
                NdArray::from_fn(2, |index| index[0] + 1)?,
                nd::arange(1, 3, 1, F32)?,
                nd::linspace(1, 2, 2, F64)?,
                nd::io::load(folder.path().join("a.csv"))?.ravel(),
            ])
        })?;
        assert_eq!((Context::current(), gpu.to_string()), (Context::cpu(), "gpu(0)".into()));
        for a in made {
            assert_eq!((a.context(), a.to_vec::<i32>()?), (gpu, vec![1, 2]));
        }
        Ok(())
    });
}

#[test]
fn an_array_goes_there_and_back_in_any_layout() {
    check_each(0..60, |gpu, seed| {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let shape = random::shape(rng, 3000);
        let values = random::values(rng, &shape, DTYPES[seed as usize % 15], 6);
        let there = random::layout(rng, &values).to(gpu).unwrap();
        values.assert_is(&there.to(Context::cpu()).unwrap(), &seed);
        Ok(())
    });
}

#[test]
fn reads_and_printing_work_but_borrowing_says_what_to_do() {
    with_gpu(|gpu| {
        let here = array![[1.5f32, 2.0], [3.0, 4.0]];
        let mut a = here.to(gpu)?;
        assert_eq!((a.get::<f32>([1, 0])?, a.t().to_vec::<i64>()?), (3.0, vec![1, 3, 2, 4]));
        assert_eq!((a.to_string(), &a), (here.to_string(), &here));
        assert!(a.exp().explain().starts_with("F32 (2,2) on gpu(0), pending"));
        for error in [a.as_slice::<f32>().unwrap_err(), a.as_mut_slice::<f32>().unwrap_err()] {
            assert!(error.kind() == ErrorKind::Context && error.to_string().contains("to_vec"));
        }
        assert_eq!(a.into_vec::<f32>()?, [1.5, 2.0, 3.0, 4.0]);
        Ok(())
    });
}

#[test]
fn mixing_names_both_contexts_and_changes_nothing() {
    with_gpu(|gpu| {
        let (mut a, here) = (array![1, 2].to(gpu)?, array![3, 4]);
        let error = a.try_add(&here).unwrap_err();
        assert_eq!(
            error.to_string(),
            "add: cannot mix arrays on gpu(0) and cpu: move one with `to`"
        );
        let refusals = [
            a.set(.., &here),
            a.try_add_assign(&here),
            nd::einsum("i,j", [&a.slice(..0)?, &here]).map(drop),
            a.zip_map(&here, |x: i32, y: i32| x + y).map(drop),
            Rng::new(0).normal(&here, 1.0, 2, (F32, gpu)).map(drop),
            Rng::new(0).choice(Choice::from(&a).weights(&here), 1).map(drop),
        ];
        assert!(
            refusals.into_iter().all(|refusal| refusal.unwrap_err().kind() == ErrorKind::Context)
        );
        assert_eq!((a.context(), a.to_vec::<i32>()?), (gpu, vec![1, 2]));
        Ok(())
    });
}

#[test]
fn a_second_card_is_another_context() {
    with_gpu(|first| {
        let Ok(second) = Context::gpu(1) else {
            skip("there is only one GPU");
            return Ok(());
        };
        let a = nd::arange(0, 5000, 1, (I64, first))?;
        let (b, moved) = profile(|| (&a * 2).to(second));
        let b = b?;
        assert_eq!((b.context(), moved.transfers()), (second, 2));
        assert_eq!(b.sum(..)?.item::<i64>()?, 4999 * 5000);
        assert_eq!(a.try_add(&b).unwrap_err().kind(), ErrorKind::Context);
        Ok(())
    });
}

#[test]
fn fused_work_is_one_kernel_and_stays_on_the_card() {
    with_gpu(|gpu| {
        let x = Rng::new(1).normal(0.0, 1.0, [40, 50], (F32, gpu))?;
        let mut w = x.copy();
        let count = |body: &mut dyn FnMut() -> Result<()>| {
            let (outcome, profile) = profile(body);
            outcome.map(|()| (profile.kernels(), profile.bytes_allocated(), profile.transfers()))
        };
        assert_eq!(count(&mut || ((&x * 2.0 + &x).tanh() - 1.0).eval())?, (1, 8000, 0));
        assert_eq!(count(&mut || (&x - 1.0).square().sum(0).map(drop))?, (1, 200, 0));
        // The stages of a softmax run in turn.
        assert_eq!(count(&mut || (&x * 2.0).softmax(-1).map(drop))?.2, 0);
        assert_eq!(count(&mut || w.try_sub_assign(&x * 0.1))?, (1, 0, 0));
        Ok(())
    });
}

#[test]
fn work_that_goes_by_way_of_the_cpu_is_counted() {
    with_gpu(|gpu| {
        let a = array![[2.0, 0.0], [0.0, 4.0]].to(gpu)?;
        let (root, factored) = profile(|| linalg::cholesky(&a));
        let (halves, mapped) = profile(|| a.map(|x: f64| (x / 2.0) as f32));
        assert_eq!((factored.transfers(), factored.bytes_transferred()), (2, 64));
        assert_eq!((mapped.transfers(), mapped.bytes_transferred()), (2, 48));
        assert!(mapped.to_string().contains("48 bytes in 2 transfers"));
        let (root, halves) = (root?, halves?);
        assert_eq!((root.context(), root.get::<f64>([1, 1])?), (gpu, 2.0));
        assert_eq!((halves.context(), halves.get::<f64>([0, 0])?), (gpu, 1.0));
        // A list of indices is checked before it travels, so nothing comes back.
        assert_eq!(profile(|| a.take([1, -1], 0)).1.transfers(), 1);
        // A broadcast travels as the elements that it repeats.
        let wide = nd::ones(3, F32)?.broadcast_to([1000, 3])?;
        assert_eq!(profile(|| wide.to(gpu)).1.bytes_transferred(), 12);
        Ok(())
    });
}

#[test]
fn samples_and_shuffles_are_the_cpus() {
    check_each([()], |gpu, ()| {
        agree(gpu, Within::Bits, (0, ()), |_| {
            let (rng, rows) = (&mut Rng::new(5), nd::arange(0, 60, 1, F32)?.reshape([30, 2])?);
            let order = rng.permutation(30)?;
            // These follow their arrays.
            Context::cpu().scope(|| {
                let mut data = DataSet::new(&rows, &order)?;
                data.shuffle(rng)?;
                let weighted = Choice::from(30).weights(rows.column(0)?);
                Ok(vec![rng.choice(&rows, 7)?, rng.choice(weighted, 9)?, data.labels().clone()])
            })
        })
    });
}

#[test]
fn threads_share_a_card_and_values_stay_values() {
    with_gpu(|gpu| {
        let shared = nd::arange(0, 3000, 1, (I64, gpu))? * 2;
        let work = |k: i64| -> Result<i64> {
            let mut own = shared.clone();
            (0..20).try_for_each(|_| own.update(s![1..], |rest| Ok(rest + k)))?;
            own.sum(..)?.item()
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..4).map(|k| (k, scope.spawn(move || work(k)))).collect();
            for (k, thread) in threads {
                assert_eq!(thread.join().unwrap().unwrap(), 2999 * (3000 + 20 * k));
            }
        });
        assert_eq!(shared.sum(..)?.item::<i64>()?, 2999 * 3000);
        nd::wait_all()
    });
}
