"""Follows one cow from frame to frame, and judges whether each fit is really her."""

from dataclasses import dataclass, replace
from itertools import groupby

import cv2
import numpy as np

from hoofwatch.arrays import Floats, Image, kernel
from hoofwatch.evidence.maps import CROP_SIZE, HOOF, MAP_SIZE, Crop, Maps, crop_around
from hoofwatch.evidence.network import Detection, Mapper, area, overlap, share_in_view, shared_area
from hoofwatch.evidence.picture import Box, Picture, resample
from hoofwatch.shape import skeleton, topology
from hoofwatch.shape.raster import bounds_of
from hoofwatch.shape.view import View
from hoofwatch.tracking.fitter import Fitter, Found, Searcher
from hoofwatch.tracking.rails import Rails
from hoofwatch.tracking.refine import Fit
from hoofwatch.tracking.track import Direction, Fault, LegSearch, Tick, Track, TrackedFrame

# Agreement is the IoU of the fitted shape with the cow map.
_LOST_BELOW = 0.55  # agreement; higher loses a cow who turns, lower follows what is not her
# The agreement of a side-on cow. A widened rear view fits fairly well, so widening asks for more.
_SIDE_ON_WIDENINGS, _SIDE_ON_ABOVE = (1.25, 1.45), (0.8, 0.9)
# The better that a cow's shape has fitted, the less sure the finder need be that she is one.
_COW_SHAPED, _CONFIDENCE_NEEDED = (0.8, 0.9), (0.92, 0.6)
_ASTRAY_BELOW = 0.85  # overlap with the finder's box, below which a poor fit is begun again
_WHOLE = 0.95  # the share of her box in view at which the finder's box and direction are trusted
_TURNED = 0.9  # how sure the finder must be that she faces the other way
_CLEAR_OF_OTHERS = 0.25  # a detection that overlaps another cow by more may be that cow
_DARKEST = 22  # mean grey level of her crop, within the picture; darker, legs are lost in noise
_CROWDED_SHARE = 0.22  # of her box under another cow's; cows nose to tail share less
_OTHER_COAT_BELOW = 0.25  # likeness to her usual coat; higher would lose her in a shadow
_OUT_OF_FRAME_MARGIN = 0.12  # back lengths of her, besides her face, may be out of view

_COAT_CELLS, _COAT_STEPS = (10, 5), 4
# An oblique view, or a recorder that squeezes the picture, shortens her. Her crop is widened until
# she has the usual proportions, since the mapper and the shape model know no others.
_WIDENINGS = (0.75, 2.4)
_BOX_PROPORTIONS = 1.6  # length over height, of the finder's box around a side-on cow
# The share of the error that her first fit corrects, and the next frame's. Later ones do less.
_FIRST_WIDENING_GAIN, _WIDENING_GAIN = 0.8, 0.5
# Seen from above, a cow leans towards the middle of the picture. Her crop is sheared upright.
_OWN_LEAN = (-0.2, 0.0)  # her hooves' place against her back's, over her height, on a level camera
_MOST_LEAN, _LEAN_GAIN = 0.6, 0.25
_BOTH_PAIRS = 0.7  # back lengths; hooves that span less are all front ones or all hind ones
_NEW_LOOK = 0.15  # back lengths that she must move to show the rails against another part of her
_BUT_HER_FACE = np.r_[: topology.HEAD.start + 1, topology.HEAD.stop : topology.LANDMARKS.stop]
_RUMP, _LEGS, _JOINTS = topology.RUMP.start, topology.BODY.stop, topology.JOINTS.start
_TORSO = np.r_[topology.BACK, topology.RUMP]


@dataclass(frozen=True)
class Moment:
    """One analysed frame, as every follower sees it."""

    tick: Tick
    picture: Picture
    rails: Rails | None = None


