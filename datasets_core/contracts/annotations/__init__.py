"""Bounding boxes and segmentation masks, and the objects that they show in an image."""
