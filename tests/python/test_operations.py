"""`amric.compress` and its like, against the command."""

import dataclasses
import json
import os
import pickle
import shutil
import signal
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
from plotfiles import Plot, assert_same, read_chombo, read_native, tiles, write_native
from support import DATA, FORMATS, command, compress, flip_a_bit, restore, run

import amric

pytestmark = pytest.mark.filterwarnings("ignore::amric.AmricWarning")

SMALL = FORMATS / "header-v1"


def printed(*words):
    return json.loads(command(*words, "--json").stdout)


def assert_reports(report, expected):
    """The report has all that the command prints, but for what concerns GPUs and MPI."""
    expected = {key: value for key, value in expected.items() if key not in ("device", "mpi")}
    assert dataclasses.asdict(report) == expected


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"rel": 1e-3, "verify": True}, "--rel 1e-3 --verify"),
        ({"abs": np.float32(0.5), "preset": "fast", "threads": 1}, "--abs 0.5 --preset fast"),
        ({"bound": "pwrel:1e-2", "covered": "drop"}, "--pwrel 1e-2 --covered drop"),
        ({"lossless": True, "field": {"x*": "rel:0.1"}}, "--lossless --field x*=rel:0.1"),
        ({"rel": 0.1, "abs": None, "field": ["xmom=abs:1"]}, "--rel 0.1 --field xmom=abs:1"),
    ],
)
def test_keywords_are_the_flags(keywords, flags):
    report = amric.compress(SMALL, Path("ours.h5"), **keywords)
    assert_reports(report, printed("compress", SMALL, "-o", "theirs.h5", *flags.split()))
    assert_same(read_chombo("ours.h5"), read_chombo("theirs.h5"))
    assert isinstance(report.fields[0], amric.FieldInfo)


def test_the_other_reports_are_those_of_the_command():
    plotfile = DATA / "nyx32"
    archive = compress(plotfile)
    assert_reports(amric.info(plotfile), printed("info", plotfile))
    assert_reports(amric.info(archive), printed("info", archive))
    assert_reports(amric.verify(archive), printed("verify", archive))
    assert_reports(amric.verify(plotfile, archive), printed("verify", plotfile, archive))
    assert_reports(
        amric.decompress(archive, "ours"), printed("decompress", archive, "-o", "theirs")
    )
    run("diff", "-r", "ours", "theirs")
    trials = amric.sweep(plotfile, rel=[1e-2, 1e-4], pwrel=0.1, fields="density", preset="fast")
    flags = "--rel 1e-2,1e-4 --pwrel 0.1 --fields density --preset fast"
    for trial, expected in zip(
        trials, printed("sweep", plotfile, *flags.split())["trials"], strict=True
    ):
        assert_reports(trial, expected)


def test_a_part_restores_in_either_format():
    archive = compress(SMALL)
    expected = [[box[1:2] for box in read_native(restore(archive))[0]]]
    amric.decompress(archive, "part.h5", to="hdf5", fields=["xmom"], max_level=0)
    assert_same(read_chombo("part.h5"), expected)


@pytest.mark.parametrize(
    ("keywords", "why"),
    [
        ({}, "give a bound"),
        ({"lossless": False}, "give a bound"),
        ({"rel": 1e-3, "lossless": True}, "rel and lossless"),
        ({"rel": 1e-3, "abs": 1}, "rel.*abs|abs.*rel"),
        ({"rel": -1}, "not negative"),
        ({"rel": 1e-3, "presett": "fast"}, 'no option "presett"'),
        ({"rel": 1e-3, "field": {"speed": "abs:1"}}, 'no field "speed".*density'),
        ({"rel": 1e-3, "threads": 0}, "threads"),
        ({"rel": 1e-3, "device": "tpu"}, "cpu or cuda"),
    ],
)
def test_wrong_keywords_are_refused(keywords, why):
    with pytest.raises(amric.UsageError, match=why):
        amric.compress(SMALL, "a.h5", **keywords)
    assert not os.listdir()


def test_an_exception_names_its_cause():
    archive = compress(SMALL)
    with pytest.raises(amric.ExistsError, match=r"archive\.h5"):
        amric.compress(SMALL, archive, rel=1e-2)
    assert amric.compress(SMALL, archive, rel=1e-2, force=True).fields[0].bound == "rel:1e-2"
    with pytest.raises(amric.MissingError, match="absent"):
        amric.compress("absent", "a.h5", rel=1e-3)
    with pytest.raises(amric.InputError, match="not an amric archive"):
        amric.decompress(SMALL, "out")
    with pytest.raises(amric.MismatchError, match="was not made from"):
        amric.verify(FORMATS / "three-levels", archive)
    with pytest.raises(amric.UsageError, match="no option 'rel'"):
        amric.decompress(archive, "out", rel=1)


def test_a_failed_verification_raises_unless_it_is_told_not_to():
    archive = compress(SMALL)
    with h5py.File(archive) as file:
        flip_a_bit(archive, file["amric/level_1"].id.get_chunk_info(0).byte_offset + 9)
    with pytest.raises(amric.VerifyError, match='damaged in field "density", level 1') as raised:
        amric.verify(archive)
    report = amric.verify(archive, check=False)
    assert not report
    assert (report.damage[0].field, report.damage[0].level) == ("density", 1)
    assert pickle.loads(pickle.dumps(raised.value)).report == report


