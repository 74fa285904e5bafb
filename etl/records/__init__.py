"""The typed records that pass between stages: Capture, Layout, Segmentation and Document."""
