"""Files as recorders, taggers and `cat` leave them give all their sound, or name the cause."""

import struct

import numpy as np
import pytest
import soundfile

import voxtrace as vt
from recordings import channels
from voxtrace.io.recording import as_recording, on_channel

ID3 = b"ID3\3\0\0\0\0\1\0" + b"TIT2\0\0\0\5\0\0\0call".ljust(128, b"\0")
_ITEM = struct.pack("<II", 4, 0) + b"Title\0call"
APE = _ITEM.join(
    b"APETAGEX" + struct.pack("<IIII8x", 2000, len(_ITEM) + 32, 1, flags << 28) for flags in (10, 8)
)
LOG = b'<?xml version="1.0"?><log>' + b"<event>hold</event>" * 400 + b"</log>"
SIZED = [
    *(f"ffmpeg -i IN OUT.{s}" for s in "wav flac aiff au caf w64 m4a webm mka wma avi".split()),  # noqa: SIM905
    "ffmpeg -i IN -c:a pcm_mulaw OUT.wav",
    "ffmpeg -i IN -c:a adpcm_ima_wav OUT.wav",
    "sox IN OUT.sph",
]
LIVE = [
    "ffmpeg -i IN -live 1 OUT.webm",
    "ffmpeg -i IN -movflags empty_moov -frag_duration 1000000 OUT.m4a",
    "ffmpeg -i IN -ar 22050 OUT.flv",
]
UNSIZED = ["ffmpeg -i IN -f wav -", "ffmpeg -i IN -f au -", "sox IN -r 8000 OUT.amr-nb"]
STREAMS = [f"ffmpeg -i IN OUT.{suffix}" for suffix in ("mp3", "aac", "ac3", "ts", "ogg", "opus")]


@pytest.fixture
def load(tmp_path):
    def load_bytes(data, name="odd.bin", **options):
        (tmp_path / name).write_bytes(data)
        return vt.load(tmp_path / name, **options)

    return load_bytes


def likeness(audio, speech):
    samples = audio.resampled(8000).samples
    return np.corrcoef(samples[:40000], vt.resample(speech, 16000, 8000))[0, 1]


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *(("WAV", codec) for codec in ("G721_32", "IMA_ADPCM", "MS_ADPCM", "GSM610")),
        *(("WAV", f"NMS_ADPCM_{kilobits}") for kilobits in (16, 24, 32)),
        *(("AU", codec) for codec in ("G721_32", "G723_24", "G723_40")),
        ("W64", "MS_ADPCM"),
        ("AIFF", "IMA_ADPCM"),
        ("CAF", "ALAC_16"),
    ],
)
def test_what_libsndfile_codes(container, codec, speech, tmp_path):
    narrow = vt.resample(speech, 16000, 8000)
    soundfile.write(path := tmp_path / "call", narrow, 8000, codec, format=container)
    whole = vt.load(path)
    assert likeness(whole, speech) > 0.96
    np.testing.assert_array_equal(vt.load(path, start=3, end=4).samples, whole.samples[24000:32000])


@pytest.mark.parametrize(
    "options",
    [
        *(f"-c:a g726 -b:a {kilobits}k OUT.wav" for kilobits in (16, 24, 32, 40)),
        "-c:a g726 OUT.avi",
        "-c:a adpcm_yamaha OUT.wav",
        "-c:a alac OUT.caf",
        "-f mulaw OUT.ulaw",
        "-f alaw OUT.AL",
        "-f gsm OUT.gsm",
        "-f s16le OUT.sln",
        "-ar 16000 -f s16le OUT.sln16",
        "-ar 16000 -f g722 OUT.g722",
        "-f wav OUT.vox",
        "-f mp3 OUT.ulaw",
    ],
)
def test_telephone_formats(options, convert, speech):
    audio = vt.load(path := convert(f"ffmpeg -i IN -ar 8000 {options}"))
    delayed = "g722" in options  # by its filter bank
    assert (
        likeness(vt.Audio(np.roll(audio.samples, -22 * delayed), audio.sample_rate), speech) > 0.96
    )
    assert audio.seconds == pytest.approx(5, abs=0.13)
    assert [recording.path for recording in vt.read_corpus(path.parent)] == [path]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.vox", b"\x88" * 9000, "headerless Dialogic"),
        ("a.raw", b"\xff" * 9000, "headerless PCM"),
        ("a.g726", b"x" * 9000, "headerless G.726"),
        ("a.amr", b"\2#!SILK_V3" + (b"\x28\0" + bytes(range(40))) * 200, "SILK"),
        ("a.pcm", b"#!SILK_V3" + bytes(900), "SILK"),
        ("a.bin", b"\3ds2" + bytes(8188), "DSS Pro"),
        ("a.bin", b"MS_VOICE" + bytes(8188), "Sony"),
        ("a.bin", b"#!EVS_MC1.0\n" + bytes(900), "EVS"),
    ],
    ids=lambda value: value[:8],
)
def test_what_cannot_be_decoded_is_named(name, data, cause, load):
    with pytest.raises(vt.InputError, match=f"{name}: .*{cause}"):
        load(data, name)