def test_a_file_gives_options_and_keywords_override_it():
    Path("options.toml").write_text('rel = 1e-2\npreset = "fast"\n')
    assert amric.compress(SMALL, "a.h5", config="options.toml").fields[0].bound == "rel:1e-2"
    report = amric.compress(SMALL, "b.h5", rel=1e-4, config=Path("options.toml"))
    assert (report.fields[0].bound, report.preset) == ("rel:1e-4", "fast")


def test_a_run_goes_there_and_back_and_a_failure_is_raised_after_the_rest():
    for name in ("plt1", "plt2"):
        shutil.copytree(SMALL, f"run/{name}")
    Path("run/inputs").write_text("max_step = 2")
    report = amric.compress_run("run", "archives", lossless=True)
    assert {item.status for item in report.files} == {"compressed"}
    amric.decompress_run("archives", "restored")
    run("diff", "-r", "run", "restored")
    Path("run/plt1/Level_0/Cell_D_00000").write_bytes(b"")
    with pytest.raises(amric.IncompleteError, match=r"1 of 2 failed: .*Cell_D_00000") as raised:
        amric.compress_run(["run/plt1", "run/plt2"], "more", lossless=True)
    assert raised.value.report.totals.compressed == 1


def test_damage_is_repaired_from_parity_or_else_salvaged():
    plain, guarded = compress(SMALL, to="plain.h5"), compress(SMALL, to="guarded.h5")
    assert amric.protect(guarded, "20%").blocks > 0
    sound = guarded.read_bytes()
    with h5py.File(plain) as file:
        place = file["amric/level_1"].id.get_chunk_info(0).byte_offset + 9
    for archive in (plain, guarded):
        flip_a_bit(archive, place)
    assert amric.repair(guarded, "repaired.h5").found.damaged_blocks == 1
    assert Path("repaired.h5").read_bytes() == sound
    with pytest.raises(amric.IncompleteError, match="not all") as raised:
        amric.decompress(plain, "salvaged", salvage=True)
    assert [(lost.field, lost.level) for lost in raised.value.report.lost] == [("density", 1)]
    assert np.isnan(amric.open("salvaged")["density"].box(1, 0)).all()


def test_the_warnings_of_a_report_are_issued():
    with pytest.warns(amric.AmricWarning, match="its digits") as issued:
        report = amric.compress(SMALL, "a.h5", rel=1e-3, field={"density": "abs:1e9"})
    assert [str(one.message) for one in issued] == report.warnings
    assert issued[0].filename == __file__


def test_progress_is_shown_on_request_or_goes_to_a_function(capsys):
    seen = []
    amric.verify(compress(SMALL), progress=lambda done, total: seen.append((done, total)))
    assert seen[-1][0] == seen[-1][1]
    amric.compress(SMALL, "quiet.h5", rel=1e-3)
    assert capsys.readouterr().err == ""
    amric.compress(SMALL, "shown.h5", rel=1e-3, progress=True)
    assert "header-v1:" in capsys.readouterr().err


def test_progress_is_shown_unasked_in_a_terminal_and_a_notebook(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys.stderr, "isatty", lambda: True)
        amric.compress(SMALL, "a.h5", rel=1e-3)
    assert "header-v1:" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "ipykernel", None)
    amric.verify("a.h5")
    assert "a.h5:" in capsys.readouterr().err


@pytest.fixture
def _interruptible():
    """A job in the background starts with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_interruptible")
def test_ctrl_c_stops_one_call_and_leaves_no_output():
    # One array under many names is long work that takes no memory.
    values = np.random.default_rng(0).random((128, 128, 128))
    fields, seen = {f"f{n}": values for n in range(500)}, []

    def interrupt(done, total):
        seen.append(done / max(total, 1))
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        amric.write(fields, "a.h5", abs=1e-3, threads=2, progress=interrupt)
    assert max(seen) < 0.5
    assert not os.listdir()
    assert amric.compress(SMALL, "a.h5", rel=1e-3, verify=True).verified


def test_ctrl_c_stops_a_read_and_leaves_the_dataset_usable():
    """With so long an interval, the other thread runs in time only if the read gives up the GIL."""
    script = """if True:
        import amric, signal, threading, _thread, sys
        signal.signal(signal.SIGINT, signal.default_int_handler)
        field = amric.open("archive.h5")["xmom"]
        sys.setswitchinterval(1000)
        go = threading.Event()
        threading.Thread(target=lambda: go.wait() and _thread.interrupt_main()).start()
        try:
            go.set()
            field.covering_grid(0)
        except KeyboardInterrupt:
            print("stopped")
        print(field.covering_grid(0).size)
    """
    compress(write_native(Plot([tiles(*[[0, 64, 128]] * 3)])))
    assert run(sys.executable, "-c", script).stdout.split() == ["stopped", str(128**3)]
