"""VNMF coding of real frames beside SciPy's FFT and SPORCO, and action recognition from video."""

import time
from functools import partial

import numpy as np
from scipy import fft
from sklearn.base import clone
from sporco.admm.cbpdn import ConvBPDN
from timing import Row, data_folder, milliseconds, peak_megabytes, scaled

import hscfeat as hf
from hscfeat.actions import person_windows, rectified_maps, vector_fields

N_FRAMES = 8
FFT_SHAPE = (160, 160)  # holds the full support of the reconstruction


def fft_steps(vnmf, frame, n_steps=1000):
    """The paper's multiplicative rule, in float32, with the patterns' spectra computed once."""
    spectra = fft.rfft2(vnmf.components_, FFT_SHAPE)
    conjugates = spectra.conj()

    def correlate(spectrum):
        return fft.irfft2((conjugates * spectrum).sum(axis=1), FFT_SHAPE)[:, :143, :143]

    targets = correlate(fft.rfft2(np.pad(frame, [(0, 0), (15, 0), (15, 0)]), FFT_SHAPE))
    activations = targets = np.maximum(targets, 0)
    for _ in range(n_steps):
        rebuilt = (fft.rfft2(activations, FFT_SHAPE)[:, None] * spectra).sum(axis=0)
        pull = (1 + vnmf.lambda_p) * correlate(rebuilt) - vnmf.lambda_p * activations
        activations = activations * targets / (pull + vnmf.lambda_h)
        activations[activations < 1e-20] = 0
    return activations


def sporco_seconds(vnmf, frame, wanted):
    """SPORCO's own solving time until its energy is within 1% of `wanted`."""
    signal = np.zeros((*FFT_SHAPE, len(frame)), np.float32)
    signal[15:143, 15:143] = np.moveaxis(frame, 0, -1)
    atoms = vnmf.components_.transpose(2, 3, 1, 0)
    if len(frame) == 1:
        signal, atoms = signal[..., 0], atoms[:, :, 0]
    options = ConvBPDN.Options({"NonNegCoef": True, "MaxMainIter": 10, "RelStopTol": 0})
    solver, seconds = ConvBPDN(atoms, signal, vnmf.lambda_h, options, dimK=0), 0
    for _ in range(300):
        began = time.perf_counter()
        codes = solver.solve().reshape(*FFT_SHAPE, -1)[:143, :143]
        seconds += time.perf_counter() - began
        if vnmf.energy(frame[None], np.moveaxis(codes, -1, 0)[None])[0] <= 1.01 * wanted:
            return seconds
    raise RuntimeError("SPORCO did not reach our energy")


def with_settings(vnmf, **settings):
    copy = clone(vnmf).set_params(**settings)
    copy.components_ = vnmf.components_
    return copy


def coding_rows(kind, vnmf, frames):
    began = time.perf_counter()
    baseline = np.stack([fft_steps(vnmf, frame) for frame in frames])
    theirs = 1000 * (time.perf_counter() - began) / len(frames)
    their_energy = vnmf.energy(frames, baseline).mean()
    for solver, target in (("coordinate", 200), ("multiplicative", 5)):
        coder = with_settings(vnmf, solver=solver)
        (ours,) = milliseconds(lambda coder=coder: coder.transform(frames))
        excess = coder.energy(frames).mean() / their_energy - 1
        work = f"VNMF {solver}, {kind}, energy {excess:+.1%}"
        as_good = solver != vnmf.solver or excess <= 0.02  # the bound is the default solver's
        peak = peak_megabytes(partial(coder.transform, frames[:1]))
        yield Row(work, ours / len(frames), "1000 SciPy FFT steps", theirs, target, as_good, peak)
    convex, few = with_settings(vnmf, lambda_p=0), frames[::2]
    (ours,) = milliseconds(lambda: convex.transform(few))
    theirs = 1000 * sum(map(sporco_seconds, [convex] * len(few), few, convex.energy(few)))
    work = f"VNMF coordinate, {kind}, no overlap penalty"
    yield Row(work, ours / len(few), "SPORCO, to within 1% of it", theirs / len(few))


def rows():
    clips = hf.datasets.load_weizmann(data_folder("weizmann"))
    unseen = clips[:: len(clips) // N_FRAMES][:N_FRAMES]
    classifier = hf.ActionClassifier(n_jobs=1).fit([clip for clip in clips if clip not in unseen])
    windows = [person_windows(clip) for clip in unseen]
    for kind, descriptor in classifier.descriptors_.items():
        fields = np.concatenate([vector_fields(each, kind, [len(each) // 2]) for each in windows])
        yield from coding_rows(kind, descriptor.vnmf, rectified_maps(fields, kind))
    frames = rectified_maps(fields, kind)
    many = hf.VNMF(24, random_state=0, n_jobs=1)
    yield Row.timed(
        f"VNMF.fit: 24 patterns, {len(frames)} {kind} frames", partial(many.fit, frames)
    )
    yield Row.timed(
        "VNMF coordinate, 24 patterns, one of those", partial(many.transform, frames[:1])
    )
    yield Row.timed("person_windows: a clip", partial(person_windows, unseen[0]))
    paths = [clip.video for clip in unseen]
    n_frames = sum(len(hf.datasets.read_video(path).frames) for path in paths)
    (ours,) = milliseconds(lambda: classifier.predict(paths))
    yardstick = "60 frames/s on the reference core"
    yield Row("Video file to label, a frame", ours / n_frames, yardstick, scaled(1000 / 60), 1)
