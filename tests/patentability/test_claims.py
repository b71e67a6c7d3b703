import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from patent_spark.records.claims import claim_tree, independent_count, is_independent, tree_depth

FOUR = "1. A box. 2. The box of claim 1. 3. A lid. 4. The lid of claim 3. "
JAPANESE = "【請求項１】箱。【請求項２】請求項１に記載の箱。【請求項３】蓋。【請求項４】"


@pytest.mark.parametrize(
    ("words", "parents"),
    [
        ("any one of claims 2 through 4", (2, 3, 4)),
        ("claim 1 or 3", (1, 3)),
        ("claim 1 or claim 4", (1, 4)),
        ("Claims 1, 2, or 4", (1, 2, 4)),
        ("claims 1-2 and 4", (1, 2, 4)),
        ("claims 1\N{EN DASH}3", (1, 2, 3)),
        ("claim 2 and/or 3", (2, 3)),
        ("any preceding claim", (1, 2, 3, 4)),
        ("one of the previous claims", (1, 2, 3, 4)),
        ("the preceding claim", (4,)),
        ("claim 1, 2-propanol being added", (1,)),
        ("claim 1, 2.5 mm thick", (1,)),
        ("claim 3 and 20 ml of water", (3,)),
        ("an insurance claim", ()),
    ],
)
def test_english_references(words, parents):
    assert claim_tree(f"{FOUR}5. A kit with the box of {words}.")[-1].parents == parents


@pytest.mark.parametrize(
    ("words", "parents"),
    [
        ("請求項１～３のいずれか", (1, 2, 3)),  # noqa: RUF001
        ("請求項1〜2のいずれか1項", (1, 2)),
        ("請求項1乃至請求項3のいずれか一項", (1, 2, 3)),
        ("請求項2から3のいずれか", (2, 3)),
        ("請求項1又は3", (1, 3)),
        ("請求項1、2または請求項3", (1, 2, 3)),
        ("先行する請求項のいずれか", (1, 2, 3)),
        ("図面", ()),
    ],
)
def test_japanese_references(words, parents):
    claims = claim_tree(f"{JAPANESE}{words}に記載の箱。")
    assert [claim.parents for claim in claims] == [(), (1,), (), parents]


@pytest.mark.parametrize(
    ("text", "numbers", "independent", "depth"),
    [
        ("1-20. (canceled) 21. A box. 22. The box of claim 21.", [21, 22], 1, 2),
        ("1.-3. (Cancelled)\n4. A box.\n5. (canceled)\n6. The box of claim 5.", [4, 6], 1, 2),
        ("1. A box. 2. A lid.", [1, 2], 2, 1),
        ("1. A box.\n5. The box of claim 1.\n6. The box of claim 5.", [1, 5, 6], 1, 3),
        ("1) A box.\n2) The box of claim 1.", [1, 2], 1, 2),
        ("Claim 1. A box.\nClaim 2. The box of claim 1.", [1, 2], 1, 2),
        ("1. A box with a lid 2. The box of claim 1.", [1, 2], 1, 2),
        ("1. A method:\n1. heating;\n2. cooling.\n2. The method of claim 1.", [1, 2], 1, 2),
        ("A box.\nThe box of claim 1.\nThe box of claim 2.", [1, 2, 3], 1, 3),
        ("1. The box of claim 2. 2. The box of claim 1.", [1, 2], 0, 3),
        ("【請求項1】(削除)\n【請求項2】箱。\n【請求項3】請求項2の箱。", [2, 3], 1, 2),
        ("1-9. (canceled)", [], 0, 0),
    ],
)
def test_numbering_and_cancelled_claims(text, numbers, independent, depth):
    claims = claim_tree(text)
    assert [claim.number for claim in claims] == numbers
    assert (independent_count(claims), tree_depth(claims)) == (independent, depth)


@given(st.lists(st.floats(0, 1, exclude_max=True), min_size=1, max_size=40), st.sampled_from(" \n"))
def test_any_tree_that_is_written_out_is_read_back(draws, gap):
    parents = [int(draw * number) for number, draw in enumerate(draws, 1)]  # 0 for none
    texts = [
        f"{n}. The box of claim {parent}, of 2.5 kg." if parent else f"{n}. A box with {n} sides."
        for n, parent in enumerate(parents, 1)
    ]
    claims, depths = claim_tree(gap.join(texts)), [0]
    assert [(c.text, c.parents) for c in claims] == [
        (text, (parent,) if parent else ()) for text, parent in zip(texts, parents, strict=True)
    ]
    for parent in parents:
        depths.append(depths[parent] + 1)
    assert tree_depth(claims) == max(depths)


@given(
    st.lists(
        st.sampled_from(["1", "2", "9", ". ", "-", " claim ", "\n", "The ", "請求項", "【", "】"])
    )
)
def test_any_text_gives_a_tree_without_cycles(pieces):
    seen = set()
    for claim in claim_tree("".join(pieces)):
        assert set(claim.parents) <= seen
        assert is_independent(claim.text, claim.number) == (not claim.references)
        seen.add(claim.number)


def test_the_first_reference_is_the_offices_own(real_data):
    total, differing = 0, []
    for line in (real_data / "claim_refs.jsonl").read_text().splitlines():
        marked = json.loads(line)["claims"]
        found = claim_tree(" ".join(claim["text"] for claim in marked))
        for theirs, ours in zip(marked, found, strict=True):
            total += 1
            if [int(ref[-5:]) for ref in theirs["refs"][:1]] != list(ours.references[:1]):
                differing.append((theirs["refs"], ours.references[0]))
    # Twice the office has marked nothing in a claim that does refer to others.
    assert (total, differing) == (1272, [([], 1), ([], 1)])
