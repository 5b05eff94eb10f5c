"""Prediction and anomaly detection: what is likely to come next, and what was unusual."""
