"""The edits, on plants whose lengths and areas are known in closed form."""

import json
from copy import deepcopy
from dataclasses import replace

import networkx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from skelight import Skeleton
from skelight.bodies import joints as tree
from skelight.core.labels import Label
from skelight.core.stand import Stand
from skelight.errors import SkelightError
from tests.support.garden import AREAS, LENGTHS, STRAYS, at, blade_points, garden, person
from tests.support.known import to_segments

PLANTS, POINTS = garden()


def column(skeleton, table, name):
    return [row[name] for row in getattr(skeleton.measure(), table)]


def by_leaf(skeleton, name):
    return {row["leaf"]: row[name] for row in skeleton.measure().leaves}


def check_whole(skeleton):
    """All that `Survey` promises, by way of networkx."""
    survey, graph, measured = skeleton.survey, skeleton.to_networkx(), skeleton.measure()
    assert networkx.number_connected_components(graph) == len(survey.roots)
    reached = set(survey.roots.tolist())
    for row, (tail, head) in enumerate(skeleton.edges.tolist()):
        assert tail in reached
        reached.add(head)
        if row and survey.branches[row] == survey.branches[row - 1]:
            assert tail == skeleton.edges[row - 1, 1]
    assert len(reached) == len(skeleton.nodes)
    assert set(np.diff(survey.branches, prepend=-1)) <= {0, 1}
    owners = np.append(measured.branches_columns["object"], -1)
    for row in measured.branches:
        assert networkx.has_path(graph, survey.roots[row["object"]], row["base_node"])
        assert row["parent"] < row["branch"]
    leaves, on_branch = survey.leaves, survey.point_branches >= 0
    assert (owners[survey.point_branches] == survey.point_objects)[on_branch].all()
    assert set(survey.point_leaves) - {-1} == set(leaves.numbers)
    assert ((survey.point_leaves >= 0) == (survey.labels == Label.LEAF)).all()
    for number, owner, branch in zip(leaves.numbers, leaves.objects, leaves.branches, strict=True):
        assert set(survey.point_objects[survey.point_leaves == number]) == {owner}
        assert owners[branch] == owner or owner not in owners
    for owner, top in enumerate(survey.tops):
        own = (survey.point_objects == owner) & (on_branch | (survey.point_leaves >= 0))
        assert survey.tallies[owner, :2].sum() == own.sum()
        assert not own.any() or top[2] == POINTS[own, 2].max()


def test_a_branch_goes_with_its_twig_its_leaves_and_their_points():
    before = deepcopy(PLANTS)
    pruned = PLANTS.remove_branch(1, cloud=POINTS)
    assert column(pruned, "branches", "length") == approx([1, 1, 0.8, 0.5])
    assert by_leaf(pruned, "branch") == {3: 0, 4: 2}
    gone = np.isin(before.survey.point_branches, [1, 3]) | np.isin(
        before.survey.point_leaves, [1, 2]
    )
    assert (pruned.survey.labels == np.where(gone, Label.STRAY, before.survey.labels)).all()
    assert column(pruned, "summary", "height") == column(before, "summary", "height")
    assert pruned.survey.canopies.widths[0] == approx(1, abs=0.03)
    assert pruned.provenance["edits"] == [{"edit": "remove_branch", "branch": 1}]
    assert PLANTS.measure().cylinders == before.measure().cylinders
    assert (PLANTS.survey.labels == before.survey.labels).all() and not PLANTS.provenance
    check_whole(pruned)


def test_removing_the_outer_stretch_of_the_highest_branch_lowers_the_plant():
    cut = PLANTS.remove_branch(2, at(-0.3, 1), cloud=POINTS)
    assert column(cut, "branches", "length")[2] == approx(0.5)
    assert column(cut, "summary", "height")[0] == approx(1.25, abs=0.02)
    assert (cut.survey.point_branches == 2).sum() == approx(200, abs=25)
    assert cut.warnings == []


