"""The Siamese design on DINOv2-small (Oquab et al. 2024), a vision transformer."""

import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.presets import QUICK, THOROUGH, lung_view
from covidviz.models.pretrained import Pretrained, as_colour
from covidviz.models.siamese import Siamese
from covidviz.models.spec import Spec
from covidviz.models.transformer import PATCH, WIDTH, VisionTransformer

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

    backbone: VisionTransformer
    pretrained = Pretrained("timm/vit_small_patch14_dinov2.lvd142m")
    presets = {
        "quick": QUICK | _TUNING | lung_view(160) | {"frozen_blocks": 8, "draws": 320, "epochs": 6},
        "thorough": THOROUGH | _TUNING | lung_view(192) | {"frozen_blocks": 3, "draws": 3000},
    }

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec, VisionTransformer(spec.input.size), WIDTH)

    def heavy_layers(self) -> list[nn.Module]:
        return [x for x in self.backbone.blocks.modules() if isinstance(x, nn.Linear)]

    def load_pretrained(self, weights: Pretrained) -> None:
        self.backbone.load_state_dict(self.backbone.resampled(weights.fetch()))

    def continue_from(self, state: dict[str, Tensor]) -> None:
        own = {key.removeprefix("backbone."): x for key, x in state.items()}
        positions = self.backbone.resampled(own)["pos_embed"]
        super().continue_from(state | {"backbone.pos_embed": positions})

    def freeze(self, blocks: int) -> None:
        if blocks:
            for part in ("patch_embed", "cls_token", "pos_embed"):
                getattr(self.backbone, part).requires_grad_(False)
            self.backbone.blocks[:blocks].requires_grad_(False)

    def feature_map(self, inputs: Tensor) -> Tensor:
        """Zero where the view is black, and scaled so that its mean is that of the rest."""
        filled = F.avg_pool2d((inputs > 0).float(), PATCH)
        weights = filled.flatten(1) + 1e-4
        count = int((filled.flatten(1) > 0).sum(1).max())
        if self.spec.input.view == "lungs":
            usual = round(_SHOWN_PATCHES * weights.shape[1])
            count = usual if self.training else max(usual, count)
        weights, places = weights.topk(max(1, count))

        tokens = self.backbone(as_colour(inputs), places).float()
        cells = filled[0].numel()
        weights = weights / weights.sum(1, keepdim=True) * cells * _SCALE
        grid = tokens.new_zeros(len(inputs), cells, WIDTH)
        grid = grid.scatter(1, places[..., None].expand_as(tokens), tokens * weights[..., None])
        return grid.mT.unflatten(2, filled.shape[2:])
