"""Generated people with their true joints and parts."""
