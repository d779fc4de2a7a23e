"""`voxtrace train`."""

from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path
from typing import Any

import click

import voxtrace as vt
from voxtrace.cli import _options as options
from voxtrace.cli._output import NO_NAP, echo, exit_if_failed, print_errors, print_table, printable
from voxtrace.cli._selection import read_inputs
from voxtrace.errors import InputError
from voxtrace.io.atomic import check_output


@click.group
def train() -> None:
    """Train a model on your own recordings."""


@train.command
@options.inputs
@options.model_output
@click.option(
    "--effort",
    type=float,
    help="Scales the clips drawn and the training steps.",
    show_default="1 from 400 speakers up, less with fewer",
)
@options.seed("For the disguises and the first weights.")
@options.scheduler
def voice(inputs: tuple[Path, ...], output: Path, effort: float | None, seed: int) -> None:
    """Train the model of sex and shift that `analyze` uses.

    INPUT lists undisguised speech in the columns path, speaker and sex; the command makes its own
    disguises and channels. A good model needs hundreds of speakers, and then some minutes.

    \b
    Example:
      voxtrace train voice corpus.csv -o voice.safetensors
    """
    from voxtrace.speech.screening import usable
    from voxtrace.voice.voice_training import train_voice_model

    listed = read_inputs(*inputs, require=("speaker", "sex"))
    check_output(output, listed)
    recordings, left_out = usable(listed, ("speaker", "sex"))
    print_errors("Left out", left_out)
    sexes, speakers = [r.sex == "F" for r in recordings], [str(r.speaker) for r in recordings]
    model = train_voice_model(recordings, sexes, speakers, effort=effort, seed=seed)
    model.save(output, listed)
    echo(f"Wrote {printable(output)}, from {len(model.speakers)} speakers")
    if left_out:
        raise SystemExit(1)


@train.command
@options.inputs
@options.model_output
@click.option("--population", help="Who the speakers are, in words, for reports.")
@click.option("--voice", type=Path, help="A model from `train voice`, to guide the shift search.")
@click.option(
    "--components",
    "n_components",
    type=int,
    help="Size of each background model.",
    show_default="128",
)
@options.ubm
@options.encoder
@click.option("--noise", type=Path, help="A folder of ambient sound, without speech, to train in.")
@options.seed("For the disguises, the channels and the k-means start.")
@options.scheduler
def comparison(inputs: tuple[Path, ...], output: Path, **settings: Any) -> None:
    """Train the model that `compare`, `score` and `search` use.

    INPUT lists undisguised speech in the columns path, speaker, session and sex, and perhaps corpus
    and language. Each speaker calibrates the model without having been heard by the parts that
    score them. With under a few hundred speakers, recalibrating the shipped model with
    `voxtrace validate` will serve better.

    \b
    Examples:
      voxtrace train comparison corpus.csv -o own.safetensors --population "adults from Leeds"
      voxtrace train comparison corpus.csv --encoder campplus.onnx -o neural.safetensors
    """
    from voxtrace.speaker.comparison_training import train_comparison_model
    from voxtrace.speaker.encoder import NeuralEmbedder
    from voxtrace.speech.screening import usable

    listed = read_inputs(*inputs, require=("speaker",))
    settings["noise"] = read_inputs(settings["noise"]) if settings["noise"] else []
    sources = [*listed, *settings["noise"], settings["voice"], settings["ubm"]]
    if settings["encoder"] is not None:
        if settings["ubm"] or settings["n_components"] is not None:
            raise InputError("--encoder takes the place of the UBMs of --ubm and --components")
        settings["encoder"] = NeuralEmbedder.open(settings["encoder"])
        sources.append(settings["encoder"].file.path)
    check_output(output, sources)
    recordings, left_out = usable(listed, ("speaker",))
    print_errors("Left out", left_out)
    settings["population"] = settings["population"] or f"the speakers of {inputs[0].name}"
    model = train_comparison_model(recordings, **options.given(settings)).model
    model.save(output, sources)
    if checks := [astuple(check) for check in model.reference.checks]:
        print_table(
            "Each corpus, calibrated on the others", ["corpus", "strangers over 10", "Cllr"], checks
        )
    low, high = model.calibration.bounds()
    echo(
        f"Wrote {printable(output)}. Calibrated on {model.reference.speakers} speakers, it "
        f"supports log10 LR {low:+.1f} to {high:+.1f}."
    )
    if left_out:
        raise SystemExit(1)