def test_without_the_scan_estimates_are_warned_of_and_nothing_stale_is_kept(tmp_path):
    PLANTS.save(tmp_path / "plants.json")
    loaded = Skeleton.load(tmp_path / "plants.json")
    low, high = loaded.remove_branch(1), loaded.remove_branch(2)
    assert low.measure().branches == PLANTS.remove_branch(1, cloud=POINTS).measure().branches
    assert (low.survey.tops == PLANTS.survey.tops).all()
    widths = column(PLANTS.remove_branch(1, cloud=POINTS), "summary", "canopy_width")
    assert column(low, "summary", "canopy_width") == approx(widths, rel=0.03)
    assert loaded.move_root(at(0, 0.1)).warnings == []
    assert column(high, "summary", "height")[0] < 1.3 and "without its scan" in high.warnings[0]
    assert PLANTS.remove_branch(2, at(-0.3, 1)).survey.labels is None
    with pytest.raises(SkelightError, match="needs the scan"):
        loaded.merge_leaves(1, 2)


def test_a_branch_is_attached_to_another_plant_with_all_that_it_carries():
    moved = PLANTS.attach_branch(1, 4, at(1.2, 0.2), cloud=POINTS)
    bridge = np.hypot(1.2 - 0.04, 0.23)  # to its second node
    assert column(moved, "summary", "length") == approx([2, 1.3 + 0.45 + 0.3 + bridge])
    assert column(moved, "summary", "bridged_length")[1] == approx(bridge)
    assert by_leaf(moved, "object") == {1: 1, 2: 1, 3: 0, 4: 1}
    check_whole(moved)


def test_a_branch_that_is_attached_to_a_tip_continues_it():
    joined = PLANTS.attach_branch(3, 0, at(0, 1), cloud=POINTS)
    trunk = 1 + np.hypot(0.2, 0.4) + 0.25
    assert column(joined, "branches", "length") == approx([trunk, 0.5, 1, 0.8, 0.5])


def test_a_root_is_moved_to_a_tip_and_back():
    turned = PLANTS.move_root(at(-0.6, 1.4), cloud=POINTS)
    assert turned.nodes[turned.survey.roots[0]] == approx(at(-0.6, 1.4), abs=1e-6)
    assert column(turned, "branches", "length")[0] == approx(1.6)  # down the trunk, not up it
    for branch in range(6):
        ends = turned.nodes[turned.edges[turned.survey.branches == branch]]
        own = POINTS[turned.survey.point_branches == branch]
        assert to_segments(own, *ends.swapaxes(0, 1)).max() < 0.035
    check_whole(turned)
    back = turned.move_root(at(0, 0), cloud=POINTS)
    assert sorted(column(back, "branches", "length")) == approx(sorted(LENGTHS))
    assert column(back, "summary", "volume") == approx(column(PLANTS, "summary", "volume"))


def test_objects_are_merged_split_and_removed():
    merged = PLANTS.merge_objects(0, 1, cloud=POINTS)
    bridge = np.hypot(0.8, 0.7)  # from the tip of branch 1
    assert column(merged, "summary", "length") == approx([sum(LENGTHS) + bridge])
    assert merged.survey.tallies[0].tolist() == PLANTS.survey.tallies.sum(axis=0).tolist()
    apart = merged.split_object(1, at(0.4, 0.7), cloud=POINTS)
    for name in ("length", "volume", "height", "branches", "leaves", "leaf_area"):
        assert column(apart, "summary", name) == approx(column(PLANTS, "summary", name)), name
    assert (apart.survey.point_objects == PLANTS.survey.point_objects).all()
    alone = PLANTS.remove_object(0, cloud=POINTS)
    assert column(alone, "summary", "length") == approx([1.3]) and by_leaf(alone, "object") == {
        4: 0
    }
    assert (alone.survey.point_objects < 0).sum() == 300 + STRAYS + PLANTS.survey.tallies[0].sum()


def test_two_halves_are_merged_into_their_leaf_whichever_is_named_first():
    for keeps, other in ((1, 2), (2, 1)):
        merged = PLANTS.merge_leaves(keeps, other, cloud=POINTS)
        assert by_leaf(merged, "length")[keeps] == approx(0.4, rel=0.05)
        assert by_leaf(merged, "area")[keeps] == approx(AREAS[0], rel=0.05)
        assert by_leaf(merged, "azimuth")[keeps] % 359 < 1
        check_whole(merged)


