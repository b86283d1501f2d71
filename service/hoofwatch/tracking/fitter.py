"""The global-local search for one cow (Magee 2000, section 7.1): particles, then refinement.

The particles find her. After that her last fit is the better guess, and they take over only where
it slips. Coordinates are the picture's pixels, with x negated for a cow who faces left, so that the
search only ever meets cows who face right.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hoofwatch.arrays import Bools, Floats, Ints, kernel
from hoofwatch.evidence.maps import COW, CROP_SIZE, MAP_SIZE, MAP_STRIDE, Maps
from hoofwatch.evidence.picture import Box
from hoofwatch.gait.streams import GaitModels
from hoofwatch.shape import topology
from hoofwatch.shape.model import BUILD, CARRIAGE, COMPONENTS, FRONT, MODES, REAR, ShapeModel
from hoofwatch.shape.raster import bounds_of, mask_of
from hoofwatch.shape.skeleton import REAR_LEGS
from hoofwatch.tracking import condensation, legs
from hoofwatch.tracking.head import HeadSearch
from hoofwatch.tracking.measurement import profiles
from hoofwatch.tracking.probes import Probes, build_probes
from hoofwatch.tracking.refine import (
    LEG_JOINTS,
    LOG_SCALE,
    ORIGIN,
    TILT,
    EdgeFinder,
    Fit,
    Prior,
    outline_on_edges,
    path_offsets,
    refine,
)
from hoofwatch.tracking.smoothing import Smoother, smoothed_legs

_SURPRISE = 0.08  # the share of poses drawn with no regard to the stride; with none, a halt is lost
# How far each round of refinement looks for an edge, in back lengths.
_FOLLOWING_REACHES = (0.15,)
_ROUGH_REACHES, _SETTLING_REACHES = (0.2, 0.2, 0.15), (0.12, 0.1, 0.08, 0.05)
_SETTLING_STEPS, _SETTLING_STARTS, _SETTLING_PARTICLES = 3, 2, 1000
_SLIP = 0.04  # a fall from her recent agreement; less would call on the particles for mere noise
_SAMPLE_EVERY_S = 0.3  # at the least, so that the particles keep in step with her stride
# What a guess keeps of her last pose. The rest is the mean cow's, to which a hidden part returns.
_LEGS_KEPT, _CARRIAGE_KEPT = 0.7, 0.85
_LEGS = slice(FRONT.start, REAR.stop)
_LEG_FREEDOM = 0.8  # standard deviations, about the pose that her joints give
_GUESS_SPREAD = np.array([(0.25, 0.12)])  # back lengths from the particles' hooves to hers
# The landmarks beside her nose, poll, withers, sacrum and mid-back, and how far to either side of
# them the cow map is read, in back lengths.
_CARRIAGE_LANDMARKS, _EDGE_BAND = [21, 16, 11, 1, 6], 0.06
_CARRIAGE_FREEDOM = 3.0  # standard deviations; heads go higher and lower than in the scored walks
_CLEAR_HEAD = 0.9  # where her nose or poll is less clear, her head is looked for afresh
_MEMORY_STEPS = 25  # her build is the mean of about this many fits: two seconds
_STEPS_TO_KNOW_HER = 3  # fits, after which her build and size are held more firmly
_COMPONENT_RANGES = tuple((each.start, each.stop) for each in COMPONENTS)
_MARGIN = MAP_SIZE[0] // 8  # map pixels from the side of a crop to her nose or tail


@dataclass
class Searcher:
    """The tables and methods that every cow's search shares."""

    model: ShapeModel
    gait: GaitModels
    particles: int = 150  # once she is found; more fit her no better
    particles_lead: bool = False  # they guess at every fit, as in the thesis
    resampled_share: float = 0.4  # 0 is plain condensation
    sampler: Callable[..., condensation.Particles] = condensation.step
    edge_finder: EdgeFinder | None = path_offsets
    smoother: Smoother = smoothed_legs

    def __post_init__(self) -> None:
        prototypes, gait = self.model.prototypes, self.gait
        self.probes = build_probes(self.model)
        # Probes move almost linearly with the build, so any build's can be had without posing it.
        builds = self.probes.for_build.reshape(len(prototypes), -1)
        self._build_to_probes = np.linalg.lstsq(prototypes[:, BUILD], builds, rcond=0.05)[0]
        self.dynamics = condensation.dynamics_of(gait.emissions, gait.advance_per_s, _SURPRISE)
        self.leg_poses = legs.leg_poses(gait)
        self.joints_to_legs = self.model.from_joints(_LEGS)[:, : 2 * REAR_LEGS.stop]
        self.head = HeadSearch(self.model)

    def probes_around(self, build: Floats) -> Probes:
        """With the build prototypes drawn in around one cow's own build, however unusual."""
        own = (build @ self._build_to_probes).reshape(self.probes.for_build.shape[1:])
        return self.probes._replace(for_build=self.probes.for_build / 2 + own.astype(np.float32))


