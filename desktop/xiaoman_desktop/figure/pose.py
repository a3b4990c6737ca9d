"""A pose is a set of Live2D's standard parameters, each as its distance from rest."""

from collections import defaultdict
from collections.abc import Mapping

Pose = Mapping[str, float]

# Short names for the parameters. One that Live2D has for each side is moved on both.
PARAMETERS = {
    "turn": ["ParamAngleX"],
    "lift": ["ParamAngleY"],
    "tilt": ["ParamAngleZ"],
    "lean": ["ParamBodyAngleZ"],
    "rise": ["ParamBodyAngleY"],
    "breath": ["ParamBreath"],
    "arm": ["ParamArmRA"],
    "eyes": ["ParamEyeLOpen", "ParamEyeROpen"],
    "eye_smile": ["ParamEyeLSmile", "ParamEyeRSmile"],
    "gaze_x": ["ParamEyeBallX"],
    "gaze_y": ["ParamEyeBallY"],
    "iris": ["ParamEyeBallForm"],
    "brows": ["ParamBrowLY", "ParamBrowRY"],
    "brow_angle": ["ParamBrowLAngle", "ParamBrowRAngle"],
    "smile": ["ParamMouthForm"],
    "mouth": ["ParamMouthOpenY"],
    "blush": ["ParamCheek", "ParamTere"],
    "tear": ["ParamTear"],
    "sway": ["ParamHairFront"],
}


def added(*poses: Pose) -> defaultdict[str, float]:
    total: defaultdict[str, float] = defaultdict(float)
    for pose in poses:
        for name, value in pose.items():
            total[name] += value
    return total


def scaled(pose: Pose, weight: float) -> Pose:
    return {name: value * weight for name, value in pose.items()}


def clamp(value: float, low: float = 0, high: float = 1) -> float:
    return max(low, min(high, value))
