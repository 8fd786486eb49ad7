"""Random changes to a whole batch at once, on the device that trains."""

import math
from functools import reduce

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from covidviz.training.recipe import Augmentation


def augment(planes: Tensor, limits: Augmentation) -> Tensor:
    """Change (batch, planes, size, size) in 0..1: picture, view weight, then any target."""
    if limits == Augmentation():
        return planes
    planes = _move(planes, limits)
    picture, weight = _retouch(planes[:, :1], limits), planes[:, 1:2]
    for _ in range(limits.marks):
        picture = _mark(picture)
    if limits.outline:
        depth = _box_sum(weight, 9) / 81  # 0.5 on the outline, 1 well inside
        weight = weight * ((depth - _between(weight, 0, 0.75)) * 5).clamp(0, 1)
        # Cut by another scan's outline, a scan's own says less about it.
        weight = weight * (weight.roll(1, 0) + (_between(weight, 0, 1) > 0.3)).clamp_max(1)
    return torch.cat([picture, weight, planes[:, 2:]], 1)


def _box_sum(planes: Tensor, size: int) -> Tensor:
    """Rows, then columns: on the CPU, several times faster than `avg_pool2d`."""
    height, width = planes.shape[2:]
    padded = F.pad(planes, (size // 2,) * 4)
    rows = reduce(torch.add, (padded[:, :, shift : shift + height] for shift in range(size)))
    return reduce(torch.add, (rows[..., shift : shift + width] for shift in range(size)))


def _between(batch: Tensor, low: float, high: float) -> Tensor:
    return torch.empty(len(batch), 1, 1, 1, device=batch.device).uniform_(low, high)


def _within(batch: Tensor, limit: float) -> Tensor:
    return _between(batch, -limit, limit)


def _move(planes: Tensor, limits: Augmentation) -> Tensor:
    angle = _within(planes, math.radians(limits.rotation))
    zoom = _between(planes, math.log(limits.zoom[0]), math.log(limits.zoom[1]))
    aspect = _within(planes, limits.aspect / 2)
    across, down = (aspect - zoom).exp(), (-aspect - zoom).exp()
    if limits.flip:
        across = across * torch.where(_within(planes, 1) < 0, -1, 1)
    matrix = [
        *(angle.cos() * across, -angle.sin() * down, _within(planes, 2 * limits.shift)),
        *(angle.sin() * across, angle.cos() * down, _within(planes, 2 * limits.shift)),
    ]
    grid = F.affine_grid(torch.cat(matrix, 1).view(-1, 2, 3), list(planes.shape), False)
    return F.grid_sample(planes, grid, align_corners=False)


def _mark(picture: Tensor) -> Tensor:
    """On half of the pictures, one white or black stroke. A thick one is speckled, like text."""
    across = torch.linspace(-1, 1, picture.shape[3], device=picture.device)
    x, y = across - _within(picture, 1), across[:, None] - _within(picture, 1)
    angle = _within(picture, math.pi / 2) * (_within(picture, 1) > 0)  # text lies level
    length, width = _between(picture, -3, -0.5).exp(), _between(picture, -5, -3).exp()
    stroke = ((x * angle.cos() + y * angle.sin()).abs() < length) & (
        (y * angle.cos() - x * angle.sin()).abs() < width
    )
    stroke &= (torch.rand_like(picture[:1]) * width < 0.02) & (_within(picture, 1) > 0)
    return torch.where(stroke, (_between(picture, 0, 1) > 0.2).float(), picture)


def _equalise(picture: Tensor, share: float) -> Tensor:
    """CLAHE, which many viewers and public sets apply. It makes normal markings look coarse."""
    greys = (picture[:, 0] * 255).round().byte().cpu().numpy()
    for grey, (chance, clip, tiles) in zip(greys, torch.rand(len(greys), 3).tolist(), strict=True):
        if chance < share:
            grey[:] = cv2.createCLAHE(1 + 3 * clip, (3 + int(5 * tiles),) * 2).apply(grey)
    return torch.from_numpy(greys[:, np.newaxis]).to(picture.device) / 255


def _change_local_contrast(picture: Tensor, most: float) -> Tensor:
    """On half of the pictures, an unsharp mask or its opposite, at a random radius."""
    places = torch.linspace(0, 1, picture.shape[3], device=picture.device)
    radius = _between(picture, math.log(0.006), math.log(0.07)).exp()
    blur = (-(((places - places[:, None]) / radius) ** 2) / 2).clamp_min(-30).softmax(3)
    amount = _between(picture, -0.6 * most, most) * (_within(picture, 1) > 0)
    return (picture + amount * (picture - blur @ picture @ blur.mT)).clamp(0, 1)


def _retouch(picture: Tensor, limits: Augmentation) -> Tensor:
    """Imitate other machines and other processing."""
    if limits.clahe:
        picture = _equalise(picture, limits.clahe)
    if limits.local_contrast:
        picture = _change_local_contrast(picture, limits.local_contrast)
    if limits.haze:
        depth = torch.linspace(0, 1, picture.shape[2], device=picture.device)[:, None]
        haze = depth ** _between(picture, 0.5, 4) * _within(picture, limits.haze).clamp_min(0)
        picture = picture + (1 - picture) * haze
    picture = picture ** _within(picture, limits.gamma).exp()
    picture = (picture - 0.5) * _within(picture, limits.contrast).exp() + 0.5
    if limits.shading:
        patches = torch.randn(len(picture), 1, 4, 4, device=picture.device)
        patches = patches * _between(picture, 0, limits.shading)
        picture = picture + F.interpolate(patches, picture.shape[2:], mode="bilinear")
    if limits.sharpness:
        detail = picture - _box_sum(picture, 3) / _box_sum(torch.ones_like(picture[:1]), 3)
        amount = _within(picture, limits.sharpness)
        picture = picture + detail * torch.where(amount > 0, 2 * amount, amount)
    noise = torch.randn_like(picture) * _within(picture, limits.noise).clamp_min(0)
    return (picture + noise).clamp(0, 1)