@dataclass(frozen=True)
class Found:
    fit: Fit
    in_crop: Fit  # the same, in the pixels of `maps.bgr`
    maps: Maps
    agreement: float  # IoU of the model's shape with the cow map, within the picture
    lame_share: float  # of the particles' weight
    candidates: legs.Candidates  # for her legs, in the fit's body frame
    confidence: Floats  # (17,): how clearly the maps show each keypoint, from 0 to 1

    def outline(self, edge_finder: EdgeFinder | None = path_offsets) -> Floats:
        """(306, 2), where `fit` is."""
        outline = outline_on_edges(self.in_crop, self.maps, edge_finder) - self.in_crop.origin
        return outline * (self.fit.scale / self.in_crop.scale) + self.fit.origin


class Fitter:
    def __init__(self, searcher: Searcher, cow: Box, rng: np.random.Generator) -> None:
        self._searcher, self._rng = searcher, rng
        left, top, right, bottom = bounds_of(searcher.model.mean)
        # Equations 7.1 to 7.3: place and scale from a box and the mean cow's size.
        scale = ((cow[2] - cow[0]) / (right - left) + (cow[3] - cow[1]) / (bottom - top)) / 2
        centre = np.add(cow[:2], cow[2:]) / 2 - scale * np.add((left, top), (right, bottom)) / 2
        self.fit = Fit(searcher.model, np.array([*np.zeros(MODES), 0.0, np.log(scale), *centre]))
        self._usual = self.fit.state.copy()
        self._steps, self._head_in_doubt = 0, True
        self._recent_agreement, self._unsampled_s, self._lame_share = 0.0, 0.0, 0.5
        self._particles = self._scatter()

    def move(self, shift: Floats) -> None:
        """Carry the particles along with the cow's expected motion."""
        self._particles.places[:, :2] += shift
        self.fit = self.fit.zoomed(1.0, shift)

    def settle(self, maps: Maps, crop: Box, near: Fit | None = None) -> Found:
        """Search with no knowledge of her pose: for a still, a new track, or one that was lost."""
        self.fit, attempts = near or self.fit, []
        for _ in range(1 if near else _SETTLING_STARTS):
            self._particles = self._scatter()
            for _ in range(_SETTLING_STEPS):
                self._step(maps, crop, 0.1)
            rough = self._refined(self._best_guess(), maps, crop, _ROUGH_REACHES).fit
            attempts.append((self._refined(rough, maps, crop, _SETTLING_REACHES), self._particles))
        if near:
            attempts.append((self._refined(near, maps, crop, _SETTLING_REACHES), self._particles))
        found, self._particles = max(attempts, key=lambda attempt: attempt[0].agreement)
        return found

    def follow(self, maps: Maps, crop: Box, elapsed_s: float) -> Found:
        zoom = MAP_SIZE[0] / (crop[2] - crop[0])
        expected = _drawn((self.fit.shape - crop[:2]) * zoom)
        jolt = _centre_shift(expected, maps.logits[COW]) / zoom  # of the camera, or of the cow
        tried = []
        if not self._searcher.particles_lead:
            tried.append(self._refined(self._carried_on(jolt), maps, crop, _FOLLOWING_REACHES))
        slipped = all(each.agreement < self._recent_agreement - _SLIP for each in tried)
        self._unsampled_s += elapsed_s
        if slipped or self._unsampled_s > _SAMPLE_EVERY_S:
            if len(self._particles.weights) != (count := self._searcher.particles):
                self._particles = condensation.resampled(self._particles, count, self._rng)
            self._particles.places[::2, :2] += jolt  # the rest stay, in case the map is wrong
            self._step(maps, crop, self._unsampled_s)
        if slipped:
            tried.append(self._refined(self._best_guess(), maps, crop, _FOLLOWING_REACHES))
        return max(tried, key=lambda each: each.agreement)

    def accept(self, found: Found) -> None:
        """Learn her build and size from a fit that is trusted, and keep the particles around it."""
        self.fit = fit = found.fit
        self._steps = min(self._steps + 1, _MEMORY_STEPS)
        self._usual += (fit.state - self._usual) / self._steps
        self._recent_agreement += (found.agreement - self._recent_agreement) / min(self._steps, 3)
        _, places, weights = self._particles
        places[:, :3] += 0.3 * (np.array([*fit.origin, fit.scale]) - weights @ places[:, :3])

    def _scatter(self) -> condensation.Particles:
        place = np.array([*self.fit.origin, self.fit.scale])
        return condensation.scatter(_SETTLING_PARTICLES, place, self._searcher.dynamics, self._rng)

    def _step(self, maps: Maps, crop: Box, elapsed_s: float) -> None:
        searcher, build = self._searcher, (self._usual + self.fit.state)[BUILD] / 2
        self._particles = genes, _, weights = searcher.sampler(
            self._particles,
            elapsed_s,
            searcher.dynamics,
            searcher.probes_around(build) if self._steps else searcher.probes,
            maps.blurred,
            np.array([crop[0], crop[1], MAP_SIZE[0] / (crop[2] - crop[0]), self._usual[TILT]]),
            searcher.resampled_share,
            self._rng,
        )
        self._lame_share = float(weights[genes[:, condensation.GAIT] == condensation.LAME].sum())
        self._unsampled_s = 0.0

    def _carried_on(self, jolt: Floats) -> Fit:
        state = self.fit.state.copy()
        state[ORIGIN] += jolt
        state[BUILD], state[TILT] = self._usual[BUILD], self._usual[TILT]
        state[_LEGS] *= _LEGS_KEPT
        state[CARRIAGE] *= _CARRIAGE_KEPT
        return Fit(self.fit.model, state)

    def _best_guess(self) -> Fit:
        """The prototypes that most of the weight is on, at the place of the fittest particle."""
        genes, places, weights = self._particles
        model = self._searcher.model
        coefficients = _favourites(genes, weights, model.prototypes)
        x, y, scale, _ = places[np.argmax(weights)]
        if self._steps:
            # What changes slowly has been refined before, to far better than any prototype.
            coefficients[BUILD], scale = self._usual[BUILD], self.fit.scale
            coefficients[CARRIAGE] = (coefficients + 3 * self.fit.coefficients)[CARRIAGE] / 4
        return Fit(model, np.append(coefficients, [self._usual[TILT], np.log(scale), x, y]))

    def _prior(self, guess: Fit, maps: Maps, joints: Floats) -> Prior:
        mean, spread = guess.state.copy(), np.empty_like(guess.state)
        mean[CARRIAGE], spread[CARRIAGE] = 0, _CARRIAGE_FREEDOM
        # A little freedom stays, so that a build learned from a bad start is unlearned.
        mean[BUILD], spread[BUILD] = (
            0.9 * self._usual[BUILD],
            0.5 if self._steps > _STEPS_TO_KNOW_HER else 1.0,
        )
        spread[_LEGS] = _LEG_FREEDOM
        spread[TILT], spread[LOG_SCALE] = (
            (0.02, 0.015) if self._steps > _STEPS_TO_KNOW_HER else (0.05, 0.1)
        )
        if (
            self._steps > _STEPS_TO_KNOW_HER
            and not maps.logits[COW, MAP_SIZE[1] // 2, [_MARGIN, -_MARGIN]].all()
        ):
            spread[LOG_SCALE] = 0.002  # with one end out of view, nothing shows how long she is
        spread[ORIGIN] = 0.1 * guess.scale
        return Prior(mean, spread, joints)

    def _on_her_legs(self, guess: Fit, found: legs.Candidates) -> tuple[Fit, Floats]:
        """The guess moved onto the candidates that suit it best, and their `Prior.joints`."""
        found = legs.Candidates(*(part[None] for part in found))
        expected = guess.unplaced[LEG_JOINTS]
        choices, _ = legs.choose(found, expected[None, None, ::3], _GUESS_SPREAD)
        joints, clarity = legs.chosen_legs(found, choices[0])
        joints, clarity = joints.reshape(-1, 2), clarity.repeat(3)[:, None]
        state, placing = guess.state.copy(), guess.placing
        state[_LEGS] += (
            self._searcher.joints_to_legs @ ((joints - expected) * (clarity > 0)).ravel()
        )
        placed = joints @ placing[:, :2].T + placing[:, 2]
        return Fit(guess.model, state), np.concatenate([placed, clarity], axis=1)

    def _refined(self, guess: Fit, maps: Maps, crop: Box, reaches: tuple[float, ...]) -> Found:
        searcher = self._searcher
        zoom, corner = CROP_SIZE[0] / (crop[2] - crop[0]), np.array(crop[:2])
        guess = guess.zoomed(zoom, -corner * zoom)
        placing = guess.placing
        found = legs.find_candidates(
            maps.chances, maps.blurred, placing / MAP_STRIDE, searcher.leg_poses
        )
        if self._head_in_doubt:
            guess = searcher.head.best(guess, maps)
        guess, joints = self._on_her_legs(guess, found)
        prior = self._prior(guess, maps, joints)
        fit = refine(guess, prior, maps, reaches)
        carriage = _carriage_clarity(fit, maps)
        self._head_in_doubt = min(carriage[:2]) < _CLEAR_HEAD or not self._steps
        return Found(
            fit.zoomed(1 / zoom, corner),
            fit,
            maps,
            _agreement(_drawn(fit.shape / MAP_STRIDE), maps.logits[COW]),
            self._lame_share,
            found._replace(
                joints=fit.in_body_frame(found.joints @ placing[:, :2].T + placing[:, 2])
            ),
            np.concatenate([joints[:, 2], carriage]),
        )


def _carriage_clarity(fit: Fit, maps: Maps) -> Floats:
    """How sharply the cow map ends beside each keypoint of her head and back."""
    landmarks = fit.shape[topology.LANDMARKS]
    points, normals = (
        landmarks[_CARRIAGE_LANDMARKS],
        topology.normals_of(landmarks)[_CARRIAGE_LANDMARKS],
    )
    band = _EDGE_BAND * fit.scale * np.array([-1.0, 1.0])
    inside, outside = profiles(maps.chances[COW], MAP_STRIDE, points, normals, band).T
    clarity: Floats = np.maximum(inside - outside, 0) * (1 - 0.5 * maps.hides(points))
    return clarity


@kernel
def _favourites(genes: Ints, weights: Floats, prototypes: Floats) -> Floats:
    """The coefficients of each component's prototype that has the most weight."""
    coefficients = np.empty(MODES)
    for number, (start, stop) in enumerate(_COMPONENT_RANGES):
        votes = np.zeros(len(prototypes))
        for particle in range(len(weights)):
            votes[genes[particle, condensation.BUILD + number]] += weights[particle]
        coefficients[start:stop] = prototypes[np.argmax(votes), start:stop]
    return coefficients


def _drawn(shape: Floats) -> Bools:
    return mask_of([shape[part] for part in topology.PARTS], MAP_SIZE)


@kernel
def _centre_shift(drawn: Bools, logits: Floats) -> Floats:
    """From the centre of a drawn shape to that of the cow map, within the picture."""
    was = was_x = was_y = now = now_x = now_y = 0
    for y in range(len(logits)):
        for x in range(logits.shape[1]):
            expected, mapped = drawn[y, x] & (logits[y, x] != 0), logits[y, x] > 0
            was, was_x, was_y = was + expected, was_x + expected * x, was_y + expected * y
            now, now_x, now_y = now + mapped, now_x + mapped * x, now_y + mapped * y
    if min(was, now) == 0:
        return np.zeros(2)
    return np.array([now_x / now - was_x / was, now_y / now - was_y / was])


@kernel
def _agreement(drawn: Bools, logits: Floats) -> float:
    shared = either = 0
    for row in range(len(logits)):
        for column in range(logits.shape[1]):
            mapped = logits[row, column] > 0
            shared += drawn[row, column] & mapped
            either += mapped | (drawn[row, column] & (logits[row, column] < 0))
    return shared / (either + 1)
