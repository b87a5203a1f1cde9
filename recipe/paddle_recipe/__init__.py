"""The build's own scripts. Run one as `python -m paddle_recipe.NAME`, with recipe/ on the path."""

from pathlib import Path

RECIPE = Path(__file__).resolve().parent.parent
