"""The stages of `rust/core/src/speech` in plain NumPy and float64, as the oracle for them."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.fft import dct
from scipy.special import expit

from voxtrace.dsp.cepstra import power_spectrogram
from voxtrace.speech.filter_bank import FilterBank

RATE = 16_000


def shifted(rows, offset):
    """For each row, the one that lies `offset` on. The first and the last repeat."""
    return rows.take(np.arange(len(rows)) + offset, 0, mode="clip")


def around(rows, start, stop):
    """For each row, the mean of those from `start` to `stop` places on, or else the nearest."""
    places = np.arange(len(rows))
    spans = zip((places + start).clip(0, len(rows) - 1), (places + stop).clip(1), strict=True)
    return np.array([rows[first:end].mean(axis=0) for first, end in spans])


def near(flags, reach):
    return around(flags, -reach, reach + 1) > 0


def levels_of(bank, passage, power, semitones=0.0):
    return power.astype(float) @ bank.weights(passage.front_end, semitones)


def cosines(rows, count):
    return dct(rows, norm="ortho")[:, :count]


def pitch_of(passage):
    return 12 * np.log2(passage.f0.astype(float) / 150)


def standard(rows):
    return (rows - rows.mean(axis=0)) / rows.std(axis=0)


def cepstral_frames(view, passage, semitones):
    levels, speech = levels_of(view.bank, passage, passage.spectra, semitones), passage.frames
    if denoising := view.denoising:
        noise = levels_of(view.bank, passage, passage.background, semitones)
        levels = np.maximum(levels - noise, denoising.kept * levels) + denoising.restored * noise
        levels += denoising.frame_floor * levels.mean(axis=1, keepdims=True)
    levels = np.maximum(levels + view.floor * levels[speech].mean(), view.least_power)
    cepstra = cosines(np.log(levels), view.cepstra)

    def with_deltas(rows):
        orders, offsets = [rows], np.arange(-view.delta_reach, view.delta_reach + 1)
        for _ in range(view.delta_orders):
            orders.append(sum(k * shifted(orders[-1], k) for k in offsets) / (offsets @ offsets))
        return np.hstack(orders)

    if denoising:
        frames = with_deltas(cepstra - cepstra[speech[passage.voiced]].mean(axis=0))
        return frames[speech[near(passage.voiced, denoising.voice_reach)]]
    if view.pauses == "cut first":
        return with_deltas(standard(cepstra[speech]))
    return with_deltas(cepstra) if view.pauses == "kept" else standard(with_deltas(cepstra)[speech])


def spectral_frames(view, passage, semitones):
    bands = levels_of(view.bank, passage, passage.power, semitones)
    nearby = around(bands.mean(axis=1), -view.level_reach, view.level_reach + 1)
    levels = np.log(bands / nearby[:, None] + view.floor) / 2.5 + 1
    pitch = np.nan_to_num(pitch_of(passage) - semitones)
    return np.c_[levels, pitch / 3, passage.voiced, 3 * passage.periodicity - 2]


def frame_features(settings, passage):
    voiced, reach, pitch = passage.voiced, settings.movement_reach, pitch_of(passage)
    bands = levels_of(settings.bank, passage, passage.power)
    typical = bands[voiced].mean(axis=0)
    levels = np.log(bands + settings.band_floor * typical + settings.overall_floor * typical.mean())
    levels -= levels[voiced].mean(axis=0)
    overall, now = levels.mean(axis=1, keepdims=True), cosines(levels, settings.movements)
    before, after = shifted(now, -reach), shifted(now, reach)
    multiples = np.float32(np.arange(2, settings.harmonics + 2) / 2 / (RATE / 512))
    bins = np.rint(passage.f0[voiced, None] * multiples).astype(int)
    power = np.take_along_axis(passage.power[voiced].astype(float), bins, 1)
    heights = np.log(power / power.max(axis=1, keepdims=True) + 1e-4)
    harmonics = np.zeros((len(pitch), settings.harmonics))
    harmonics[voiced] = 0.5 * (heights - heights.mean(axis=1, keepdims=True))
    return np.c_[
        0.6 * (levels - overall),
        0.5 * overall,
        0.25 * (after - before),
        0.2 * (after + before - 2 * now),
        harmonics,
        np.nan_to_num(pitch - np.nanmedian(pitch)).clip(-8, 8) / 3,
        4 * passage.periodicity - 3,
        np.nan_to_num(pitch) / 6,
    ]


def seam_features(passage, traces):
    edges = passage.front_end.bin_hertz.searchsorted([90, 500, 1000, 1750, 2750, 3750, 5400, 7100])
    bands = np.eye(len(edges) - 1).repeat(np.diff(edges), axis=0)
    power = passage.power[:, edges[0] : edges[-1]].astype(float)
    now, pitch = (power + 1e-7 * power.mean()) ** 0.25, pitch_of(passage)
    before, after, levels = shifted(now, -1), shifted(now, 1), now @ bands
    flux, bend = (np.abs(x) @ bands / levels for x in (after - now, after - 2 * now + before))
    return np.c_[
        traces,
        2 * np.log(flux + 0.01) + 4,
        2 * np.log(bend + 0.01) + 3,
        2 * np.log(levels / levels.mean(axis=0)),
        passage.voiced,
        3 * passage.periodicity - 2,
        np.nan_to_num(pitch) / 12,
        2 * np.nan_to_num(shifted(pitch, 1) - pitch).clip(-1.5, 1.5),
    ]


def rhythm(track, hop_ms):
    size = 1 << (3 * len(track) + 512).bit_length()
    spectrum, step_hz = np.fft.fft(track, size), 1000 / hop_ms / size
    power, reach = np.abs(spectrum) ** 2 + 1e-12, round(3 / step_hz)

    def nearby(values):
        return sliding_window_view(np.pad(values, reach, "wrap"), 2 * reach + 1).mean(axis=1)

    spectrum /= np.sqrt(nearby(np.minimum(power, 4 * nearby(power))))
    spectrum[np.abs((np.arange(size) * step_hz + 25) % 50 - 25) < 0.4] = 0
    bins = np.arange(round(14 / step_hz), round(80 / step_hz)) / 2
    phase, strength = np.angle(spectrum[np.rint(bins).astype(int)]), 0
    for number, weight in enumerate([1, 0.6, 0.3], 1):
        harmonic = spectrum[np.rint(number * bins).astype(int) % size]
        fading = np.exp(-2 * (np.pi * 0.006 * bins * step_hz) ** 2 * (number**2 - 1))
        strength += weight * fading * (harmonic * np.exp(-1j * number * phase)).real
    return strength.max()


def textures(samples):
    cells = -(-len(samples) // 3200)
    padded = np.pad(samples / np.ptp(samples), (312, cells * 3200 + 312 - len(samples)))
    grid = {"frame_ms": 64, "hop_ms": 25, "preemphasis": 0.9, "window": "hann"}
    power = power_spectrogram(padded, RATE, **grid)[:, 8:218].astype(float) + 1e-12
    bands, totals = power.reshape(-1, 14, 15).sum(axis=2), power.sum(axis=1, keepdims=True)
    measures, weights = np.hstack([*_of_harmonics(power), *_of_envelope(bands)]), np.sqrt(totals)
    by_cell = np.c_[measures, measures * weights, weights].reshape(cells, 8, -1).mean(axis=1)
    spans = (0, 1), (-2, 0), (1, 3), (-7, 0), (1, 8)
    means = np.stack([around(by_cell, *span) for span in spans], axis=1)
    means[:, :, measures.shape[1] : -1] /= means[:, :, -1:]
    means[:, :, -1] = np.log(means[:, :, -1] / means[:, :, -1].max(axis=1, keepdims=True) + 0.01)
    levels = totals.reshape(cells, 8).sum(axis=1)
    return means.reshape(cells, -1), 10 * np.log10(levels / max(levels.max(), 1e-2))


def _apart(rows, lag):
    return shifted(rows, -(lag // 2)), shifted(rows, lag - lag // 2)


def _of_harmonics(power):
    def zones(values):
        return values.reshape(len(values), 3, -1).sum(axis=2)

    bins, loudness = np.arange(8, 218), power**0.25
    peaks = loudness - around(loudness.T, -4, 5).T
    step, slope = shifted(peaks, 1) - peaks, np.gradient(shifted(peaks, 1) + peaks, axis=1) * bins
    strength, change, steepness = (zones(x**2) + 1e-12 for x in (peaks, step, slope))
    yield 3 * np.sqrt(strength / zones(loudness**2))
    for lag in 2, 4, 8, 16:
        product = zones(np.multiply(*_apart(peaks, lag)))
        yield 2 * product / np.sqrt(np.multiply(*_apart(strength, lag)))
    along = zones(step * slope)
    glide, hertz = 2 * along / np.sqrt(change * steepness), bins[:, None] * 1000 / 64
    yield from (np.abs(glide), glide[:, 1:] * glide[:, :-1], np.tanh(200 * abs(along) / steepness))
    combs = np.cos(2 * np.pi * hertz / np.geomspace(60, 500, 96)) * (hertz < 1500)
    yield ((peaks @ combs).max(axis=1) / np.sqrt(strength.sum(axis=1)) / 3)[:, None]


def _of_envelope(bands):
    total = bands.sum(axis=1, keepdims=True)
    nearby = around(total, -20, 21)
    level, shape = np.log(total / nearby + 1e-3) / 2, np.log(bands + 3e-3 * total + 1e-4 * nearby)
    shape -= shape.mean(axis=1, keepdims=True)
    yield from (level, np.abs(level))
    for lag in 2, 5, 10:
        fall, turn = np.subtract(*_apart(level, lag)), np.subtract(*_apart(shape, lag))
        broad = (turn[:, :-2] + turn[:, 1:-1] + turn[:, 2:]) / 3
        yield from ((-fall).clip(0, 2), fall.clip(0, 2))
        yield from (np.abs(x).mean(axis=1, keepdims=True) for x in (turn, broad))


def steady_tones(hertz, kinds):
    pitch, in_tone = 12 * np.log2(hertz), np.zeros(len(hertz), bool)
    for frames, semitones in kinds:
        for start in np.flatnonzero(np.ptp(sliding_window_view(pitch, frames), 1) < semitones):
            in_tone[max(0, start - 5) : start + frames + 5] = True
    return in_tone


def whines(power, reach, ratios):
    (prominence, steadiness, faintest), totals = ratios, power.sum(axis=1)
    ranked = np.sort(power[totals > 1e-8 * totals.max()], axis=0)
    quiet, usual, often = (ranked[len(ranked) * a // b] for a, b in [(1, 8), (1, 3), (2, 3)])
    floor = np.median(sliding_window_view(np.pad(quiet, reach, "reflect"), 2 * reach + 1), axis=1)
    skirt = sliding_window_view(np.pad(often, reach), 2 * reach + 1).max(axis=1)
    bars = [floor * prominence, usual / steadiness, skirt / 1000]
    return np.flatnonzero((quiet > bars).all(axis=0) & (quiet > totals.mean() / faintest))


def emptiness_and_mirroring(power):
    """Of spectra with bins of 31.25 Hz."""
    levels, offsets = power[:, 48:109].mean(axis=1), np.arange(19, 99)
    loud = power[levels >= np.median(levels)].astype(float) / levels.max()
    details = [np.diff(np.log(loud[:, 128 + x] + 1e-12)) for x in (offsets, -offsets)]
    upper, lower = ((x - x.mean(axis=0)).ravel() for x in details)
    return loud[:, 144:176].mean() / loud[:, 48:109].mean(), np.corrcoef(upper, lower)[0, 1]


def quietest_mean(power, weights, silence, one_in):
    levels = power.astype(float) @ weights
    audible = np.flatnonzero(levels > silence * levels.max())
    return power[audible[np.argsort(levels[audible])][: len(audible) // one_in + 1]].mean(axis=0)


def voice_likeness(passage, bank):
    power = passage.power[passage.voiced][:: passage.voiced.sum() // 100 + 1].astype(float)
    richness = np.sort(power)[:, :-12].sum(axis=1) / power.sum(axis=1)
    bands = levels_of(bank, passage, power)
    shape = np.log(bands / bands.sum(axis=1, keepdims=True) + 1e-4)
    glide = np.nanmedian(np.abs(np.diff(pitch_of(passage))))
    return glide, np.quantile(richness, 0.75), shape.std(axis=0).mean()


def scene(passage):
    span = passage.spectra[passage.frames[0] : passage.frames[-1] + 1]
    speech, every = (x[:: len(x) // 600 + 1].astype(float) for x in (passage.power, span))

    def decibels(power):
        return 10 * np.log10(power / speech[:, 8:112].mean() + 1e-6)

    voiced = np.isin(np.arange(len(passage.spectra)), passage.frames[passage.voiced])
    gaps = np.vstack([passage.spectra[~near(voiced, 8)], passage.background])
    envelopes = decibels(levels_of(FilterBank((400, 3400), 500, 4), passage, span))
    return {
        "pauses": decibels(passage.background),
        "quiet": decibels(np.sort(every, axis=0)[: len(every) // 3 + 1].mean(axis=0)),
        "gaps": decibels(np.sqrt(gaps).mean(axis=0) ** 2),
        "long_term": decibels(speech).mean(axis=0),
        "patterns": _patterns(passage),
        "fall_db": np.quantile((envelopes - shifted(envelopes, 5)).mean(axis=1), 0.95),
    }


def _patterns(passage):
    levels = levels_of(FilterBank((250, 3500), 500, 12), passage, passage.spectra)
    typical = levels[passage.frames].mean(axis=0)
    shapes = cosines(np.log(levels + 1e-2 * typical + 1e-3 * typical.mean()), 3)
    shapes = np.pad(shapes, ((3, 17), (0, 0)), "edge")
    shapes = shapes[:-2] + shapes[1:-1] + shapes[2:]
    now, growing = shapes[2:-2], shapes[4:, 0] > shapes[:-4, 0]
    sounds = np.c_[now > np.median(now[passage.frames], axis=0), growing] @ [1, 2, 4, 8]
    codes = sum(sounds[passage.frames + lag] * 16**i for i, lag in enumerate([0, 7, 14]))
    return np.bincount(codes, minlength=4096) / len(passage.frames)


def copy_shares(traces):
    repeats = traces[:, 2:9:2] * [0.5, 0.2, 0.4, 0.3] + [0.8, 0.3, 0.4, 0.4]
    beyond = repeats[:, 1:].max(axis=1) - repeats[:, 0]
    return np.mean(repeats.max(axis=1) > 2.5), np.mean(beyond > 1)


def seam_tracks(odds, frames):
    guesses, tracks = expit(odds), np.zeros((2, frames[-1] - frames[0] + 1))
    tracks[:, frames - frames[0]] = (guesses - guesses.mean(axis=0)).T
    return tracks


def votes(outputs):
    weights = np.exp(np.clip(outputs[:, 2:4], -6, 3), dtype=np.float64)
    return np.hstack([5 * weights * outputs[:, :2], weights, outputs[:, 4:]])


def steps(windowing, frames):
    phrases = np.r_[0, np.flatnonzero(np.diff(frames) > windowing.pause) + 1, len(frames)]
    lengths = np.diff(phrases)
    counts = np.maximum(1, np.rint(lengths / windowing.step)).astype(np.intp)
    phrase = np.arange(len(counts)).repeat(counts)
    within = np.arange(len(phrase)) - (np.cumsum(counts) - counts)[phrase]
    edges = np.r_[phrases[phrase] + within * lengths[phrase] // counts[phrase], len(frames)]
    return np.column_stack([edges[:-1], edges[1:]]), within == 0


def spread(windowing, frames, voices, length):
    places, bounded = np.arange(length), np.r_[-np.inf, frames, np.inf]
    after = np.searchsorted(frames, places)
    since, until = places - bounded[after], bounded[after + 1] - places
    in_margin = np.minimum(since, until) <= windowing.margin
    in_pause = since + until <= windowing.longest_pause
    return np.where(in_margin | in_pause, voices[after - (since < until)], -1)


def reach(speech, pause):
    speech, pause = (np.convolve(x, np.ones(9), "same") for x in (speech, pause))
    clear = (speech > 2 * pause) & (speech > 1e-5 * speech.max())
    ends = np.flatnonzero(clear & (np.cumsum(clear) > 0.7 * np.arange(len(clear)) - 10))
    return ends.max(initial=0)


def cliff(hertz, speech):
    ceiling = 10 * np.log10(np.maximum.accumulate(speech[::-1])[::-1] + 1e-30)
    before, after = (np.interp(hertz * 2 ** (x / 12), hertz, ceiling) for x in (-1, 1))
    fall = (before - after) * (hertz > 1000)
    steepest = np.argmax(fall > 0.9 * fall.max())
    return np.argmax(ceiling < before[steepest] - 7) if fall.max() >= 22 else None
