"""The Siamese design on DINOv2-small (Oquab et al. 2024), a vision transformer."""

import math
from typing import Any, Self

import torch
from torch import Tensor, nn

from covidviz.models.network import has_fast_bfloat16
from covidviz.models.presets import QUICK, THOROUGH, lung_view
from covidviz.models.pretrained import Pretrained, as_input_of
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec

_WIDTH = 384
_PATCH = 16  # DINOv2's own is 14, which divides none of the views' sizes
_UNSEEN_PATCHES = 0.35  # in each training step, which takes that much less time
_TUNING = {
    "start": "imagenet",
    "learning_rate": 4e-5,
    "head_learning_rate": 5e-4,
    "gradient_clip": 1,
    "batch_size": 16,
}


class SiameseDINOv2(Siamese):
    """Its feature map is the grid of patch tokens, (batch, 384, size / 16, size / 16)."""

    backbone: Any
    pretrained = Pretrained("timm/vit_small_patch14_dinov2.lvd142m")
    presets = {
        "quick": QUICK | _TUNING | lung_view(160) | {"frozen_blocks": 8, "draws": 320, "epochs": 6},
        "thorough": THOROUGH | _TUNING | lung_view(192) | {"frozen_blocks": 3, "draws": 3000},
    }

    def __init__(self, spec: Spec) -> None:
        from timm.models.vision_transformer import VisionTransformer  # slow, and CT needs none

        backbone = VisionTransformer(
            img_size=spec.input.size,
            patch_size=_PATCH,
            num_classes=0,
            embed_dim=_WIDTH,
            num_heads=6,
            init_values=1e-5,
            patch_drop_rate=_UNSEEN_PATCHES,
            drop_path_rate=0.1,
            weight_init="skip",
        )
        nn.init.zeros_(backbone.get_parameter("cls_token"))
        nn.init.normal_(backbone.get_parameter("pos_embed"), std=0.02)
        super().__init__(spec, backbone, _WIDTH)

    def for_prediction(self) -> Self:
        if has_fast_bfloat16(torch.device("cpu")):
            self.backbone.bfloat16()
        return self.eval()

    def load_pretrained(self, weights: Pretrained) -> None:
        self.backbone.load_state_dict(self._resampled(weights.fetch()))

    def continue_from(self, state: dict[str, Tensor]) -> None:
        own = {key.removeprefix("backbone."): x.float() for key, x in state.items()}
        positions = self._resampled({"pos_embed": own["pos_embed"]})["pos_embed"]
        super().continue_from(state | {"backbone.pos_embed": positions})

    def _resampled(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """For this patch size and this number of patches."""
        from timm.models.vision_transformer import checkpoint_filter_fn

        return checkpoint_filter_fn(state, self.backbone)

    def freeze(self, blocks: int) -> None:
        if blocks:
            for part in ("patch_embed", "cls_token", "pos_embed"):
                getattr(self.backbone, part).requires_grad_(False)
            self.backbone.blocks[:blocks].requires_grad_(False)

    def feature_map(self, inputs: Tensor) -> Tensor:
        patches = self.backbone.forward_features(as_input_of(self.backbone, inputs))[:, 1:]
        # Training sees too few patches to fill the grid, and only takes their mean.
        rows = 1 if self.training else math.isqrt(patches.shape[1])
        return patches.transpose(1, 2).unflatten(2, (rows, -1)).float()
