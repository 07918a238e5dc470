"""The schemes' layouts."""
