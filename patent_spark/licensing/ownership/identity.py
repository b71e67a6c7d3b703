"""Resolves keys of names into parties and groups, from the links between them."""

from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pyarrow as pa

from patent_spark.licensing.ownership.title import RENAMINGS
from patent_spark.records.parties import party_keys

MISSPELT_FROM = 0.9  # the likeness of two names that differ in their brand
# A change of name must move this share of a party's patents, and the old name must fall out of use.
LEAST_SHARE_MOVED, IN_USE_FOR = 0.2, pd.Timedelta(days=4 * 365)
LINKS_IN_A_ROW = 8
COLUMNS = pa.schema(
    {"key": pa.int64()}
    | dict.fromkeys(("party", "group", "type", "spelling", "brand"), pa.string())
    | dict.fromkeys(("party_key", "face_key"), pa.int64())
    | dict.fromkeys(("face_from", "face_until"), pa.date32())
    | {"may_license": pa.bool_()}
)


def resolved(names: pd.DataFrame, links: pd.DataFrame, own: pd.DataFrame) -> pa.Table:
    """A row for each `key` of `names`.

    `links` go from a `key` `to` another, and have a `kind`, their first `day` and their `patents`.
    `own` is the user's table. For features, a key stands for its `face_key` from the day on which
    a record showed that, and until it appeared on a face itself.
    """
    names = names.set_index("key").sort_index()
    links = links[links.key.isin(names.index) & links.to.isin(names.index)]
    links = links.sort_values(["day", "key", "to"]).astype({"day": "datetime64[s]"})
    spelt = _spellings_of_faces(names, links[links.kind == "face"])
    party = _mapping(names.index, spelt.to[names.first_grant[spelt.index].isna()])
    party = _after_renamings(names, party, links[links.kind.isin(RENAMINGS)])

    group_keys = party_keys(pa.array(own.group.tolist(), pa.string(), from_pandas=True))
    own = own.assign(group=own.group.groupby(group_keys).transform("first"))  # in one spelling
    own = own[own.key.isin(names.index)]
    own = own.set_index(party[own.key].to_numpy()).groupby(level=0).last()
    types = own.type.combine_first(_types(names, party))[party].to_numpy()
    groups = own.group.combine_first(_groups(names, party, links[links.kind != "face"]))
    # The user's word on a group is the last, so such a party is related to none by its brand.
    brands = names.brand.where(~names.index.isin(own.dropna(subset="group").index), "")
    resolved = pd.DataFrame(
        {
            "party": names.name[party].to_numpy(),
            "group": groups[party].to_numpy(),
            "type": types,
            "spelling": names.name,
            "brand": brands[party].to_numpy(),
            "party_key": party,
            "face_key": spelt.to.astype("Int64").reindex(names.index),
            "face_from": spelt.day.dt.date.astype(object).reindex(names.index),
            "face_until": names.first_grant,
            "may_license": ~np.isin(types, ["lender", "government"]) & ~names.is_receiver,
        },
        names.index,
    )
    return pa.Table.from_pandas(resolved.reset_index(), COLUMNS, preserve_index=False)


def _mapping(keys: pd.Index, changed: pd.Series) -> pd.Series:
    """Each key to itself, or to what `changed` has for it. `update` would round them as floats."""
    mapping = keys.to_series()
    mapping.loc[changed.index] = changed.to_numpy()
    return mapping


def _spellings_of_faces(names: pd.DataFrame, links: pd.DataFrame) -> pd.DataFrame:
    """By key, its first link to a face with a like name: `TOYOTA JIDOSHA` to `Toyota Motor`."""
    own, face = names.loc[links.key], names.loc[links.to]
    is_unprinted = ~(pd.to_datetime(own.first_grant).to_numpy() <= links.day.to_numpy())
    alike = [
        (bool(brand) and brand == other)
        or SequenceMatcher(None, a.upper(), b.upper()).ratio() >= MISSPELT_FROM
        for brand, other, a, b in zip(own.brand, face.brand, own.name, face.name, strict=True)
    ]
    return links[is_unprinted & np.array(alike, bool)].drop_duplicates("key").set_index("key")


def _after_renamings(names: pd.DataFrame, party: pd.Series, links: pd.DataFrame) -> pd.Series:
    """Each key's party under its name of today."""
    links = links.assign(key=party[links.key].to_numpy(), to=party[links.to].to_numpy())
    used = names.assign(last_seen=pd.to_datetime(names.last_seen)).groupby(party)
    grants, last_seen = used.grants.sum()[links.key], used.last_seen.max()[links.key]
    is_whole = links.patents.to_numpy() >= LEAST_SHARE_MOVED * grants.to_numpy()
    is_gone = last_seen.to_numpy() <= (links.day + IN_USE_FOR).to_numpy()
    links = links[is_whole & is_gone & (links.key != links.to)]
    # A name that was taken again later is still in use.
    taken_on = links.groupby("to").day.max().reindex(links.key)
    links = links[~(taken_on.to_numpy() >= links.day.to_numpy())]
    commonest = links.sort_values("patents", kind="stable").groupby("key").to.last()
    successor = _mapping(names.index, commonest)
    for _ in range(LINKS_IN_A_ROW):
        party = pd.Series(successor[party].to_numpy(), party.index)
    return party


def _types(names: pd.DataFrame, party: pd.Series) -> pd.Series:
    """By party. A firm that took one pledge from a customer is no lender."""
    sums = names[["grants", "mentions", "pledges", "inventions"]].groupby(party).sum()
    types = names.type[sums.index].mask(2 * sums.inventions > sums.grants, "person")
    lends = (sums.pledges > sums.grants) & types.isin(["company", "person"])
    return types.mask(lends, "lender")


def _groups(names: pd.DataFrame, party: pd.Series, links: pd.DataFrame) -> pd.Series:
    """By party, the name of its group's largest member.

    A shared brand makes a group only of those between whom patents have moved. A member of
    another brand, such as its parent's initials, joins the party that gave it the patents.
    """
    givers, takers = party[links.key].to_numpy(), party[links.to].to_numpy()
    theirs, own = names.brand[givers].to_numpy(), names.brand[takers].to_numpy()
    is_shared = (theirs == own) & (own != "") & (givers != takers)
    is_adopted = links.kind.isin(["group_transfer", "group_license"]).to_numpy() & (theirs != "")
    label = pd.Series(party.unique().astype(str), party.unique())
    for members, chosen in (
        (takers, is_adopted),
        (givers, is_adopted | is_shared),
        (takers, is_shared),
    ):
        label.update(pd.Series(theirs[chosen], members[chosen]).groupby(level=0).last())
    by_size = names.grants.groupby(party).sum().sort_values(ascending=False, kind="stable").index
    return names.name[by_size].groupby(label[by_size]).transform("first")
