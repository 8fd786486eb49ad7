"""Finishing a Siamese model's verification head, which a short run leaves half trained."""

import torch
from torch import Tensor

from covidviz.models.siamese import Siamese

_SURE_OF_ITSELF = 0.92  # the same-class score of a scan and itself
_ROUNDS, _STEPS, _PAIRS = 4, 100, 64


def settle_verification(network: Siamese, embeddings: Tensor, labels: Tensor) -> None:
    """Train the head alone on training scans' embeddings, which takes a second, until it knows
    that a scan is of its own class."""
    embeddings, labels = embeddings.to(network.device), labels.to(network.device)
    optimizer = torch.optim.Adam(network.verification_head.parameters(), 1e-3)
    for _ in range(_ROUNDS):
        if network.verify(embeddings[0], embeddings[0]).softmax(0)[1].item() >= _SURE_OF_ITSELF:
            return
        network.train()
        for _ in range(_STEPS):
            batch = torch.randperm(len(labels))[:_PAIRS]
            optimizer.zero_grad()
            network.verification_loss(embeddings[batch], labels[batch]).backward()
            optimizer.step()
        network.eval()
