"""Plain data: a cloud, and the fields of a skeleton."""
