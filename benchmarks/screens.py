"""Drawing viewers' screenshots and montages around scans."""

import cv2
import numpy as np

from covidviz.scans.framing import Box, resize
from covidviz.scans.scan import Grey

THEMES = {"dark": (0, 45, 70, 220), "light": (0, 240, 215, 30), "grey": (30, 55, 85, 200)}


def in_viewer(scan: Grey, theme: str | None = "dark") -> tuple[Grey, Box]:
    """A screen with toolbar, thumbnails and overlay text, or with only the text if no `theme`."""
    ground, panel, bar, ink = THEMES[theme or "dark"]
    screen = np.full((1080, 1920), ground, np.uint8)
    if theme:
        screen[:, :260], screen[:, 1640:], screen[:80] = panel, panel, bar
        for left in range(20, 1500, 56):
            cv2.circle(screen, (left + 18, 40), 16, (ink,), 2, cv2.LINE_AA)
        for top in range(100, 900, 220):
            screen[top : top + 190, 35:225] = resize(scan, 190, 190)
        for top in range(120, 1000, 22):
            cv2.putText(screen, "Series 2, chest, 1 image", (1655, top), 0, 0.55, (ink,), 1, 16)
    box = slice(100, 1060), slice(470, 1430)
    screen[box] = cv2.resize(scan, (960, 960), interpolation=cv2.INTER_CUBIC)
    for left, top in ((275, 120), (275, 150), (275, 1040), (1380, 120), (1380, 1040)):
        cv2.putText(screen, "W 4096 L 2048 Zoom", (left, top), 0, 0.7, (230,), 2, cv2.LINE_AA)
    return screen, box


def montage(rows: list[list[Grey]], gap: int = 0, level: int = 255) -> tuple[Grey, list[Box]]:
    """Scans in a grid, 500 pixels each."""
    pitch = 500 + gap
    sheet = np.full((len(rows) * pitch - gap, len(rows[0]) * pitch - gap), level, np.uint8)
    boxes = []
    for row, scans in enumerate(rows):
        for column, scan in enumerate(scans):
            top, left = row * pitch, column * pitch
            boxes.append((slice(top, top + 500), slice(left, left + 500)))
            sheet[boxes[-1]] = cv2.resize(scan, (500, 500), interpolation=cv2.INTER_CUBIC)
    return sheet, boxes
