"""Every format gives the whole recording on its true timeline, or a clear error."""

import io
import os
import struct
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from scipy import signal
from scipy.io import wavfile

from recordings import channels
from voxtrace import InputError, VoxtraceError
from voxtrace.io.audio import load

VIDEO = "ffmpeg -f lavfi -i color=s=32x32:d=6:r=5"
LOSSLESS = [
    "sox IN OUT.wav",
    "sox IN -b 24 OUT.wav",
    "sox IN -B -b 24 -t wavpcm OUT.wav",
    "sox IN -e float OUT.wav",
    "sox IN OUT.flac",
    "sox IN OUT.aiff",
    "sox IN OUT.au",
    "sox IN OUT.sph",
    "ffmpeg -i IN -rf64 always OUT.wav",
    "ffmpeg -i IN OUT.w64",
    "ffmpeg -i IN OUT.caf",
    "ffmpeg -i IN -c:a alac -movflags faststart OUT.m4a",
    "ffmpeg -i IN -c:a flac OUT.oga",
]
PIPED = [f"ffmpeg -i IN -f {name} -" for name in ("wav", "flac", "aiff", "au", "caf")]
PIPED += ["ffmpeg -i IN -c:a pcm_s24le -f wav -", "sox --ignore-length IN -t wav -"]
LOSSY = [
    "sox IN -r 8000 -e u-law OUT.wav",
    "sox IN -r 8000 -e a-law OUT.wav",
    "sox IN -r 8000 -e u-law OUT.sph",
    "sox IN -e ima-adpcm OUT.wav",
    "sox IN -e ms-adpcm OUT.wav",
    "sox IN -r 8000 -e gsm OUT.wav",
    "sox IN -r 8000 -C 7 OUT.amr-nb",
    "sox IN -r 192000 -c 2 OUT.flac",
    "sox IN OUT.ogg",
    "ffmpeg -i IN -ar 44100 -ac 2 OUT.mp3",
    "ffmpeg -i IN -q:a 4 -write_xing 0 OUT.mp3",
    "ffmpeg -i IN -c:a libmp3lame OUT.wav",
    *(f"ffmpeg -i IN OUT.{suffix}" for suffix in ("opus", "m4a", "aac", "wma", "webm")),
    *(f"{VIDEO} -i IN OUT.{suffix}" for suffix in ("mp4", "mkv", "avi", "wmv")),
]


def match(path, speech):
    """How well the first and the last words agree with the source, and how late each comes."""
    found, results = load(path, 16000).samples, []
    for start in (0, 48000):
        part = speech[start : start + 32000]
        padded = np.pad(found, 4000)[start : start + 40000]
        lag = signal.correlate(padded, part, "valid").argmax()
        results.append((np.corrcoef(padded[lag : lag + 32000], part)[0, 1], (lag - 4000) / 16000))
    return np.transpose(results), found


@pytest.mark.parametrize("command", LOSSLESS + PIPED)
def test_lossless_containers_give_the_same_samples(command, convert, speech):
    path = convert(command)
    path = path.rename(path.with_name("call12:30 é.mp3"))
    np.testing.assert_array_equal(load(path).samples, speech)
    np.testing.assert_array_equal(channels(io.BytesIO(path.read_bytes()))[0], [speech])
    np.testing.assert_array_equal(load(path, start=1, end=4).samples, speech[16000:64000])


@pytest.mark.parametrize("command", LOSSY)
def test_lossy_formats_keep_the_timeline(command, convert, speech):
    (likeness, delay), found = match(convert(command), speech)
    assert likeness.min() > 0.6
    assert abs(delay).max() < 0.1
    assert abs(delay[1] - delay[0]) < 0.002
    assert len(found) / 16000 == pytest.approx(5, abs=0.15)
    assert abs(found[80000:]).max(initial=0) < 1.5 * abs(speech[-2000:]).max() + 0.01


@pytest.mark.parametrize("command", [c for c in LOSSLESS + LOSSY if "amr" not in c])
def test_truncated_files_are_errors(command, convert):
    path = convert(command)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * 0.7) | 1])
    with pytest.raises(InputError, match=rf"{path.name}: .*truncated"):
        load(path)


