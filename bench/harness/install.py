"""Installs the Python peers and builds the Rust worker, with the standard library alone."""

import json
import os
import subprocess
import sys
from pathlib import Path

BENCH = Path(__file__).resolve().parents[1]
ROOT = BENCH.parent

# The packages that each peer needs. Cargo.lock pins ndarray.
PEERS: dict[str, dict[str, str]] = {
    "numpy": {"numpy": "2.4.6", "scipy": "1.17.1"},
    "numexpr": {"numexpr": "2.14.2"},
    "jax": {"jax": "0.10.2", "jaxlib": "0.10.2"},
    "torch": {"torch": "2.16.0"},
    "ndarray": {},
}
# rust-peers/Cargo.toml pins these.
RUST_PEERS = ["burn", "candle"]
# These run only when they are named. MXNet and ND4J are installed beside the venv.
OTHER_PEERS = ["mxnet", "nd4j", *RUST_PEERS]
ND4J_VERSION = "1.0.0-M2.1"
FILE_PEERS: dict[str, dict[str, str]] = {
    "numpy": PEERS["numpy"],
    "safetensors": {"safetensors": "0.8.0"},
    "pandas": {"pandas": "3.1.2", "pyarrow": "27.0.0"},
    "polars": {"polars": "2.2.0"},
}
PYTHON_PEERS = {"numpy": PEERS["numpy"], "dask": {"dask": "2026.11.0", "distributed": "2026.11.0"}}
PROGRAM_PEERS = {name: PEERS[name] for name in ("numpy", "jax", "torch")} | {
    "numba": {"numba": "0.68.1"}
}
PINS = PEERS | FILE_PEERS | PYTHON_PEERS | PROGRAM_PEERS
# These are not installed, since the right build of each depends on the machine's driver.
GPU_PEERS = ["torch", "torch.compile", "cupy", "jax"]

# The variable that tells the workers where GPT-2's weights are.
GPT2_WEIGHTS = "NDWEAVE_BENCH_GPT2"

# These override OpenBLAS's own choice of kernels, which can halve NumPy's matmul.
UNSET = {"OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "GLIBC_TUNABLES"}


class BenchError(Exception):
    """A failure that is reported in one line, without a traceback."""


def output_of(*command: str | Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(
        command, cwd=ROOT, env=env, stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode:
        raise BenchError(f"`{' '.join(map(str, command))}` exited with status {done.returncode}")
    return done.stdout


def python_peers(venv: Path, peers: list[str]) -> Path:
    """Installs whatever `venv` lacks, and returns its interpreter."""
    if sys.version_info < (3, 11):  # noqa: UP036
        raise BenchError("the pinned peers need Python 3.11 or later")
    venv = venv.resolve()
    python = venv / "bin" / "python"
    if not (venv / "bin" / "pip").exists():
        output_of(sys.executable, "-m", "venv", venv)
    # NumPy makes the inputs and the reference results, even when it isn't timed.
    pins = {
        name: version for peer in ["numpy", *peers] for name, version in PINS.get(peer, {}).items()
    }
    wanted = [f"{name}=={version}" for name, version in pins.items()]
    if not all(is_installed(venv, name, version) for name, version in pins.items()):
        print(f"Installing {' '.join(wanted)} into {venv}", file=sys.stderr)
        output_of(python, "-m", "pip", "install", *wanted)
    return python


def other_peer(name: str) -> list[str]:
    """Installs one of `OTHER_PEERS` if need be, and returns the command that starts its worker."""
    if name in RUST_PEERS:
        crate = ["--manifest-path", "bench/rust-peers/Cargo.toml", "--locked"]
        return [str(cargo_build(*crate, "--target-dir", "target/rust-peers")), name]
    home, recipes = Path(f"{sys.prefix}-{name}"), ROOT / "tools" / "peers"
    if name == "mxnet":
        python = home / "bin" / "python"
        if not (home / "bin" / "pip").exists():
            output_of(sys.executable, "-m", "venv", home)
        output_of(python, "-m", "pip", "install", "-qr", recipes / "mxnet-requirements.txt")
        return [str(python), "-m", "peers.mxnet_peer"]
    options = ["-Dnd4j.backend=nd4j-native", f"-Dnd4j.version={ND4J_VERSION}"]
    # Its plain build has no vector instructions beyond SSE.
    options += ["-Dnd4j.avx2", f"-DoutputDirectory={home}"]
    output_of(
        "mvn", "-B", "-q", "-f", recipes / "pom.xml", *options, "dependency:copy-dependencies"
    )
    unpack = f"-Dorg.bytedeco.javacpp.cachedir={home / 'unpacked'}"
    return [
        "java",
        unpack,
        "-cp",
        f"{home}/*",
        str(BENCH / "peers" / "Nd4jPeer.java"),
        ND4J_VERSION,
    ]


def own_package() -> None:
    """Builds the Python package with default release flags, and installs it in this Python."""
    print("Building and installing the Python package", file=sys.stderr)
    output_of(sys.executable, "-m", "pip", "install", "--no-deps", ROOT, env=default_flags())


def default_flags() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.endswith("RUSTFLAGS")}


def is_installed(venv: Path, name: str, version: str) -> bool:
    # The wildcard admits a local build, such as PyTorch's `+cpu`.
    return any(venv.glob(f"lib/*/site-packages/{name}-{version}*.dist-info"))


def rust_worker(*cargo_options: str) -> Path:
    """Builds the worker of ndweave and `ndarray`, and returns its path."""
    return cargo_build("-p", "ndweave-bench", *cargo_options)


def cargo_build(*cargo_options: str) -> Path:
    """Builds one program with default release flags, and returns its path."""
    env = default_flags()
    command = "cargo build --release --message-format json-render-diagnostics"
    messages = map(json.loads, output_of(*command.split(), *cargo_options, env=env).splitlines())
    return next(Path(path) for message in messages if (path := message.get("executable")))
