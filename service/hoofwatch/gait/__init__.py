"""Gait models, traits, scoring and calibration: keypoints in, a mobility score out."""
