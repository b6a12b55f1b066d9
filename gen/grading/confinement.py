"""What a generated program may see and do: bubblewrap's arguments, and a system-call filter."""

import platform
import shutil
import struct
import sys
import sysconfig
from pathlib import Path

PYTHON = str(Path(getattr(sys, "_base_executable", sys.executable)).resolve())
PACKAGES = sysconfig.get_path("purelib")
SCRATCH_BYTES = 16 << 20

# For each processor: its audit number, clone, prlimit64, and the calls that are refused outright.
# These start processes (fork, vfork, clone3), make namespaces (unshare), or hold memory that no
# limit counts and that outlives a program (shmget, semget, msgget, mq_open, memfd_create, add_key).
_CALLS = {
    "x86_64": (0xC000003E, 56, 302, (57, 58, 435, 272, 29, 64, 68, 240, 319, 248)),
    "aarch64": (0xC00000B7, 220, 261, (435, 97, 194, 190, 186, 180, 279, 217)),
}
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_ALLOW, _NO_SUCH_CALL, _CLONE_THREAD = 0x7FFF0000, 0x00050026, 0x10000


def bubblewrap() -> list[str]:
    """A command prefix that leaves Python, its libraries and a small empty folder, and no more."""
    if (tool := shutil.which("bwrap")) is None:
        raise OSError("bubblewrap is not installed (on Debian or Ubuntu: apt install bubblewrap)")
    libraries = ["/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache"]
    libraries += [str(Path(PYTHON).parents[1] / name) for name in ("lib", "lib64")]
    binds = [("--ro-bind-try", path, path) for path in (*libraries, PYTHON, PACKAGES)]
    return [
        *(tool, "--unshare-all", "--die-with-parent", "--new-session", "--as-pid-1"),
        *("--cap-drop", "ALL", "--dev", "/dev", "--remount-ro", "/dev"),
        *(word for bind in binds for word in bind),
        *("--size", str(SCRATCH_BYTES), "--tmpfs", "/scratch", "--chdir", "/scratch"),
        *("--remount-ro", "/"),
    ]


def call_filter() -> bytes:
    """A seccomp program that allows threads but no new process.

    The kernel's limit on processes does not bind root, and root is who runs most containers.
    """
    if platform.machine() not in _CALLS:
        raise OSError(f"the sandbox does not support {platform.machine()} processors")
    processor, clone, prlimit, refused = _CALLS[platform.machine()]
    allow, refuse = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NO_SUCH_CALL)
    first_argument = (_LOAD, 0, 0, 16)
    steps = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, processor), refuse]
    steps += [(_LOAD, 0, 0, 0), (_IF_AT_LEAST, 0, 1, 1 << 30), refuse]  # x32 numbers its own calls
    for call in refused:
        steps += [(_IF_EQUAL, 0, 1, call), refuse]
    for call, allowed_if in (
        (clone, (_IF_ANY_BIT, 0, 1, _CLONE_THREAD)),
        (prlimit, (_IF_EQUAL, 0, 1, 0)),
    ):
        steps += [(_IF_EQUAL, 0, 4, call), first_argument, allowed_if, allow, refuse]
    return b"".join(struct.pack("HBBI", *step) for step in [*steps, allow])