def test_two_leaves_of_unequal_length_are_split_where_they_touch():
    split = PLANTS.split_leaf(3, at(0.35, 1.17), at(-0.03, 1.08), cloud=POINTS)
    for number, blade in ((3, 1), (5, 2)):
        assert (split.survey.point_leaves == number).sum() == approx(
            len(blade_points(blade)), abs=5
        )
        assert by_leaf(split, "area")[number] == approx(AREAS[blade], rel=0.07)
        assert by_leaf(split, "insertion_height")[number] == approx(1, abs=0.02)


def test_a_leaf_is_removed_or_turned_towards_its_new_branch():
    assert list(by_leaf(PLANTS.remove_leaf(2, cloud=POINTS), "area")) == [1, 3, 4]
    moved = PLANTS.attach_leaf(2, 4, cloud=POINTS)
    assert by_leaf(moved, "object")[2] == 1 and by_leaf(moved, "azimuth")[2] == approx(180, abs=1)
    assert by_leaf(moved, "area") == approx(by_leaf(PLANTS, "area"))
    check_whole(moved)


def test_stem_and_leaf_change_into_each_other():
    leafy = PLANTS.branch_to_leaf(3, cloud=POINTS)
    assert by_leaf(leafy, "length")[5] == approx(0.3, rel=0.03) and by_leaf(leafy, "branch")[5] == 1
    twig = leafy.leaf_to_branch(5, cloud=POINTS).measure().branches[3]
    assert (twig["parent"], twig["length"]) == (1, approx(0.3, rel=0.05))
    assert twig["radius"] == approx(0.007, rel=0.15)
    longer = PLANTS.merge_leaves(1, 2, cloud=POINTS).branch_to_leaf(1, at(0.28, 0.61), cloud=POINTS)
    assert (
        by_leaf(longer, "length")[1] == approx(0.55, rel=0.06) and len(by_leaf(longer, "area")) == 3
    )


def test_a_loop_is_opened_when_one_of_its_sides_goes():
    tip, last = PLANTS.edges[[19, 55], 1]  # of the trunk and of the twig
    survey = replace(PLANTS.survey, branches=np.insert(PLANTS.survey.branches, 56, 3))
    survey.bridged = np.insert(survey.bridged, 56, True)
    ring = replace(PLANTS, edges=np.insert(PLANTS.edges, 56, [last, tip], axis=0), survey=survey)
    assert column(ring.move_root(at(0, 0.2), cloud=POINTS), "summary", "loops") == [1, 0]
    for opened in (ring.remove_branch(3, cloud=POINTS), ring.attach_branch(3, 4, cloud=POINTS)):
        assert column(opened, "summary", "loops") == [0, 0]
        assert column(opened, "summary", "length")[0] == approx(2.5)
        check_whole(opened)


def test_a_stands_evidence_follows_its_nodes_and_foliage_follows_its_branch():
    levels = PLANTS.nodes[:, 2] - 100
    stand = Stand(
        np.zeros((2, 2)), [0, 0], 1, 4, [True, False], [0.4, 0.4], levels > 0.9, levels, levels
    )
    survey = replace(PLANTS.survey, leaves=None, point_leaves=None)
    split = replace(PLANTS, survey=survey, stand=stand).split_object(1, cloud=POINTS)
    assert split.stand.residuals == approx(split.nodes[:, 2] - 100)
    assert split.stand.at_edge.tolist() == [True, False, True]
    assert split.stand.crown_bases[0] == approx(0.68, abs=0.08)
    assert set(split.survey.point_objects[np.isin(PLANTS.survey.point_leaves, [1, 2])]) == {2}


