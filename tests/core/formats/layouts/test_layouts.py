"""Every layout is understood with no option, and its twin and its subset are folders of the same layout."""

import re

import pytest

import datasets_core as dc
import stubs
from datasets_core.contracts.api.samples.opening import open_sample
from datasets_core.contracts.api.samples.storing import store_sample
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

BOXES = {"annotations.area", "annotations.iscrowd", "annotations.bbox", "annotations.category"}
PEOPLE = {f"person_keypoints_{name}" for name in BOXES}
#: The columns of each layout's rows, besides the first.
COLUMNS = {
    "coco": BOXES | PEOPLE | {"captions_annotations.caption"},
    "yolo": {"labels.bbox", "labels.class"},
    "yolo_outlines_in_one_folder": {"labels.bbox", "labels.class"},
    "voc": {"mask", "mask.present", "object.difficult", "object.bndbox.bbox", "object.name"},
    "masks": {"mask"},
    "masks_by_city": {"mask", "folder_0"},
    "cases": {"mask"},
    "two_scales": {"lr_x2"},
    "kaggle": {"age", "label"},
    "table_of_boxes": {"boxes.bbox", "boxes.class"},
    "lists_of_labels": {"label"},
    "class_folders_and_lists": {"label"},
    "lists_by_id": {"label"},
    "captions": {"text"},
    "keyed_by_name": {"label"},
    "words": {"text"},
    "words_in_scenes": {"objects.transcription", "objects.bbox"},
    "a_line_for_each_word": {"labels.text", "labels.bbox"},
    "clips_in_classes": {"label", "sample_rate"},
    "labels_in_names": {"label", "name_1", "sample_rate"},
    "manifest": {"text", "sample_rate"},
    "transcripts_by_chapter": {"folder_0", "folder_1", "text", "sample_rate"},
    "a_transcript_for_each": {"text", "sample_rate"},
    "clips_at_mixed_depths": {"label", "folder_1", "sample_rate"},
    "transcripts_at_mixed_depths": {"folder_0", "folder_1", "text", "sample_rate"},
    "a_table_of_images_at_mixed_depths": {"name_0", "folder_1", "label"},
    "documents": {"label", "name_2"},
    "features": {"label"},
}


def quirks(layout):
    return {
        (split, part.name, quirk)
        for split, each in layout.parts.items()
        for part in each.parts
        for quirk in part.quirks
    }


def files(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_rows_are_joined_and_every_file_is_read(folder):
    data = DataFiles(folder)
    assert data.format.name == "folder" and data.format.unread_files(folder) == []
    rows = dc.from_path(folder)
    assert set(list(rows.spec)[1:]) == COLUMNS[folder.name]
    assert len(list(rows)) == (48 if folder.name == "labels_in_names" else 24)


@pytest.mark.slow
def test_the_twin_is_found_to_have_the_same_layout_and_quirks(folder, tmp_path):
    dc.Contract.record(folder).save(file := tmp_path / "contract.json")
    contract, real = dc.Contract.load(file), DataFiles(folder).layout()
    twin = stubs.write_files(contract, tmp_path / "twin", size=24)
    found = DataFiles(twin).layout()
    assert found.splits == real.splits and quirks(found) == quirks(real)
    assert [each.samples for each in found.parts.values()] == [24] * len(real.splits)
    assert contract.differences(folder) == [] == contract.differences(twin)
    assert not re.search(f"(?i)zelda|quenneville|george|{tmp_path}", file.read_text())
    assert set(store_sample(contract, folder, tmp_path / "sample", 8, 0).rows) == set(real.splits)
    assert not any(bytes(tmp_path) in content for content in files(tmp_path / "sample").values())
    moved = open_sample((tmp_path / "sample").rename(tmp_path / "moved"))
    assert len(list(dc.from_path(moved.path, files=real))) == moved.rows[next(iter(real.splits))] > 0


def test_a_subset_is_whole_and_the_real_bytes(folder, tmp_path):
    before, real = files(folder), DataFiles(folder).layout()
    subset = write_subset(DataFiles(folder), tmp_path / "subset", 8)
    found = DataFiles(subset, "folder", {"files": real}).layout()
    assert [each.samples for each in found.parts.values()] == [8] * len(real.splits)
    assert quirks(found) == quirks(real) and files(folder) == before
    for path, content in files(subset).items():
        pieces = re.split(rb"\n|(?<=[}\]\d]), ", content.replace(bytes(subset), bytes(folder)))
        assert all(piece.strip(b"[]{}").split(b": [{")[-1] in before[path] for piece in pieces), path