class Follower:
    def __init__(
        self, searcher: Searcher, mapper: Mapper, seen: Detection, at_s: float, seed: int
    ) -> None:
        self._searcher, self._mapper = searcher, mapper
        self._rng = np.random.default_rng(seed)
        self.track = Track(at_s)
        self._detections = np.array([seen.confidence])
        self.seen_s = self._moved_s = at_s
        self._best_agreement, self._shown_at = 0.0, np.inf
        self._coat: Floats = np.zeros(_COAT_CELLS[::-1], np.float32)
        self.direction: Direction = "right"
        self._velocity = np.zeros(2)
        self._restart(seen)

    def claim_on(self, seen: Detection) -> float:
        """How likely a detection is to be her. In a turn, either box may be far shorter."""
        shared = shared_area(seen.box, self.box)
        shrunk = self.track.frames[-1].fault == "not_side_on"
        within = max(self.is_lost * shared / area(seen.box), shrunk * shared / area(self.box))
        return max(overlap(seen.box, self.box), 0.9 * within)

    def sighted(self, seen: Detection, moment: Moment, others: list[Box], alone: bool) -> None:
        """Search afresh where the finder sees her, if she is lost, badly fitted or has turned."""
        self._detections = np.sort(np.append(self._detections, seen.confidence))[-2:]
        whole = share_in_view(self.box, moment.picture.size) > _WHOLE
        rightwards = float(self.direction == "right")
        # The finder cannot tell which way a cow faces when her head is hidden or out of view.
        turned = alone and whole and abs(seen.rightwards - rightwards) > _TURNED
        astray = alone and whole and overlap(seen.box, self.box) < _ASTRAY_BELOW
        astray &= self.track.frames[-1].fault == "not_side_on"
        lost = self.is_lost
        if (
            turned
            or astray
            or (lost and all(overlap(seen.box, box) < _CLEAR_OF_OTHERS for box in others))
        ):
            self._restart(seen if turned else replace(seen, rightwards=rightwards))
            self.follow(moment, others)

    def _restart(self, seen: Detection) -> None:
        direction: Direction = "right" if seen.rightwards > 0.5 else "left"
        if direction != self.direction:
            self.direction, self._velocity, self._coat = direction, np.zeros(2), 0 * self._coat
        left, top, right, bottom = seen.box
        shortness = _BOX_PROPORTIONS * (bottom - top) / (right - left)
        self._widening = min(max(shortness, 1.0), _WIDENINGS[1])
        self._cow = _scaled_across(seen.box, self._across)
        self._fitter = Fitter(self._searcher, self._cow, self._rng)
        self._followed, self._lean, self._seen_lean = 0, 0.0, sum(_OWN_LEAN) / 2

    @property
    def box(self) -> Box:
        return self._in_picture(self._cow)

    @property
    def is_lost(self) -> bool:
        return self.seen_s < self._moved_s

    def is_well_fitted(self) -> bool:
        return not self.is_lost and self.track.frames[-1].fault in (None, "out_of_frame")

    def is_a_cow(self, times_seen: int) -> bool:
        """A person can stir the finder a little. Only a cow makes it sure, or has a cow's shape."""
        needed = np.interp(self._best_agreement, _COW_SHAPED, _CONFIDENCE_NEEDED)
        return int((self._detections > needed).sum()) >= times_seen

    @property
    def is_cut_off(self) -> bool:
        """Part of her is out of the picture, so her gait is not judged, and her speed is known."""
        return (
            self._followed > 2
            and not self.is_lost
            and self.track.frames[-1].fault == "out_of_frame"
        )

    def follow(self, moment: Moment, others: list[Box]) -> float:
        """Fit this frame, and add it to the track unless she is lost. Returns the agreement."""
        time_s, expected = moment.tick.time_s, self._fitter.fit.origin
        elapsed_s, self._moved_s = time_s - self._moved_s, time_s
        if self._followed:
            self._move(self._velocity * elapsed_s)
        crop = crop_around(self._cow)
        maps = self._maps(moment, crop)
        if self._followed:
            found = self._fitter.follow(maps, crop, elapsed_s)
        else:
            found = self._fitter.settle(maps, crop)
            # The finder's box is rough, and the mapper does best on a well-centred cow.
            found = replace(
                found, fit=self._widened(found.fit, _FIRST_WIDENING_GAIN * _footing(found))
            )
            crop = crop_around(bounds_of(found.fit.shape))
            maps = self._maps(moment, crop)
            found = self._fitter.settle(maps, crop, near=found.fit)
        agreement = found.agreement
        view = self._view(found, moment.picture)
        crowded = any(
            shared_area(self.box, box) > _CROWDED_SHARE * area(self.box) for box in others
        )
        may_be_another = crowded or time_s - self.seen_s > 1.5 * elapsed_s
        stranger = may_be_another and _likeness(_coat_cells(view), self._coat) < _OTHER_COAT_BELOW
        if agreement < _LOST_BELOW or stranger:
            # Behind another cow she probably walks on. Lost in the open, she may have stopped.
            self._velocity *= 1 if crowded else 0.7
            return 0.0
        if self._followed and elapsed_s > 0:
            gain = max(1 / self._followed, 0.1 if crowded else 0.35)
            self._velocity += gain * ((found.fit.origin - expected) / elapsed_s - self._velocity)
        self._fitter.accept(found)
        self._cow, self.seen_s = bounds_of(found.fit.shape), time_s
        self._followed += 1
        fault = _fault(
            maps, self._in_frame(found, moment.picture), crowded, self._is_side_on(found)
        )
        self._record(found, moment, fault, crop)
        # Part of a cow's shape fits many things, and a much widened one fits a person.
        if fault != "out_of_frame" and self._is_side_on(found):
            self._best_agreement = max(self._best_agreement, agreement)
        if self._followed % _COAT_STEPS == 1 and not crowded and fault != "out_of_frame":
            self._coat += (0.4 if self._coat.any() else 1) * (_coat_cells(view) - self._coat)
        view = replace(view, quality=view.quality / (1 + 2 * crowded))
        self.track.offer_view(view, self._cut(moment.picture, crop))
        if moment.rails and fault in (None, "out_of_frame"):
            self._show_rails(moment.rails, moment.picture, found.fit, 1 + len(others))
        if fault in (None, "not_side_on"):
            self._straighten(found.fit, maps, crop)
            # Her height is a guess while her legs are hidden, and so are her proportions.
            gain = _WIDENING_GAIN * max(3 / (2 + self._followed), 0.3) * _footing(found)
            self._move(self._widened(found.fit, gain).origin - found.fit.origin)
        return agreement

    def finish(self, rails: Rails | None) -> Track:
        """Her track, with her legs smoothed over each stretch in which she faced one way."""
        track = self.track
        stretches = [list(run) for _, run in groupby(track.frames, lambda frame: frame.direction)]
        track.frames.clear()
        for frames in stretches:
            track.frames.extend(self._searcher.smoother(frames, self._searcher.gait))
        if rails:
            rails.learn(self._fitter.fit.scale)
            track.views = [
                (time_s, replace(view, hidden=rails.within(cut, CROP_SIZE)), cut)
                for time_s, view, cut in track.views
            ]
        return track

    def _show_rails(self, rails: Rails, picture: Picture, fit: Fit, cows: int) -> None:
        """The cows in view share this work."""
        if abs(fit.origin[0] - self._shown_at) > cows * _NEW_LOOK * fit.scale:
            self._shown_at = fit.origin[0]
            rails.look(picture, self.track.frames[-1].outline[0])

    def _widened(self, fit: Fit, gain: float) -> Fit:
        """Change the widening to suit a fit's proportions, and return the fit in its new place."""
        shortness = _proportions(fit.model.mean) / _proportions(fit.unplaced)
        wanted = float(np.clip(self._widening * shortness**gain, *_WIDENINGS))
        shift, self._widening = (wanted / self._widening - 1) * fit.origin[0], wanted
        return fit.zoomed(1.0, np.array([shift, 0]))

    def _straighten(self, fit: Fit, maps: Maps, crop: Box) -> None:
        """Shear the next crop, if the hooves on this map are not under her back."""
        rows, columns = np.nonzero(maps.logits[HOOF] > 0)
        zoom = (crop[2] - crop[0]) / MAP_SIZE[0]
        if len(rows) and np.ptp(columns) * zoom > _BOTH_PAIRS * fit.scale:
            # Each pair counts the same, or one hoof missing from the map would read as a lean.
            front = columns > (columns.min() + columns.max()) / 2
            across = crop[0] + zoom * (columns[front].mean() + columns[~front].mean()) / 2
            down = max(crop[1] + zoom * rows.mean() - fit.origin[1], fit.scale / 2)
            lean = (across - fit.origin[0]) / down - self._lean
            self._seen_lean += _LEAN_GAIN * float(lean - self._seen_lean)
            excess = min(max(self._seen_lean, _OWN_LEAN[0]), _OWN_LEAN[1]) - self._seen_lean
            self._lean = min(max(excess, -_MOST_LEAN), _MOST_LEAN)

    def _move(self, shift: Floats) -> None:
        self._fitter.move(shift)
        (left, top, right, bottom), (across, down) = self._cow, shift.tolist()
        self._cow = left + across, top + down, right + across, bottom + down

    @property
    def _across(self) -> float:
        """The factor that takes an x in the picture to the fitter's."""
        return self._widening if self.direction == "right" else -self._widening

    def _in_picture(self, box: Box) -> Box:
        return _scaled_across(box, 1 / self._across)

    def _cut(self, picture: Picture, crop: Box) -> Crop:
        return Crop(picture, self._in_picture(crop), 1 if self._across > 0 else -1, self._lean)

    def _maps(self, moment: Moment, crop: Box) -> Maps:
        cut = self._cut(moment.picture, crop)
        logits = self._mapper(cut)
        _blank_outside(logits[:, :, :: cut.way], cut.box, moment.picture)
        hidden = moment.rails.within(cut, MAP_SIZE) if moment.rails else None
        return Maps(cut.bgr, logits, hidden)

    def _is_side_on(self, found: Found) -> bool:
        return bool(found.agreement > np.interp(self._widening, _SIDE_ON_WIDENINGS, _SIDE_ON_ABOVE))

    def _in_frame(self, found: Found, picture: Picture) -> bool:
        left, top, right, bottom = self._in_picture(bounds_of(found.fit.shape[_BUT_HER_FACE]))
        across = self._widening * max(-left, right - picture.size[0])
        beyond = max(across, -top, bottom - picture.size[1])
        return beyond < _OUT_OF_FRAME_MARGIN * found.fit.scale

    def _view(self, found: Found, picture: Picture) -> View:
        shape = found.in_crop.shape
        torso = self._in_picture(bounds_of(found.fit.shape[_TORSO]))
        quality = found.agreement * share_in_view(torso, picture.size) ** 4
        landmarks, keypoints = shape[topology.LANDMARKS], shape[topology.JOINTS]
        return View(found.maps.bgr, landmarks, keypoints, quality, self.direction)

    def _record(self, found: Found, moment: Moment, fault: Fault | None, crop: Box) -> None:
        fit, tick = found.fit, moment.tick
        to_picture = np.array([[1, -self._lean, self._lean * (crop[1] + crop[3]) / 2], [0, 1, 0]])
        to_picture[0] /= self._across
        linear, shift = to_picture[:, :2].T, to_picture[:, 2]
        names = skeleton.names_facing(self.direction)
        if self.track.frames and self.track.frames[-1].time_s >= tick.time_s:
            self.track.frames.pop()  # a fresh search has just replaced this frame's fit
        self.track.frames.append(
            TrackedFrame(
                tick.index,
                tick.time_s,
                found.outline(self._searcher.edge_finder) @ linear + shift,
                fit.shape[topology.JOINTS][names] @ linear + shift,
                self.direction,
                fault,
                found.lame_share,
                found.agreement,
                found.confidence[names],
                search=LegSearch(
                    found.candidates, fit.unplaced, to_picture @ np.vstack([fit.placing, (0, 0, 1)])
                ),
            )
        )