@train.command
@options.inputs
@options.model_output
@click.option("--noise", type=Path, help="A folder of recordings with no speech, for backgrounds.")
@options.seed("For the calls, the music and the first weights.")
@options.scheduler
def turns(inputs: tuple[Path, ...], output: Path, noise: Path | None, seed: int) -> None:
    """Train the model of music and of turns that `diarize` uses.

    INPUT lists undisguised speech, one voice to a recording, in the columns path and speaker; the
    command makes its own calls, crowds and music. A good model needs a thousand speakers.

    \b
    Example:
      voxtrace train turns corpus.csv -o turns.safetensors
    """
    from voxtrace.speaker.diarizer_training import train_diarizer
    from voxtrace.speech.screening import usable

    listed, noises = read_inputs(*inputs, require=("speaker",)), read_inputs(noise) if noise else []
    check_output(output, sources := [*listed, *noises])
    recordings, left_out = usable(listed, ("speaker",))
    print_errors("Left out", left_out)
    train_diarizer(recordings, noises=noises, seed=seed).save(output, sources)
    echo(f"Wrote {printable(output)}, from {len({r.speaker for r in recordings})} speakers")
    if left_out:
        raise SystemExit(1)


def _background_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add what `train ubm` and `train verifier` share."""
    for option in [
        options.scheduler,
        click.option(
            "--cache",
            type=Path,
            help="Keep features and progress in this folder.",
            show_default="MODEL.cache, removed once the model is written",
        ),
        options.seed("For the k-means start.", "random_state"),
        options.iterations,
        click.option(
            "--components",
            "n_components",
            type=int,
            help="Size of the background model.",
            show_default="256; xing2010: 1024",
        ),
        click.option(
            "--preset",
            type=click.Choice(["default", "xing2010"]),
            default="default",
            help="The features, and the defaults that suit them.",
        ),
        options.model_output,
        options.inputs,
    ]:
        command = option(command)
    return command


@train.command
@_background_options
def ubm(inputs: tuple[Path, ...], output: Path, **settings: Any) -> None:
    """Train a universal background model on files, folders or manifests.

    Features stream from disk. After an interruption, the same command goes on where it stopped.
    Use the model with `voxtrace train verifier --ubm` or `voxtrace.Supervectors.load`.

    \b
    Example:
      voxtrace train ubm corpus.csv -o ubm.safetensors --components 512
    """
    _fit(model := vt.Supervectors(**settings), read_inputs(*inputs), output, inputs)
    exit_if_failed(model.skipped_.values(), "Left out")


@train.command
@_background_options
@click.option(
    "--kernel",
    type=click.Choice(["nap", "kl", "linear", "poly", "rbf", "gmm"]),
    default="nap",
    help="The SVM kernel, or gmm for plain GMM-UBM scoring.",
)
@options.nap_rank
@options.ubm
def verifier(inputs: tuple[Path, ...], output: Path, **settings: Any) -> None:
    """Train a supervector verifier, and enrol every speaker of the corpus.

    Open the model with `voxtrace.SpeakerVerifier.load` to score recordings or enrol more speakers.

    \b
    Example:
      voxtrace train verifier corpus.csv -o verifier.safetensors --preset xing2010
    """
    recordings = read_inputs(*inputs, require=("speaker",))
    if nameless := [recording.name for recording in recordings if recording.speaker is None]:
        raise InputError(f"{nameless[0]}: has no speaker")
    _fit(model := vt.SpeakerVerifier(**settings), recordings, output, [*inputs, settings["ubm"]])
    used = {recording for i, recording in enumerate(recordings) if i not in model.skipped_}
    if model.kernel == "nap" and len(used) == len(model.classes_):
        echo(f"{NO_NAP}. The model scores as with --kernel kl.", err=True)
    exit_if_failed(model.skipped_.values(), "Left out")


def _fit(model: Any, recordings: Sequence[Any], output: Path, inputs: Sequence[Any]) -> None:
    """Fit and save an estimator, leaving out the recordings that it cannot use."""
    from voxtrace.models.cache import remove_cache

    check_output(output, [*inputs, *recordings])
    lasting_cache = model.cache
    model.set_params(errors="skip", cache=lasting_cache or output.with_name(f"{output.name}.cache"))
    try:
        model.fit(recordings, [recording.speaker for recording in recordings]).save(output)
    except KeyboardInterrupt:
        echo(f"The same command goes on from what is in {printable(model.cache)}", err=True)
        raise
    if not lasting_cache:
        remove_cache(model.cache)
    used = len(recordings) - len(model.skipped_)
    echo(f"{printable(output)}: trained on {used} of {len(recordings)} recordings")
