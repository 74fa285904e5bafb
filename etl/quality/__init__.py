"""A run's metrics, drift and verdict, and the pages that show them."""