def _footing(found: Found) -> float:
    """1 when two of her hooves are in plain view, and 0 when only smudges are."""
    return float(max(0, 2 * np.sort(found.confidence[skeleton.HOOVES])[-2] - 1))


def _scaled_across(box: Box, factor: float) -> Box:
    left, right = sorted((box[0] * factor, box[2] * factor))
    return left, box[1], right, box[3]


@kernel
def _proportions(shape: Floats) -> float:
    """Rump to poll, over her height. Lowering her head or arching her back hardly changes it."""
    joints = shape[_JOINTS:]
    withers = joints[skeleton.WITHERS]
    neck = np.sqrt(((joints[skeleton.POLL] - withers) ** 2).sum())
    height = joints[: skeleton.NOSE : 3, 1].mean() - joints[skeleton.WITHERS :, 1].mean()
    return float((withers[0] - shape[_RUMP:_LEGS, 0].min() + neck) / height)


def _blank_outside(logits: Floats, box: Box, picture: Picture) -> None:
    across, down = MAP_SIZE[0] / (box[2] - box[0]), MAP_SIZE[1] / (box[3] - box[1])
    left, right = (max(0, round((x - box[0]) * across)) for x in (0, picture.size[0]))
    top, bottom = (max(0, round((y - box[1]) * down)) for y in (0, picture.size[1]))
    logits[:, :top] = logits[:, bottom:] = logits[:, :, :left] = logits[:, :, right:] = 0


