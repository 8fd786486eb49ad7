"""The Siamese design on DINOv2-small (Oquab et al. 2024), a vision transformer."""

from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.network import has_fast_bfloat16
from covidviz.models.presets import QUICK, THOROUGH, lung_view
from covidviz.models.pretrained import Pretrained, as_input_of
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec

_WIDTH = 384
_PATCH = 16  # DINOv2's own is 14, which divides none of the views' sizes
_SHOWN_PATCHES = 0.62  # of a lung view's. The rest are nearly always black, and only cost time
_SCALE = 0.25  # on larger embeddings the new heads swing, and the backbone gives way and collapses
_TUNING = {
    "start": "imagenet",
    "learning_rate": 3e-5,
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
        """Zero where the view is black, and scaled so that its mean is that of the rest."""
        filled = F.avg_pool2d((inputs > 0).float(), _PATCH)
        weights = filled.flatten(1) + 1e-4
        count = int((filled.flatten(1) > 0).sum(1).max())
        if self.spec.input.view == "lungs":
            usual = round(_SHOWN_PATCHES * weights.shape[1])
            count = usual if self.training else max(usual, count)
        weights, places = weights.topk(max(1, count))
        places = places[..., None].expand(-1, -1, _WIDTH)

        vit = self.backbone
        patches = vit.patch_embed(as_input_of(vit, inputs)) + vit.pos_embed[:, 1:]
        first = (vit.cls_token + vit.pos_embed[:, :1]).expand(len(inputs), -1, -1)
        tokens = vit.norm(vit.blocks(torch.cat([first, patches.gather(1, places)], 1)))[:, 1:]
        weights = weights / weights.sum(1, keepdim=True) * patches.shape[1] * _SCALE
        tokens = tokens.float() * weights[..., None]
        grid = tokens.new_zeros(patches.shape).scatter(1, places, tokens)
        return grid.transpose(1, 2).unflatten(2, filled.shape[2:])
