"""Spatial memory: poses become places and routes, and detections become objects."""