def _fault(maps: Maps, in_frame: bool, crowded: bool, side_on: bool) -> Fault | None:
    middle = maps.bgr[40:120:4, 48:208:4][maps.logits[HOOF, 20:60:2, 24:104:2] != 0]
    if middle.sum() < _DARKEST * middle.size:
        return "too_dark"
    if crowded:
        return "occluded"
    if not in_frame:
        return "out_of_frame"
    if not side_on:
        return "not_side_on"
    return None


def _coat_cells(view: View) -> Floats:
    """A very coarse picture of her flank: enough to tell her from the cow that she overtakes."""
    (x1, y1), (x0, y0) = view.keypoints[skeleton.WITHERS : skeleton.SACRUM + 1].tolist()
    x, y, back = (x0 + x1) / 2, (y0 + y1) / 2, abs(x1 - x0) + 1
    flank = x - 0.65 * back, y + 0.05 * back, x + 0.55 * back, y + 0.6 * back
    green: Image = cv2.extractChannel(view.bgr, 1)
    cells = resample(green, flank, _COAT_CELLS, 0).astype(np.float32)
    centred: Floats = cells - cells.mean()
    return centred


def _likeness(coat: Floats, usual: Floats) -> float:
    """Correlation, tending to 1 as both coats become plain; and 1 if none has been learned."""
    plain = coat.size * 12.0**2
    if not usual.any():
        return 1.0
    return float((2 * (coat * usual).sum() + plain) / ((coat**2).sum() + (usual**2).sum() + plain))
