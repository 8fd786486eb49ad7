"""What a user would otherwise run, with random weights. They come with the `bench` extra."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import pydicom
import torch
from torch import nn

Reader = Callable[[Path], object]


def on_dicom(network: nn.Module, channels: int, size: int) -> Reader:
    def read(path: Path) -> object:
        pixels = cv2.resize(pydicom.dcmread(path).pixel_array.astype(np.float32), (size, size))
        return network(torch.from_numpy(pixels).expand(1, channels, -1, -1))

    return read


def lungmask() -> Reader:
    """Its U-Net as `LMInferer` builds it, at its 256 px, without its work before and after."""
    from lungmask.resunet import UNet

    network = UNet(n_classes=3, padding=True, depth=5, up_mode="upsample", batch_norm=True)
    return on_dicom(network.eval(), 1, 256)


def torchxrayvision() -> Reader:
    """PSPNet for the lungs at its 512 px, and DenseNet-121 for the findings at its 224."""
    from torchxrayvision.baseline_models.chestx_det.ptsemseg.pspnet import pspnet
    from torchxrayvision.models import DenseNet

    steps = (pspnet(14).eval(), 3, 512), (DenseNet().eval(), 1, 224)

    def read(path: Path) -> object:
        pixels = np.asarray(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), np.float32)
        return [
            network(torch.from_numpy(cv2.resize(pixels, (size, size))).expand(1, channels, -1, -1))
            for network, channels, size in steps
        ]

    return read
