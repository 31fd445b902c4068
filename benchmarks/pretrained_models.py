"""Two frozen encoders from Hugging Face, in PyTorch: timm's ResNet-18 and sentence-transformers' MiniLM.

MiniLM is made of PyTorch's own layers, since the package transformers cannot be installed beside tokenizers 1.
"""

from functools import cache

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import nn

RESNET, MINILM = "timm/resnet18.a1_in1k", "sentence-transformers/all-MiniLM-L6-v2"


def weights_of(name):
    return load_file(hf_hub_download(name, "model.safetensors"))


@cache
def resnet(pretrained):
    from torchvision.models import resnet18

    torch.manual_seed(0)
    network = resnet18()
    if pretrained:
        network.load_state_dict(weights_of(RESNET))
    network.fc = nn.Identity()
    return network.eval().to(memory_format=torch.channels_last)


class MiniLM(nn.Module):
    WIDTH, LAYERS = 384, 6

    def __init__(self):
        super().__init__()
        self.word_embeddings = nn.Embedding(30522, self.WIDTH)
        self.position_embeddings = nn.Embedding(512, self.WIDTH)
        self.token_type_embeddings = nn.Embedding(2, self.WIDTH)
        self.LayerNorm = nn.LayerNorm(self.WIDTH, 1e-12)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(self.WIDTH, 12, 4 * self.WIDTH, 0, "gelu", 1e-12, batch_first=True)
            for _ in range(self.LAYERS)
        )

    def load_bert(self, stored):
        """From weights that are named as BERT's are."""
        names = {
            "self_attn.out_proj.": ["attention.output.dense"],
            "self_attn.in_proj_": [f"attention.self.{each}" for each in ("query", "key", "value")],
            "norm1.": ["attention.output.LayerNorm"],
            "linear1.": ["intermediate.dense"],
            "linear2.": ["output.dense"],
            "norm2.": ["output.LayerNorm"],
        }
        layers = {
            f"layers.{n}.{ours}{part}": torch.cat([stored[f"encoder.layer.{n}.{name}.{part}"] for name in theirs])
            for n in range(self.LAYERS)
            for ours, theirs in names.items()
            for part in ("weight", "bias")
        }
        self.load_state_dict({name: layers.get(name, stored.get(f"embeddings.{name}")) for name in self.state_dict()})

    def forward(self, ids, mask):
        """The mean of the tokens that `mask` marks, of length 1."""
        x = self.word_embeddings(ids) + self.position_embeddings.weight[: ids.shape[1]]
        x = self.LayerNorm(x + self.token_type_embeddings.weight[0])
        for layer in self.layers:
            x = layer(x, src_key_padding_mask=~mask)
        return nn.functional.normalize((x * mask[..., None]).sum(1))


@cache
def minilm(pretrained):
    torch.manual_seed(0)
    network = MiniLM()
    if pretrained:
        network.load_bert(weights_of(MINILM))
    return network.eval()