PLACES = st.tuples(st.floats(-0.7, 1.6), st.floats(0, 1.4)).map(lambda xz: at(*xz).tolist())
NUMBERS, MAYBE = st.integers(0, 5), st.none() | PLACES
ARGUMENTS = {
    **dict.fromkeys(("remove_branch", "split_object", "branch_to_leaf"), ("branch", "maybe")),
    **dict.fromkeys(("remove_leaf", "leaf_to_branch"), ("leaf",)),
    "attach_branch": ("branch", "to", "maybe"),
    "attach_leaf": ("leaf", "to", "maybe"),
    "merge_leaves": ("leaf", "other"),
    "split_leaf": ("leaf", "at", "other_at"),
    "merge_objects": ("number", "other"),
    "remove_object": ("number",),
    "move_root": ("at",),
}


@st.composite
def edits(draw):
    edit = {"edit": draw(st.sampled_from(list(ARGUMENTS)))}
    for name in ARGUMENTS[edit["edit"]]:
        kind = MAYBE if name == "maybe" else PLACES if name.endswith("at") else NUMBERS
        edit[name.replace("maybe", "at")] = draw(kind)
    return edit


@settings(max_examples=10)
@given(st.lists(edits(), min_size=8, max_size=8))
def test_any_edits_are_refused_or_leave_a_whole_skeleton_that_their_record_reproduces(wanted):
    skeleton = PLANTS
    for edit in wanted:
        try:
            skeleton = skeleton.edited([edit], cloud=POINTS)
        except SkelightError:
            continue
        check_whole(skeleton)
    again = PLANTS.edited(
        json.loads(json.dumps(skeleton.provenance.get("edits", []))), cloud=POINTS
    )
    assert again.measure().summary == skeleton.measure().summary


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        ({"edit": "remove_branch", "branch": -1}, "no branch -1"),
        ({"edit": "remove_branch", "branch": 1.5}, "whole number"),
        ({"edit": "remove_branch"}, "missing"),
        ({"edit": "remove_leaf", "leaf": 9}, "no leaf 9"),
        ({"edit": "attach_branch", "branch": 1, "to": 3}, "part of branch 1"),
        ({"edit": "merge_objects", "number": 1, "other": 1}, "itself"),
        ({"edit": "move_root", "at": [0, np.nan, 0]}, "three finite numbers"),
        ({"edit": "move_root", "at": None}, "three finite numbers"),
        ({"edit": "move_joint", "joint": 0, "position": [0, 0, 0]}, "only a person"),
        ({"edit": "save", "path": "elsewhere.json"}, "no edit named save"),
    ],
)
def test_a_bad_edit_is_refused_with_its_cause(edit, cause):
    with pytest.raises(SkelightError, match=cause):
        PLANTS.edited([edit], cloud=POINTS)


def test_neither_another_cloud_nor_an_empty_result_is_accepted():
    with pytest.raises(SkelightError, match="not the cloud"):
        PLANTS.remove_leaf(1, cloud=POINTS[1:])
    with pytest.raises(SkelightError, match="nothing would be left"):
        PLANTS.remove_object(1).remove_branch(0)


def test_a_joint_takes_its_bones_and_its_band_of_skin_along():
    puppet, vertices, _ = person()
    elbow = tree.NAMES.index("ElbowLeft")
    moved = puppet.move_joint("ElbowLeft", [0.35, 1.41, 0], cloud=vertices)
    assert np.flatnonzero((moved.nodes != puppet.nodes).any(axis=1)).tolist() == [elbow]
    spans = np.diff(moved.nodes[elbow - 1 : elbow + 2], axis=0)
    pointing = moved.body.rotations[elbow - 1 : elbow + 1, :, 0]  # an arm rests along X
    assert pointing == approx(spans / np.linalg.norm(spans, axis=1, keepdims=True))
    assert moved.body.confidences[elbow] == 1 > puppet.body.confidences[elbow]
    band = vertices[moved.body.labels == elbow, 0]
    assert band.min() < 0.35 < band.max() < 0.46 < vertices[puppet.body.labels == elbow, 0].max()
    with pytest.raises(SkelightError, match="no joint Elbow"):
        puppet.move_joint("Elbow", [0, 0, 0])
