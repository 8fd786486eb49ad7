"""Where a CT slice has ground glass or consolidation, and whether it has any."""

import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.segmenter import Segmenter, soft_dice
from covidviz.models.spec import Spec

_SUREST_CELLS = 4
_SHARE_WEIGHT, _PRESENCE_WEIGHT = 3, 0.5


class OpacityFinder(Segmenter):
    """It learns from drawn masks, from shares of lung and from clear slices together.

    With `presence`, a third stage of ResNet-18 feeds a head that scores the slice as a whole.
    """

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, stages=3 if spec.presence else 2)
        self.presence = nn.Conv2d(256, 1, 1) if spec.presence else None

    def find(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for each pixel, (batch, 1, size, size), and for each slice, (batch,)."""
        maps = self.encoder(images)
        pixels = self.decode(maps)
        cells = self.presence(maps[-1]).float() if self.presence else F.avg_pool2d(pixels, 4)
        return pixels, cells.flatten(1).topk(_SUREST_CELLS).values.mean(1)

    def losses(self, inputs: Tensor, targets: Tensor, class_weight: float) -> dict[str, Tensor]:
        """The planes of `targets`: opacity, lungs, whether the first is drawn, and the share."""
        drawn, lungs, is_drawn, share = targets.split(1, 1)
        share, is_drawn = share[:, 0, 0, 0], is_drawn[:, 0, 0, 0] > 0
        pixels, presence = self.find(inputs)
        marked = pixels.sigmoid()
        counted = is_drawn.view(-1, 1, 1, 1).float()
        entropy = F.binary_cross_entropy_with_logits(pixels, drawn, counted)
        dice = soft_dice(marked * counted, drawn)

        # Between roots, a point counts for more where there is little opacity.
        found = (marked * lungs).sum((1, 2, 3)) / lungs.sum((1, 2, 3)).clamp_min(1)
        gaps = ((found + 1e-3).sqrt() - (share.nan_to_num() + 1e-3).sqrt()).abs()
        share_gap = (gaps * ~is_drawn).sum() / (~is_drawn).sum().clamp_min(1)
        presence_loss = F.binary_cross_entropy_with_logits(presence, (share != 0).float())
        mask_loss = 2 * entropy + (1 - dice) * drawn.amax()
        return {
            "loss": mask_loss + _SHARE_WEIGHT * share_gap + _PRESENCE_WEIGHT * presence_loss,
            "dice": dice,
            "share_gap": share_gap,
            "presence_loss": presence_loss,
        }