def shortened(values, coding, kind):
    """SPHERE with first differences in Shorten's code (Robinson 1994), from (samples, channels)."""

    def unsigned(number, bits):
        return "0" * (number >> bits) + f"{number % 2**bits + 2**bits:b}"

    length, count = values.shape
    header = (kind, count, 200, 0, 0, 0)
    code = [unsigned(n.bit_length(), 2) + unsigned(n, n.bit_length()) for n in header]
    if coding == "pcm":  # FFmpeg wants a first verbatim block, which SPHERE leaves empty
        code.append(unsigned(9, 2) + unsigned(0, 5))
    for block in np.diff(values, axis=0, prepend=0).reshape(-1, 200, count):
        for steps in block.T.tolist():
            code.append(unsigned(1, 2) + unsigned(6, 3))
            code += [unsigned(2 * step if step >= 0 else -2 * step - 1, 7) for step in steps]
    bits = "".join(code) + unsigned(4, 2)
    coding += ",embedded-shorten-v2.00"
    fields = (
        f"NIST_1A\n   1024\nsample_count -i {length}\nchannel_count -i {count}\n"
        f"sample_n_bytes -i {1 if kind == 8 else 2}\nsample_rate -i 8000\n"
        f"sample_byte_format -s2 01\nsample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    packed = np.packbits(np.frombuffer(bits.encode(), "u1") - 48).tobytes()
    return fields.encode().ljust(1024) + b"ajkg\2" + packed + bytes(-len(packed) % 4)


@pytest.mark.parametrize("coding", ["pcm", "ulaw"])
def test_sphere_packed_with_shorten(coding, voices, tmp_path):
    sound = np.transpose(voices)[16000:24000]
    if coding == "pcm":
        data = shortened((sound * 2**15).astype(int), coding, 5)
    else:
        soundfile.write(raw := tmp_path / "plain.raw", sound, 8000, "ULAW")
        sound, _ = soundfile.read(raw, channels=2, samplerate=8000, subtype="ULAW")
        codes = np.fromfile(raw, "u1").astype(int).reshape(-1, 2)
        data = shortened(np.where(codes > 127, 255 - codes, codes - 128), coding, 8)
    (path := tmp_path / "call.sph").write_bytes(data)
    np.testing.assert_array_equal(channels(path)[0], sound.T)
    path.write_bytes(data[:-900])
    with pytest.raises(vt.InputError, match=r"call.sph: .*Shorten.*truncated"):
        vt.load(path)


@pytest.mark.parametrize("encoding", ["", "-b 24", "-e u-law"])
@pytest.mark.parametrize(
    "sizes",
    [
        lambda riff, data: (riff, riff + 8),
        lambda riff, data: (riff, riff),
        lambda riff, data: (riff + 8, riff + 8),
        lambda riff, data: (riff, 3 * data),
        lambda riff, data: (riff, data // 2),
        lambda riff, data: (riff - data + 24000, 24000),
        lambda riff, data: (data, data),
        lambda riff, data: (0, data),
        lambda riff, data: (2 * riff, data),
    ],
)
def test_wrong_sizes_in_a_wav(encoding, sizes, convert, load):
    data = bytearray(convert(f"sox IN {encoding} OUT.wav").read_bytes())
    whole, at = load(data).samples, data.index(b"data") + 4
    riff, length = sizes(len(data) - 8, len(data) - at - 4)
    struct.pack_into("<I", data, 4, riff)
    struct.pack_into("<I", data, at, length)
    np.testing.assert_array_equal(load(data).samples, whole)


@pytest.mark.parametrize(("suffix", "before_length"), [("aiff", b"SSND"), ("au", b".snd\0\0\0 ")])
@pytest.mark.parametrize("length", [8, 20000])
def test_too_short_a_length_in_other_containers(suffix, before_length, length, convert, load):
    data = bytearray(convert(f"ffmpeg -i IN OUT.{suffix}").read_bytes())
    struct.pack_into(">I", data, data.index(before_length) + len(before_length), length)
    with pytest.raises(vt.InputError, match="after its stated end, which may be more sound"):
        load(data)


@pytest.mark.parametrize("command", SIZED + LIVE + UNSIZED + STREAMS)
def test_tags_and_text_around_the_sound(command, convert, load):
    data = convert(command).read_bytes()
    whole = load(data).samples
    for odd in (ID3 + data, APE + data, ID3 + ID3 + bytes(40) + data + APE + b"TAG" + bytes(125)):
        np.testing.assert_array_equal(load(odd).samples, whole)
    logged = load(data + LOG).samples  # which may cost a last frame that ends in letters
    assert len(whole) - 1200 <= len(logged) <= len(whole)
    np.testing.assert_array_equal(logged[:38000], whole[:38000])


@pytest.mark.parametrize("command", [c for c in SIZED + LIVE + STREAMS if "ac3" not in c])
def test_other_bytes_behind_are_never_sound(command, convert, load):
    data, rng = convert(command).read_bytes(), np.random.default_rng(0)
    whole = load(data).samples
    for trailer in (bytes(5000), *(rng.bytes(count) for count in (1, 40, 300, 3000, 30000))):
        try:
            assert len(load(data + trailer).samples) == pytest.approx(len(whole), abs=1200)
        except vt.InputError as error:
            assert len(trailer) >= 3000
            assert "after its" in str(error)  # noqa: PT017


@pytest.mark.parametrize("command", SIZED + LIVE + UNSIZED + STREAMS)
def test_joined_files_are_read_or_refused_as_joined(command, convert, load, wav):
    data = convert(command).read_bytes()
    with pytest.raises(vt.InputError, match="joined"):
        load(data + wav.read_bytes())
    if command in STREAMS:
        assert load(data + data).seconds == pytest.approx(10, abs=0.3)
        return
    for between in (b"", ID3):
        with pytest.raises(vt.InputError, match=r"joined.*end=[45]\."):
            load(data + between + data)


@pytest.mark.parametrize("command", STREAMS)
def test_streams_that_change_their_rate_and_channels(command, convert, load, voices, tmp_path):
    mono = convert(command.replace("IN", "IN -ar 32000" if "ac3" in command else "IN")).read_bytes()
    turns = np.transpose(voices)[:80000] * np.repeat(np.eye(2), 40000, axis=0)
    soundfile.write(two := tmp_path / "two.wav", turns, 16000)
    stereo = convert(command.replace("IN", f"{two} -ar 48000")).read_bytes()
    for data, stereo_from in ((mono + stereo, 5), (stereo + mono, 0)):
        assert load(data).seconds == pytest.approx(10, abs=0.3)
        with pytest.raises(vt.RefusalError, match="--channel"):
            load(data, one_speaker=True)
        assert on_channel(as_recording(tmp_path / "odd.bin"), 1).channel == 1
        first_turn = {"start": stereo_from + 0.3, "end": stereo_from + 2.3}
        left, right = (load(data, channel=i, **first_turn).samples.std() for i in (0, 1))
        assert right < 0.1 * left


def test_a_chain_of_different_codecs(convert, load):
    links = [
        convert(f"ffmpeg -i IN OUT.{suffix}").read_bytes() for suffix in ("ogg", "opus", "oga")
    ]
    assert load(b"".join(links)).seconds == pytest.approx(15, abs=0.01)


@pytest.mark.parametrize("command", LIVE + STREAMS)
def test_live_streams_cut_anywhere(command, convert, load):
    data, refused = convert(command).read_bytes(), 0
    for cut in np.random.default_rng(0).integers(len(data) // 4, len(data) - 999, 20):
        try:
            load(data[:cut])
        except vt.InputError as error:
            refused += "truncated" in str(error)
    assert refused >= 19  # a cut between two frames leaves no trace


def test_a_fragment_cut_before_its_sound(convert, load):
    data = convert(LIVE[1]).read_bytes()
    fragment = data.index(b"moof", len(data) // 2)
    for cut in range(fragment, data.index(b"mdat", fragment) + 14, 2):
        with pytest.raises(vt.InputError, match="truncated"):
            load(data[:cut])


def test_a_channel_is_chosen_among_tracks(convert, wav):
    path = convert("ffmpeg -i IN -i IN -map 0 -map 1 -c:a flac OUT.mka")
    assert [on_channel(as_recording(x), 1).channel for x in (path, wav)] == [1, None]


@pytest.mark.parametrize("rate", [1, 8, 999, 10**6])
def test_absurd_rates(rate, speech, tmp_path):
    soundfile.write(path := tmp_path / "slow.wav", speech, rate)
    with pytest.raises(vt.InputError, match=f"slow.wav: states a sample rate of {rate} Hz"):
        vt.analyze(path)


@pytest.mark.parametrize("command", [*SIZED[:3], *LIVE, *UNSIZED, *STREAMS])
def test_mutated_surroundings_give_sound_or_our_error(command, convert, load):
    rng = np.random.default_rng(0)
    short = command.replace("-i IN", "-t 0.5 -i IN") + " trim 0 0.5" * ("sox" in command)
    pieces = [convert(short).read_bytes()] * 3 + [ID3, APE, LOG, bytes(99), b"TAG"]
    for _ in range(20):
        chosen = [pieces[i] for i in rng.integers(len(pieces), size=3)]
        data = np.frombuffer(b"".join(chosen), "u1").copy()
        data[rng.integers(min(len(data), len(chosen[0]) + 60), size=2)] = rng.choice(
            [0, 127, 255], 2
        )
        try:
            assert np.isfinite(load(data[: -rng.integers(1, 9)].tobytes(), end=60).samples).all()
        except vt.VoxtraceError as error:
            assert "odd.bin" in str(error)  # noqa: PT017
