"""What the schemes' trackers share."""
