"""The gateway's folder."""
