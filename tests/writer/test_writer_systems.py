"""What other systems need, simulated on this one."""

import errno
import os
import stat
import sys
import time
from types import SimpleNamespace

import pytest

from contextkit import writer
from contextkit.support import retries
from contextkit.writer.core import disk


def test_a_made_up_history_does_not_wait_for_the_drive_but_the_next_real_write_does(history, monkeypatch):
    calls = []
    monkeypatch.setattr(os, "fsync", calls.append)
    history.workflow("Demo").task("Sum").finish().reject("Wrong")
    assert calls == []
    writer.advance_workflow(history.root, "demo")
    assert calls


def test_on_simulated_windows_every_refused_rename_is_tried_again(bench, monkeypatch):
    refused = []

    def once(real):
        def rename(source, target):
            if (source, target) not in refused:
                refused.append((source, target))
                raise PermissionError(errno.EACCES, "Access is denied")
            return real(source, target)

        return rename

    monkeypatch.setattr(retries, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(time, "sleep", lambda _: None)
    for module, name in ((os, "rename"), (os, "replace"), (disk, "rename_exclusively")):
        monkeypatch.setattr(module, name, once(getattr(module, name)))
    bench.conclude()
    bench.complete()
    assert {"tasks.json.lock", "tasks.json", "WF-0001-demo"} <= {target.name for _, target in refused}
    bench.assert_sound()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no fcntl")
@pytest.mark.parametrize("is_supported", [True, False])
def test_on_simulated_macos_the_drives_cache_is_flushed(bench, monkeypatch, is_supported):
    calls = []

    def fcntl(_, request):
        calls.append(request)
        if not is_supported:
            raise OSError(errno.ENOTSUP, "Operation not supported")

    monkeypatch.setattr(disk, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC="full"))
    monkeypatch.setattr(os, "fsync", lambda _: calls.append("plain"))
    bench.add()
    assert calls.count("full") >= 8
    assert calls.count("plain") == (0 if is_supported else calls.count("full"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows flushes no folder")
def test_a_folder_that_cannot_be_flushed_fails_no_write_but_a_failing_disk_does(bench, monkeypatch):
    def fsync(descriptor):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fsync)
    code = errno.EINVAL
    assert bench.add().revision == 1
    code = errno.EIO
    bench.refuses(writer.WriteFailed, "Input/output error", bench.add)