@pytest.mark.parametrize("command", ["sox IN OUT.wav", "sox IN OUT.aiff", "ffmpeg -i IN OUT.mp3"])
def test_the_error_says_how_to_use_what_is_left(command, convert):
    path = convert(command)
    whole = load(path).samples
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=r"\(end=2\.\d+\)") as caught:
        load(path)
    end = float(str(caught.value).split("end=")[1][:-1])
    np.testing.assert_array_equal(load(path, end=end).samples[:32000], whole[:32000])


@pytest.mark.parametrize("command", ["sox IN OUT.flac", "sox IN OUT.ogg", PIPED[1]])
def test_damage_in_the_middle_is_an_error(command, convert):
    data = bytearray((path := convert(command)).read_bytes())
    data[len(data) * 3 // 4] ^= 0x55
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        load(path)


@pytest.mark.parametrize("suffix", ["mp3", "aac", "m4a", "wma", "opus", "webm", "ts"])
@pytest.mark.parametrize("byte", [0, 0x55])
def test_an_erased_stretch_never_shifts_the_timeline(suffix, byte, convert):
    data = np.fromfile(path := convert(f"ffmpeg -i IN OUT.{suffix}"), "u1")
    whole = load(path).seconds
    data[len(data) // 4 :][:1500] = byte
    data.tofile(path)
    try:
        assert load(path).seconds == pytest.approx(whole, abs=0.05)
    except InputError as error:
        assert "damaged" in str(error)  # noqa: PT017


@pytest.mark.parametrize("encoding", ["", "-b 24", "-e u-law", "-e ima-adpcm"])
@pytest.mark.parametrize("length", [0, 6144, 0xFFFFFFFF])
def test_a_length_left_unfinished_by_the_recorder(encoding, length, convert):
    path = convert(f"sox IN {encoding} OUT.wav")
    whole, data = load(path).samples, bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, length)
    struct.pack_into("<I", data, 4, 0)
    path.write_bytes(data)
    np.testing.assert_array_equal(load(path).samples, whole)


def test_tags_after_the_sound_are_not_sound(wav, speech, tmp_path):
    for tag in (b"LIST" + struct.pack("<I", 900), b"bext" + struct.pack("<I", 900), b"ID3\3\0"):
        (path := tmp_path / "tagged.wav").write_bytes(wav.read_bytes() + tag + b"x" * 900)
        np.testing.assert_array_equal(load(path).samples, speech)


def test_gaps_and_a_late_start_become_silence(convert, speech):
    gap = convert(r"ffmpeg -i IN -af aselect=not(between(t\,2.1\,2.8)) -c:a pcm_s16le OUT.mka")
    (likeness, delay), _ = match(gap, speech)
    assert likeness.min() > 0.99
    assert abs(delay).max() < 0.002
    late = load(convert(f"{VIDEO} -itsoffset 1 -i IN -c:a flac OUT.mkv")).samples
    np.testing.assert_array_equal(late, np.pad(speech, (16000, 0)))


@pytest.mark.parametrize(("magic", "rate"), [(b"#!AMR\n", 8000), (b"#!AMR-WB\n", 16000)])
def test_amr_silence_frames_take_their_time(magic, rate, tmp_path):
    spoken, noise = (b"\4" + bytes(12), b"\x44") if rate == 8000 else (b"\4" + bytes(17), b"\x4c")
    quiet = noise + bytes(5) + b"\x7c" * 24
    (path := tmp_path / "memo").write_bytes(magic + quiet + spoken * 25 + quiet)
    audio = load(path)
    assert (audio.sample_rate, audio.seconds) == (rate, 1.5)
    path.write_bytes(magic + spoken * 25 + spoken[:5])
    with pytest.raises(InputError, match="truncated"):
        load(path)


def test_several_tracks_need_a_choice(convert, speech):
    path = convert("ffmpeg -i IN -i IN -map 0 -map 1 -filter:a:1 volume=0 -c:a flac OUT.mka")
    with pytest.raises(InputError, match=r"2 sound tracks.*--channel \(0 to 1\)"):
        load(path)
    np.testing.assert_array_equal(load(path, channel=0).samples, speech)
    assert not load(path, channel=1).samples.any()


def test_tags_that_are_not_utf8(convert):
    path = convert("ffmpeg -i IN -metadata title=XXXX OUT.m4a")
    path.write_bytes(path.read_bytes().replace(b"XXXX", b"\xe9\xff\xfe\xe9"))
    assert load(path).seconds == pytest.approx(5, abs=0.1)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile OUT.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\nOUT.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.wav", "list.m3u8"])
def test_a_playlist_opens_nothing(text, name, convert, tmp_path, monkeypatch):
    assert load(convert("ffmpeg -i IN OUT.ts")).seconds > 4.9
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="not a recording"):
        load(name)


