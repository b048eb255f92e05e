"""Generate, judge and select synthetic posts."""
