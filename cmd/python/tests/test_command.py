"""Messages, interruptions and crashes."""

import logging
import os
import pickle
import signal
import sys
import threading
import time

import numpy as np
import pandas as pd
import pytest

from diffmap import DiffmapError, DiffmapWarning, DiffusionMap, _command, _estimator

needs_posix = pytest.mark.skipif(sys.platform == "win32", reason="it uses a shell script")


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"directed": 0, "epsilon": "local"}, "epsilon="),
        ({"graph": True, "distances": True}, "distances"),
        ({"n_neighbors": 0}, 'n_neighbors cannot be "0"'),
        ({"max_memory": "1K"}, "max_memory"),
        ({"graph": True, "scale": "standard"}, "^scale does not apply"),
    ],
)
def test_refusals_name_parameters(arc, parameters, words):
    with pytest.raises(DiffmapError, match=words) as refusal:
        DiffusionMap(**parameters).fit(arc[0])
    assert "--" not in str(refusal.value)
    assert ".np" not in str(refusal.value)


def test_refusal_is_data_and_counts_from_zero(arc):
    X, _ = arc
    X[7, 1] = np.nan
    with pytest.raises(DiffmapError, match='row 7, column "x1"') as refusal:
        DiffusionMap().fit(X)
    notice = pickle.loads(pickle.dumps(refusal.value)).notice
    assert (notice.code, notice.columns) == ("missing_cells", ("x1",))


def test_labels_stay_as_they_are_in_messages(arc):
    frame = pd.DataFrame(arc[0] + 2, index=[f"Row {100 + row} --pca" for row in range(400)])
    frame.iloc[7, 0] = -1
    with pytest.raises(DiffmapError, match="Row 107 --pca: row 7: ") as refusal:
        DiffusionMap(apply="log").fit(frame)
    assert refusal.value.notice.rows == (7,)


def test_cells_of_square_matrices_count_from_zero():
    matrix = 1 - np.eye(5)
    matrix[1, 3] = matrix[3, 1] = -1
    for parameter in ("graph", "distances"):
        with pytest.raises(DiffmapError, match="row 1, column 3"):
            DiffusionMap(**{parameter: True}).fit(matrix)


def test_warnings_come_once_and_notes_are_logged(blobs, caplog, recwarn):
    with pytest.warns(DiffmapWarning, match="n_neighbors") as caught:
        fitted = DiffusionMap(n_neighbors=10).fit(blobs[0])
    assert caught[0].message.notice in fitted.notices_
    assert caught[0].filename == __file__
    with caplog.at_level(logging.INFO, "diffmap"):
        fitted.cluster(3)
    assert caplog.records
    assert not recwarn.list


def use_script(text, folder, monkeypatch):
    script = folder / "command"
    script.write_text("#!/bin/sh\n" + text)
    script.chmod(0o755)
    monkeypatch.setenv("DIFFMAP_BINARY", str(script))


@needs_posix
def test_interrupt_stops_the_command(arc, tmp_path, monkeypatch):
    started = tmp_path / "pid"
    use_script(f"echo $$ > {started}.new; mv {started}.new {started}; exec sleep 60", tmp_path, monkeypatch)

    def interrupt():
        while not started.exists():
            time.sleep(0.05)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores the signal.
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        DiffusionMap().fit(arc[0])
    signal.signal(signal.SIGINT, previous)
    with pytest.raises(ProcessLookupError):
        os.kill(int(started.read_text()), 0)


@needs_posix
def test_crash(arc, tmp_path, monkeypatch):
    use_script("echo out of memory >&2; exit 2", tmp_path, monkeypatch)
    with pytest.raises(RuntimeError, match="status 2\nout of memory"):
        DiffusionMap().fit(arc[0])


def test_missing_binary(arc, tmp_path, monkeypatch):
    monkeypatch.setenv("DIFFMAP_BINARY", str(tmp_path / "absent"))
    with pytest.raises(FileNotFoundError, match="DIFFMAP_BINARY"):
        DiffusionMap().fit(arc[0])


@needs_posix
def test_a_command_in_the_current_folder_is_not_run(tmp_path, monkeypatch):
    packaged = tmp_path / "bin/diffmap.exe"
    packaged.parent.mkdir()
    for file in (packaged, tmp_path / "diffmap.exe"):
        file.touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("DIFFMAP_BINARY", raising=False)
    monkeypatch.setattr(_command, "_PACKAGED_COMMAND", packaged)
    with monkeypatch.context() as windows:  # shutil.which then searches as it does there.
        windows.setattr(sys, "platform", "win32")
        windows.setattr("shutil._win_path_needs_curdir", lambda *_: True)
        windows.setenv("PATHEXT", ".exe")
        found = _command.binary()
    assert found == str(packaged)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="it sets the CPU affinity")
def test_all_cores_are_those_that_the_process_may_use(arc, monkeypatch):
    seen = []
    monkeypatch.setattr(_estimator, "run", lambda *arguments: seen.extend(arguments) or _command.run(*arguments))
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        DiffusionMap(n_jobs=-1).fit(arc[0])
    finally:
        os.sched_setaffinity(0, allowed)
    assert "--threads=1" in seen
