"""Pictures and web pages of skeletons."""
