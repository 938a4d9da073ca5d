//! Reading golden files, whose format `generator/sheet.py` describes.

use std::collections::HashMap;
use std::rc::Rc;

use ndweave::DType;

use crate::model::{C, DTYPES, Naive, Value, epsilon, is_complex, is_exact, tiny};

#[derive(Clone)]
pub enum Argument<'a> {
    Array(Rc<Naive>),
    Word(&'a str),
}

pub struct Case<'a> {
    pub line: usize,
    pub text: &'a str,
    pub operation: &'a str,
    /// Whether the results are the operation's gradients, by each array of floats.
    pub differentiates: bool,
    /// Whether the case holds with a leading axis added to every array.
    pub batches: bool,
    pub arguments: Vec<Argument<'a>>,
    pub tolerance: Tolerance,
    /// `None` if it must fail.
    pub results: Option<Vec<Naive>>,
    /// The name of the `ErrorKind` that it must fail with.
    pub error: Option<&'a str>,
}

pub fn parse(file: &str) -> Vec<Case<'_>> {
    let (mut named, mut cases) = (HashMap::new(), Vec::new());
    for (line, text) in (1..).zip(file.lines()) {
        let words: Vec<_> = text.split(' ').collect();
        if words[0].starts_with('$') {
            named.insert(words[0], Argument::Array(array(words[1]).into()));
            continue;
        }
        let relation = words.iter().position(|word| word.starts_with(['=', '~'])).unwrap();
        let results = &words[relation + 1..];
        let error = results.strip_prefix(&["error"]).map(|kind| kind[0]);
        let arguments = words[1..relation].iter().map(|&word| match word {
            _ if word.starts_with('$') => named[word].clone(),
            _ if word.contains("):") => Argument::Array(array(word).into()),
            _ => Argument::Word(word),
        });
        cases.push(Case {
            line,
            text,
            operation: words[0].trim_end_matches('*').trim_start_matches("grad."),
            differentiates: words[0].starts_with("grad."),
            batches: words[0].ends_with('*'),
            arguments: arguments.collect(),
            tolerance: Tolerance::parse(words[relation]),
            results: error.is_none().then(|| results.iter().copied().map(array).collect()),
            error,
        });
    }
    cases
}

pub fn dtype(word: &str) -> DType {
    DTYPES.into_iter().find(|dtype| dtype.to_string() == word).expect("a dtype")
}

pub fn complex(word: &str) -> C {
    let (re, im) = word.split_once('_').unwrap_or((word, "0"));
    C::new(re.parse().unwrap(), im.parse().unwrap())
}

pub fn list<T: std::str::FromStr<Err: std::fmt::Debug>>(word: &str) -> Vec<T> {
    word.trim_matches(['[', ']']).split_terminator(',').map(|item| item.parse().unwrap()).collect()
}

fn array(word: &str) -> Naive {
    let (head, values) = word.split_once("):").unwrap();
    let (name, shape) = head.split_once('(').unwrap();
    let dtype = dtype(name);
    let value = |word: &str| match is_exact(dtype) {
        true => Value::Int(word.parse().unwrap()),
        false => Value::Float(complex(word)).cast(dtype),
    };
    Naive { shape: list(shape), dtype, values: values.split_terminator(',').map(value).collect() }
}

/// `epsilons` times the greater of a result's `size` and `scale`. Half floats are computed in `f32`
/// and rounded once, so they get the epsilons of `f32`, and one of their own for the result alone.
pub fn error_bound(epsilons: f64, dtype: DType, size: f64, scale: f64) -> f64 {
    let size = size.max(tiny(dtype));
    match dtype {
        DType::F16 | DType::BF16 => {
            epsilons * epsilon(DType::F32) * size.max(scale)
                + epsilons.min(1.0) * epsilon(dtype) * size
        }
        _ => epsilons * epsilon(dtype) * size.max(scale),
    }
}

/// An error of at most the [`error_bound`] of these.
pub struct Tolerance {
    epsilons: f64,
    /// With one, the sign of a zero doesn't count.
    scale: Option<f64>,
}

impl Tolerance {
    fn parse(word: &str) -> Tolerance {
        let numbers: Vec<f64> = list(&word[1..]);
        Tolerance { epsilons: *numbers.first().unwrap_or(&0.0), scale: numbers.get(1).copied() }
    }

    pub fn allows(&self, found: Value, wanted: Value, dtype: DType) -> bool {
        if found.is(wanted) || is_exact(dtype) || (self.epsilons == 0.0 && self.scale.is_none()) {
            return found.is(wanted);
        }
        let (found, wanted) = (found.complex(), wanted.complex());
        let finite = [wanted.re, wanted.im].into_iter().filter(|part| part.is_finite());
        let size = finite.fold(0.0, |size, part| part.abs().max(size));
        let bound = error_bound(self.epsilons, dtype, size, self.scale.unwrap_or(0.0));
        // The standard leaves the sign of a part open when the other is NaN.
        let signless = is_complex(dtype) && wanted.is_nan();
        let near = |x: f64, y: f64| match x == y || (signless && x == -y) {
            true => x.to_bits() == y.to_bits() || signless || self.scale.is_some(),
            false => (x - y).abs() <= bound || (x.is_nan() && y.is_nan()),
        };
        near(found.re, wanted.re) && near(found.im, wanted.im)
    }
}
