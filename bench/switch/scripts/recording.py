"""Eight-channel recording: detrend, FIR low-pass, Welch PSD, envelope, delay between channels."""

import numpy as np

fs = 2000.0
n = 1_000_000
rng = np.random.default_rng(1)
t = np.arange(n) / fs
tones = np.array([50.0, 120.0, 333.0])
amps = np.array([1.0, 0.5, 0.2])
clean = (amps[:, None] * np.sin(2 * np.pi * tones[:, None] * t)).sum(axis=0)
common = rng.normal(0, 1, n)
data = np.vstack([clean + np.roll(common, 3 * k) + 0.001 * k * t for k in range(8)])
data += 0.3 * rng.standard_normal(data.shape)
# inputs: data t


def detrend(x):
    slope, icpt = np.polyfit(t, x, 1)
    return x - (slope * t + icpt)


def lowpass(x, fc, taps=101):
    k = np.arange(taps) - (taps - 1) / 2
    h = np.sinc(2 * fc / fs * k) * np.hamming(taps)
    return np.convolve(x, h / h.sum(), mode="same")


def welch(x, nperseg=4096):
    win = np.hanning(nperseg)
    segs = np.lib.stride_tricks.sliding_window_view(x, nperseg)[:: nperseg // 2]
    segs = segs - segs.mean(axis=1, keepdims=True)
    p = np.abs(np.fft.rfft(segs * win, axis=1)) ** 2
    p = p.mean(axis=0) / (fs * np.sum(win**2))
    p[1:-1] *= 2
    return np.fft.rfftfreq(nperseg, 1 / fs), p


def analytic(x):
    X = np.fft.fft(x)
    h = np.zeros(len(x))
    h[0] = h[len(x) // 2] = 1
    h[1 : len(x) // 2] = 2
    return np.fft.ifft(X * h)


def delay(a, b):
    c = np.fft.irfft(np.fft.rfft(a) * np.conj(np.fft.rfft(b)))
    return np.argmax(np.abs(c[:100]))


flat = np.array([detrend(ch) for ch in data])
filt = np.array([lowpass(ch, 200.0) for ch in flat])
f, psd = welch(flat[0])
db = 10 * np.log10(psd)
is_peak = (db[1:-1] > db[:-2]) & (db[1:-1] > db[2:]) & (db[1:-1] > np.median(db) + 10)
peaks = f[np.where(is_peak)[0] + 1]
z = analytic(filt[0])
inst = np.diff(np.unwrap(np.angle(z))) * fs / (2 * np.pi)
lags = [int(delay(flat[k], flat[0])) for k in range(8)]
rms = np.sqrt(np.mean(filt**2, axis=1))
power = np.trapezoid(psd, f)
print("peaks", np.round(peaks, 1), "lags", lags, f"power {power:.3f}")
RESULT = dict(
    peaks=peaks, lags=lags, rms=rms, power=power, inst=np.median(inst), env=np.abs(z).mean()
)
