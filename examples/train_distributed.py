"""Train on shards with PyTorch's own launcher.

    torchrun --nproc-per-node 2 --master-addr 127.0.0.1 examples/train_distributed.py

Every process shuffles with the same seed and then takes its own shard, so nothing is coordinated.
"""

import json

import torch
import torch.distributed as dist

# Its default arguments hold the process group of the moment. If PyTorch imported it later, the group would outlive
# `destroy_process_group`, and Gloo's threads could abort Python as it exits.
import torch.distributed.nn

import datasets_core as dc
import stubs


def train():
    torch.manual_seed(0)
    rank, world = dist.get_rank(), dist.get_world_size()

    # "drop" gives every process the same number of steps, or the last all-reduce would wait for ever.
    shard = dc.load("fashion-mnist-mini").shuffle(seed=0).shard(world, rank, remainder="drop")
    batches = stubs.Spy(shard.format_images("unit", "flat").batch(50).to("torch"))

    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(784, 10))
    optimizer = torch.optim.Adam(model.parameters(), 0.01)
    for epoch in range(3):
        for images, labels in batches:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(images), labels)
            loss.backward()
            optimizer.step()
        rows = [None] * world
        dist.all_gather_object(rows, batches.epochs[epoch])
        if rank == 0:
            print(json.dumps({"epoch": epoch, "loss": round(loss.item(), 3), "rows": rows}))


if __name__ == "__main__":
    dist.init_process_group("gloo")
    train()
    dist.destroy_process_group()
