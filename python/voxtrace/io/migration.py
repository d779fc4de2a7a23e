"""Opens files of format 1, by filling in the settings that they implied (`format1.json`)."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from voxtrace.io.records import Arrays

Tree = dict[str, Any]


def from_format_1(kind: str, settings: Tree, arrays: Arrays) -> Tree:
    """The tree that format 2 has for the same model."""
    old = dict(settings)
    for name, array in arrays.items():  # "fold.0.biases.1" goes to old["fold"]["0"]["biases"]["1"]
        *folders, last = name.split(".")
        branch = old
        for folder in folders:
            branch = branch.setdefault(folder, {})
        branch[last] = array
    implied = json.loads(Path(__file__).with_name("format1.json").read_bytes())
    return _KINDS[kind](old, implied)


def _listed(numbered: Tree) -> list[Any]:
    return [numbered[str(i)] for i in range(len(numbered))]


def _network(old: Tree) -> Tree:
    return {part: _listed(old[part]) for part in ("weights", "biases")}


def _voice_model(old: Tree, implied: Tree) -> Tree:
    fitted = {"networks": [*map(_network, _listed(old["fold"]))], "head": old["head"]}
    return {"front_end": implied["front_end"], **implied["voice"], **fitted, "folds": old["folds"]}


def _voice(old: Tree, implied: Tree) -> Tree:
    labels = {name: old[name] for name in ("classes", "parameters") if name in old}
    if "folds" in old:
        return labels | {"model": _voice_model(old, implied)}
    network = _network(old) | {"activation": old["activation"]}
    features = {"preset": "zhang2024", "speech": implied["plain_speech"]}
    return labels | {"model": {"features": features, "network": network}}


def _back_end(old: Tree, implied: Tree) -> Tree:
    return {**implied["back_end"], **{name: old[name] for name in ("centre", "nuisance", "cohort")}}


def _calibration(old: Tree, terms: list[str]) -> Tree:
    """With n pairs of a kind, its odds were bounded at n + 1 to 1."""
    fitted = dict(old["calibration"])
    limits = np.log10(fitted.pop("pairs") + 1) * [[-1, 1]]
    return fitted | {"terms": terms, "limits": limits, "softness": 1}


def _comparison(old: Tree, implied: Tree) -> Tree:
    bands = []
    for name, views in implied["views"].items():
        ubms = [old[name][str(i)] for i in range(len(views))]
        embedder = {"front_end": implied["front_end"], "views": views, "ubms": ubms}
        band = {"embedder": embedder | implied["embedder"], **implied["bands"][name]}
        bands.append(band | {"back_end": _back_end(old[name], implied)})
    scorer = {"voice": _voice_model(old, implied), "bands": bands, **implied["scorer"]}
    if old["novelty"].any():
        scorer["novelty"] = {"weights": old["novelty"], **implied["novelty"]}
    population = {"population": old["population"], "speakers": old["reference_speakers"]}
    return {
        "scorer": scorer,
        "calibration": _calibration(old, implied["terms"]),
        "reference": old["reference"] | population,
        "speakers": old["speakers"],
    }


def _embeddings(old: Tree, implied: Tree) -> Tree:
    calibration = _calibration(old, ["constant"])
    parameters = {name: old[name] for name in ("nap_rank", "calibration_share")}
    fitted = {"back_end": _back_end(old, implied), "calibration": calibration}
    return fitted | {"speakers": old["speakers"], "parameters": parameters}


def _ubm(old: Tree, implied: Tree) -> Tree:
    mfcc = old["front_end"]
    front_end = {name: mfcc[name] for name in ("sample_rate", "frame_ms", "hop_ms", "preemphasis")}
    front_end |= {"window": "hamming", "speech": implied["plain_speech"]}
    bank = {"band_hz": [20, mfcc["sample_rate"] / 2], "knee_hz": 700, "filters": mfcc["n_filters"]}
    view = {
        "bank": bank | {"averaging": False},
        "cepstra": mfcc["n_mfcc"],
        "delta_orders": mfcc["differences"],
        "delta_reach": 2,
        "floor": 0,
        "least_power": 1e-16,
        "pauses": "cut last" if mfcc["speech_only"] else "kept",
    }
    embedder = {"front_end": front_end, "views": [view], "ubms": [old["ubm"]]}
    return {"embedder": embedder | {"relevance": old["relevance"]}, "parameters": old["training"]}


def _verifier(old: Tree, implied: Tree) -> Tree:
    parameters = old["verifier"]
    if parameters["kernel"] == "gmm":
        scorer = {"ubm": old["ubm"], "relevance": old["relevance"], "means": old["means"]}
    else:
        machines = {"kernel": parameters["kernel"], "cost": parameters["C"], "rbf_sigma": 1.6}
        scorer = old["svm"] | machines
    fitted = {"supervectors": _ubm(old, implied), "scorer": scorer}
    return fitted | {"speakers": old["speakers"], "parameters": parameters}


_KINDS = {
    "voice": _voice,
    "comparison": _comparison,
    "embeddings": _embeddings,
    "ubm": _ubm,
    "verifier": _verifier,
    "checkpoint": lambda *_: {},  # the training starts again
}
