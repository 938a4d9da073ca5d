"""What the operating system knows of the machine and of a process. Most of it needs Linux."""

import os
import platform
import threading
import time
from contextlib import suppress
from pathlib import Path

HAS_PROC = Path("/proc/self/stat").exists()
HAS_GLIBC = platform.libc_ver()[0] == "glibc"

# Longer than any peer's threads spin by default.
SPIN_SECONDS = 0.3


def fields(path: str) -> dict[str, str]:
    lines = Path(path).read_text().splitlines() if HAS_PROC else []
    return {key.strip(): value.strip() for key, _, value in (s.partition(":") for s in lines)}


def stat(task: Path) -> list[str]:
    """The fields of `stat` in proc(5), from the state onwards."""
    return (task / "stat").read_text().rpartition(")")[2].split()


def machine() -> dict[str, str | int | None]:
    huge_pages = Path("/sys/kernel/mm/transparent_hugepage/enabled")
    modes = huge_pages.read_text() if huge_pages.exists() else "[none]"
    return {
        "cpu": fields("/proc/cpuinfo").get("model name", platform.machine()),
        "cores": len(os.sched_getaffinity(0)) if HAS_PROC else os.cpu_count(),
        "system": f"{platform.system()} {platform.machine()}",
        "huge_pages": modes.partition("[")[2].partition("]")[0],
    }


def is_busy(pid: int) -> bool:
    for task in Path(f"/proc/{pid}/task").iterdir():
        # A thread may exit between the listing and the read.
        with suppress(FileNotFoundError, ProcessLookupError):
            if int(task.name) != threading.get_native_id() and stat(task)[0] == "R":
                return True
    return False


def wait_until_idle(pid: int) -> None:
    """Waits until no thread of the process is running, other than the caller."""
    deadline = time.monotonic() + SPIN_SECONDS
    while (not HAS_PROC or is_busy(pid)) and time.monotonic() < deadline:
        time.sleep(0.001)


def page_faults(pid: int) -> int:
    return int(stat(Path(f"/proc/{pid}"))[7]) if HAS_PROC else 0


def peak_bytes(pid: int) -> int:
    """The most memory that the process has held, not counting the pages of its code."""
    status = fields(f"/proc/{pid}/status")
    peak, code = (int(status[key].removesuffix("kB")) for key in ("VmHWM", "RssFile"))
    return (peak - code) * 1024


def resident_bytes(pid: int) -> int:
    return int(fields(f"/proc/{pid}/status")["RssAnon"].removesuffix("kB")) * 1024


def cpu_seconds(pid: int) -> float:
    return sum(map(int, stat(Path(f"/proc/{pid}"))[11:13])) / os.sysconf("SC_CLK_TCK")
