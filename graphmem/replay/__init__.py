"""Experiences and prioritised replay."""
