from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import SHAPE, feature_rows, write_features
from training.distributed.process_group import ProcessGroup
from training.licensing.data import Split
from training.streaming import plan
from training.streaming.plan import CyclicRowGroups, Span, SplitFiles, split_files


def seat(rank, size):
    """Reading needs a rank and a size, and no collective."""
    process_group = ProcessGroup()
    process_group.rank, process_group.size = rank, size
    return process_group


def first_numbers(batches):
    return [value for batch in batches for value in batch.inputs.numbers[:, 0].tolist()]


def expected_numbers(rows):
    return sorted(numbers[0] for numbers in rows["numbers"].to_pylist())


@pytest.mark.parametrize("row_group", [30, 1000], ids=["three row groups", "one"])
@pytest.mark.parametrize("workers", [1, 2, 5])
def test_every_row_is_read_once_and_all_workers_step_alike(tmp_path, row_group, workers):
    rows = feature_rows(100, "train")
    files = split_files(write_features(tmp_path, rows, row_group=row_group), 0, "train")
    splits = [Split(files, SHAPE, seat(rank, workers)) for rank in range(workers)]
    epochs = [[b for epoch in s.epochs(range(1), None, 16, 0) for b in epoch] for s in splits]

    assert {len(batches) for batches in epochs} == {6}
    assert sorted(first_numbers(b for own in epochs for b in own)) == expected_numbers(rows)
    assert sorted(first_numbers(c for s in splits for c in s.chunks())) == expected_numbers(rows)


def test_only_the_live_rows_of_the_pinned_version_are_read(tmp_path):
    rows = feature_rows(100, "train")
    table = write_features(tmp_path, rows)
    table.open().delete("shuffle_key >= 60")
    table.open().update({"follow_up_days": "9999"}, predicate="shuffle_key < 10")

    first, _, last = (
        Split(split_files(table, v, "train"), SHAPE, ProcessGroup()) for v in range(3)
    )
    assert sorted(first_numbers(first.chunks())) == expected_numbers(rows)
    assert sorted(first_numbers(last.chunks())) == expected_numbers(rows[:60])
    assert (last.labels.follow_up_days == 9999).sum() == 10


def test_each_epoch_has_every_event_and_a_new_reweighted_sample(tmp_path, monkeypatch):
    monkeypatch.setattr(plan, "CHUNK_ROWS", 1500)
    rows = feature_rows(13_000, "train", rate=0.02)
    split = Split(split_files(write_features(tmp_path, rows), 0, "train"), SHAPE, ProcessGroup())
    censored_seen = []
    for batches in map(list, split.epochs(range(2), 2.0, 256, 0)):
        event = np.concatenate([batch.labels.event for batch in batches])
        assert event.sum() == sum(rows["event"].to_pylist()) and len(event) < 5000
        assert sum(batch.labels.weight.sum() for batch in batches) == pytest.approx(len(rows))
        censored_seen.append(set(np.array(first_numbers(batches))[~event]))
    assert len(censored_seen[0] & censored_seen[1]) < 5  # two rows may share a value


@given(
    st.lists(st.integers(1, 40), max_size=5),
    st.lists(st.integers(1, 40), max_size=5),
    st.integers(1, 7),
    st.integers(0, 9),
)
def test_any_layout_is_dealt_out_exactly(event_groups, censored_groups, workers, epoch):
    def ring(path, sizes):
        return CyclicRowGroups(
            tuple(Span(path, index, 0, size) for index, size in enumerate(sizes))
        )

    files = SplitFiles(ring("events", event_groups), ring("censored", censored_groups))
    plans = [files.chunks(sum(censored_groups), epoch, rank, workers, 0) for rank in range(workers)]
    spans = [span for own in plans for chunk in own for span in chunk.events + chunk.censored]
    dealt = Counter((s.path, s.row_group, row) for s in spans for row in range(s.start, s.stop))
    assert len(dealt) == dealt.total() == sum(event_groups + censored_groups)
    assert len({tuple(chunk.rows_of_all_workers for chunk in own) for own in plans}) == 1
