"""Detect online polarization, and measure what helps."""