@pytest.mark.filterwarnings("ignore::scipy.io.wavfile.WavFileWarning")
def test_public_test_files(shared, program):
    paths = [path for path in (shared / "formats").glob("*/*") if path.suffix != ".txt"]
    assert len(paths) > 30
    for path in paths:
        samples, sample_rate, _ = channels(path)
        if path.suffix == ".wav" and "ulaw" not in path.name:
            rate, data = wavfile.read(path)
            half = 1 if data.dtype.kind == "f" else 2.0 ** (8 * data.itemsize - 1)
            expected = data / half - (data.dtype.kind == "u")
            assert sample_rate == rate
        else:
            command = [program("ffmpeg"), "-v", "error", "-i", path, "-f", "f32le", "-"]
            expected = np.frombuffer(subprocess.check_output(command), "<f4")
        np.testing.assert_allclose(samples.T.ravel(), expected.ravel(), 0, 1e-6, True, path.name)


@pytest.mark.parametrize("bits", [36, 48, 53, 64])
def test_wav_deeper_than_libsndfile_reads(bits, tmp_path):
    steps, width = np.array([0, 1, -1, 12345, -(2**15)]), (bits + 7) // 8
    data = b"".join(
        (int(n) << 8 * width - 16).to_bytes(width, "little", signed=True) for n in steps
    )
    form = struct.pack("<IHHIIHH", 16, 1, 1, 8000, 8000 * width, width, bits)
    body = b"WAVEfmt " + form + b"data" + struct.pack("<I", len(data)) + data
    (path := tmp_path / "deep.wav").write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)
    np.testing.assert_array_equal(load(path).samples, steps / 2**15)


def test_things_that_are_not_recordings(tmp_path):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("hello\n" * 500)
    soundfile.write(tmp_path / "none.wav", [], 8000)
    soundfile.write(tmp_path / "nan.wav", [0, np.nan], 8000, "FLOAT")
    (tmp_path / "folder.wav").mkdir()
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.wav")
    for path in [*tmp_path.iterdir(), tmp_path / "missing.wav"]:
        with pytest.raises(InputError, match=path.name):
            load(path)


@pytest.mark.parametrize(
    ("rate", "channels", "frames", "message"),
    [(10**6, 1, 9, "sample rate"), (8000, 65, 9, "channels")],
)
def test_limits(rate, channels, frames, message, tmp_path):
    soundfile.write(path := tmp_path / "big.wav", np.zeros((frames, channels)), rate)
    with pytest.raises(InputError, match=message):
        load(path)


@pytest.mark.parametrize(("hours", "message"), [(25, "24 hours"), (4, "limit is")])
def test_too_much_sound_is_refused_before_decoding(hours, message, tmp_path):
    length = hours * 3600 * 1000
    with (path := tmp_path / "long.au").open("wb") as file:
        file.write(b".snd" + struct.pack(">5I", 24, length, 1, 1000, 1))
        file.truncate(24 + length)
    with pytest.raises(InputError, match=message):
        load(path, 192_000)


@pytest.mark.parametrize("command", [*LOSSLESS[:1], *LOSSLESS[4:], *LOSSY[5:7], *LOSSY[9:17]])
def test_mutated_files_give_sound_or_our_error(command, convert):
    rng = np.random.default_rng(0)
    path = convert(command.replace("-i IN", "-t 0.5 -i IN") + " trim 0 0.5" * ("sox" in command))
    original = np.fromfile(path, "u1")
    for turn in range(int(os.environ.get("MUTATIONS", 20))):
        data = original[: rng.integers(1, 200) if turn % 5 == 0 else None].copy()
        reach = min(len(data), [60, 300, 10**9][turn % 3])
        data[rng.integers(reach, size=3)] = rng.choice([0, 1, 127, 128, 255], 3)
        data.tofile(path)
        try:
            assert np.isfinite(load(path, end=60).samples).all()
        except VoxtraceError as error:
            assert path.name in str(error)  # noqa: PT017


def test_a_plain_wav_needs_no_heavy_import(wav):
    script = (
        "import sys, voxtrace; voxtrace.load(sys.argv[1], 8000); import voxtrace.io.corpus;"
        "assert not {'av', 'scipy', 'soundfile'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, wav], check=True)
