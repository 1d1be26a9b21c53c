import gzip

import numpy as np
import pytest

from driftnose.files.reader import read_readings

CLEAN = "1 1:0.5 2:-3\n6 1:7 2:1e2\n"


def read(tmp_path, content, name="a.dat"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_readings(tmp_path / name)[0]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.strip(),
        CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace(" ", "\t"),
        "\ufeff" + CLEAN,
        CLEAN.encode("utf-16"),
        "Batch 1, exported 10:30\n\n# a comment\n" + CLEAN,
    ],
)
def test_a_file_as_people_save_it(tmp_path, content):
    data = read(tmp_path, content)
    assert data.values.tolist() == [[0.5, -3], [7, 100]]
    assert [facts.label for facts in data.facts] == ["1", "6"]


def test_zipped_without_labels_and_with_concentrations(tmp_path):
    data = read(tmp_path, gzip.compress(b"1:1 2:2\n3;50.0 1:3 2:4\n"), "a.DAT.GZ")
    assert [(facts.label, facts.amount) for facts in data.facts] == [(None, None), ("3", 50)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN + "2 1:4\n", "line 3: it has 1 values"),
        (CLEAN + "2 1:4 3:5\n", "line 3: expected '2:value'"),
        (CLEAN + "2 1:nan 2:5\n", "line 3: 'nan' is not a finite"),
        ("2 1:4,5 2:5\n", "line 1: .*decimals with a point"),
    ],
)
def test_a_bad_file_is_refused_by_line(tmp_path, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(tmp_path, content)


def test_a_cut_off_archive_is_refused(tmp_path):
    with pytest.raises(ValueError, match="cannot be read"):
        read(tmp_path, gzip.compress(CLEAN.encode() * 50)[:-12], "a.dat.gz")


def test_the_real_batches(uci):
    sizes = [len(labels) for _, labels in uci.values()]
    assert sizes == [445, 1244, 1586, 161, 197, 2300, 3613, 294, 470, 3600]
    assert np.unique(uci[10][1], return_counts=True)[1].tolist() == [600] * 6
