"""Recording a COCO folder of the real one's size, beside loading its JSON with pycocotools."""

import io
import json
import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from PIL import Image
from report import met, table

SIZES = (10_000, 100_000)
#: So many files differ. The others are hard links to them.
DISTINCT = 4000
#: COCO 2017 has 7.3 on average.
MOST_OBJECTS = 10

RECORD = "import datasets_core as dc; dc.Contract.record({root!r})"
LOAD = "from pycocotools.coco import COCO; COCO({root!r} + '/annotations/instances_train2017.json')"
DECODE = """
import os, numpy, PIL.Image
from datasets_core.formats.layouts.split import MOST_ANNOTATED
for name in os.listdir(folder := {root!r} + "/train2017")[:MOST_ANNOTATED]:
    numpy.array(PIL.Image.open(f"{{folder}}/{{name}}"))
"""


def sources(folder):
    """Recoloured copies of 16 real images, each with its record and its objects, and the rest of the real document."""
    with zipfile.ZipFile(Path(os.environ["MNIST_FILES_DIR"], "coco-16.zip")) as archive:
        document = json.loads(archive.read("instances_train2017_small.json"))
        real = [
            np.array(Image.open(io.BytesIO(archive.read(f"train_2017_small/{each['file_name']}"))))
            for each in document["images"]
        ]
    random, made = np.random.default_rng(0), []
    for number in range(DISTINCT):
        record = document["images"][number % len(real)]
        tables = np.arange(256) * random.uniform(0.6, 1, (3, 1))
        Image.fromarray(real[number % len(real)]).point(tables.astype(int).ravel().tolist()).save(
            folder / f"{number}.jpg"
        )
        objects = [each for each in document["annotations"] if each["image_id"] == record["id"]]
        made.append((folder / f"{number}.jpg", record, objects))
    return made, document


def write_coco(root, count, made, document):
    (root / "train2017").mkdir(parents=True)
    (root / "annotations").mkdir()
    random, images, objects = np.random.default_rng(0), [], []
    for number in range(count):
        file, record, own = made[number % len(made)]
        id, name = 5 * number + 9, f"{5 * number + 9:012}.jpg"
        (root / "train2017" / name).hardlink_to(file)
        url = f"http://images.cocodataset.org/train2017/{name}"
        taken = np.datetime64("2013-11-14 00:00:00") + random.integers(10**6)
        own_values = {"date_captured": str(taken).replace("T", " "), "flickr_url": f"http://flickr.test/{7 * id}_z.jpg"}
        images.append({**record, "id": id, "file_name": name, "coco_url": url, **own_values})
        for place in random.permutation(len(own))[:MOST_OBJECTS]:
            objects.append({**own[place], "image_id": id, "id": len(objects) + 1})
    file = root / "annotations/instances_train2017.json"
    file.write_text(json.dumps({**document, "images": images, "annotations": objects}))
    return len(objects), file.stat().st_size


def cost(code, root):
    """The processor's seconds and the peak memory of a new interpreter that runs the code."""
    command = [sys.executable, "-W", "ignore", "-c", code.format(root=str(root))]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def section():
    rows, recorded = [], []
    with tempfile.TemporaryDirectory() as folder:
        made, document = sources(Path(folder))
        for count in SIZES:
            objects, size = write_coco(root := Path(folder, f"coco{count}"), count, made, document)
            (ours, memory), (peer, peer_memory), (sample, _) = (cost(code, root) for code in (RECORD, LOAD, DECODE))
            recorded.append(ours)
            rows.append(
                (
                    f"{count:,} images, {objects:,} objects, {size / 1e6:.0f} MB",
                    f"{ours:.0f} s, {memory / 1e9:.2f} GB",
                    f"{peer:.1f} s, {peer_memory / 1e9:.2f} GB",
                    f"{sample:.1f} s",
                )
            )
    ratio, growth = ours / (3 * peer + sample), recorded[1] / recorded[0]
    targets = [
        ("Memory", f"{memory / 1e9:.2f} GB", "2 GB", met(memory <= 2e9)),
        ("Time, against three times pycocotools' plus the decoding", f"{ratio:.2f} times", "1", met(ratio <= 1)),
        ("Time for ten times the files", f"{growth:.1f} times", "15", met(growth <= 15)),
    ]
    return "\n\n".join(
        [
            table(("Folder", "Recording it", "pycocotools loads its JSON", "Decoding 1,000 images"), rows),
            table(("Of 100,000 images", "Measured", "Target: at most", ""), targets),
        ]
    )
