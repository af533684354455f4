"""The options of `--recipe paper`. Each defaults to None, which leaves the paper's own setting."""

from typing import Annotated, Any

import typer


def _option(help: str) -> Any:
    return typer.Option(metavar="N", help=help, rich_help_panel="The recipe 'paper'")


Strategy = Annotated[int | None, _option("1, the default, fine-tunes; 2 pre-trains on the release first.")]
PretrainSteps = Annotated[int | None, _option("Strategy 2's batches of pre-training. Default: 15000.")]
Epochs = Annotated[int | None, _option("Epochs of fine-tuning. Default: 3.")]
BatchSize = Annotated[int | None, _option("Default: 64.")]
LearningRate = Annotated[float | None, _option("Default: 2e-5.")]
MaxTokens = Annotated[int | None, _option("Longer pairs are cut. Default: 128.")]
