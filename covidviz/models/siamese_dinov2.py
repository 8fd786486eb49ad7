"""The Siamese design on DINOv2-small (Oquab et al. 2024), a vision transformer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from covidviz.models.network import Trace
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
        """Not the first four blocks, whose few huge channels leave the others too few levels."""
        return [x for x in self.backbone.blocks[4:].modules() if isinstance(x, nn.Linear)]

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
        weights, places = self._shown(inputs)
        tokens = self.backbone.second_half(self.backbone.first_half(as_colour(inputs), places))
        side = self.backbone.grid
        tokens = tokens.float() * weights[..., None] * side**2
        grid = tokens.new_zeros(len(inputs), side**2, WIDTH)
        grid = grid.scatter(1, places[..., None].expand_as(tokens), tokens)
        return grid.mT.unflatten(2, (side, side))

    def trace(self, images: Tensor) -> Trace:
        """Its activations are how the patches differ halfway through, while they still do."""
        weights, places = self._shown(images)
        first, patches = self.backbone.first_half(as_colour(images), places).tensor_split([1], 1)
        usual = patches.mean(1, keepdim=True)
        own = (patches - usual).flatten(0, 1)
        tokens = self.backbone.second_half(torch.cat([first, own.view_as(patches) + usual], 1))
        scores = self.class_head((tokens.float() * weights[..., None]).sum(1))
        side = self.backbone.grid
        shown = places.new_zeros(len(images), side**2).scatter(1, places, 1).view(-1, side, side)
        return Trace(scores, own, shown.cpu().numpy() > 0, shares_gradient=True)

    def _shown(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """The weights of the patches that are looked at, and their numbers in reading order."""
        filled = F.avg_pool2d((images > 0).float(), PATCH).flatten(1)
        count = int((filled > 0).sum(1).max())
        if self.spec.input.view == "lungs":
            usual = round(_SHOWN_PATCHES * filled.shape[1])
            count = usual if self.training else max(usual, count)
        places = (filled + 1e-4).topk(max(1, count)).indices.sort().values
        weights = filled.gather(1, places) + 1e-4
        return weights / weights.sum(1, keepdim=True) * _SCALE, places
