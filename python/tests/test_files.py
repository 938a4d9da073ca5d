"""The Python side of files. The formats themselves are tested in Rust."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import ndweave as nd
from checks import same, twins


@pytest.mark.parametrize("extension", ["npy", "npz", "safetensors", "params", "bin", "csv", "tsv"])
def test_one_array(tmp_path, extension):
    ours, theirs = twins(3, 4)
    nd.save(tmp_path / f"a.{extension}", ours.T)
    same(nd.load(str(tmp_path / f"a.{extension}")), theirs.T)


def test_many_arrays(tmp_path):
    (a, numpy_a), (b, numpy_b) = twins(5, 2), twins(3, dtype="int8")
    nd.save_all(tmp_path / "named.npz", {"a": a, "b": numpy_b}, format="npz-deflated")
    with np.load(tmp_path / "named.npz") as file:
        same(b, file["b"])
    assert list(nd.load_all(tmp_path / "named.npz")) == ["a", "b"]
    nd.save_all(tmp_path / "unnamed.params", [a, b])
    for ours, theirs in zip(
        nd.load_all(tmp_path / "unnamed.params"), [numpy_a, numpy_b], strict=True
    ):
        same(ours, theirs)
    with nd.load(tmp_path / "named.npz") as file:
        assert file.files == list(file) == ["a", "b"]
        same(file["b"], numpy_b)
    with pytest.raises(ValueError, match="2 arrays"):
        nd.load(tmp_path / "unnamed.params")


@pytest.mark.parametrize("name", ["a.npy", "a.npz"])
def test_bfloat16_comes_back_though_numpy_sees_records(tmp_path, name):
    nd.save(tmp_path / name, nd.asarray([1.5, -3], nd.bfloat16))
    loaded = nd.load(tmp_path / name)
    assert loaded.dtype is nd.bfloat16 and loaded.tolist() == [1.5, -3]


def test_a_name_without_a_known_extension_gets_numpys(tmp_path):
    for name in "plain", "run.3":
        nd.save(tmp_path / name, [1, 2])
        assert np.load(tmp_path / f"{name}.npy").tolist() == [1, 2]


def test_reader(tmp_path):
    ours, theirs = twins(5, 2)
    nd.save_all(tmp_path / "a.safetensors", {"w": ours}, metadata={"epoch": "3"})
    file = nd.Reader(tmp_path / "a.safetensors")
    assert (file.format, file.metadata) == ("safetensors", {"epoch": "3"})
    assert file.entries == (nd.Entry("w", (5, 2), nd.float64),)
    same(file.read("w", rows=slice(-3, None)), theirs[-3:])
    assert [file.position(key) for key in ["w", "w.npy", 0, -1]] == [0] * 4
    with pytest.raises(KeyError, match='no array is called "b", only "w"'):
        file.read("b")
    with pytest.raises(IndexError):
        file.read(-2)
    with pytest.raises(TypeError):
        file.position(0.5)
    with pytest.raises(TypeError, match="a slice"):
        file.read(rows=(0, 1))


def test_what_a_reader_tells_cannot_be_changed(tmp_path):
    nd.save_all(tmp_path / "a.safetensors", {"w": [1]}, metadata={"epoch": "3"})
    file = nd.Reader(tmp_path / "a.safetensors")
    file.metadata.clear()
    assert file.metadata == {"epoch": "3"}
    for name in ["format", "metadata", "entries"]:
        with pytest.raises(AttributeError):
            setattr(file, name, None)
    with pytest.raises(AttributeError):
        file.entries[0].name = "b"
    with pytest.raises(TypeError):
        iter(file.entries[0])


def test_a_closed_reader_lets_go_of_its_file(tmp_path):
    def is_open():
        return path.resolve() in [link.resolve() for link in descriptors.iterdir()]

    path, descriptors = tmp_path / "a.npy", Path("/proc/self/fd")
    nd.save(path, [1, 2])
    with nd.Reader(path) as file:
        a = file.read()
        assert not descriptors.exists() or is_open()
    assert not descriptors.exists() or not is_open()
    file.close()
    assert a.tolist() == [1, 2] and file.entries[0].shape == (2,)
    with pytest.raises(ValueError, match="closed"):
        file.read()


def test_csv_options(tmp_path):
    nd.save_csv(tmp_path / "a.txt", [[1.5, 2]], columns=["x", "y"], decimal=",")
    assert (tmp_path / "a.txt").read_text() == "x;y\n1,5;2,0\n"
    same(nd.load_csv(tmp_path / "a.txt", columns=["y"], dtype=nd.int8), np.array([[2]], "int8"))
    for option, value in {"header": 0, "columns": "x", "delimiter": ";;", "decimal": ""}.items():
        with pytest.raises(TypeError, match=f"{option} is"):
            nd.load_csv(tmp_path / "a.txt", **{option: value})


def test_faults(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([None]))
    for error, call in [
        (ValueError, lambda: nd.load(tmp_path / "objects.npy")),
        (ValueError, lambda: nd.save_all(tmp_path / "a.npz", [1], metadata={"epoch": "3"})),
        (IsADirectoryError, lambda: nd.load(tmp_path)),
        (FileNotFoundError, lambda: nd.save(tmp_path / "no folder/a.npy", 1)),
    ]:
        with pytest.raises(error):
            call()


def test_an_array_that_cannot_be_read_leaves_the_others(tmp_path):
    np.savez(tmp_path / "a.npz", words=np.array(["a"]), x=np.arange(3), things=np.array([None]))
    file = nd.Reader(tmp_path / "a.npz")
    assert file.entries[:2] == (nd.Entry("words", (), None), nd.Entry("x", (3,), nd.int64))
    same(file.read("x"), np.arange(3))
    with pytest.raises(ValueError, match="pickled"):
        file.read("things", rows=slice(1))
    with pytest.raises(ValueError, match=r"strings.*`Reader`"):
        nd.load_all(tmp_path / "a.npz")


def test_what_would_be_dropped_is_an_error_with_its_remedy(tmp_path):
    with pytest.raises(ValueError, match="nd4j keeps no names: use npz, or pass a list"):
        nd.save_all(tmp_path / "a.bin", {"a": [1], "b": [2]})
    with pytest.raises(ValueError, match="leave out `metadata`"):
        nd.save_all(tmp_path / "a.params", {"a": [1]}, metadata={"epoch": "3"})
    assert not list(tmp_path.iterdir())

    path = tmp_path / "a.params"
    nd.save_all(path, {"one": [1], "two": [2]})
    path.write_bytes(path.read_bytes().replace(b"two", b"one"))
    with pytest.raises(ValueError, match=r'called "one".*`Reader`'):
        nd.load_all(path)
    assert [nd.Reader(path).read(k).tolist() for k in (0, 1)] == [[1], [2]]


def test_errors_start_with_pythons_name_for_the_call(tmp_path):
    (tmp_path / "bad").write_bytes(b"\0\xff\0")
    for call in nd.load, nd.load_all, nd.Reader:
        with pytest.raises(ValueError, match=f"^{call.__name__}: cannot read"):
            call(tmp_path / "bad")
    with pytest.raises(ValueError, match=r"^save: "):
        nd.save(tmp_path / "a.bin", 1j)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_the_pickles_of_version_81103dc_load(protocol):
    found = pickle.loads(
        (Path(__file__).parent / f"released/protocol{protocol}.pickle").read_bytes()
    )
    a = np.arange(12.0).reshape(3, 4)
    for name, wanted in {
        "matrix": a,
        "view": a[::-1, 1::2],
        "rank 0": np.array(7, "int16"),
        "sum": np.array(66.0),
        "element": np.array(6.0),
        "pending": np.array([0, 2, 4], "int32"),
        "empty": np.zeros((0, 3), "uint8"),
        "mask": a[0] > 1,
        "complex": np.array([1 + 2j], "complex64"),
    }.items():
        same(nd.asarray(found[name]), wanted)
    assert found["dtype"] is nd.bfloat16 and found["bfloat16"].dtype == nd.bfloat16
    assert found["bfloat16"].tolist() == [1.5, -2.0, 256.0]
    assert found["entry"] == nd.Entry("w", (3, 4), nd.float64)


def test_the_guides_examples_run(tmp_path, monkeypatch):
    guide = (Path(__file__).parents[2] / "docs/python.md").read_text()
    blocks = re.findall(r"```(\w*)\n(.*?)```", guide, re.DOTALL)
    # The others install the package and run another project's suite.
    assert [kind for kind, _ in blocks if kind != "python"] == ["sh", "sh"]
    examples = [text for kind, text in blocks if kind == "python"]
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for example in examples:
        exec(example, names)
