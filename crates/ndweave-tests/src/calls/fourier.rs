//! Fourier transforms and convolution, each with the order of its arguments.

use ndweave::fft::{self, Fft, Norm};
use ndweave::signal::{self, Mode};
use ndweave::{Element, Integer};

use super::{Call, Source};

pub fn table<I: Integer + Element>() -> Vec<(&'static str, Call<I>)> {
    calls! { |s|
        fft => fft::fft(s.array(), options(s));
        ifft => fft::ifft(s.array(), options(s));
        rfft => fft::rfft(s.array(), options(s));
        irfft => fft::irfft(s.array(), options(s));
        hfft => fft::hfft(s.array(), options(s));
        ihfft => fft::ihfft(s.array(), options(s));
        fftshift => fft::fftshift(s.array(), s.axes());
        ifftshift => fft::ifftshift(s.array(), s.axes());
        fftfreq => fft::fftfreq(s.count(), s.float(), s.dtype());
        rfftfreq => fft::rfftfreq(s.count(), s.float(), s.dtype());
        convolve => signal::convolve(s.array(), s.array(), mode(s));
        correlate => signal::correlate(s.array(), s.array(), mode(s));
        convolve_directly => signal::convolve_directly(s.array(), s.array(), mode(s));
        convolve_axes => signal::convolve_axes(s.array(), s.array(), mode(s), s.axes());
        correlate_axes => signal::correlate_axes(s.array(), s.array(), mode(s), s.axes());
    }
}

/// The axes, the norm by its place in the enum, and `len` with the lengths or else `whole`.
fn options<I: Integer + Element>(s: &mut dyn Source<I>) -> Fft {
    let options = Fft::axes(s.axes());
    let options = options.norm([Norm::Backward, Norm::Ortho, Norm::Forward][s.count() % 3]);
    if s.is("len") { options.len(s.shape()) } else { options }
}

/// By its place in the enum.
fn mode<I: Integer + Element>(s: &mut dyn Source<I>) -> Mode {
    [Mode::Full, Mode::Same, Mode::Valid][s.count() % 3]
}
