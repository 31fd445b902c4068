"""Damaged files are named, limits hold, and no name leads out of the folder."""

import json

import msgspec
import numpy as np
import pytest

import datasets_core as dc
import stubs
from datasets_core.formats.codecs import xml_document
from datasets_core.formats.opening import DataFiles
from datasets_core.formats.registry import parse_layout
from datasets_core.formats.writing import write_subset

pytestmark = pytest.mark.filterwarnings("ignore::datasets_core.TwinWarning")

XML, COCO = "Annotations/2007_000003.xml", "annotations/instances_train2017.json"
ENTITIES = '<!DOCTYPE a [<!ENTITY b "bb"><!ENTITY c "&b;&b;">]><annotation>&c;</annotation>'
DAMAGES = {
    "cut JSON": ("coco", COCO, lambda text: text[:-200], "is not JSON"),
    "deep JSON": ("coco", COCO, lambda text: '{"images": ' + "[" * 100_000, "nested too deeply"),
    "a page for JSON": ("coco", COCO, lambda text: "<!DOCTYPE html><html>", "HTML page"),
    "empty JSON": ("coco", COCO, lambda text: "", "is empty"),
    "cut XML": ("voc", XML, lambda text: text[:-20], "not sound XML"),
    "deep XML": ("voc", XML, lambda text: "<annotation>" * 99 + "</annotation>" * 99, "nested more than 32"),
    "entities in XML": ("voc", XML, lambda text: ENTITIES, "not sound XML"),
    "cut YAML": ("yolo", "data.yaml", lambda text: text + "x: [1, 2", "not plain YAML"),
    "code in YAML": ("yolo", "data.yaml", lambda text: "names: !!python/object/apply:os.getpid []", "not plain YAML"),
    "long YAML": ("yolo", "data.yaml", lambda text: text + "#" * (1 << 22), "the limit"),
    "a cut line": ("captions", "train/metadata.jsonl", lambda text: text[:-9], "Line 24"),
    "a page for a clip": ("manifest", "wavs/u003.wav", lambda text: "<!DOCTYPE html><html>", "HTML page"),
    "no array": ("features", "feats/f3.npy", lambda text: "\x80\x04.", "no array"),
}


@pytest.mark.parametrize(("layout", "path", "damage", "cause"), DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_file_is_named_with_its_fault(build, layout, path, damage, cause):
    file = build(layout) / path
    file.write_text(damage(file.read_text("latin-1")), "latin-1")
    with pytest.raises(dc.DamagedFileError, match=cause) as caught:
        list(dc.from_path(file.parents[path.count("/")]))
    assert str(file) in str(caught.value)


@pytest.mark.parametrize(("layout", "path"), sorted({each[:2] for each in DAMAGES.values()}))
def test_a_link_to_nothing_is_named_as_one(build, layout, path):
    (file := (root := build(layout)) / path).unlink()
    file.symlink_to("gone")
    with pytest.raises(dc.DamagedFileError, match=f"{file.name} is a link to gone, which does not exist"):
        list(dc.from_path(root))


def test_a_file_beyond_a_limit_is_refused(build, monkeypatch):
    monkeypatch.setattr(xml_document, "MOST_BYTES", 100)
    with pytest.raises(dc.DamagedFileError, match=r"\.xml has more than 100 bytes"):
        dc.from_path(build("voc"))
    monkeypatch.setenv("DATASETS_CORE_MAX_BYTES", "20000")
    with pytest.raises(dc.DamagedFileError, match=r"\.json needs more than 20,000 bytes"):
        dc.from_path(build("coco"))


def test_aliases_do_not_make_a_small_yaml_file_large(build):
    levels = "".join(f"k{level + 1}: &k{level + 1} [{f'*k{level}, ' * 60}]\n" for level in range(30))
    with (build("yolo") / "data.yaml").open("a") as file:
        file.write(f"k0: &k0 1\n{levels}")
    assert len(msgspec.json.encode(DataFiles(file.name.removesuffix("data.yaml")).layout())) < 1 << 20


def test_names_in_annotations_write_nothing_outside(build, tmp_path):
    file = (root := build("captions")) / "train/metadata.jsonl"
    records = [json.loads(line) for line in file.read_text().splitlines()]
    names = [{**each, "file_name": f"../../../outside/{each['file_name']}"} for each in records]
    file.write_text("".join(json.dumps(each) + "\n" for each in names))
    stubs.write_files(dc.Contract.record(root), tmp_path / "a/b/twin", size=9)
    write_subset(DataFiles(root), tmp_path / "a/b/subset", 9)
    assert {each.name for each in tmp_path.rglob("*") if len(each.relative_to(tmp_path).parts) < 4} == {
        *("a", "b", "twin", "subset"),
        *(each.name for each in (root, *root.rglob("*"))),
    }


def test_a_value_in_a_name_stays_one_name(build, tmp_path):
    data = DataFiles(build("clips_in_classes"))
    columns = {"audio": np.zeros((6, 99, 2), "f"), "label": [0, 1] * 3, "sample_rate": [8000] * 6}
    rows = dc.ArrayDataset(columns, classes={"label": ["../../x", ".."]})
    data.format.write({"train": rows}, data.layout(), tmp_path / "a/b")
    assert [len(file.relative_to(tmp_path).parts) for file in (tmp_path / "a").rglob("*.flac")] == [4] * 6


@pytest.mark.parametrize("template", ["../{stem}.jpg", "/tmp/{stem}.jpg", "a/../../{stem}.jpg"])
def test_a_stored_template_cannot_leave_the_folder(build, template):
    document = json.loads(msgspec.json.encode(DataFiles(build("masks")).layout()))
    document["parts"]["val"]["parts"][1]["template"] = template
    with pytest.raises(dc.ContractFileError, match="could leave the folder"):
        parse_layout(document)
