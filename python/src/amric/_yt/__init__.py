"""The yt frontend, which yt imports through an entry point."""
