"""The vision transformer of DINOv2-small. Its layers are named as timm's are."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

WIDTH = 384
PATCH = 16  # DINOv2's own is 14, which divides none of the views' sizes
_HEADS, _BLOCKS, _NORM_EPSILON = 6, 12, 1e-6
_MOST_SKIPPED = 0.1  # of pictures in training, by the last block. The first skips none
_LOCAL_BLOCKS = 7  # after more, a tuned network's tokens all speak of the whole picture


class _Block(nn.Module):
    """Attention and then a perceptron, each added to the tokens at a learnt gain."""

    def __init__(self, skipped: float) -> None:
        super().__init__()
        self._skipped = skipped
        self.norm1, self.norm2 = (nn.LayerNorm(WIDTH, _NORM_EPSILON) for _ in range(2))
        self.attn = nn.ModuleDict(
            {"qkv": nn.Linear(WIDTH, 3 * WIDTH), "proj": nn.Linear(WIDTH, WIDTH)}
        )
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(WIDTH, 4 * WIDTH), "fc2": nn.Linear(4 * WIDTH, WIDTH)}
        )
        self.ls1, self.ls2 = (
            nn.ParameterDict({"gamma": torch.full((WIDTH,), 1e-5)}) for _ in range(2)
        )

    def forward(self, tokens: Tensor) -> Tensor:
        by_head = self.attn["qkv"](self.norm1(tokens)).unflatten(2, (3, _HEADS, -1))
        attended = F.scaled_dot_product_attention(*by_head.permute(2, 0, 3, 1, 4))
        tokens = self._add(tokens, self.ls1, self.attn["proj"](attended.transpose(1, 2).flatten(2)))
        hidden = F.gelu(self.mlp["fc1"](self.norm2(tokens)))
        return self._add(tokens, self.ls2, self.mlp["fc2"](hidden))

    def _add(self, tokens: Tensor, gain: nn.ParameterDict, change: Tensor) -> Tensor:
        """With stochastic depth: in training, some pictures go without the change."""
        gamma = gain["gamma"]
        if self.training:
            gamma = F.dropout(tokens.new_ones(len(tokens), 1, 1), self._skipped) * gamma
        return torch.addcmul(tokens, gamma, change)


class VisionTransformer(nn.Module):
    """For square pictures of `size` pixels, of whose patches it may look at only some."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.grid = size // PATCH
        self.cls_token = nn.Parameter(torch.zeros(1, 1, WIDTH))
        self.pos_embed = nn.Parameter(torch.empty(1, 1 + self.grid**2, WIDTH))
        nn.init.uniform_(self.pos_embed, -0.035, 0.035)
        self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, WIDTH, PATCH, PATCH)})
        self.blocks = nn.Sequential(
            *(_Block(_MOST_SKIPPED * x / (_BLOCKS - 1)) for x in range(_BLOCKS))
        )
        self.norm = nn.LayerNorm(WIDTH, _NORM_EPSILON)

    def first_half(self, pictures: Tensor, places: Tensor) -> Tensor:
        """The class token, then those of the patches at `places`, counted row by row."""
        patches = self.patch_embed["proj"](pictures).flatten(2).mT + self.pos_embed[:, 1:]
        chosen = patches.gather(1, places[..., None].expand(-1, -1, WIDTH))
        first = (self.cls_token + self.pos_embed[:, :1]).expand(len(pictures), -1, -1)
        return self.blocks[:_LOCAL_BLOCKS](torch.cat([first, chosen], 1))

    def second_half(self, tokens: Tensor) -> Tensor:
        """From `first_half` to the patches' last tokens, (batch, places, WIDTH)."""
        return self.norm(self.blocks[_LOCAL_BLOCKS:](tokens))[:, 1:]

    def resampled(self, state: dict[str, Tensor]) -> dict[str, Tensor]:
        """Weights made for other patches or pictures, fitted to these."""
        from timm.layers import resample_abs_pos_embed, resample_patch_embed  # slow to import

        positions, filters = "pos_embed", "patch_embed.proj.weight"
        return state | {
            positions: resample_abs_pos_embed(state[positions], [self.grid] * 2),
            filters: resample_patch_embed(state[filters], [PATCH] * 2),
        }
