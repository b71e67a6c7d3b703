"""The answers come from an independent computation on the same public records."""

import json

import pandas as pd
import pytest
import torch
from transformers import BertConfig, BertModel, BertTokenizer

from patent_spark.licensing.labels.timeline import Timeline
from patent_spark.licensing.ownership.stage import write_events
from patent_spark.licensing.predictor import Predictor
from patent_spark.platform.arrays import unpack_vectors
from patent_spark.platform.workspace import Workspace
from patent_spark.settings import Settings
from patent_spark.text.encoder import embed, load_encoder
from tests.support import command, copy_of, day, labelled

END = day("2023-10-17")


@pytest.fixture(scope="module")
def energy(spark, real_data, tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("energy"))
    assert command("ingest", real_data / "us_energy", workspace=workspace) == 0
    write_events(workspace, Settings())
    return workspace


@pytest.fixture(scope="module")
def events_of(energy):
    def durations(event, origin, point_in_time=False):
        overrides = [
            f"label.event={event}",
            f"label.origin={origin}",
            f"split.point_in_time={point_in_time}",
            "label.while_in_force=false",
        ]
        timeline = Timeline(END, END, day("2020-06-01"), day("2021-01-01"), END)
        rows = labelled(energy, timeline, overrides)
        return {r.patent_id: r.duration_days for r in rows if r.event and not r.left_out}

    return durations


def test_licences(events_of):
    government, paper = (
        events_of("government_license", "filing"),
        events_of("paper_license", "filing"),
    )
    assert (len(government), len(paper)) == (18, 21)
    assert paper.keys() - government.keys() == {"8808529", "8911703", "9097152"}
    assert (government["10519923"], government["7958873"]) == (55, 3893)
    assert events_of("any_license", "filing") == government
    assert len(events_of("government_license", "grant")) == 18 - 12
    assert "10641177" in government.keys() - events_of("government_license", "filing", True).keys()


def test_a_move_within_a_group_is_no_sale_and_one_at_arms_length_is(energy, real_data):
    labels = pd.read_csv(real_data / "us_energy_sales.csv", dtype=str)
    kinds = energy.table("events").query("SELECT patent_id, record_id, kind FROM t").to_pandas()
    both = labels.merge(kinds)
    sales = (both.kind == "sale").groupby(both.verdict).mean()
    assert len(both) == 176 and sales.same_group <= 0.15 and sales.arms_length >= 0.95


def test_pledges(events_of):
    assert len(events_of("security_interest", "grant")) == pytest.approx(82, rel=0.05)


def test_no_commercial_licence_is_an_error_with_the_counts(energy, capsys):
    assert command("label", workspace=energy) == 0
    facts = energy.table("survival").last_commit().stamp["facts"]
    assert facts["timeline"]["data_end"] == str(END)
    assert facts["left_out"] == {"grant after the records end": 11}
    assert command("train", workspace=energy) == 1
    message = " ".join(capsys.readouterr().err.split())
    for part in (
        "commercial_license 0 patents",
        "government_license 18 patents",
        "label.event=NAME",
    ):
        assert part in message


def test_validation_begins_earlier_for_an_event_that_missed_it(energy, tmp_path):
    workspace = copy_of(energy, tmp_path / "pledges")
    assert command("label", workspace=workspace, label__event="security_interest") == 0
    facts = workspace.table("survival").last_commit().stamp["facts"]
    assert facts["timeline"]["validation_from"] == "2017-01-01"
    assert facts["splits"]["validation"]["events"] > 0


def test_the_paper_profile_with_a_small_bert(energy, real_data, tmp_path):
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "heat", "energy", "a", "the", "engine"]
    tokenizer = BertTokenizer(vocab={word: index for index, word in enumerate(words)})
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    bert = BertModel(
        BertConfig(vocab_size=len(words), hidden_size=16, initializer_range=1.0, **sizes)
    ).eval()
    for part in (bert, tokenizer):
        part.save_pretrained(tmp_path)
    settings = {
        "text__encoder": tmp_path,
        "text__dimensions": 12,
        "train__max_epochs": 2,
        "label__data_end": END,
    }

    assert (
        command("run", real_data / "us_energy", "--config=paper", workspace=energy, **settings) == 0
    )

    assert energy.table("survival").query("SELECT count(*) FROM t WHERE event")[0][0].as_py() == 21
    metrics = json.loads((energy.root / "reports/latest/metrics.json").read_text())
    assert (
        list(metrics["models"]) == ["cox", "dnn", "deepsurv", "cure"] and not metrics["simulated"]
    )
    abstracts = energy.table("patents").query(
        "SELECT abstract FROM t WHERE abstract <> '' LIMIT 1"
    )[0]
    (bundle,) = energy.root.glob("champions/*")
    stored = unpack_vectors(embed(load_encoder(Predictor(bundle).encoder_folder), abstracts), 12)
    with torch.no_grad():
        cls = bert(**tokenizer(abstracts.to_pylist(), return_tensors="pt")).last_hidden_state[:, 0]
    assert stored == pytest.approx(cls[:, :12].numpy(), abs=5e-3)
