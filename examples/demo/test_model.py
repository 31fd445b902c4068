import mindspore as ms
from mindspore import dataset as ds
from mindspore import nn


def create_dataset(folder):  # your own loader, which knows nothing of this package
    images = ds.ImageFolderDataset(str(folder), decode=True, shuffle=True)
    return images.map(ds.vision.ToTensor(), "image").batch(50)


def test_it_learns(dataset_path):
    root = dataset_path("clothes", "data/clothes", size=500)  # the real folder, or its twin
    ms.set_seed(0)
    net = nn.SequentialCell(nn.Flatten(), nn.Dense(3 * 28 * 28, 10))
    model = ms.Model(net, nn.CrossEntropyLoss(), nn.Adam(net.trainable_params(), 0.002), {"accuracy"})
    model.train(4, create_dataset(root / "train"))
    assert model.eval(create_dataset(root / "test"))["accuracy"] > 0.55
