"""Draws the pictures of docs/studies.md into this folder: python docs/pictures/draw_studies.py

The studies are kept in the current folder, as `riskpath study` keeps them, and resume from there.
"""

from pathlib import Path

from PIL import Image

from riskpath import studies

# The figures that the page shows.
SHOWN = {
    "intervals": ["levels", "rules", "holdout"],
    "committee": ["levels", "rules"],
    "perceptron": ["curve", "entropy"],
    "kernel-width": ["widths"],
    "consistency": ["convergence"],
    "hidden-units": ["levels", "rules"],
    "bias-variance": ["trade-off", "fits"],
}

if __name__ == "__main__":
    for name, figures in SHOWN.items():
        folder = Path(f"study-{name}")
        studies.run(name, out=folder, n_jobs=-1)
        for file in (f"{name}-{figure}.png" for figure in figures):
            picture = Image.open(folder / file).convert("RGB")
            small = picture.quantize(48, Image.Quantize.FASTOCTREE)
            small.save(Path(__file__).with_name(file), optimize=True)
