"""Confines this process with Landlock and seccomp, and then becomes the command that it is given.

Run by path, on Linux: `confine.py RULES COMMAND...`. It applies what the kernel has. The probe in
`processes/confinement.py` tells whether that is enough.
"""

import ctypes
import errno
import json
import os
import signal
import struct
import sys

DNS_PORT = 53
SHARED = ("/dev/null", "/dev/zero", "/dev/tty", "/dev/shm")  # the last holds POSIX semaphores

# From linux/landlock.h.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_RULE, _PORT_RULE = 1, 2
_WRITE_FILE, _REMOVE_OR_MAKE, _REFER, _TRUNCATE = 0x2, 0x1FF0, 0x2000, 0x4000
_CONNECT_TCP = _SCOPE_SIGNAL = 0x2

# From linux/prctl.h, linux/seccomp.h, linux/filter.h and sys/socket.h.
_SET_SECCOMP, _FILTER_MODE, _SET_NO_NEW_PRIVS = 22, 2, 38
_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER, _ARCHITECTURE, _FIRST, _SECOND, _THIRD = 0, 4, 16, 24, 32  # offsets of a call's parts
_UNIX, _INET, _INET6, _NETLINK, _STREAM, _DATAGRAM, _TCP = 1, 2, 10, 16, 1, 2, 6

# By machine: its audit number, `socket`, `utimensat`, and the other calls that set a file's mode,
# owner, times or attributes. Newer calls have one number on all machines.
_CALLS = {
    "x86_64": (
        0xC000003E,
        41,
        280,
        (90, 91, 92, 93, 94, 132, 188, 189, 190, 197, 198, 199, 235, 260, 261, 268),
    ),
    "aarch64": (0xC00000B7, 198, 88, (5, 6, 7, 14, 15, 16, 52, 53, 54, 55)),
}
_NEWER_SETTERS = (452, 463, 466, 469)
_IO_URING_SETUP = 425

Filter = list[tuple[int, int, int, int]]  # each is an operation, two jumps and an operand

_ALLOW: Filter = [(_RETURN, 0, 0, 0x7FFF0000)]


def main() -> None:
    rules, command = json.loads(sys.argv[1]), sys.argv[2:]
    libc = ctypes.CDLL(None, use_errno=True)
    libc.prctl(*_words(_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    _landlock(libc, rules["writable"], rules["ports"])
    if os.uname().machine in _CALLS:
        _seccomp(libc, _filter(files=rules["writable"] is not None, udp=DNS_PORT in rules["ports"]))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        print(f'cannot run "{command[0]}": {error.strerror}', file=sys.stderr)
        sys.exit(127)


def _landlock(libc: ctypes.CDLL, writable: list[str] | None, ports: list[int]) -> None:
    def call(*arguments: int | bytes) -> int:
        result: int = libc.syscall(*_words(*arguments))
        if result < 0:
            raise OSError(ctypes.get_errno(), "Landlock refused a rule")
        return result

    version = libc.syscall(*_words(_CREATE_RULESET, 0, 0, 1))
    writes = connects = scopes = 0
    if writable is not None and version >= 2:  # the first forbids every move between folders
        writes = _WRITE_FILE | _REMOVE_OR_MAKE | _REFER | (_TRUNCATE if version >= 3 else 0)
    if version >= 4:
        connects = _CONNECT_TCP
    if writable is not None and version >= 6:
        scopes = _SCOPE_SIGNAL
    if not (writes or connects):
        return
    handled = struct.pack("QQQ", writes, connects, scopes)
    ruleset = call(_CREATE_RULESET, handled, len(handled), 0)
    for path in [*(writable or ()), *filter(os.path.exists, SHARED)] if writes else ():
        is_folder = os.path.isdir(path)  # noqa: PTH112 - pathlib is slow to import
        rights = writes if is_folder else writes & (_WRITE_FILE | _TRUNCATE)
        call(
            _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0
        )
    for port in ports if connects else ():
        call(_ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", connects, port), 0)
    call(_RESTRICT_SELF, ruleset, 0)


def _filter(*, files: bool, udp: bool) -> Filter:
    """Closes what Landlock leaves open: every socket but TCP, and a file's metadata."""
    architecture, socket, utimensat, setters = _CALLS[os.uname().machine]
    refuse = _answer(errno.EACCES)
    internet = [
        (_LOAD, 0, 0, _SECOND),
        (_AND, 0, 0, 0xF),  # drops flags such as SOCK_CLOEXEC
        (_JUMP_IF_EQUAL, 0, 1, _DATAGRAM),
        *(_ALLOW if udp else refuse),
        (_JUMP_IF_EQUAL, 1, 0, _STREAM),
        *refuse,
        *_if(_THIRD, [0, _TCP], _ALLOW),
        *refuse,
    ]
    local = [_NETLINK] if files else [_NETLINK, _UNIX]
    sockets = _if(_FIRST, local, _ALLOW) + _if(_FIRST, [_INET, _INET6], internet) + refuse
    calls = _if(_NUMBER, [socket], sockets) + _if(_NUMBER, [_IO_URING_SETUP], _answer(errno.ENOSYS))
    if files:
        # A filter cannot read a path. So these calls succeed and do nothing, in any folder, and
        # `shutil.copy` works. But `Path.touch` makes its file only if setting the time fails.
        nothing = _answer(0)
        touch = _if(_SECOND, [0], nothing) + _if(_THIRD, [0], refuse) + nothing
        calls += _if(_NUMBER, [utimensat], touch)
        calls += _if(_NUMBER, [*setters, *_NEWER_SETTERS], nothing)
    return _if(_ARCHITECTURE, [architecture], calls + _ALLOW) + _answer(errno.ENOSYS)


def _if(offset: int, values: list[int], then: Filter) -> Filter:
    """Runs `then` if that part of the call has one of these values."""
    tests = [(_JUMP_IF_EQUAL, len(values) - n, 0, value) for n, value in enumerate(values[:-1], 1)]
    return [(_LOAD, 0, 0, offset), *tests, (_JUMP_IF_EQUAL, 0, len(then), values[-1]), *then]


def _answer(error: int) -> Filter:
    """Skips the call, which returns that error number."""
    return [(_RETURN, 0, 0, 0x50000 | error)]


def _seccomp(libc: ctypes.CDLL, steps: Filter) -> None:
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    libc.prctl(*_words(_SET_SECCOMP, _FILTER_MODE, program, 0, 0))


def _words(*arguments: int | bytes) -> list[ctypes.c_long | bytes]:
    """Arguments for a variadic function, which reads a whole register for each."""
    return [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]


if __name__ == "__main__":
    main()
